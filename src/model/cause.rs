//! Why one milestone waits for another.

use std::any::Any;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;
use waitknot_object::{FieldPath, Id};

use super::{Failure, ObjectIndex};

/// A part of an installer's run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Crds,
    Hook {
        event: &'static str,
        weight: i64,
    },
    Main,
    /// `phase` is `None` among the ordinary objects.
    Wave {
        phase: Option<&'static str>,
        wave: i64,
    },
    /// One that is dry-run whole before any of it is written.
    AllOrNothing,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Crds => f.write_str("from crds/"),
            Self::Hook { event, weight: 0 } => write!(f, "as a {event} hook"),
            Self::Hook { event, weight } => write!(f, "as a {event} hook of weight {weight}"),
            Self::Wave { phase: None, wave } => write!(f, "in wave {wave}"),
            Self::Wave { phase: Some(phase), wave: 0 } => write!(f, "in the {phase} phase"),
            Self::Wave { phase: Some(phase), wave } => {
                write!(f, "in wave {wave} of the {phase} phase")
            }
            Self::Main => f.write_str("among the ordinary objects"),
            Self::AllOrNothing => f.write_str("once the whole stage passes its dry run"),
        }
    }
}

/// What a need is needed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    CreatePods,
    Schedule,
    Start,
    BeReady,
    /// To have its finalizers removed.
    Finalize,
    /// An installer's own input: values, variables, a kubeconfig or a key.
    Begin,
    /// An installer applies this object.
    Apply(ObjectIndex),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cause {
    /// One step of an object follows another. Chains leave it out.
    Sequence,
    Needs(Purpose),
    /// From what a cluster has to those that bring it.
    ProvidedBy,
    AppliedIn(Stage),
    /// An installer goes on once the object is created.
    Creates,
    /// An installer goes on once the object is ready.
    Awaits(Stage),
    DependsOn,
    HealthCheck,
    Source,
    /// A custom resource is reconciled after another.
    Refers,
    /// A Service or a webhook is served by what it selects.
    ServedBy,
    /// A claim binds once a pod uses it.
    FirstConsumer,
    /// A container blocks until the target is there.
    Blocks,
    /// A container's configuration names the target.
    Mentions,
    /// A new pod needs what the old one has.
    Holds(Exclusive),
    /// A rolling update takes no pod down before its replacement is ready.
    KeepsOldPod,
    /// A StatefulSet starts its next pod once the last is ready.
    StartsInOrder,
    /// A pod finds the peers that it needs through a Service.
    FindsPeers,
    /// Status shows that it is not as it should be, and nor is what it runs or has applied.
    Observed,
    /// A container makes this call as this ServiceAccount. It is met by a binding that allows that.
    Calls {
        what: String,
        account: String,
    },
    /// It replaces kube-proxy, and reaches the API server through it unless this value is set.
    DialsThroughItself(String),
    OfTool(Rc<dyn ToolCause>),
    /// The webhook at this index of the model's must admit a request, described by the text.
    Webhook(usize, &'static str),

    // Nothing can meet those that follow.
    MissingDependency(Box<Id>),
    /// Nothing creates the object that a field names. The one that is involved may be what was meant.
    MissingObject(Box<Id>, Named),
    /// Nothing brings the CRD of the object that is involved. The catalog knows software that would.
    MissingCrd {
        group: String,
        supplier: String,
    },

    /// The Service that the API server calls for it does not exist, or if it is involved, selects no workload.
    BackendGone(Box<Id>),
    /// A Service's host name under a domain that is not the cluster's.
    ForeignHost {
        service: Box<Id>,
        domain: String,
        loops: bool,
    },
    /// An operator is told a domain that is not the cluster's.
    ForeignSetting {
        domain: String,
    },
    /// The admission request deletes it.
    Deleted,
    /// No controller is left to remove its finalizers.
    ControllerGone,
    Failed(Box<Failure>),
    /// By the object that is involved.
    Refused(Refusal),
    /// The NetworkPolicy that is involved allows no connection to this.
    Blocked {
        to: String,
    },
    /// Its installer deletes these no later than itself, and the finalizer takes one of them.
    GoesFirst {
        needed: Vec<ObjectIndex>,
        finalizer: String,
    },
    /// A hook runs once these have been deleted.
    GoneBeforeHook {
        hook: Arc<Id>,
        needed: Vec<ObjectIndex>,
    },
    /// The failure at this index of the input's.
    FailedBuild(usize),
    AllowsNoEviction(Covered),
    /// `fix` is the annotation, and its value, that makes the proxy a native sidecar.
    SidecarStays {
        container: String,
        fix: Option<(String, String)>,
    },
    /// A Job of its name exists, with another template.
    JobChanged,
    JobFailed,
    /// The Job that it waits for has deleted itself.
    JobExpired,
    /// A Job keeps the domain that its operator had when it made it.
    JobOutdated {
        domain: String,
        current: String,
    },
}

/// What a field names an object as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Named {
    HealthCheck,
    Source,
    Dependency,
}

/// Why the API server refuses a pod.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Refusal {
    PodSecurity {
        level: &'static str,
        violations: Vec<Violation>,
    },
    /// A quota counts these, and the container does not state them.
    Unstated {
        container: String,
        keys: Vec<String>,
    },
    /// A bound of a quota or a LimitRange.
    Exceeds {
        key: String,
        limit: String,
    },
}

/// A control of the Pod Security Standards that a pod fails.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Violation {
    /// As the API server names it.
    pub control: &'static str,
    pub field: FieldPath,
    /// What the field must be. `None` if it must go.
    pub wanted: Option<Value>,
}

/// How many pods a budget covers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Covered {
    /// It allows no eviction however many there are.
    Any,
    Fixed(i64),
    /// It blocks while an autoscaler holds them at this minimum.
    AtLeast(i64),
    /// This other budget selects some of them too.
    AlsoBy(ObjectIndex),
}

/// What only one pod can have at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exclusive {
    /// `is_likely` is false where nothing shows that the new pod can land on another node.
    Volume {
        is_likely: bool,
    },
    HostPort(i64),
    /// A place that its anti-affinity leaves free, of which there are this many.
    Place(usize),
}

/// A reason to wait that only one tool has.
pub(crate) trait ToolCause: Any + fmt::Debug {
    fn sentence(&self, waiter: &str, other: &str) -> String;

    /// How a picture shows it, and with what label. `None` leaves it out.
    #[cfg_attr(not(feature = "pictures"), expect(dead_code))]
    fn arrow(&self) -> Option<(Relation, &'static str)>;
}

/// A tool tells its own causes apart with [`Cause::as_own`].
impl PartialEq for dyn ToolCause {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::addr_eq(self, other)
    }
}

/// What a wait makes of two objects, from the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(not(any(feature = "pictures", feature = "terraform")), expect(dead_code))]
pub(crate) enum Relation {
    /// An order that someone wrote down.
    Order,
    /// To the installer that applies it.
    Member,
    /// From an installer to what it awaits.
    Awaits,
    Need,
}

impl Cause {
    pub fn own(cause: impl ToolCause) -> Self {
        Self::OfTool(Rc::new(cause))
    }

    pub fn as_own<C: ToolCause>(&self) -> Option<&C> {
        let Self::OfTool(cause) = self else { return None };
        (&**cause as &dyn Any).downcast_ref()
    }
}

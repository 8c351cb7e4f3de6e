//! What a milestone is, and what a wait carries: why, how we know, and when it counts.

use std::fmt;

use super::failures::Failure;
use super::kubernetes::budgets::Covered;
use super::kubernetes::rollouts::Exclusive;
use super::view::{Cluster, Obj};
use crate::Evidence;
use crate::catalog::Need;
use crate::diagnostic::Doubt;
use crate::object::Id;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Milestone {
    Of(Obj, Step),
    /// A cluster has something, through any of its providers.
    Has(Cluster, Need),
}

/// How far one object has come. Every step implies `Exists`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Exists,
    /// An installer has its prerequisites.
    Started,
    /// An installer may go on to the next of its phases.
    Gate(usize),
    /// An installer has created its ordinary objects.
    Applied,
    /// A workload that the catalog says a release holds is ready. The number indexes the model's parts.
    Part(usize),
    PodsCreated,
    Running,
    /// Ready, complete, bound or reconciled. Of a Service: it has an endpoint.
    Ready,
    /// A Service or an Ingress has its load balancer's address.
    Addressed,
    /// A rollout's new pod is ready.
    Replaced,
    /// What is to go has gone: a rollout's old pod, the pods under a budget, or an object with finalizers.
    Retired,
    /// The backend of the webhook at this index answers.
    Answers(usize),
}

/// The starting points from which a wait counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scope(u8);

impl Scope {
    /// What exists or shows as done is reached.
    pub const LIVE: Self = Self(1);
    /// Nothing exists.
    pub const REBUILD: Self = Self(2);
    /// Every object exists and no pod runs.
    pub const RESTART: Self = Self(4);
    /// Everything runs and one object is gone.
    pub const TEARDOWN: Self = Self(8);
    /// A wait that is met once and for all.
    pub const INSTALL: Self = Self::LIVE.and(Self::REBUILD);
    /// A wait that comes back whenever a pod starts.
    pub const STARTUP: Self = Self::INSTALL.and(Self::RESTART);
    pub const ALWAYS: Self = Self::STARTUP.and(Self::TEARDOWN);

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn covers(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

/// A part of an installer's run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Crds,
    Hook {
        event: &'static str,
        weight: i64,
    },
    Main,
    Wave {
        phase: Phase,
        wave: i64,
    },
    /// One of a Kustomization's, which is dry-run whole before any of it is written.
    AllOrNothing,
}

/// One of Argo CD's, by its own name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    PreSync,
    Sync,
    PostSync,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Crds => f.write_str("from crds/"),
            Self::Hook { event, weight: 0 } => write!(f, "as a {event} hook"),
            Self::Hook { event, weight } => write!(f, "as a {event} hook of weight {weight}"),
            Self::Wave { phase: Phase::Sync, wave } => write!(f, "in wave {wave}"),
            Self::Wave { phase, wave: 0 } => write!(f, "in the {phase:?} phase"),
            Self::Wave { phase, wave } => write!(f, "in wave {wave} of the {phase:?} phase"),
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
    Apply(Obj),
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
    Terraform(super::terraform::Reason),
    /// The webhook at this index of the model's must admit a request, described by the text.
    Webhook(usize, &'static str),

    // Nothing can meet those that follow.
    MissingDependency(Box<Id>),
    /// It needs a hook that Helm deletes when the hooks of that event are done.
    HookDeleted,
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
    Failed(Failure),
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

#[derive(Clone, Debug)]
pub(crate) struct Wait {
    pub cause: Cause,
    pub evidence: Evidence,
    /// Why it may not hold. A knot that needs it is a warning at most.
    pub doubt: Option<&'static Doubt>,
    pub scope: Scope,
    /// The object and the field that it came from.
    pub origin: Option<(Obj, String)>,
    /// Another object that takes part in it.
    pub involves: Option<Obj>,
}

impl Wait {
    pub fn new(cause: Cause, evidence: Evidence) -> Self {
        Self { cause, evidence, doubt: None, scope: Scope::INSTALL, origin: None, involves: None }
    }

    pub fn declared(cause: Cause) -> Self {
        Self::new(cause, Evidence::Declared)
    }

    pub fn structural(cause: Cause) -> Self {
        Self::new(cause, Evidence::Structural)
    }

    pub fn at(self, object: Obj, field: impl Into<String>) -> Self {
        Self { origin: Some((object, field.into())), ..self }
    }

    pub fn during(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    pub fn doubted(self, doubt: Option<&'static Doubt>) -> Self {
        Self { doubt: self.doubt.or(doubt), ..self }
    }

    pub fn involving(self, object: Obj) -> Self {
        Self { involves: Some(object), ..self }
    }

    pub fn is_proven(&self) -> bool {
        self.doubt.is_none() && self.evidence != Evidence::Inferred
    }
}

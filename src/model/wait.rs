//! What a milestone is, and what a wait carries: why, how we know, when it counts, and how to cut it.

use waitknot_object::FieldPath;

use super::{Cause, ClusterIndex, Cut, ObjectIndex};
use crate::catalog::Need;
use crate::diagnostic::{Doubt, Evidence};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Milestone {
    Of(ObjectIndex, Step),
    /// A cluster has something, through any of its providers.
    Has(ClusterIndex, Need),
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
    /// An installer's health is good, as a parent that waits for it sees that. It need not have finished.
    Healthy,
    /// Its status shows nothing wrong, down to its last pod.
    Settled,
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

#[derive(Clone, Debug)]
pub(crate) struct Wait {
    pub cause: Cause,
    pub evidence: Evidence,
    /// Why it may not hold. A knot that needs it is a warning at most.
    pub doubt: Option<&'static Doubt>,
    pub scope: Scope,
    /// The object and the field that it came from.
    pub origin: Option<(ObjectIndex, FieldPath)>,
    /// Another object that takes part in it.
    pub involves: Option<ObjectIndex>,
    /// The changes that would end it. They are made only if it is in a knot.
    pub cut: Option<Cut>,
}

impl Wait {
    pub fn new(cause: Cause, evidence: Evidence) -> Self {
        Self {
            cause,
            evidence,
            doubt: None,
            scope: Scope::INSTALL,
            origin: None,
            involves: None,
            cut: None,
        }
    }

    pub fn declared(cause: Cause) -> Self {
        Self::new(cause, Evidence::Declared)
    }

    pub fn structural(cause: Cause) -> Self {
        Self::new(cause, Evidence::Structural)
    }

    pub fn at(self, object: ObjectIndex, field: impl Into<FieldPath>) -> Self {
        Self { origin: Some((object, field.into())), ..self }
    }

    pub fn during(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    pub fn doubted(self, doubt: Option<&'static Doubt>) -> Self {
        Self { doubt: self.doubt.or(doubt), ..self }
    }

    pub fn involving(self, object: ObjectIndex) -> Self {
        Self { involves: Some(object), ..self }
    }

    pub fn cut_by(self, cut: Cut) -> Self {
        Self { cut: Some(cut), ..self }
    }

    pub fn is_proven(&self) -> bool {
        self.doubt.is_none() && self.evidence != Evidence::Inferred
    }
}

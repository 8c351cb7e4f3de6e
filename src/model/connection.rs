//! Connections that a milestone needs, for NetworkPolicies to be held against.

use waitknot_object::FieldPath;

use super::ObjectIndex;
use crate::graph::MilestoneIndex;

pub(crate) struct Connection {
    pub waiter: MilestoneIndex,
    /// A workload. `None` is the API server.
    pub client: Option<ObjectIndex>,
    pub server: Peer,
    /// The object and the field that ask for it.
    pub origin: (ObjectIndex, FieldPath),
}

#[derive(Clone, Copy)]
pub(crate) enum Peer {
    Dns,
    /// At this port of its own, or at any.
    Service(ObjectIndex, Option<i64>),
}

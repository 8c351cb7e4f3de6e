//! The webhooks that fail closed, and the requests that they may refuse.

use serde_json::Value;
use waitknot_object::FieldPath;

use super::{ClusterIndex, ObjectIndex, View};
use crate::graph::MilestoneIndex;

pub(crate) struct Webhook<'a> {
    /// Its configuration, or the release that by the catalog holds one.
    pub object: ObjectIndex,
    pub name: &'a str,
    pub spec: &'a Value,
    /// Its place in the configuration, if that is in view.
    pub field: Option<FieldPath>,
    pub cluster: ClusterIndex,
    pub registered: MilestoneIndex,
    pub answers: MilestoneIndex,
    /// Any one of these makes it answer. Empty when they are not in view.
    pub backends: Vec<MilestoneIndex>,
}

/// A request that can arrive after a webhook is registered and before it answers.
pub(crate) struct Race {
    pub webhook: usize,
    pub subject: ObjectIndex,
    pub write: Write,
    pub installer: ObjectIndex,
    /// The milestone that is reached once the request has passed.
    pub passed: MilestoneIndex,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Write {
    /// An installer creates the subject.
    Object,
    /// The subject is a release that, by the catalog, creates a Service.
    Service,
    Pod,
    Binding,
    /// The subject elects a leader.
    Lease,
    /// The control plane writes this in order to run the subject's pods.
    ControlPlane(&'static str),
}

impl Webhook<'_> {
    /// The installer that registers it.
    pub fn registrar(&self, view: &View) -> Option<ObjectIndex> {
        if self.field.is_some() { view.installer(self.object) } else { Some(self.object) }
    }
}

//! Terraform's blocks, as the model sees them.

use waitknot_object::kinds::Kind;
use waitknot_object::{Id, Json, Object};

use super::{GROUP, HELM_RELEASE, resource_type};
use crate::input::Facts;
use crate::model::{
    Advice, Behaviour, ChartName, Failure, Goal, InstallerKind, Marks, Model, ObjectIndex, Profile,
    Timing, Tool, View,
};

pub(crate) struct Terraform;

impl Tool for Terraform {
    fn owns(&self, (group, _): Kind<'_>) -> bool {
        group == GROUP
    }

    fn installer_kind(&self, block: &Object) -> Option<&'static dyn InstallerKind> {
        Some(if resource_type(block) == Some(HELM_RELEASE) {
            &Block(&RELEASE)
        } else {
            &Block(&OTHER)
        })
    }

    /// Its state, and no label, says what it has created.
    fn stamp(&self, _: &Object) -> Option<Id> {
        None
    }

    fn adopt(&self, _: &mut Vec<&mut Object>, _: &Facts) {}

    fn generate(&self, _: &Object, _: &[Object]) -> Vec<Object> {
        Vec::new()
    }

    fn mark(&self, _: &Object, _: &mut Marks) {}

    fn is_ready(&self, block: &Object) -> bool {
        block.condition("Ready").is_some()
    }

    fn has_succeeded(&self, block: &Object) -> bool {
        self.is_ready(block)
    }

    fn failure(&self, _: &View, _: ObjectIndex) -> Option<Failure> {
        None
    }

    fn starts_unready(&self, _: &Object) -> bool {
        false
    }

    /// Its blocks are added together, since some ask the graph what comes before what.
    fn add_object(&self, _: &mut Model<'_>, _: ObjectIndex) {}

    fn add_remaining(&self, model: &mut Model<'_>) {
        super::add(model);
    }
}

const OTHER: Profile = Profile {
    runs_in_cluster: false,
    serves: |_| false,
    may_be_unread: false,
    is_release: false,
    runs_in_turn: false,
    values_field: None,
    cluster_field: Some("spec.cluster"),
    sibling: None,
    mistaken_for: None,
    wrapped_by: None,
    records: None,
    renders_offline: false,
    unmodelled: &[],
};
const RELEASE: Profile = Profile { may_be_unread: true, values_field: Some("values"), ..OTHER };

struct Block(&'static Profile);

impl InstallerKind for Block {
    fn profile(&self) -> &'static Profile {
        self.0
    }

    /// What a block waits for is its provider's business, and is among its waits.
    fn behaviour(&self, _: &Object) -> Behaviour {
        Behaviour { awaits_workloads: false, retries: false, recreates: false, restores: false }
    }

    fn namespace<'o>(&self, block: &'o Object) -> Option<&'o str> {
        block.text("spec.targetNamespace")
    }

    fn remote_cluster(&self, block: &Object) -> Option<String> {
        block.text("spec.cluster").map(str::to_owned)
    }

    fn chart<'o>(&self, _: &'o Object) -> Option<ChartName<'o>> {
        None
    }

    fn takes_part(&self, _: &Object, _: &Object) -> bool {
        true
    }

    fn labels(&self, _: &Object, _: &Object) -> Vec<(String, String)> {
        Vec::new()
    }

    /// A block has no stages to move an object between. Its waits carry their own cuts.
    /// It destroys in the reverse of its own order, which is not modelled.
    fn deletion_turn(&self, _: &Object, _: &Object) -> Option<i64> {
        None
    }

    fn timing(&self, _: &Object) -> Option<Timing> {
        None
    }

    fn advise(&self, _: &Model<'_>, _: ObjectIndex, _: Goal<'_>) -> Advice {
        Advice::default()
    }
}

//! What it takes for an installer to create an object: its turn, its kind and its namespace.

use waitknot_object::kinds;

use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::graph::MilestoneIndex;
use crate::model::cuts::move_out;
use crate::model::{Cause, Cut, Model, ObjectIndex, Purpose, Stage, Step, View, Wait};

const MAY_BE_CLUSTER_WIDE: &Doubt = &Doubt::new(
    DoubtKind::Unread,
    "its CRD is not in view, and the namespace of a cluster-scoped object is dropped",
);

/// The object is created behind `gate`. In an all-or-nothing stage, what refuses the object shuts the gate.
pub(crate) fn add(model: &mut Model<'_>, object: ObjectIndex, gate: MilestoneIndex, stage: Stage) {
    let view = model.view;
    if view.is_bootstrapped(object) {
        return;
    }
    let exists = model.node(object, Step::Exists);
    let turn = Wait::declared(Cause::AppliedIn(stage)).at(object, "");
    model.wait(
        exists,
        vec![gate],
        if stage == Stage::AllOrNothing { turn.cut_by(move_out) } else { turn },
    );

    if kinds::is_package(view[object].id.kind()) {
        return;
    }
    let refused = if stage == Stage::AllOrNothing { gate } else { exists };
    model.submitted_at.insert(object, refused);
    needs_kind(model, refused, object, move_out);
    let namespace = view[object].namespace();
    // Kustomize puts a namespace even on custom resources that have none.
    let may_be_cluster_wide =
        view[object].kind().starts_with("Cluster") || view[object].kind().ends_with("Class");
    if !namespace.is_empty()
        && !may_be_cluster_wide
        && !super::is_built_in(kinds::NAMESPACE, namespace)
    {
        let kind = view[object].id.kind();
        let has_known_scope = kinds::is_built_in(kind.0)
            || view.tools.owner(&view[object]).is_some()
            || model.catalog.kind(kind).is_some()
            || view.crds_of(kind).next().is_some();
        let doubt = (!has_known_scope).then_some(MAY_BE_CLUSTER_WIDE);
        let wait =
            Wait::structural(Cause::Needs(Purpose::Apply(object))).at(object, "metadata.namespace");
        model.need(
            refused,
            view.cluster(object),
            Need::object(kinds::NAMESPACE, "", namespace),
            wait.involving(object).cut_by(move_out).doubted(doubt),
        );
    }
}

/// `waiter` waits until the object's kind is served.
pub(crate) fn needs_kind(
    model: &mut Model<'_>,
    waiter: MilestoneIndex,
    object: ObjectIndex,
    cut: Cut,
) {
    let view = model.view;
    let (group, kind) = view[object].id.kind();
    if !kinds::is_built_in(group) && !is_served(view, object) {
        let need = Need::Crd { group: group.to_owned(), kind: Some(kind.to_owned()) };
        let wait = Wait::structural(Cause::Needs(Purpose::Apply(object)))
            .at(object, "kind")
            .involving(object);
        model.need(waiter, view.cluster(object), need, wait.cut_by(cut));
    }
}

/// A controller that applies its own kinds is running, so they are served.
pub(super) fn is_served(view: &View, object: ObjectIndex) -> bool {
    let kind = view[object].id.kind();
    let mut profiles = view.ancestors(object).filter_map(|installer| view.profile(installer));
    kinds::is_package(kind) || profiles.any(|profile| (profile.serves)(kind))
}

//! What it takes for an installer to create an object: its turn, its kind and its namespace.

use crate::catalog::Need;
use crate::graph::Node;
use crate::object::kinds;
use crate::waits::model::Model;
use crate::waits::view::Obj;
use crate::waits::wait::{Cause, Purpose, Stage, Step, Wait};

/// The object is created behind `gate`. In an all-or-nothing stage, what refuses the object shuts the gate.
pub(in crate::waits) fn add(model: &mut Model<'_>, object: Obj, gate: Node, stage: Stage) {
    let view = model.view;
    if view.is_bootstrapped(object) {
        return;
    }
    let exists = model.node(object, Step::Exists);
    model.wait(exists, vec![gate], Wait::declared(Cause::AppliedIn(stage)).at(object, ""));

    let refused = if stage == Stage::AllOrNothing { gate } else { exists };
    model.submitted_at.insert(object, refused);
    needs_kind(model, refused, object);
    let namespace = view[object].namespace();
    // Kustomize puts a namespace even on custom resources that have none.
    let may_be_cluster_wide = view[object].kind().starts_with("Cluster") || view[object].kind().ends_with("Class");
    if !namespace.is_empty() && !may_be_cluster_wide && !super::is_built_in(kinds::NAMESPACE, namespace) {
        let wait = Wait::structural(Cause::Needs(Purpose::Apply(object))).at(object, "metadata.namespace");
        model.need(
            refused,
            view.cluster(object),
            Need::object(kinds::NAMESPACE, "", namespace),
            wait.involving(object),
        );
    }
}

/// `waiter` waits until the object's kind is served.
pub(in crate::waits) fn needs_kind(model: &mut Model<'_>, waiter: Node, object: Obj) {
    let view = model.view;
    let (group, kind) = view[object].id.kind();
    // A controller that applies its own kinds is running, so they are served.
    let is_own_kind = view.ancestors(object).any(|installer| match view[installer].id.kind() {
        kinds::HELM_RELEASE | kinds::KUSTOMIZATION => group.ends_with(".fluxcd.io"),
        kinds::APPLICATION | kinds::ARGO_SYNC => group == kinds::APPLICATION.0 && kind.starts_with("App"),
        _ => false,
    });
    if !kinds::is_built_in(group) && !is_own_kind {
        let need = Need::Crd { group: group.to_owned(), kind: Some(kind.to_owned()) };
        let wait = Wait::structural(Cause::Needs(Purpose::Apply(object))).at(object, "kind").involving(object);
        model.need(waiter, view.cluster(object), need, wait);
    }
}

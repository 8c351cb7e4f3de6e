//! One object is deleted, and what it holds goes with it.

use super::model::Model;
use super::view::Obj;
use super::wait::{Cause, Purpose, Scope, Step, Wait};
use crate::Evidence;
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::object::{Json, Object, kinds};

const MAY_RUN_ELSEWHERE: &Doubt = &Doubt::new(
    DoubtKind::Unread,
    "the controller may run under an image that the catalog does not know, or outside the cluster",
);

/// Runs once every provider is known.
pub(super) fn add(model: &mut Model<'_>) {
    let view = model.view;
    for deleted in view.all().filter(|&object| view.facts.is_delete && view.is_requested(object)) {
        let gone = model.node(deleted, Step::Exists);
        model.wait(gone, Vec::new(), Wait::declared(Cause::Deleted).at(deleted, "").during(Scope::TEARDOWN));
        // Flux uninstalls a release when it is deleted, unless it is suspended.
        let members = view.members(deleted).iter().copied().filter(|_| !view[deleted].flag("spec.suspend"));
        let inhabitants = view
            .all()
            .filter(|&object| view[deleted].is(kinds::NAMESPACE) && view[object].namespace() == view[deleted].name());
        for held in members.filter(|&member| !view[member].is_kept_by_helm()).chain(inhabitants) {
            let exists = model.node(held, Step::Exists);
            model.follows(exists, gone, Scope::TEARDOWN);
        }
    }
    for object in view.all().filter(|&object| view[object].stored && finalizer(&view[object]).is_some()) {
        add_finalizer(model, object);
    }
}

/// A finalizer that only the controller of a custom resource removes.
pub(crate) fn finalizer(object: &Object) -> Option<&str> {
    let mut names = object.strings("metadata.finalizers");
    names.find(|&name| name != "orphan" && name != "foregroundDeletion").filter(|_| !kinds::is_built_in(object.group()))
}

fn add_finalizer(model: &mut Model<'_>, position: Obj) {
    let view = model.view;
    let is_going = !view[position].at("metadata.deletionTimestamp").is_null() && view.facts.request.is_none();
    if !view.facts.is_delete && !is_going {
        return;
    }
    let (cluster, controller) = (view.cluster(position), Need::Controller(view[position].group().to_owned()));
    let finalized = model.node(position, Step::Retired);
    let wait = |cause| Wait::new(cause, Evidence::Catalog).at(position, "metadata.finalizers");
    let is_known =
        model.catalog.entries().flat_map(|entry| &entry.components).any(|part| part.provides.contains(&controller));
    let is_absent = model.providers_of(cluster, &controller).is_empty() && !model.is_given(cluster, &controller);
    if is_going && is_known && is_absent && view.facts.lists(kinds::DEPLOYMENT) {
        model.wait(
            finalized,
            Vec::new(),
            wait(Cause::ControllerGone).during(Scope::LIVE).doubted(Some(MAY_RUN_ELSEWHERE)),
        );
    }
    model.need(finalized, cluster, controller, wait(Cause::Needs(Purpose::Finalize)).during(Scope::TEARDOWN));
}

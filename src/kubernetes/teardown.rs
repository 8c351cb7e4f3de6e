//! One object is deleted, and what it holds goes with it.

use waitknot_object::{Json, Object, kinds};

use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind, Evidence};
use crate::model::{Cause, Model, ObjectIndex, Purpose, Scope, Step, Wait};

const MAY_RUN_ELSEWHERE: &Doubt = &Doubt::new(
    DoubtKind::Unread,
    "the controller may run under an image that the catalog does not know, or outside the cluster",
);

/// Runs once every provider is known.
pub(crate) fn add(model: &mut Model<'_>) {
    let view = model.view;
    for deleted in view.all().filter(|&object| view.facts.is_delete && view.is_requested(object)) {
        let gone = model.node(deleted, Step::Exists);
        model.wait(gone, Vec::new(), Wait::declared(Cause::Deleted).at(deleted, "").during(Scope::TEARDOWN));
        // An installer takes its objects with it, unless it is suspended.
        let members = if view[deleted].flag("spec.suspend") { &[] } else { view.members(deleted) };
        let inhabitants = view
            .all()
            .filter(|&object| view[deleted].is(kinds::NAMESPACE) && view[object].namespace() == view[deleted].name());
        for held in
            members.iter().copied().filter(|&member| !view.tools.marks(&view[member]).is_kept).chain(inhabitants)
        {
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
    if kinds::is_built_in(object.group()) {
        return None;
    }
    object.strings("metadata.finalizers").find(|&name| name != "orphan" && name != "foregroundDeletion")
}

fn add_finalizer(model: &mut Model<'_>, position: ObjectIndex) {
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

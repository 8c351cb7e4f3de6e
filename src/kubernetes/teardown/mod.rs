//! One object is deleted, and what it holds goes with it.

mod order;

use std::collections::HashMap;

use waitknot_object::{Json, Object, kinds};

use crate::catalog::{Catalog, Need};
use crate::diagnostic::{Doubt, DoubtKind, Evidence};
use crate::model::{Cause, Certainty, Model, ObjectIndex, Purpose, Scope, Step, Wait};

pub(crate) use order::needs_to_go;

const MAY_RUN_ELSEWHERE: &Doubt = &Doubt::new(
    DoubtKind::Unread,
    "the controller may run under an image that the catalog does not know, or outside the cluster",
);

/// Runs once every provider is known.
pub(crate) fn add(model: &mut Model<'_>) {
    let view = model.view;
    for deleted in view.all().filter(|&object| view.facts.is_delete && view.is_requested(object)) {
        let gone = model.node(deleted, Step::Exists);
        model.wait(
            gone,
            Vec::new(),
            Wait::declared(Cause::Deleted).at(deleted, "").during(Scope::TEARDOWN),
        );
        // An installer takes its objects with it, unless it is suspended.
        let members = if view[deleted].flag("spec.suspend") { &[] } else { view.members(deleted) };
        let inhabitants = view.all().filter(|&object| {
            view[deleted].is(kinds::NAMESPACE) && view[object].namespace() == view[deleted].name()
        });
        for held in members
            .iter()
            .copied()
            .filter(|&member| !view.tools.marks(&view[member]).is_kept)
            .chain(inhabitants)
        {
            let exists = model.node(held, Step::Exists);
            model.follows(exists, gone, Scope::TEARDOWN);
        }
    }
    if view.facts.is_delete {
        add_garbage_collection(model);
    } else {
        order::add(model);
    }
    let catalog = model.catalog;
    for object in view
        .all()
        .filter(|&object| view[object].stored && finalizer(catalog, &view[object]).is_some())
    {
        add_finalizer(model, object);
    }
}

/// An object goes with its owners. A Deployment that shares its owner with a CRD is taken to be its controller.
fn add_garbage_collection(model: &mut Model<'_>) {
    let view = model.view;
    let by_uid: HashMap<&str, ObjectIndex> =
        view.all().filter_map(|at| Some((view[at].text("metadata.uid")?, at))).collect();
    let mut owned: HashMap<ObjectIndex, Vec<ObjectIndex>> = HashMap::new();
    for object in view.all() {
        let owners = view[object]
            .items("metadata.ownerReferences")
            .iter()
            .map(|owner| by_uid.get(owner.text("uid")?).copied());
        let Some(owners) = owners.collect::<Option<Vec<ObjectIndex>>>() else { continue };
        let exists = model.node(object, Step::Exists);
        model.wait_for(
            exists,
            &owners,
            Step::Exists,
            Wait::structural(Cause::Sequence).during(Scope::TEARDOWN),
        );
        owners.into_iter().for_each(|owner| owned.entry(owner).or_default().push(object));
    }
    for siblings in view.all().filter_map(|owner| owned.get(&owner)) {
        for &server in siblings.iter().filter(|&&sibling| view[sibling].is(kinds::DEPLOYMENT)) {
            let ready = model.node(server, Step::Ready);
            for (group, _) in siblings.iter().filter_map(|&sibling| view[sibling].defined_kind()) {
                model.provide(
                    ready,
                    view.cluster(server),
                    Need::Controller(group.to_owned()),
                    Certainty::Likely,
                );
            }
        }
    }
}

/// A finalizer that only one controller removes, and the group that this controller is known by.
pub(crate) fn finalizer<'o>(
    catalog: &Catalog<'o>,
    object: &'o Object,
) -> Option<(&'o str, &'o str)> {
    let mut names = object
        .strings("metadata.finalizers")
        .filter(|&name| name != "orphan" && name != "foregroundDeletion");
    names.find_map(|name| match catalog.finalizer(name) {
        Some(known) => Some((name, known.controller.as_str())),
        None => (!kinds::is_built_in(object.group())).then_some((name, object.group())),
    })
}

fn add_finalizer(model: &mut Model<'_>, position: ObjectIndex) {
    let view = model.view;
    let is_going =
        !view[position].at("metadata.deletionTimestamp").is_null() && view.facts.request.is_none();
    if !view.facts.is_delete && !is_going {
        return;
    }
    let Some((_, group)) = finalizer(model.catalog, &view[position]) else { return };
    let (cluster, controller) = (view.cluster(position), Need::Controller(group.to_owned()));
    let finalized = model.node(position, Step::Retired);
    let wait = |cause| Wait::new(cause, Evidence::Catalog).at(position, "metadata.finalizers");
    let is_known = model
        .catalog
        .entries()
        .flat_map(|entry| &entry.components)
        .any(|part| part.provides.contains(&controller));
    let is_absent = model.providers_of(cluster, &controller).is_empty()
        && !model.is_given(cluster, &controller);
    if is_going && is_known && is_absent && view.shows_all(kinds::DEPLOYMENT) {
        model.wait(
            finalized,
            Vec::new(),
            wait(Cause::ControllerGone).during(Scope::LIVE).doubted(Some(MAY_RUN_ELSEWHERE)),
        );
    }
    model.need(
        finalized,
        cluster,
        controller,
        wait(Cause::Needs(Purpose::Finalize)).during(Scope::TEARDOWN),
    );
}

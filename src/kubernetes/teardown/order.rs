//! An uninstall that removes what some of its own objects need in order to go.

use waitknot_object::pod::Pod;
use waitknot_object::{Json, Object, kinds};

use crate::catalog::Need;
use crate::catalog::entry::Finalizer;
use crate::diagnostic::Evidence;
use crate::formats::shell;
use crate::kubernetes::rights;
use crate::model::{Cause, Model, ObjectIndex, Scope, Step, View, Wait};

/// Runs once every provider is known.
pub(super) fn add(model: &mut Model<'_>) {
    let view = model.view;
    for finalizer in model.catalog.entries().flat_map(|entry| &entry.finalizers) {
        for object in
            finalizer.kinds.iter().flat_map(|kind| view.of_kind((&kind.group, &kind.kind)))
        {
            add_finalized(model, object, finalizer);
        }
    }
    for (installer, hook) in &view.bystanders {
        if let (Some(pod), true) = (Pod::of(hook), view.tools.marks(hook).runs_after_delete) {
            add_late_hook(model, *installer, pod);
        }
    }
}

fn add_finalized(model: &mut Model<'_>, object: ObjectIndex, finalizer: &Finalizer) {
    let view = model.view;
    let (cluster, namespace) = (view.cluster(object), view[object].namespace());
    let goes_with_it = |other: &ObjectIndex| {
        view.installer(*other) == view.installer(object) && turn(view, *other).is_some()
    };
    if finalizer.with_namespace
        && !view.named(cluster, kinds::NAMESPACE, "", namespace).iter().any(goes_with_it)
    {
        return;
    }
    let controllers = model.providers_of(cluster, &Need::Controller(finalizer.controller.clone()));
    let controllers: Vec<ObjectIndex> =
        controllers.iter().filter_map(|&(provider, _)| model.object_of(provider)).collect();
    let secrets = finalizer.secrets.iter().filter_map(|field| view[object].text(field));
    for needed in
        secrets.map(|name| view.named(cluster, kinds::SECRET, namespace, name)).chain([controllers])
    {
        needs_to_go(model, object, &needed, &finalizer.name);
    }
}

/// `object` cannot lose `finalizer` without one of `needed`.
pub(crate) fn needs_to_go(
    model: &mut Model<'_>,
    object: ObjectIndex,
    needed: &[ObjectIndex],
    finalizer: &str,
) {
    let view = model.view;
    let Some((installer, own_turn)) = view.installer(object).zip(turn(view, object)) else {
        return;
    };
    let goes_too_soon = |&other: &ObjectIndex| {
        view.installer(other) == Some(installer)
            && turn(view, other).is_some_and(|other_turn| other_turn <= own_turn)
            && view[other].items("metadata.finalizers").is_empty()
    };
    // A hook that runs first may well be there to remove it.
    let is_prepared = view
        .bystanders
        .iter()
        .any(|(by, hook)| *by == installer && view.tools.marks(hook).runs_before_delete);
    if !needed.is_empty() && needed.iter().all(goes_too_soon) && !is_prepared {
        let cause = Cause::GoesFirst { needed: needed.to_vec(), finalizer: finalizer.to_owned() };
        let gone = model.node(object, Step::Retired);
        model.wait(
            gone,
            Vec::new(),
            Wait::new(cause, Evidence::Catalog)
                .at(object, "")
                .involving(needed[0])
                .during(Scope::TEARDOWN),
        );
    }
}

/// When its installer deletes it. `None` if it stays.
fn turn(view: &View, object: ObjectIndex) -> Option<i64> {
    let installer = view.installer(object).filter(|&installer| !view.is_bootstrapped(installer))?;
    view.installer_kind(installer)?.deletion_turn(&view[object], &view[installer])
}

/// A hook that runs after the ordinary objects have gone, and needs some of them.
fn add_late_hook(model: &mut Model<'_>, installer: ObjectIndex, hook: Pod<'_>) {
    let view = model.view;
    let (cluster, namespace) = (view.target(installer), hook.workload.namespace());
    let is_gone = |&object: &ObjectIndex| {
        view.installer(object) == Some(installer) && turn(view, object).is_some()
    };
    let is_made_again = |like: &dyn Fn(&Object) -> bool| {
        view.bystanders.iter().any(|(by, other)| {
            *by == installer && view.tools.marks(other).runs_after_delete && like(other)
        })
    };
    let mut gone = Vec::new();
    for reference in hook.needed_to_be_created().into_iter().chain(hook.needed_to_start()) {
        let found = view.named(cluster, reference.kind, namespace, reference.name);
        if found.iter().all(is_gone)
            && !is_made_again(&|other| other.is(reference.kind) && other.name() == reference.name)
        {
            gone.extend(found);
        }
    }
    let calls =
        hook.containers().flat_map(|container| shell::api_calls(&container, namespace, &|_| None));
    for call in calls.filter(|_| !is_made_again(&|other| other.kind().ends_with("RoleBinding"))) {
        let grants = rights::granting(view, cluster, hook, &call)
            .into_iter()
            .map(|binding| [vec![binding], rights::roles(view, binding)].concat());
        let grants: Vec<Vec<ObjectIndex>> = grants.collect();
        if grants.iter().all(|grant| grant.iter().any(is_gone)) {
            gone.extend(grants.into_iter().take(1).flatten().filter(is_gone));
        }
    }
    gone.sort_unstable();
    gone.dedup();
    if let Some(&first) = gone.first() {
        let cause = Cause::GoneBeforeHook { hook: hook.workload.id.clone(), needed: gone };
        let removed = model.node(installer, Step::Retired);
        model.wait(
            removed,
            Vec::new(),
            Wait::structural(cause).at(first, "").involving(first).during(Scope::TEARDOWN),
        );
    }
}

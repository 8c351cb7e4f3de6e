//! A hook marked `hook-succeeded` serves the hooks of its own event, and is gone before anything later starts.

use waitknot_object::kinds;
use waitknot_object::pod::Pod;

use super::DELETE_POLICY;
use super::phases::{event_of, events};
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::model::{Cause, Model, ObjectIndex, Relation, Step, ToolCause, View, Wait};

const MAY_BE_IN_TIME: &Doubt = &Doubt::new(
    DoubtKind::Runtime,
    "the pod may happen to start while the other release's hook is there",
);

/// A pod needs a hook that is deleted when the hooks of that event are done.
#[derive(Debug)]
pub(crate) struct HookDeleted;

impl ToolCause for HookDeleted {
    fn sentence(&self, waiter: &str, hook: &str) -> String {
        format!(
            "{waiter} needs {hook}, which Helm deletes once the hooks of its event have succeeded"
        )
    }

    fn arrow(&self) -> Option<(Relation, &'static str)> {
        Some((Relation::Need, "waits for"))
    }
}

/// Runs once every provider is known: the hook must be the only one.
pub(crate) fn add(model: &mut Model<'_>) {
    let view = model.view;
    for user in view.all() {
        let (Some(pod), Some(release)) = (Pod::of(&view[user]), view.installer(user)) else {
            continue;
        };
        let Some(running) = model.find(user, Step::Running) else { continue };
        let is_gone = |hook: ObjectIndex| {
            let Some(owner) = view.installer(hook).filter(|&owner| is_run_by_helm(view, owner))
            else {
                return false;
            };
            let [before, after] = events(&view[owner]);
            let has = |key, word| view[hook].annotation_list(key).any(|found| found == word);
            let is_too_late = match owner == release {
                true => {
                    event_of(&view[user], &view[release]) != Some(before)
                        && has(super::HOOK, before)
                        && !has(super::HOOK, after)
                }
                false => !view[user].stored,
            };
            is_too_late && !view[hook].stored && has(DELETE_POLICY, "hook-succeeded")
        };
        for reference in pod.needed_to_be_created().into_iter().chain(pod.needed_to_start()) {
            let need = Need::object(reference.kind, view[user].namespace(), reference.name);
            let providers = model.providers_of(view.cluster(user), &need);
            let &[(only, _)] = &providers[..] else { continue };
            let hook = model
                .object_of(only)
                .filter(|&hook| is_gone(hook) && view[hook].is(reference.kind));
            if let Some(hook) = hook
                && !model.is_given(view.cluster(user), &need)
            {
                model.wait(
                    running,
                    Vec::new(),
                    Wait::structural(Cause::own(HookDeleted))
                        .at(user, reference.field)
                        .involving(hook)
                        .doubted((view.installer(hook) != Some(release)).then_some(MAY_BE_IN_TIME)),
                );
            }
        }
    }
}

fn is_run_by_helm(view: &View, installer: ObjectIndex) -> bool {
    view[installer].is(kinds::HELM_RUN)
        || view.profile(installer).is_some_and(|profile| profile.records.is_some())
}

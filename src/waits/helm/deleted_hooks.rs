//! A hook marked `hook-succeeded` serves the hooks of its own event, and is gone before anything later starts.

use super::{event_of, events, is_release};
use crate::catalog::Need;
use crate::object::pod::Pod;
use crate::waits::model::Model;
use crate::waits::view::Obj;
use crate::waits::wait::{Cause, Step, Wait};

pub(crate) const DELETE_POLICY: &str = "helm.sh/hook-delete-policy";

/// Runs once every provider is known: the hook must be the only one.
pub(in crate::waits) fn add(model: &mut Model<'_>) {
    let view = model.view;
    for user in view.all() {
        let (Some(pod), Some(release)) = (Pod::of(&view[user]), view.installer(user)) else { continue };
        let [before, after] = events(&view[release]);
        let Some(running) = model.find(user, Step::Running) else { continue };
        if !is_release(&view[release]) || event_of(&view[user], &view[release]) == Some(before) {
            continue;
        }
        let is_gone = |hook: Obj| {
            let has = |key, word| view[hook].annotation_list(key).any(|found| found == word);
            view.installer(hook) == Some(release)
                && !view[hook].stored
                && has(super::HOOK, before)
                && !has(super::HOOK, after)
                && has(DELETE_POLICY, "hook-succeeded")
        };
        for reference in pod.needed_to_be_created().into_iter().chain(pod.needed_to_start()) {
            let need = Need::object(reference.kind, view[user].namespace(), reference.name);
            let providers = model.providers_of(view.cluster(user), &need);
            let &[(only, _)] = &providers[..] else { continue };
            let hook = model.object_of(only).filter(|&hook| is_gone(hook) && view[hook].is(reference.kind));
            if let Some(hook) = hook.filter(|_| !model.is_given(view.cluster(user), &need)) {
                model.wait(
                    running,
                    Vec::new(),
                    Wait::structural(Cause::HookDeleted).at(user, reference.field).involving(hook),
                );
            }
        }
    }
}

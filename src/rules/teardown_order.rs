//! `teardown-order`: an uninstall removes what a finalizer or a delete hook still needs.

use std::collections::HashMap;

use super::knot::Knot;
use super::verdict::{Draft, Verdict};
use crate::diagnostic::Rule;
use crate::model::names::{list_of, short};
use crate::model::{Cause, DraftFix, Goal};

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, object) = knot.dead_end()?;
    let model = knot.model;
    let verdict = |message| Verdict::new(Rule::TeardownOrder, message).stands_alone();
    match link.cause() {
        Cause::GoesFirst { needed, .. } => {
            let (name, others) = (short(model, object), list_of(model, needed));
            let keep = model.advise(model.view.installer(object)?, Goal::Outlast(needed, object));
            let first = DraftFix::advice(format!(
                "delete {name}, and wait until it has gone, before the rest"
            ));
            Some(
                verdict(format!(
                    "an uninstall removes {others} while {name} still needs that to go"
                ))
                .advised(keep)
                .fixes([first]),
            )
        }
        Cause::GoneBeforeHook { hook, needed } => {
            let (name, others) = (format!("{} {}", hook.kind, hook.name), list_of(model, needed));
            let earlier = DraftFix::advice(format!("run {name} before the deletion instead"));
            let copies = DraftFix::advice(format!(
                "give {name} copies of {others} that are hooks of its event, with a lower weight"
            ));
            let message =
                format!("the delete hook {name} runs after {others} have gone, and needs them");
            Some(verdict(message).about(*needed.first()?).fixes([earlier, copies]))
        }
        _ => None,
    }
}

/// Objects that all need the same one to outlast them are one finding.
pub(crate) fn fold(drafts: &mut Vec<Draft>) {
    let cause = |draft: &Draft| {
        let is_ours = draft.finding.rule == Rule::TeardownOrder;
        is_ours.then(|| (draft.finding.subject.kind.clone(), draft.finding.awaited.clone()))
    };
    let mut counts: HashMap<_, usize> = HashMap::new();
    drafts.iter().filter_map(cause).for_each(|cause| *counts.entry(cause).or_default() += 1);
    drafts.retain_mut(|draft| match cause(draft).map(|cause| counts.remove(&cause)) {
        Some(Some(count @ 2..)) => {
            draft.finding.notes.push(format!("the same holds for {} more of its kind", count - 1));
            true
        }
        first => first != Some(None),
    });
}

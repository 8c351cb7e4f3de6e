//! `teardown-order`: an uninstall removes what a finalizer or a delete hook still needs.

use super::knot::Knot;
use super::verdict::Verdict;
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

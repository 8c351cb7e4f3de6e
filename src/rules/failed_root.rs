//! `failed-root`: a plain failure at the root of what is stuck.

use waitknot_object::kinds;

use super::knot::Knot;
use super::verdict::Verdict;
use super::webhook_race::was_refused;
use crate::diagnostic::Rule;
use crate::model::names::short;
use crate::model::{Cause, DraftEdit, DraftFix, Failure};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, root) = knot.dead_end()?;
    let Cause::Failed(failure) = link.cause() else { return None };
    let model = knot.model;
    let (object, name) = (&model.view[root], short(model, root));
    let lost_a_race =
        model.races.iter().any(|race| race.installer == root && was_refused(object, model.webhooks[race.webhook].name));
    if knot.solution.unmet_waits(link.waiter).count() > 1 || lost_a_race {
        return None;
    }
    let holds_others = !knot.fallout().is_empty();
    let look = DraftFix::advice(format!("read its status and events: kubectl describe shows them for {object}"));
    let verdict = |message| Verdict::new(Rule::FailedRoot, message);
    match failure {
        Failure::Suspended => holds_others.then(|| {
            let resume = DraftFix::new(
                format!("resume {object}"),
                link.wait.origin.iter().map(|(_, field)| DraftEdit::remove(root, field)),
            )
            .costs(Harm::Hazards, "whatever it was suspended to prevent may now happen");
            verdict(format!("{name} is suspended and not ready")).fixes([resume])
        }),
        Failure::Stalled(reason) => {
            let reset = DraftFix::advice("once the cause is fixed, change its spec or reconcile it with --reset");
            Some(
                verdict(format!("{name} has stalled ({reason}), and is not tried again")).proven().fixes([look, reset]),
            )
        }
        Failure::Failing(reason) => (holds_others || kinds::is_installer(object.id.kind()))
            .then(|| verdict(format!("{name} is failing ({reason})")).fixes([look])),
        Failure::NoReadyPod => holds_others
            .then(|| verdict(format!("{name} has no ready pod, so what it serves has no endpoints")).fixes([look])),
    }
}

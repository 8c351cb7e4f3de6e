//! `failed-root`: what status shows to be wrong, at the root of what is stuck.

use waitknot_object::kinds;

use super::knot::Knot;
use super::verdict::Verdict;
use super::webhook_race::was_refused;
use crate::diagnostic::Rule;
use crate::graph::MilestoneIndex;
use crate::model::names::short;
use crate::model::{Cause, DraftEdit, DraftFix, Milestone, ObjectIndex, Remedy, Step, Trouble};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, root) = knot.dead_end()?;
    let Cause::Failed(failure) = link.cause() else { return None };
    let (model, view) = (knot.model, knot.model.view);
    let workload = view.workload_of(root);
    let lost_a_race = model.races.iter().any(|race| {
        race.installer == root && was_refused(&view[root], model.webhooks[race.webhook].name)
    });
    let is_fallout =
        || [root].into_iter().chain(workload).any(|object| has_another_cause(knot, object, root));
    if lost_a_race || (failure.state != Trouble::Stalled && is_fallout()) {
        return None;
    }
    // With no time to go by, these may be how things are meant to be.
    let may_be_at_rest = failure.state == Trouble::Suspended
        || (failure.state != Trouble::Failing && failure.since.is_none());
    if may_be_at_rest && failure.state != Trouble::Stalled && knot.fallout().is_empty() {
        return None;
    }
    let of = workload.map(|workload| format!(" of {}", short(model, workload))).unwrap_or_default();
    let (name, reason) = (short(model, root) + &of, &failure.reason);
    let message = failure.headline.clone().unwrap_or_else(|| match failure.state {
        Trouble::Suspended => format!("{name} is suspended and not ready"),
        Trouble::Stalled => format!("{name} has stalled ({reason}), and is not tried again"),
        Trouble::Failing => format!("{name} is failing ({reason})"),
        Trouble::Unready => format!("{name} is not ready ({reason})"),
        Trouble::Terminating => format!("{name} was deleted, and is still there"),
    });
    let verdict = Verdict::new(Rule::FailedRoot, message);
    if failure.state == Trouble::Suspended {
        let edits = link.wait.origin.iter().map(|(_, field)| DraftEdit::remove(root, field));
        let resume = DraftFix::new(format!("resume {}", view[root]), edits);
        return Some(verdict.fixes([
            resume.costs(Harm::Hazards, "whatever it was suspended to prevent may now happen"),
        ]));
    }
    let remedy = failure
        .remedy
        .clone()
        .map(|Remedy { description, command }| DraftFix::advice(description).running(command));
    let verdict = if failure.state == Trouble::Stalled { verdict.proven() } else { verdict };
    Some(verdict.fixes(remedy).fixes(describe(knot, root)))
}

/// Whether the object waits for something that is stuck, other than for `root` to settle.
fn has_another_cause(knot: &Knot<'_>, object: ObjectIndex, root: ObjectIndex) -> bool {
    let model = knot.model;
    let is_of = |node: MilestoneIndex, owner| matches!(model.milestones[node], Milestone::Of(own, _) if own == owner);
    let mut pending = Vec::from_iter(
        [Step::Ready, Step::Settled].into_iter().filter_map(|step| model.find(object, step)),
    );
    let mut seen = Vec::new();
    while let Some(node) = pending.pop() {
        for wait in knot.solution.unmet_waits(node).map(|id| model.graph.wait(id)) {
            match (&wait.why.cause, wait.providers.first()) {
                (Cause::Sequence, Some(&earlier)) if is_of(earlier, object) => {
                    pending.extend((!seen.contains(&earlier)).then_some(earlier));
                    seen.push(earlier);
                }
                // A guess must not hide what the cluster says.
                (Cause::Failed(_) | Cause::Mentions, _) => {}
                (Cause::Observed, Some(&child)) if is_of(child, root) => {}
                _ => return true,
            }
        }
    }
    false
}

fn describe(knot: &Knot<'_>, root: ObjectIndex) -> Option<DraftFix> {
    let object = &knot.model.view[root];
    // It would list the keys of a Secret, and say nothing of use.
    if object.is(kinds::SECRET) || kinds::is_stand_in(object.id.kind()) {
        return None;
    }
    let resource = format!("{}.{}", object.kind().to_lowercase(), object.group());
    let mut command = vec!["kubectl", "describe", resource.trim_end_matches('.'), object.name()];
    if !object.namespace().is_empty() {
        command.extend(["--namespace", object.namespace()]);
    }
    Some(
        DraftFix::advice("read its status and Events")
            .running(command.into_iter().map(str::to_owned).collect()),
    )
}

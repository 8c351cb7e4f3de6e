//! `hook-order`: a hook, a phase or a wave that needs something from a later one.

use std::collections::BTreeSet;

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::graph::MilestoneIndex;
use crate::model::names::{label, short};
use crate::model::{Cause, DraftFix, Goal, Link, Milestone, ObjectIndex, Stage, Step};

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    if !knot.is_loop() {
        return None;
    }
    let model = knot.model;
    let created = knot
        .link(|cause| matches!(cause, Cause::AppliedIn(stage) if *stage != Stage::AllOrNothing))?;
    let installer = model.object_of(created.provider?);
    let is_own_wait = |link: &&Link<'_>| {
        matches!(link.cause(), Cause::Awaits(_) | Cause::Creates)
            && model.object_of(link.waiter) == installer
    };
    let awaited = knot.chain.iter().find(is_own_wait)?.provider?;
    if knot.link(|cause| *cause == Cause::DependsOn).is_some() {
        return None;
    }
    let (early, late) = (model.object_of(awaited)?, model.object_of(created.waiter)?);
    if let Milestone::Of(_, Step::Part(_)) = model.milestones[awaited] {
        return of_unread_hook(knot, awaited, late);
    }
    let (early_stage, late_stage) = (model.stage_of(early)?, model.stage_of(late)?);
    let message = format!(
        "{} is created {early_stage} and needs {}, which comes only afterwards, {late_stage}",
        short(model, early),
        short(model, late),
    );

    let all_late: Vec<ObjectIndex> = needed_by(knot, awaited)
        .into_iter()
        .filter(|&object| model.view.installer(object) == installer)
        .collect();
    let forward = model.advise(installer?, Goal::CreateBefore(&all_late, early_stage));
    let back = model.advise(installer?, Goal::CreateAfter(early, late_stage));
    Some(Verdict::new(Rule::HookOrder, message).about(early).advised(forward).advised(back))
}

/// For a hook that the catalog says a chart has.
fn of_unread_hook(knot: &Knot<'_>, hook: MilestoneIndex, late: ObjectIndex) -> Option<Verdict> {
    let model = knot.model;
    knot.link(|cause| matches!(cause, Cause::Awaits(Stage::Hook { .. })))?;
    let (name, needed, stage) = (label(model, hook), short(model, late), model.stage_of(late)?);
    let message = format!("the hook {name} needs {needed}, which comes only afterwards, {stage}");
    let advice = DraftFix::advice(format!(
        "make {needed} a hook that comes before it, or apply it beforehand"
    ));
    Some(Verdict::new(Rule::HookOrder, message).about(late).fixes([advice]))
}

/// Everything that `awaited` needs and that is not created in time, beyond the one object that the chain shows.
fn needed_by(knot: &Knot<'_>, awaited: MilestoneIndex) -> BTreeSet<ObjectIndex> {
    let model = knot.model;
    let (mut seen, mut fresh) = (BTreeSet::new(), vec![awaited]);
    while let Some(node) = fresh.pop() {
        let waits = knot.solution.unmet_waits(node).map(|id| model.graph.wait(id));
        let providers = waits
            .filter(|wait| !matches!(wait.why.cause, Cause::AppliedIn(_)))
            .flat_map(|wait| &wait.providers);
        fresh.extend(providers.filter(|&&provider| seen.insert(provider)));
    }
    let uncreated = seen.into_iter().filter_map(|node| match model.milestones[node] {
        Milestone::Of(object, Step::Exists) => Some(object),
        _ => None,
    });
    uncreated.filter(|&object| Some(object) != model.object_of(awaited)).collect()
}

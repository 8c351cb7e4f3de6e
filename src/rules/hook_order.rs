//! `hook-order`: a Helm hook, or an Argo CD phase or wave, that needs something from a later one.

use std::collections::BTreeSet;

use super::Rule;
use super::knot::{Knot, Link};
use super::remedies::{Change, Harm, Remedy};
use super::verdict::Verdict;
use super::wording::{list_of, short};
use crate::graph::Node;
use crate::object::annotation_field;
use crate::object::kinds::{self, Kind};
use crate::waits::helm::{self, DELETE_POLICY};
use crate::waits::{Cause, Milestone, Obj, Phase, Stage, Step, argocd};

pub(super) const HOOKS_ARE_UNMANAGED: &str =
    "a hook is not part of the release: it is applied only at its events, and an uninstall leaves it behind";

/// Making a hook of one of these costs more than a change of order.
const HOLD_DATA: [Kind<'static>; 4] = [kinds::CLAIM, kinds::VOLUME, kinds::NAMESPACE, kinds::CRD];
const KEEP_RUNNING: [Kind<'static>; 3] = [kinds::DEPLOYMENT, kinds::STATEFUL_SET, kinds::DAEMON_SET];

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    if !knot.is_loop() {
        return deleted_too_early(knot);
    }
    let model = knot.model;
    let created = knot.link(|cause| matches!(cause, Cause::AppliedIn(stage) if *stage != Stage::AllOrNothing))?;
    let installer = model.object_of(created.provider?);
    let is_own_wait = |link: &&Link<'_>| {
        matches!(link.cause(), Cause::Awaits(_) | Cause::Creates) && model.object_of(link.waiter) == installer
    };
    let awaited = knot.chain.iter().find(is_own_wait)?.provider?;
    if knot.link(|cause| *cause == Cause::DependsOn).is_some() {
        return None;
    }
    let (early, late) = (model.object_of(awaited)?, model.object_of(created.waiter)?);
    let (early_stage, late_stage) = (model.stage_of(early)?, model.stage_of(late)?);
    let message = format!(
        "{} is created {early_stage} and needs {}, which comes only afterwards, {late_stage}",
        short(model, early),
        short(model, late),
    );

    let all_late: Vec<Obj> =
        needed_by(knot, awaited).into_iter().filter(|&object| model.view.installer(object) == installer).collect();
    let forward = move_to(knot, &all_late, before(early_stage));
    let back = move_to(knot, &[early], after(late_stage));
    Some(Verdict::new(Rule::HookOrder, message).about(early).fixes([forward, back].into_iter().flatten()))
}

fn deleted_too_early(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, user) = knot.dead_end().filter(|(link, _)| *link.cause() == Cause::HookDeleted)?;
    let (user, hook) = (short(knot.model, user), link.wait.involves?);
    let name = short(knot.model, hook);
    let edit = Change::set(hook, annotation_field(DELETE_POLICY), "before-hook-creation".into());
    let remedy = Remedy::new(format!("set {DELETE_POLICY} to before-hook-creation on {name}"), [edit])
        .costs(Harm::Slight, format!("{name} stays in the cluster between runs, and after an uninstall"));
    Some(
        Verdict::new(Rule::HookOrder, format!("{user} needs {name}, a hook that Helm has deleted by then"))
            .fixes([remedy]),
    )
}

/// Everything that `awaited` needs and that is not created in time, beyond the one object that the chain shows.
fn needed_by(knot: &Knot<'_>, awaited: Node) -> BTreeSet<Obj> {
    let model = knot.model;
    let (mut seen, mut fresh) = (BTreeSet::new(), vec![awaited]);
    while let Some(node) = fresh.pop() {
        let waits = knot.solution.unmet_waits(node).map(|id| model.graph.wait(id));
        let providers =
            waits.filter(|wait| !matches!(wait.why.cause, Cause::AppliedIn(_))).flat_map(|wait| &wait.providers);
        fresh.extend(providers.filter(|&&provider| seen.insert(provider)));
    }
    let uncreated = seen.into_iter().filter_map(|node| match model.milestones[node] {
        Milestone::Of(object, Step::Exists) => Some(object),
        _ => None,
    });
    uncreated.filter(|&object| Some(object) != model.object_of(awaited)).collect()
}

/// The latest stage whose objects are there for those of `stage`.
fn before(stage: Stage) -> Stage {
    match stage {
        Stage::Hook { event, weight } => Stage::Hook { event, weight: weight.saturating_sub(1) },
        same => same,
    }
}

/// A stage whose objects find those of `stage` there.
fn after(stage: Stage) -> Stage {
    match stage {
        Stage::Hook { event, weight } => Stage::Hook { event, weight: weight.saturating_add(1) },
        Stage::Wave { phase, wave } => Stage::Wave { phase, wave: wave.saturating_add(1) },
        _ => Stage::Hook { event: "post-install", weight: 0 },
    }
}

fn move_to(knot: &Knot<'_>, objects: &[Obj], stage: Stage) -> Option<Remedy> {
    let view = knot.model.view;
    let is_hook = |object: &Obj| [argocd::HOOK, helm::HOOK].iter().any(|key| view[*object].annotation(key).is_some());
    let annotations = match stage {
        Stage::Hook { event, weight } => {
            vec![(helm::HOOK, Some(event.to_owned())), (helm::HOOK_WEIGHT, Some(weight.to_string()))]
        }
        Stage::Main => vec![(helm::HOOK, None)],
        Stage::Wave { phase: Phase::Sync, wave } if !objects.iter().any(is_hook) => {
            vec![(argocd::WAVE, Some(wave.to_string()))]
        }
        Stage::Wave { phase, wave } => {
            vec![(argocd::HOOK, Some(format!("{phase:?}"))), (argocd::WAVE, Some(wave.to_string()))]
        }
        Stage::Crds | Stage::AllOrNothing => return None,
    };
    let is_hook_stage =
        matches!(stage, Stage::Hook { .. } | Stage::Wave { phase: Phase::PreSync | Phase::PostSync, .. });
    // Only a hook's place in an install is at fault.
    let other_events =
        |object: Obj| view[object].annotation_list(helm::HOOK).filter(|event| !event.ends_with("-install"));
    let names = list_of(knot.model, objects);
    let settings: Vec<String> =
        annotations.iter().filter_map(|(key, value)| Some(format!("{key}: \"{}\"", value.as_ref()?))).collect();
    let description = match stage {
        Stage::Main => format!("remove {} from {names}", helm::HOOK),
        Stage::Hook { .. } if objects.iter().any(|&object| other_events(object).next().is_some()) => {
            format!("annotate {names} with {}, keeping the events that are not an install's", settings.join(" and "))
        }
        _ => format!("annotate {names} with {}", settings.join(" and ")),
    };
    let edits = objects.iter().flat_map(|&object| {
        annotations.iter().map(move |(key, value)| match value {
            Some(event) if *key == helm::HOOK => {
                let others = other_events(object).filter(|other| other != event);
                let events: Vec<&str> = [event.as_str()].into_iter().chain(others).collect();
                Change::set(object, annotation_field(key), events.join(",").into())
            }
            Some(value) => Change::set(object, annotation_field(key), value.as_str().into()),
            None => Change::remove(object, annotation_field(key)),
        })
    });
    let remedy = Remedy::new(description, edits);
    let new_hooks: Vec<Obj> = objects.iter().copied().filter(|object| is_hook_stage && !is_hook(object)).collect();
    let is_any = |kinds: &[Kind<'_>]| new_hooks.iter().any(|&object| view[object].id.is_any(kinds));
    let price = match stage {
        _ if new_hooks.is_empty() => {
            format!("{names} will be created {stage}, and whatever relied on the old order has to cope")
        }
        Stage::Hook { .. } => HOOKS_ARE_UNMANAGED.to_owned(),
        _ => "Argo CD deletes and recreates a hook at every sync, and does not report its drift".to_owned(),
    };
    (!objects.is_empty()).then(|| match (is_any(&HOLD_DATA), is_any(&KEEP_RUNNING)) {
        (true, _) => remedy.costs(Harm::Hazards, "a hook is deleted before it is made again, with all that it holds"),
        (_, true) => remedy.costs(Harm::Alters, price),
        _ => remedy.costs(Harm::Reorders, price),
    })
}

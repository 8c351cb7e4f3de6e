//! Fixes that move an object to another of Helm's phases.

use waitknot_object::kinds::{self, Kind};
use waitknot_object::{FieldPath, Object};

use super::{HOOK, HOOK_WEIGHT};
use crate::model::cuts::{add_words, split_off};
use crate::model::names::{list_of, short};
use crate::model::{Advice, DraftEdit, DraftFix, Goal, Model, ObjectIndex, Stage};
use crate::report::Harm;

const HOOKS_ARE_UNMANAGED: &str = "a hook is not part of the release: it is applied only at its events, and an uninstall leaves it behind";
/// Making a hook of one of these costs more than a change of order.
const HOLD_DATA: [Kind<'static>; 4] = [kinds::CLAIM, kinds::VOLUME, kinds::NAMESPACE, kinds::CRD];
const KEEP_RUNNING: [Kind<'static>; 3] =
    [kinds::DEPLOYMENT, kinds::STATEFUL_SET, kinds::DAEMON_SET];
const AFTER_EACH_RUN: &str = "post-install,post-upgrade";

pub(crate) fn for_goal(model: &Model<'_>, release: ObjectIndex, goal: Goal<'_>) -> Advice {
    match goal {
        Goal::CreateBefore(objects, Stage::Hook { event, weight }) => {
            make_hooks(model, objects, event, weight.saturating_sub(1)).into()
        }
        Goal::CreateBefore(objects, Stage::Main) => make_ordinary(model, objects).into(),
        Goal::CreateAfter(object, Stage::Hook { event, weight }) => {
            make_hooks(model, &[object], event, weight.saturating_add(1)).into()
        }
        Goal::CreateAfter(object, _) => make_hooks(model, &[object], "post-install", 0).into(),
        Goal::CreateWithConsumer(claim, Stage::Hook { event, weight })
            if model.view.installer(claim) == Some(release) =>
        {
            let weight = weight.saturating_sub(1);
            let edits = [
                DraftEdit::annotate(claim, HOOK, event),
                DraftEdit::annotate(claim, HOOK_WEIGHT, &weight.to_string()),
            ];
            let description =
                format!("make {} a {event} hook of weight {weight}", short(model, claim));
            [DraftFix::new(description, edits).costs(Harm::Reorders, HOOKS_ARE_UNMANAGED)].into()
        }
        Goal::DeferKinds { objects, provider }
            if model.view.installer(provider) == Some(release) =>
        {
            Advice {
                fixes: vec![
                    add_words(model, objects, HOOK, AFTER_EACH_RUN)
                        .costs(Harm::Reorders, HOOKS_ARE_UNMANAGED),
                    into_crds_folder(),
                ],
                note: Some(
                    "Helm resolves every ordinary object's kind before it runs a hook or creates a template's CRD",
                ),
            }
        }
        Goal::DeferKinds { objects, .. } => split_off(model, objects).into(),
        Goal::Outlast(objects, _)
            if objects.iter().all(|&object| model.view[object].is(kinds::SECRET)) =>
        {
            let keep = add_words(model, objects, "helm.sh/resource-policy", "keep");
            [keep.costs(Harm::Alters, "an uninstall leaves it behind, to delete by hand")].into()
        }
        Goal::Outlast(_, object) => [DraftFix::advice(format!(
            "add a pre-delete hook that removes {} and waits",
            short(model, object)
        ))]
        .into(),
        Goal::ReplaceJob(job) => {
            let description = "make it a hook, so that each run replaces it".to_owned();
            [DraftFix::new(description, [DraftEdit::annotate(job, HOOK, AFTER_EACH_RUN)])
                .costs(Harm::Reorders, HOOKS_ARE_UNMANAGED)]
            .into()
        }
        Goal::CreateBefore(..) | Goal::CreateWithConsumer(..) | Goal::Retry | Goal::Follow(_) => {
            Advice::default()
        }
    }
}

pub(crate) fn into_crds_folder() -> DraftFix {
    DraftFix::advice("move the CRD to the chart's crds/ folder")
        .costs(Harm::Restructures, "Helm never upgrades what is in crds/")
}

fn make_hooks(
    model: &Model<'_>,
    objects: &[ObjectIndex],
    event: &'static str,
    weight: i64,
) -> Option<DraftFix> {
    // Only a hook's place in an install is at fault.
    let other_events = |object: ObjectIndex| {
        model.view[object].annotation_list(HOOK).filter(|event| !event.ends_with("-install"))
    };
    let mut description = format!(
        "annotate {} with {HOOK}: \"{event}\" and {HOOK_WEIGHT}: \"{weight}\"",
        list_of(model, objects)
    );
    if objects.iter().any(|&object| other_events(object).next().is_some()) {
        description.push_str(", keeping the events that are not an install's");
    }
    let edits = objects.iter().flat_map(|&object| {
        let events: Vec<&str> = [event]
            .into_iter()
            .chain(other_events(object).filter(|&other| other != event))
            .collect();
        [
            DraftEdit::annotate(object, HOOK, &events.join(",")),
            DraftEdit::annotate(object, HOOK_WEIGHT, &weight.to_string()),
        ]
    });
    priced(
        model,
        DraftFix::new(description, edits),
        objects,
        Stage::Hook { event, weight },
        Some(HOOKS_ARE_UNMANAGED),
    )
}

fn make_ordinary(model: &Model<'_>, objects: &[ObjectIndex]) -> Option<DraftFix> {
    let edits =
        objects.iter().map(|&object| DraftEdit::remove(object, FieldPath::annotation(HOOK)));
    let fix = DraftFix::new(format!("remove {HOOK} from {}", list_of(model, objects)), edits);
    priced(model, fix, objects, Stage::Main, None)
}

/// Gives its price to a fix that moves objects to `stage`. `hook_price` is that of making one a hook, if it does.
pub(crate) fn priced(
    model: &Model<'_>,
    fix: DraftFix,
    objects: &[ObjectIndex],
    stage: Stage,
    hook_price: Option<&str>,
) -> Option<DraftFix> {
    let view = model.view;
    let new_hooks: Vec<&Object> = objects
        .iter()
        .map(|&object| &view[object])
        .filter(|object| !view.tools.marks(object).is_hook)
        .collect();
    let is_any = |kinds: &[Kind<'_>]| new_hooks.iter().any(|object| object.id.is_any(kinds));
    Some(match hook_price {
        _ if objects.is_empty() => return None,
        Some(_) if is_any(&HOLD_DATA) => fix.costs(
            Harm::Hazards,
            "a hook is deleted before it is made again, with all that it holds",
        ),
        Some(price) if is_any(&KEEP_RUNNING) => fix.costs(Harm::Alters, price),
        Some(price) if !new_hooks.is_empty() => fix.costs(Harm::Reorders, price),
        _ => {
            let names = list_of(model, objects);
            fix.costs(
                Harm::Reorders,
                format!("{names} will be created {stage}, and whatever relied on the old order has to cope"),
            )
        }
    })
}

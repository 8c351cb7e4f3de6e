//! Fixes that move an object to another phase or wave.

use super::{HOOK, SKIP_DRY_RUN, SYNC_OPTIONS, WAVE};
use crate::model::cuts::{add_words, split_off};
use crate::model::names::{list_of, short};
use crate::model::{Advice, DraftEdit, DraftFix, Goal, Model, ObjectIndex, Stage};
use crate::report::Harm;
use crate::tools::helm;

pub(super) fn for_goal(model: &Model<'_>, sync: ObjectIndex, goal: Goal<'_>) -> Advice {
    match goal {
        Goal::CreateBefore(objects, Stage::Wave { phase, wave }) => {
            move_to(model, objects, phase, wave).into()
        }
        Goal::CreateAfter(object, Stage::Wave { phase, wave }) => {
            move_to(model, &[object], phase, wave.saturating_add(1)).into()
        }
        Goal::CreateWithConsumer(claim, Stage::Wave { phase, wave })
            if model.view.installer(claim) == Some(sync) =>
        {
            [join_consumer(model, claim, phase, wave)].into()
        }
        Goal::DeferKinds { objects, .. } => {
            let price = "a mistake in the manifest shows only when the sync gets to it";
            let skip =
                add_words(model, objects, SYNC_OPTIONS, SKIP_DRY_RUN).costs(Harm::Slight, price);
            [skip].into_iter().chain(split_off(model, objects)).into()
        }
        Goal::Outlast(objects, other) => {
            let earlier = super::waves::wave(&model.view[other]).saturating_sub(1);
            move_to(model, objects, None, earlier).into()
        }
        Goal::CreateBefore(..)
        | Goal::CreateAfter(..)
        | Goal::CreateWithConsumer(..)
        | Goal::ReplaceJob(_)
        | Goal::Retry
        | Goal::Follow(_) => Advice::default(),
    }
}

fn move_to(
    model: &Model<'_>,
    objects: &[ObjectIndex],
    phase: Option<&'static str>,
    wave: i64,
) -> Option<DraftFix> {
    // A hook stays one, in the phase of the ordinary objects too.
    let has_hooks =
        objects.iter().any(|&object| model.view.tools.marks(&model.view[object]).is_hook);
    let (hook, number) = (phase.or(has_hooks.then_some("Sync")), wave.to_string());
    let annotations: Vec<(&str, &str)> =
        hook.map(|phase| (HOOK, phase)).into_iter().chain([(WAVE, &*number)]).collect();
    let shown: Vec<String> =
        annotations.iter().map(|(key, value)| format!("{key}: \"{value}\"")).collect();
    let edits = objects.iter().flat_map(|&object| {
        annotations.iter().map(move |(key, value)| DraftEdit::annotate(object, key, value))
    });
    let fix = DraftFix::new(
        format!("annotate {} with {}", list_of(model, objects), shown.join(" and ")),
        edits,
    );
    let hook_price = phase.and(Some(
        "Argo CD deletes and recreates a hook at every sync, and does not report its drift",
    ));
    helm::advice::priced(model, fix, objects, Stage::Wave { phase, wave }, hook_price)
}

fn join_consumer(
    model: &Model<'_>,
    claim: ObjectIndex,
    phase: Option<&str>,
    wave: i64,
) -> DraftFix {
    let hook = phase.map(|phase| DraftEdit::annotate(claim, HOOK, phase));
    let edits = [DraftEdit::annotate(claim, WAVE, &wave.to_string())].into_iter().chain(hook);
    let (name, shown) = (short(model, claim), phase.unwrap_or("Sync"));
    let fix = DraftFix::new(
        format!("move {name} to wave {wave} of the {shown} phase, beside its consumer"),
        edits,
    );
    match phase {
        None => {
            fix.costs(Harm::Reorders, "the PersistentVolumeClaim is not there for earlier waves")
        }
        Some(_) => fix.costs(
            Harm::Hazards,
            "Argo CD recreates a hook at every sync, and the volume's data goes with it",
        ),
    }
}

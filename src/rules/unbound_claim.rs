//! `unbound-claim`: a wait for a `WaitForFirstConsumer` claim ahead of its only consumer.

use super::Rule;
use super::knot::Knot;
use super::remedies::{Edit, Remedy};
use super::verdict::Verdict;
use super::wording::short;
use crate::object::annotation_field;
use crate::waits::{Cause, Obj, Phase, Stage, argocd, helm};

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let model = knot.model;
    let link = knot.link(|cause| *cause == Cause::FirstConsumer)?;
    let (claim, consumer) = (model.object_of(link.waiter)?, model.object_of(link.provider?)?);
    let (class, field) = link.wait.origin.clone()?;
    let message = format!(
        "{} is awaited before {} is created, and binds only once that has a pod",
        short(model, claim),
        short(model, consumer),
    );
    let bind_at_once = Remedy::new(
        format!("use a class whose {field} is Immediate, if the volume's zone does not matter"),
        [Edit::Set(class, field, "Immediate".into())],
    );
    Some(
        Verdict::new(Rule::UnboundClaim, message)
            .about(claim)
            .fixes(join(knot, claim, consumer))
            .last_resort(bind_at_once),
    )
}

/// Has the claim created together with its consumer.
fn join(knot: &Knot<'_>, claim: Obj, consumer: Obj) -> Option<Remedy> {
    let (model, view) = (knot.model, knot.model.view);
    let (name, installer) = (short(model, claim), view.installer(consumer)?);
    let annotate = |key, value: String| Edit::Set(claim, annotation_field(key), value.into());
    Some(match model.stage_of(consumer)? {
        Stage::AllOrNothing => {
            Remedy::new(format!("move {name} into {}", short(model, installer)), [Edit::Move(claim, installer)])
        }
        _ if view.installer(claim) != Some(installer) => return None,
        Stage::Wave { phase, wave } => {
            let hook = (phase != Phase::Sync).then(|| annotate(argocd::HOOK, format!("{phase:?}")));
            let edits = [annotate(argocd::WAVE, wave.to_string())].into_iter().chain(hook);
            Remedy::new(format!("move {name} to wave {wave} of the {phase:?} phase, beside its consumer"), edits)
        }
        Stage::Hook { event, weight } => {
            let weight = weight.saturating_sub(1);
            let edits = [annotate(helm::HOOK, event.into()), annotate(helm::HOOK_WEIGHT, weight.to_string())];
            Remedy::new(format!("make {name} a {event} hook of weight {weight}"), edits)
        }
        Stage::Crds | Stage::Main => return None,
    })
}

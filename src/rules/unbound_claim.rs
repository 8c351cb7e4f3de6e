//! `unbound-claim`: a wait for a `WaitForFirstConsumer` claim ahead of its only consumer.

use super::Rule;
use super::cuts::PRUNED_IF_MOVED;
use super::hook_order::HOOKS_ARE_UNMANAGED;
use super::knot::Knot;
use super::remedies::{Change, Harm, Remedy};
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
    // The field is immutable, and other claims use the class.
    let bind_at_once =
        Remedy::new(format!("use a class whose {field} is Immediate"), [Change::set(class, field, "Immediate".into())])
            .by_hand()
            .costs(Harm::Hazards, "the volume may be made in a zone where its pod cannot run");
    Some(
        Verdict::new(Rule::UnboundClaim, message).about(claim).fixes(join(knot, claim, consumer)).fixes([bind_at_once]),
    )
}

/// Has the claim created together with its consumer.
fn join(knot: &Knot<'_>, claim: Obj, consumer: Obj) -> Option<Remedy> {
    let (model, view) = (knot.model, knot.model.view);
    let (name, installer) = (short(model, claim), view.installer(consumer)?);
    let annotate = |key, value: String| Change::set(claim, annotation_field(key), value.into());
    Some(match model.stage_of(consumer)? {
        Stage::AllOrNothing => Remedy::new(
            format!("move {name} into {}", short(model, installer)),
            [Change::move_to(view, claim, Some(installer))],
        )
        .costs(Harm::Restructures, PRUNED_IF_MOVED),
        _ if view.installer(claim) != Some(installer) => return None,
        Stage::Wave { phase, wave } => {
            let hook = (phase != Phase::Sync).then(|| annotate(argocd::HOOK, format!("{phase:?}")));
            let edits = [annotate(argocd::WAVE, wave.to_string())].into_iter().chain(hook);
            let remedy =
                Remedy::new(format!("move {name} to wave {wave} of the {phase:?} phase, beside its consumer"), edits);
            match phase {
                Phase::Sync => remedy.costs(Harm::Reorders, "the claim is not there for earlier waves"),
                _ => remedy
                    .costs(Harm::Hazards, "Argo CD recreates a hook at every sync, and the volume's data goes with it"),
            }
        }
        Stage::Hook { event, weight } => {
            let weight = weight.saturating_sub(1);
            let edits = [annotate(helm::HOOK, event.into()), annotate(helm::HOOK_WEIGHT, weight.to_string())];
            Remedy::new(format!("make {name} a {event} hook of weight {weight}"), edits)
                .costs(Harm::Reorders, HOOKS_ARE_UNMANAGED)
        }
        Stage::Crds | Stage::Main => return None,
    })
}

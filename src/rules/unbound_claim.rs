//! `unbound-claim`: a wait for a `WaitForFirstConsumer` claim ahead of its only consumer.

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::model::names::short;
use crate::model::{Advice, Cause, DraftEdit, DraftFix, Goal, Model, ObjectIndex};
use crate::report::Harm;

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
    let bind_at_once = DraftFix::new(
        format!("use a class whose {field} is Immediate"),
        [DraftEdit::set(class, field, "Immediate".into())],
    )
    .by_hand()
    .costs(Harm::Hazards, "the volume may be made in a zone where its pod cannot run");
    Some(
        Verdict::new(Rule::UnboundClaim, message)
            .about(claim)
            .advised(join(model, claim, consumer).unwrap_or_default())
            .fixes([bind_at_once]),
    )
}

/// Has the claim created together with its consumer.
fn join(model: &Model<'_>, claim: ObjectIndex, consumer: ObjectIndex) -> Option<Advice> {
    Some(model.advise(
        model.view.installer(consumer)?,
        Goal::CreateWithConsumer(claim, model.stage_of(consumer)?),
    ))
}

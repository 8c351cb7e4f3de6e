//! `short-timeout`: an installer gives up on another sooner than that one may take.

use std::collections::BTreeSet;

use waitknot_object::FieldPath;

use super::verdict::{Draft, Verdict};
use crate::diagnostic::{Evidence, Rule, Scenario, Severity};
use crate::model::failure::spoken;
use crate::model::names::short;
use crate::model::{Cause, DraftFix, Model, ObjectIndex, Step};
use crate::report;

pub(super) fn check(model: &Model<'_>) -> Vec<Draft> {
    // Admission says nothing of notes.
    if model.view.facts.request.is_some() {
        return Vec::new();
    }
    model.view.all().filter_map(|parent| outlasted(model, parent)).collect()
}

fn outlasted(model: &Model<'_>, parent: ObjectIndex) -> Option<Draft> {
    let view = model.view;
    let timing = |installer: ObjectIndex| view.installer_kind(installer)?.timing(&view[installer]);
    let own = timing(parent)?;
    let waits = model.graph.waits_of(model.find(parent, Step::Ready)?);
    let awaited =
        waits.filter(|wait| matches!(wait.why.cause, Cause::Awaits(_) | Cause::HealthCheck));
    let children = awaited.filter_map(|wait| model.object_of(*wait.providers.first()?));
    let (longest, child) =
        children.filter_map(|child| Some((timing(child)?.timeout, child))).max()?;
    if longest <= own.timeout || !own.is_chosen {
        return None;
    }
    let (name, other, [limit, needed]) =
        (short(model, parent), short(model, child), [own.timeout, longest].map(spoken));
    let step = report::Step {
        waiter: view[parent].to_string(),
        waits_for: view[child].to_string(),
        reason: format!("{} waits {limit} for {}", view[parent], view[child]),
        evidence: Evidence::Declared,
        location: view[parent].locate(&FieldPath::from("spec.timeout")),
    };
    let verdict = Verdict::new(
        Rule::ShortTimeout,
        format!("{name} gives up after {limit}, and {other} may take {needed}"),
    )
    .at_most(Severity::Note)
    .about(parent)
    .fixes([DraftFix::advice(format!("set spec.timeout of {name} to more than {needed}"))]);
    Some(Draft::new(model, verdict, vec![step], BTreeSet::from([parent, child]), Scenario::Install))
}

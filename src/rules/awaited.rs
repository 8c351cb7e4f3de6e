//! What a dead end waits for, as baselines and SARIF fingerprints store it.
//!
//! This is a stored format. It reads like the wording of 0.1.0, and stays so whatever becomes of the wording.

use waitknot_object::{Id, kinds};

use crate::graph::MilestoneIndex;
use crate::model::{Cause, Link, Milestone, Model, Step};

pub(crate) fn of_link(model: &Model<'_>, link: &Link<'_>) -> String {
    match (link.provider, link.cause(), link.wait.involves) {
        (Some(provider), ..) => of_milestone(model, provider),
        (
            None,
            Cause::MissingDependency(id)
            | Cause::MissingObject(id, _)
            | Cause::BackendGone(id)
            | Cause::ForeignHost { service: id, .. },
            _,
        ) => of_object(id),
        (None, Cause::MissingCrd { group, .. }, _) => format!("crd:{group}"),
        (None, _, Some(involved)) => of_object(&model.view[involved].id),
        (None, _, None) => of_milestone(model, link.waiter),
    }
}

fn of_milestone(model: &Model<'_>, node: MilestoneIndex) -> String {
    match model.milestones[node] {
        Milestone::Of(release, Step::Part(part)) => {
            format!("{} of {}", model.parts[part].name, of_object(&model.view[release].id))
        }
        Milestone::Of(_, Step::Answers(webhook)) => {
            format!("webhook {}", model.webhooks[webhook].name)
        }
        Milestone::Of(object, _) => of_object(&model.view[object].id),
        Milestone::Has(_, ref need) => need.word().unwrap_or_default(),
    }
}

pub(crate) fn of_object(id: &Id) -> String {
    match kinds::is_block(id.kind()) {
        true => id.name.clone(),
        false => of_name(kinds::spoken(id.kind()), &id.namespace, &id.name),
    }
}

/// Without a name it is every object of the kind.
pub(crate) fn of_name(kind: &str, namespace: &str, name: &str) -> String {
    match (namespace, name) {
        (_, "") => format!("every {kind}"),
        ("", _) => format!("{kind} {name}"),
        _ => format!("{kind} {namespace}/{name}"),
    }
}

//! What findings and fixes call objects and milestones.

use waitknot_object::Id;

use super::{Milestone, Model, ObjectIndex, Step};
use crate::graph::MilestoneIndex;

/// More names than this do not fit a headline.
const MOST_NAMES: usize = 4;

/// Who or what a milestone is about.
pub(crate) fn label(model: &Model<'_>, node: MilestoneIndex) -> String {
    match &model.milestones[node] {
        Milestone::Has(_, need) => need.to_string(),
        Milestone::Of(release, Step::Part(part)) => {
            format!("{} of {}", model.parts[*part].name, model.view[*release])
        }
        Milestone::Of(_, Step::Answers(webhook)) => {
            format!("webhook {}", model.webhooks[*webhook].name)
        }
        Milestone::Of(object, _) => model.view[*object].to_string(),
    }
}

/// `a`, `a and b`, `a, b and c`, or the first few and a count.
pub(crate) fn listed(names: &[&str]) -> String {
    match names {
        [] => String::new(),
        [only] => (*only).to_owned(),
        _ if names.len() > MOST_NAMES => {
            format!(
                "{} and {} others",
                names[..MOST_NAMES - 1].join(", "),
                names.len() - MOST_NAMES + 1
            )
        }
        [first @ .., last] => format!("{} and {last}", first.join(", ")),
    }
}

/// An object's kind and name, without its namespace.
pub(crate) fn short(model: &Model<'_>, object: ObjectIndex) -> String {
    Id::new(model.view[object].id.kind(), "", model.view[object].name()).to_string()
}

/// Several objects, each by its kind and name.
pub(crate) fn list_of(model: &Model<'_>, objects: &[ObjectIndex]) -> String {
    let names: Vec<String> = objects.iter().map(|&object| short(model, object)).collect();
    listed(&names.iter().map(String::as_str).collect::<Vec<_>>())
}

//! A wait says how it can be cut. These are the cuts that any tool's waits may use.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use waitknot_object::{FieldPath, json};

use super::names::{list_of, short};
use super::{Cause, DraftEdit, DraftFix, Link, Model, ObjectIndex};
use crate::catalog::Need;
use crate::report::Harm;

pub(crate) const PRUNED_IF_MOVED: &str =
    "on a running cluster, the old installer may delete what leaves it";

pub(crate) type Cut = fn(&Site<'_>) -> Option<Vec<DraftFix>>;

/// One wait of a loop, with what a fix for it may need to know.
pub(crate) struct Site<'s> {
    pub model: &'s Model<'s>,
    pub cause: &'s Cause,
    /// The object and the field that the wait was written in.
    pub object: ObjectIndex,
    pub field: &'s FieldPath,
    pub waiter: ObjectIndex,
    pub provider: ObjectIndex,
    /// What the provider brings, if the wait is for that and not for the provider itself.
    pub need: Option<&'s Need>,
    /// The whole loop, and the objects in its knot.
    pub chain: &'s [Link<'s>],
    pub members: &'s BTreeSet<ObjectIndex>,
}

/// The ways to cut the waits of a chain, in its order.
pub(crate) fn along<'s>(
    model: &'s Model<'s>,
    chain: &'s [Link<'s>],
    members: &'s BTreeSet<ObjectIndex>,
) -> impl Iterator<Item = DraftFix> + 's {
    let cuts = move |link: &'s Link<'s>| {
        let (object, field) = link.wait.origin.as_ref()?;
        link.wait.cut?(&Site {
            model,
            cause: link.cause(),
            object: *object,
            field,
            waiter: model.object_of(link.waiter)?,
            provider: model.object_of(link.provider?)?,
            need: link.need.map(|shared| shared.need),
            chain,
            members,
        })
    };
    chain.iter().filter_map(cuts).flatten()
}

impl Site<'_> {
    /// The kind and name of the object that the wait was written in.
    pub fn name(&self) -> String {
        short(self.model, self.object)
    }

    pub fn provider_name(&self) -> &str {
        self.model.view[self.provider].name()
    }

    /// Takes out the field that the wait was written in.
    pub fn remove(&self, description: String) -> DraftFix {
        DraftFix::new(description, [DraftEdit::remove(self.object, self.field)])
    }

    pub fn set(&self, object: ObjectIndex, field: impl Into<FieldPath>, value: Value) -> DraftFix {
        let (field, shown) = (field.into(), json::scalar(&value).unwrap_or_default());
        DraftFix::new(
            format!("set {field} to {shown} on {}", short(self.model, object)),
            [DraftEdit::set(object, field, value)],
        )
    }
}

/// For a reference that has an `optional` field.
pub(crate) fn make_optional(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let price = format!("{} starts without {}, and must cope with that", site.name(), site.need?);
    Some(vec![
        site.set(site.object, site.field.join("optional"), json!(true)).costs(Harm::Hazards, price),
    ])
}

/// For an object that its installer cannot apply yet.
pub(crate) fn move_out(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    Some(vec![split_off(site.model, &[site.object])?])
}

/// Takes objects of one installer out of it.
pub(crate) fn split_off(model: &Model<'_>, objects: &[ObjectIndex]) -> Option<DraftFix> {
    let installer = model.view.installer(*objects.first()?)?;
    let (names, from) = (list_of(model, objects), short(model, installer));
    let [for_one, for_several] = model.view.profile(installer)?.sibling?;
    let into = if objects.len() == 1 { for_one } else { for_several };
    let edits = objects.iter().map(|&object| DraftEdit::move_to(model.view, object, None));
    Some(
        DraftFix::new(format!("move {names} out of {from}, into {into}"), edits)
            .costs(Harm::Restructures, PRUNED_IF_MOVED),
    )
}

/// Adds words to a comma-separated annotation of each object.
pub(crate) fn add_words(
    model: &Model<'_>,
    objects: &[ObjectIndex],
    key: &str,
    words: &str,
) -> DraftFix {
    let add = |&object: &ObjectIndex| {
        let kept = model.view[object]
            .annotation_list(key)
            .filter(|word| !words.split(',').any(|new| new == *word));
        DraftEdit::annotate(object, key, &kept.chain([words]).collect::<Vec<_>>().join(","))
    };
    DraftFix::new(
        format!("annotate {} with {key}: {words}", list_of(model, objects)),
        objects.iter().map(add),
    )
}

//! What one step of a fix does to an object.

use serde::Serialize;
use serde_json::Value;

use super::Subject;
use crate::object::json;

/// What an [`Edit`] does.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "action", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// Sets the field. An index just past the end of a list appends.
    Set {
        /// Its new value.
        value: Value,
    },
    /// Removes the field, or the entry of a list.
    Remove,
    /// Replaces a part of the field's text, wherever that occurs in it.
    Replace {
        /// What goes.
        old: String,
        /// What comes.
        new: String,
    },
    /// Deletes the object.
    Delete,
    /// Has another installer apply the object.
    Move {
        /// That installer, or `None` for a new one.
        #[serde(skip_serializing_if = "Option::is_none")]
        to: Option<Subject>,
    },
}

impl Action {
    /// Changes nothing unless it is about a field.
    pub(crate) fn apply(&self, root: &mut Value, field: &str) {
        let new = match (self, value_at(root, &json::keys(field))) {
            (Self::Set { value }, _) => Some(value.clone()),
            (Self::Replace { old, new }, Some(Value::String(text))) => Some(text.replace(old, new).into()),
            (Self::Remove, Some(_)) => None,
            _ => return,
        };
        json::edit(root, field, new);
    }
}

/// What these keys and indexes lead to.
pub(crate) fn value_at<'v>(root: &'v Value, keys: &[&str]) -> Option<&'v Value> {
    keys.iter().try_fold(root, |value, key| match value {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        other => other.get(key),
    })
}

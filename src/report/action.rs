//! What one step of a fix does to an object.

use serde::Serialize;
use serde_json::Value;
use waitknot_object::json;

use super::Subject;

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
    /// Replaces a name in the field's text, wherever it is no part of a longer one.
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
            (Self::Replace { old, new }, Some(Value::String(text))) => {
                Some(Self::replace_whole(text, old, new).into())
            }
            (Self::Remove, Some(_)) => None,
            _ => return,
        };
        json::edit(root, field, new);
    }

    /// Replaces a host or a domain, but not in `old-dr.example.com` or `myold`. A label before it may stay, as a pod's.
    pub(crate) fn replace_whole(text: &str, old: &str, new: &str) -> String {
        let is_in_label = |c: char| c.is_alphanumeric() || c == '-';
        let (mut replaced, mut copied) = (String::new(), 0);
        for (start, _) in text.match_indices(old) {
            let (before, after) = (&text[..start], &text[start + old.len()..]);
            // An escape, or the default of a shell variable.
            let follows_mark = ["\\n", "\\t", ":-"].iter().any(|mark| before.ends_with(mark));
            let goes_on = after.strip_prefix('.').unwrap_or(after).starts_with(is_in_label);
            if (follows_mark || !before.ends_with(is_in_label)) && !goes_on {
                replaced.extend([&text[copied..start], new]);
                copied = start + old.len();
            }
        }
        replaced + &text[copied..]
    }
}

/// What these keys and indexes lead to.
pub(crate) fn value_at<'v>(root: &'v Value, keys: &[&str]) -> Option<&'v Value> {
    keys.iter().try_fold(root, |value, key| match value {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        other => other.get(key),
    })
}

//! Terraform's values as JSON.
//!
//! What is not known before the apply is the text `${label}`, which the rest of the analysis already leaves alone.
//! The label is the address that the value comes from, so two uses of one unknown name still match.

use serde_json::{Map, Value};
use waitknot_object::json::scalar;

/// The key that marks a block's body, whose provider may fill in attributes that are not written. It holds a label.
pub(crate) const OPEN: &str = "${}";
/// Deeper values count as unknown, so that nothing that walks one can overflow the stack.
const MAX_DEPTH: usize = 64;

/// Safe inside any YAML scalar, since templates put unknown values there.
pub(crate) fn label(address: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || "._-/[]".contains(c) { c } else { '_' };
    address.chars().filter(|&c| c != '"').map(safe).collect()
}

pub(crate) fn unknown(address: &str) -> Value {
    Value::String(format!("${{{}}}", label(address)))
}

/// The label of a value of which nothing is known, not even its type.
pub(crate) fn label_of(value: &Value) -> Option<&str> {
    value.as_str()?.strip_prefix("${")?.strip_suffix('}').filter(|label| !label.contains('}'))
}

/// Whether it is unknown, or text with an unknown part.
pub(crate) fn is_unknown(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains("${"))
}

pub(crate) fn holds_unknown(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_unknown),
        Value::Object(fields) => {
            fields.iter().any(|(key, value)| key.contains("${") || holds_unknown(value))
        }
        scalar => is_unknown(scalar),
    }
}

pub(crate) fn known_text(value: &Value) -> Option<String> {
    if is_unknown(value) { None } else { scalar(value) }
}

pub(crate) fn as_bool(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.parse().ok())
}

pub(crate) fn as_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| number.is_finite())
}

pub(crate) fn as_index(value: &Value) -> Option<usize> {
    scalar(value)?.parse().ok()
}

pub(crate) fn number(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 1e15 {
        Value::from(number as i64)
    } else {
        Value::from(number)
    }
}

/// The keys and values of a collection, unless it is none or its keys are not all known.
pub(crate) fn entries(collection: Value) -> Option<Vec<(Value, Value)>> {
    match collection {
        Value::Array(items) => {
            Some(items.into_iter().enumerate().map(|(index, item)| (index.into(), item)).collect())
        }
        Value::Object(fields) if is_closed(&fields) => {
            Some(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
        }
        _ => None,
    }
}

pub(crate) fn is_closed(fields: &Map<String, Value>) -> bool {
    !fields.keys().any(|key| key.contains("${"))
}

/// Roughly what copying it costs, and whether it is shallow enough to keep.
pub(crate) fn weight(value: &Value) -> (usize, bool) {
    fn add(value: &Value, room: usize, cost: &mut usize) -> Option<()> {
        let room = room.checked_sub(1)?;
        *cost += match value {
            Value::Object(fields) => 8 + fields.keys().map(|key| key.len() / 16).sum::<usize>(),
            Value::String(text) => 1 + text.len() / 16,
            _ => 1,
        };
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| add(item, room, cost)),
            Value::Object(fields) => fields.values().try_for_each(|field| add(field, room, cost)),
            _ => Some(()),
        }
    }
    let mut cost = 0;
    let is_shallow = add(value, MAX_DEPTH, &mut cost).is_some();
    (cost, is_shallow)
}

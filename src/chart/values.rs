//! The values that each chart and subchart sees.

use serde_json::{Map, Value};

/// Lays `given` over `defaults` as Helm does: maps merge, and a null removes a default.
pub(crate) fn coalesce(defaults: Value, given: &Value) -> Value {
    let mut merged = match defaults {
        Value::Object(defaults) => defaults,
        _ => Map::new(),
    };
    for (key, value) in given.as_object().into_iter().flatten() {
        match (merged.remove(key), value) {
            (Some(_), Value::Null) => None,
            (Some(default), Value::Object(_)) => merged.insert(key.clone(), coalesce(default, value)),
            _ => merged.insert(key.clone(), value.clone()),
        };
    }
    merged.into()
}

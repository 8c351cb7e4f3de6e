//! Changes to objects and values, as builds make them.

use serde_json::Value;
use waitknot::Object;
use waitknot_object::json::scalar;

/// The field at these keys, made of maps where there are none.
pub fn slot<'v, 'k>(root: &'v mut Value, keys: impl IntoIterator<Item = &'k str>) -> &'v mut Value {
    keys.into_iter().fold(root, |parent, key| {
        if !parent.is_object() {
            *parent = Value::Object(serde_json::Map::new());
        }
        &mut parent[key]
    })
}

pub fn remove(parent: &mut Value, key: &str) -> Option<Value> {
    parent.as_object_mut()?.remove(key)
}

/// Merges as Helm merges values: maps by key, anything else whole. A null stays, so that Helm removes a default.
pub fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.iter()
                .for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (base, over) => *base = over.clone(),
    }
}

/// Replaces every string, keys included.
pub fn map_strings(value: &Value, replace: &impl Fn(&str) -> Value) -> Value {
    match value {
        Value::String(text) => replace(text),
        Value::Array(items) => items.iter().map(|item| map_strings(item, replace)).collect(),
        Value::Object(map) => {
            let new_key = |key: &String| scalar(&replace(key)).unwrap_or_else(|| key.clone());
            map.iter().map(|(key, inner)| (new_key(key), map_strings(inner, replace))).collect()
        }
        other => other.clone(),
    }
}

/// A changed copy, with the same file and lines.
pub fn edited(object: &Object, edit: impl FnOnce(&mut Value)) -> Object {
    let mut json = object.to_json();
    edit(&mut json);
    Object::new(json).map_or_else(|| object.clone(), |new| new.written_as(object))
}

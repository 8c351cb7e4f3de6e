//! Lenient access to JSON: a field that is absent or of the wrong type reads as unset.

use std::borrow::BorrowMut;

use serde_json::Value;

/// What a test puts in the place of a field that a mask drops. A build with debug assertions panics on reading it.
pub const MASKED: &str = "\0masked";

/// Paths are dotted, and name map keys without dots.
pub trait Json {
    /// The field, or null.
    fn at(&self, path: &str) -> &Value;

    /// A string that is not empty.
    fn text(&self, path: &str) -> Option<&str> {
        self.at(path).as_str().filter(|text| !text.is_empty())
    }

    /// Whether it is `true`.
    fn flag(&self, path: &str) -> bool {
        self.at(path) == true
    }

    /// A whole number.
    fn int(&self, path: &str) -> Option<i64> {
        self.at(path).as_i64()
    }

    /// The entries of a list.
    fn items(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    /// The strings in a list.
    fn strings(&self, path: &str) -> impl Iterator<Item = &str> {
        self.items(path).iter().filter_map(Value::as_str)
    }

    /// The keys and values of a map.
    fn entries(&self, path: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.at(path).as_object().into_iter().flatten()
    }
}

impl Json for Value {
    fn at(&self, path: &str) -> &Value {
        // Most paths that are asked for end early, and `split` is slow on so short a text.
        let (mut value, mut rest) = (self, path);
        while let Value::Object(fields) = value {
            let Some(dot) = rest.bytes().position(|byte| byte == b'.') else {
                let found = &value[rest];
                debug_assert!(found != MASKED, "{path} is read, but its kind's mask drops it");
                return found;
            };
            (value, rest) = (fields.get(&rest[..dot]).unwrap_or(&Value::Null), &rest[dot + 1..]);
        }
        debug_assert!(value != MASKED, "{path} is read, but its kind's mask drops it");
        &Value::Null
    }
}

/// A string, or the number or boolean that unquoted YAML made of one.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Whether text still holds a variable that something will substitute later.
pub fn is_unresolved(text: &str) -> bool {
    text.contains("${") || text.contains("{{")
}

/// Splits a field as findings show it, such as `spec.dependsOn[0]` or `metadata.labels["a.b/c"]`, into its keys.
pub fn keys(field: &str) -> Vec<&str> {
    let quoted_or_plain = field.split('"').enumerate();
    quoted_or_plain
        .flat_map(|(part, text)| text.split(move |c| part % 2 == 0 && matches!(c, '.' | '[' | ']')))
        .filter(|key| !key.is_empty())
        .collect()
}

/// Stands for the keys of a field where there is no room to keep them.
pub(super) fn path_hash(keys: &[&str]) -> u64 {
    keys.iter().rev().fold(0, |rest, key| hash_below(key, rest))
}

/// FNV-1a, started from the rest of the path, because a document is read from its leaves up.
pub(super) fn hash_below(key: &str, rest: u64) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    step(key.bytes().fold(rest.rotate_left(32) ^ 0xcbf2_9ce4_8422_2325, step), 0xff)
}

/// Sets or removes a field. An index just past the end of a list appends. What does not fit is left as it is.
pub fn edit(root: &mut impl BorrowMut<Value>, field: &str, new: Option<Value>) -> Option<()> {
    let keys = keys(field);
    let (last, parents) = keys.split_last()?;
    let mut value: &mut Value = root.borrow_mut();
    for key in parents {
        value = slot(value, key)?;
    }
    match (new, value) {
        (Some(new), parent) => *slot(parent, last)? = new,
        (None, Value::Array(items)) => {
            drop(items.remove(last.parse().ok().filter(|&index| index < items.len())?))
        }
        (None, parent) => drop(parent.as_object_mut()?.remove(*last)),
    }
    Some(())
}

fn slot<'v>(parent: &'v mut Value, key: &str) -> Option<&'v mut Value> {
    let index = key.parse::<usize>().ok();
    if parent.is_null() {
        *parent = if index.is_some() {
            Value::Array(Vec::new())
        } else {
            Value::Object(serde_json::Map::new())
        };
    }
    match parent {
        Value::Object(map) => Some(map.entry(key).or_insert(Value::Null)),
        Value::Array(items) => {
            if index? == items.len() {
                items.push(Value::Null);
            }
            items.get_mut(index?)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn edits_follow_quoted_keys_and_indexes() {
        let mut value = json!({"spec": {"dependsOn": ["a", "b"], "text": "x"}});
        edit(&mut value, "spec.dependsOn[0]", None);
        edit(&mut value, "spec.rules[0].key", Some(json!(1)));
        edit(&mut value, "metadata.annotations[\"helm.sh/hook\"]", Some(json!("test")));
        assert_eq!(edit(&mut value, "spec.text.deeper", Some(json!(1))), None);
        assert_eq!(edit(&mut value, "spec.dependsOn[5]", None), None);
        let spec = json!({"dependsOn": ["b"], "rules": [{"key": 1}], "text": "x"});
        assert_eq!(
            value,
            json!({"spec": spec, "metadata": {"annotations": {"helm.sh/hook": "test"}}})
        );
    }
}

//! Kubewarden's field masks: dotted paths that pass through arrays.

use std::collections::BTreeMap;

use serde_json::Value;

/// A tree of the fields to keep. A leaf keeps everything below it, so `spec` beside `spec.a` keeps only `spec.a`.
#[derive(Default)]
pub struct FieldMask(BTreeMap<String, FieldMask>);

impl FieldMask {
    /// Keeps these dotted paths; with none, everything.
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a String>) -> Self {
        let mut root = Self::default();
        for path in paths {
            path.split('.')
                .fold(&mut root, |node, field| node.0.entry(field.to_owned()).or_default());
        }
        root
    }

    /// The masked copy of an object. What identifies it is never pruned.
    pub fn apply(&self, object: &Value) -> Value {
        let mut masked = self.prune(object);
        if let Some(fields) = masked.as_object_mut() {
            for key in ["apiVersion", "kind", "metadata"] {
                fields.extend(object.get(key).map(|value| (key.to_owned(), value.clone())));
            }
        }
        masked
    }

    fn prune(&self, value: &Value) -> Value {
        match value {
            _ if self.0.is_empty() => value.clone(),
            Value::Object(fields) => self
                .0
                .iter()
                .filter_map(|(key, mask)| Some((key.clone(), mask.prune(fields.get(key)?))))
                .collect(),
            Value::Array(items) => items.iter().map(|item| self.prune(item)).collect(),
            scalar => scalar.clone(),
        }
    }
}

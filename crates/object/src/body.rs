//! An object's content, as a value or packed.

use std::borrow::{Borrow, BorrowMut, Cow};
use std::ops::{Deref, DerefMut};

use serde_json::Value;

use crate::Json;
use crate::packed::Packed;

/// A module reads few objects from text, and must stay small.
const PACKS: bool = cfg!(not(target_arch = "wasm32"));

/// It reads and edits as the whole `Value`, which unpacks it. [`Json::at`] unpacks only what it gives.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    /// Null while it is packed.
    open: Value,
    packed: Option<Box<Packed>>,
}

impl Body {
    /// Packed, if it may be a Kubernetes object.
    pub fn packed(json: Value) -> Self {
        let mut body = Self::from(json);
        body.shrink();
        body
    }

    /// Takes as little room as it can, until it is read again.
    pub fn shrink(&mut self) {
        if let Some(packed) = &mut self.packed {
            packed.forget();
        } else if let Some(packed) =
            (PACKS && self.open["metadata"].is_object()).then(|| Packed::new(&self.open)).flatten()
        {
            *self = Self { open: Value::Null, packed: Some(Box::new(packed)) };
        }
    }

    pub fn is_empty(&self) -> bool {
        self.packed.is_none() && self.open.is_null()
    }

    pub fn into_value(mut self) -> Value {
        self.take()
    }

    pub fn to_value(&self) -> Value {
        self.as_packed().map_or_else(|| self.open.clone(), Packed::to_value)
    }

    /// A label or an annotation, whose key may hold dots.
    pub fn in_metadata(&self, map: &str, key: &str) -> &Value {
        self.as_packed().map_or_else(
            || &self.open["metadata"][map][key],
            |packed| packed.get(&["metadata", map, key]),
        )
    }

    /// As compact JSON, with its keys in order.
    pub fn to_text(&self) -> Cow<'_, str> {
        self.as_packed().map_or_else(|| self.open.to_string().into(), |packed| packed.text().into())
    }

    fn as_packed(&self) -> Option<&Packed> {
        if PACKS { self.packed.as_deref() } else { None }
    }
}

impl From<Value> for Body {
    fn from(open: Value) -> Self {
        Self { open, packed: None }
    }
}

impl Json for Body {
    fn at(&self, path: &str) -> &Value {
        self.as_packed().map_or_else(|| self.open.at(path), |packed| packed.at(path))
    }
}

impl Deref for Body {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.as_packed().map_or(&self.open, Packed::whole)
    }
}

impl DerefMut for Body {
    fn deref_mut(&mut self) -> &mut Value {
        if let Some(packed) = self.as_packed() {
            *self = packed.to_value().into();
        }
        &mut self.open
    }
}

impl Borrow<Value> for Body {
    fn borrow(&self) -> &Value {
        self
    }
}

impl BorrowMut<Value> for Body {
    fn borrow_mut(&mut self) -> &mut Value {
        self
    }
}

impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        match (self.as_packed(), other.as_packed()) {
            (None, None) => self.open == other.open,
            _ => self.to_text() == other.to_text(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_packed_object_reads_and_edits_like_any_other() {
        let spec = json!({"list": [{"a": 1}], "empty": {}, "a.b": 1, "a": {"b": {"c": {"d": 0.1}}, "say \"é\"": null}});
        let json = json!({"metadata": {"labels": {"x.org/name": "a"}}, "spec": spec});
        let mut body = Body::packed(json.clone());
        assert!(body.packed.is_some());
        let paths = [
            "",
            "spec",
            "spec.list",
            "spec.list.a",
            "spec.empty",
            "spec.a.b",
            "spec.a.b.c.d",
            "spec.a.x.c",
            "a",
        ];
        for path in paths {
            assert_eq!(body.at(path), json.at(path), "{path}");
        }
        assert_eq!(body.in_metadata("labels", "x.org/name"), "a");
        assert_eq!((&*body, &body), (&json, &Body::from(json.clone())));
        body["spec"]["empty"] = 2.into();
        assert_eq!((body.int("spec.empty"), body.at("spec.a")), (Some(2), &spec["a"]));
    }
}

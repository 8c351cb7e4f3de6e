//! An object's content, with the part that is large and seldom read kept as text.
//!
//! A HelmRelease's values are most of it, and as a tree of small maps they take twenty times the room of their text.
//! Only those of the few charts that the catalog knows, or that get rendered, are ever read.

use std::borrow::{Borrow, BorrowMut};
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use serde_json::Value;

use super::{Json, kinds};

const VALUES: &str = "spec.values";

/// It reads and edits as the whole `Value`. [`Json::at`] unpacks only when the path needs it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    open: Value,
    packed: Option<Box<Packed>>,
}

#[derive(Clone, Debug)]
struct Packed {
    values: Box<str>,
    whole: OnceLock<Value>,
}

impl Body {
    pub fn packed(mut json: Value) -> Self {
        let is_release =
            json.text("apiVersion").map(kinds::group_of).zip(json.text("kind")) == Some(kinds::HELM_RELEASE);
        let values = (is_release && json.at(VALUES).is_object()).then(|| json["spec"]["values"].take().to_string());
        Self {
            open: json,
            packed: values.map(|values| Box::new(Packed { values: values.into(), whole: OnceLock::new() })),
        }
    }

    pub fn into_value(mut self) -> Value {
        self.take()
    }
}

impl Packed {
    fn is_needed_for(&self, path: &str) -> bool {
        let within = path.strip_prefix(VALUES).and_then(|rest| rest.strip_prefix('.'));
        let may_hold = |keys: &str| keys.split('.').all(|key| self.values.contains(key) || key.contains(['"', '\\']));
        path == "spec" || path == VALUES || within.is_some_and(may_hold)
    }

    fn put_into(&self, json: &mut Value) {
        json["spec"]["values"] = serde_json::from_str(&self.values).unwrap_or_default();
    }
}

impl From<Value> for Body {
    fn from(open: Value) -> Self {
        Self { open, packed: None }
    }
}

impl Json for Body {
    fn at(&self, path: &str) -> &Value {
        match &self.packed {
            Some(packed) if packed.is_needed_for(path) => Value::at(self, path),
            _ => self.open.at(path),
        }
    }
}

impl Deref for Body {
    type Target = Value;

    fn deref(&self) -> &Value {
        let Some(packed) = &self.packed else { return &self.open };
        packed.whole.get_or_init(|| {
            let mut whole = self.open.clone();
            packed.put_into(&mut whole);
            whole
        })
    }
}

impl DerefMut for Body {
    fn deref_mut(&mut self) -> &mut Value {
        if let Some(packed) = self.packed.take() {
            packed.put_into(&mut self.open);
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
        match (&self.packed, &other.packed) {
            (Some(own), Some(others)) => own.values == others.values && self.open == other.open,
            _ => **self == **other,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn packed_values_read_and_edit_like_any_others() {
        let spec = json!({"suspend": true, "values": {"relay": {"enabled": true}}});
        let release = json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "spec": spec});
        let mut body = Body::packed(release.clone());
        assert!(body.flag("spec.suspend") && body.at("spec.values.other").is_null());
        assert!(body.packed.as_ref().is_some_and(|packed| packed.whole.get().is_none()));
        assert!(body.flag("spec.values.relay.enabled"));
        assert_eq!((body.at("spec"), &body), (&spec, &Body::from(release)));
        body["spec"]["suspend"] = false.into();
        assert_eq!(body.into_value()["spec"], json!({"suspend": false, "values": spec["values"]}));
    }
}

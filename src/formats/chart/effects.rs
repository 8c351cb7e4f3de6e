//! What an empty lookup does to the rendered objects, told by comparing three renders.
//!
//! In `first` the lookup finds nothing. In `traced` all that it finds is marked, which shows where that ends up. In
//! `later` it finds the object as the release makes it, which shows whether an upgrade would render anything else.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value, json};
use waitknot_object::json::scalar;
use waitknot_object::{Json, Object, kinds, read_values};

use super::documents::Document;
use super::template::{GENERATED, LIVE, MARKS, UNKNOWN};

const MOST_FIELDS: usize = 64;

/// One step of the way to a field.
#[derive(Clone)]
pub(super) enum Key {
    Field(String),
    /// A position, and the item's name if it has one. Items before it may come and go.
    Item(usize, Option<String>),
}

/// A field that takes something from a lookup.
pub(super) struct Use {
    pub path: Vec<Key>,
    traced: Value,
}

/// What a render has in place of what the lookup would give.
#[derive(Debug, PartialEq)]
pub(super) enum Filling {
    /// The field is left out.
    Missing,
    Empty,
    Generated,
    Unknown,
    /// It may hold what only the cluster knows.
    Text(String),
}

impl Filling {
    /// Helm writes numbers and YAML a little differently from the evaluator.
    pub fn means(&self, other: &Self) -> bool {
        let (Self::Text(own), Self::Text(other)) = (self, other) else { return self == other };
        let decoded =
            |text: &str| STANDARD.decode(text).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let as_yaml = |text: &str| {
            read_values(decoded(text).as_deref().unwrap_or(text), "")
                .ok()
                .filter(|all| !all.is_empty())
        };
        own == other
            || own.parse::<f64>().is_ok_and(|number| other.parse() == Ok(number))
            || as_yaml(own).is_some_and(|own| as_yaml(other) == Some(own))
    }
}

pub(super) fn uses(traced: &Document) -> Vec<Use> {
    let mut found = Vec::new();
    if traced.text.contains(LIVE) {
        collect(&traced.json, &mut Vec::new(), &mut found);
    }
    found
}

fn collect(value: &Value, path: &mut Vec<Key>, found: &mut Vec<Use>) {
    let inner: Vec<(Key, &Value)> = match value {
        _ if found.len() == MOST_FIELDS => return,
        Value::Object(fields) if !fields.keys().any(|key| key.contains(LIVE)) => {
            fields.iter().map(|(key, value)| (Key::Field(key.clone()), value)).collect()
        }
        Value::Array(items) => {
            let name = |item: &Value| {
                item.text("name").filter(|name| !name.contains(MARKS)).map(str::to_owned)
            };
            items
                .iter()
                .enumerate()
                .map(|(position, item)| (Key::Item(position, name(item)), item))
                .collect()
        }
        Value::String(text) if !text.contains(LIVE) => return,
        Value::String(_) | Value::Object(_) => {
            return found.push(Use { path: path.clone(), traced: value.clone() });
        }
        _ => return,
    };
    for (key, value) in inner {
        path.push(key);
        collect(value, path, found);
        path.pop();
    }
}

impl Use {
    pub fn filling(&self, document: &Document) -> Filling {
        let value = self.path.iter().try_fold(&document.json, |value, key| match key {
            Key::Field(field) => value.get(field),
            Key::Item(_, Some(name)) => {
                value.as_array()?.iter().find(|item| item["name"] == **name)
            }
            Key::Item(position, None) => value.get(position),
        });
        let text = match value {
            None => return Filling::Missing,
            Some(Value::Null) => return Filling::Empty,
            Some(value) => scalar(value).unwrap_or_else(|| value.to_string()),
        };
        // The text around what was looked up is the same in every render.
        let around = self
            .traced
            .as_str()
            .and_then(|traced| Some((traced.split_once(LIVE)?.0, traced.rsplit_once(LIVE)?.1)));
        let middle =
            around.and_then(|(before, after)| text.strip_prefix(before)?.strip_suffix(after));
        match middle.unwrap_or(&text) {
            "" | "{}" | "[]" => Filling::Empty,
            text if text.contains(LIVE) => Filling::Text(text.to_owned()),
            text if text.contains(GENERATED) => Filling::Generated,
            text if text.contains(UNKNOWN) => Filling::Unknown,
            text => Filling::Text(text.to_owned()),
        }
    }

    /// Controllers inject this field, and charts look it up only so as not to undo that.
    pub fn is_injected(&self) -> bool {
        matches!(self.path.last(), Some(Key::Field(field)) if field == "caBundle")
    }
}

/// The same object in another render. One whose name is looked up is told by its kind and template.
pub(super) fn counterpart<'d>(document: &Document, others: &'d [Document]) -> Option<&'d Document> {
    let name = document.name();
    let is_alike =
        |other: &&Document| other.template == document.template && other.kind() == document.kind();
    let namespace = |document: &Document| document.json.at("metadata.namespace").clone();
    let named = || {
        others.iter().filter(is_alike).filter(|other| name.contains(LIVE) || other.name() == name)
    };
    named().find(|other| namespace(other) == namespace(document)).or_else(|| named().next())
}

/// An object as a lookup finds it once it is installed. `keeps_itself` says that its own template looks it up.
pub(super) fn as_stored(object: &Object, keeps_itself: bool) -> Value {
    let (live, unknown) = (LIVE.to_string(), UNKNOWN.to_string());
    let mut stored = object.json().clone();
    let mut data: Map<String, Value> =
        object.entries("data").map(|(key, value)| (key.clone(), value.clone())).collect();
    for (key, value) in object.entries("stringData") {
        data.insert(key.clone(), STANDARD.encode(scalar(value).unwrap_or_default()).into());
    }
    let mut set =
        |field: &str, value: Value| waitknot_object::json::edit(&mut stored, field, Some(value));
    // What is created empty is there for something else to fill.
    let is_to_be_filled =
        !keeps_itself && data.values().all(|value| value.is_null() || value == "");
    set("data", if is_to_be_filled { json!(live) } else { data.into() });
    set("status", json!(live));
    set("metadata.uid", json!(live));
    set("metadata.namespace", object.namespace().into());
    for map in ["metadata.labels", "metadata.annotations"]
        .into_iter()
        .filter(|map| object.at(map).is_null())
    {
        set(map, json!({}));
    }
    set(&format!("spec.{unknown}"), Value::Null);
    let assigned: &[&str] = match object.id.kind() {
        kinds::SERVICE => &["spec.clusterIP", "spec.clusterIPs"],
        kinds::CLAIM => &["spec.volumeName"],
        kinds::SERVICE_ACCOUNT => &["secrets"],
        _ => &[],
    };
    for field in
        assigned.iter().filter(|field| object.at(field).is_null() || object.at(field) == "")
    {
        set(field, json!(live));
    }
    for (position, _) in
        object.items("spec.ports").iter().enumerate().filter(|(_, port)| port["nodePort"].is_null())
    {
        set(&format!("spec.ports[{position}].nodePort"), json!(live));
    }
    stored
}

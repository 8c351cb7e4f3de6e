//! Lenient access to objects: a field that is absent or of the wrong type reads as unset.

use serde_json::Value;
use waitknot::Object;

/// An API group and a kind.
pub type Kind = (&'static str, &'static str);

pub const CONFIG_MAP: Kind = ("", "ConfigMap");
pub const NAMESPACE: Kind = ("", "Namespace");
pub const SECRET: Kind = ("", "Secret");
pub const CRD: Kind = ("apiextensions.k8s.io", "CustomResourceDefinition");
pub const KUSTOMIZATION: Kind = ("kustomize.toolkit.fluxcd.io", "Kustomization");
pub const HELM_RELEASE: Kind = ("helm.toolkit.fluxcd.io", "HelmRelease");
pub const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
pub const EXTERNAL_ARTIFACT: &str = "ExternalArtifact";
pub const GIT_REPOSITORY: Kind = (SOURCE_GROUP, "GitRepository");
pub const ARTIFACT_GENERATOR: Kind = ("source.extensions.fluxcd.io", "ArtifactGenerator");
pub const FLUX_INSTANCE: Kind = ("fluxcd.controlplane.io", "FluxInstance");
pub const APPLICATION: Kind = ("argoproj.io", "Application");
pub const APPLICATION_SET: Kind = ("argoproj.io", "ApplicationSet");

/// The kinds that bring other objects.
pub const INSTALLERS: [Kind; 4] = [KUSTOMIZATION, HELM_RELEASE, APPLICATION, APPLICATION_SET];

/// Those of them that point at folders.
pub const LEADERS: [Kind; 3] = [KUSTOMIZATION, APPLICATION, APPLICATION_SET];

/// Paths are dotted.
pub trait Fields {
    fn at(&self, path: &str) -> &Value;

    /// A string that is not empty.
    fn text(&self, path: &str) -> Option<&str> {
        self.at(path).as_str().filter(|text| !text.is_empty())
    }

    fn items(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    fn strings(&self, path: &str) -> impl Iterator<Item = &str> {
        self.items(path).iter().filter_map(Value::as_str)
    }

    fn entries(&self, path: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.at(path).as_object().into_iter().flatten()
    }
}

impl Fields for Value {
    fn at(&self, path: &str) -> &Value {
        path.split('.').fold(self, |value, key| &value[key])
    }
}

impl Fields for Object {
    fn at(&self, path: &str) -> &Value {
        self.field(path)
    }
}

/// What tells one object from another in a cluster.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new((group, kind): (&str, &str), namespace: &str, name: &str) -> Self {
        Self { group: group.into(), kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    pub fn of(object: &Object) -> Self {
        Self::new((object.group(), object.kind()), object.namespace(), object.name())
    }

    /// The Flux source that a reference of `user`'s names.
    pub fn of_source(reference: &Value, user: &Object) -> Self {
        let namespace = reference.text("namespace").unwrap_or(user.namespace());
        let kind = reference.text("kind").unwrap_or_default();
        Self::new((SOURCE_GROUP, kind), namespace, reference.text("name").unwrap_or_default())
    }
}

pub fn is(object: &Object, kind: Kind) -> bool {
    (object.group(), object.kind()) == kind
}

pub fn is_any(object: &Object, kinds: &[Kind]) -> bool {
    kinds.iter().any(|&kind| is(object, kind))
}

/// Whether it was read from a cluster, which has built whatever it points at already.
pub fn is_dumped(object: &Object) -> bool {
    ["metadata.resourceVersion", "status.conditions", "status.sync"].iter().any(|field| !object.at(field).is_null())
}

/// Whether text still holds a variable or a template.
pub fn is_unresolved(text: &str) -> bool {
    text.contains("${") || text.contains("{{")
}

/// A string, or the number or boolean that unquoted YAML made of one.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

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

/// Merges as Helm merges values: maps by key, anything else whole.
pub fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.iter().for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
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
    let mut json = object.json().clone();
    edit(&mut json);
    Object::new(json).map_or_else(|| object.clone(), |new| new.written_as(object))
}

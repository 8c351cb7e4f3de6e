//! A store over objects held in memory.

use std::collections::{BTreeMap, HashMap, hash_map::Entry};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use crate::field_mask::FieldMask;
use crate::selector::Selector;
use crate::store::{group_of, plural_of};
use crate::{Access, Error, GetQuery, ListQuery, Store, StoreError};

/// A way for reads of one kind to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Its CRD is not installed.
    Unserved,
    /// RBAC forbids it. A list fails here, where Kubewarden would hang.
    Forbidden,
    /// Replies are cut short, and so are not JSON.
    Malformed,
}

/// Objects by group, kind, namespace and name. Every kind is served, at any version, unless given a [`Fault`].
#[derive(Default)]
pub struct MemoryStore {
    kinds: Mutex<HashMap<(String, String), Kind>>,
}

#[derive(Default)]
struct Kind {
    objects: HashMap<Key, Value>,
    views: HashMap<ListQuery, View>,
    fault: Option<Fault>,
}

/// Sorts by hash first: lists are as unordered as Kubewarden's, yet the same on every run.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Key {
    hash: u64,
    namespace: String,
    name: String,
}

/// The serialized answer to one query, kept current as Kubewarden's reflectors are.
struct View {
    namespace: Option<String>,
    labels: Selector,
    fields: Selector,
    mask: FieldMask,
    items: BTreeMap<Key, String>,
}

const MALFORMED_REPLY: &[u8] = br#"{"items":[{"metadata":{"name":"#;

impl MemoryStore {
    /// An empty cluster.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an object, and returns the one that it replaces.
    pub fn insert(&self, object: Value) -> Result<Option<Value>, Error> {
        let api_version = object["apiVersion"].as_str().ok_or(Error::Unidentified("apiVersion"))?;
        let kind = object["kind"].as_str().ok_or(Error::Unidentified("kind"))?;
        let name =
            object["metadata"]["name"].as_str().ok_or(Error::Unidentified("metadata.name"))?;
        let key = Key::new(object["metadata"]["namespace"].as_str(), name);

        let mut kinds = self.lock();
        let kind = kinds.entry(group_kind(group_of(api_version), kind)).or_default();
        kind.views.values_mut().for_each(|view| view.update(&key, &object));
        Ok(kind.objects.insert(key, object))
    }

    /// Removes an object, and returns it. The core group is `""`.
    pub fn remove(
        &self,
        group: &str,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
    ) -> Option<Value> {
        let key = Key::new(namespace, name);
        let mut kinds = self.lock();
        let kind = kinds.get_mut(&group_kind(group, kind))?;
        for view in kind.views.values_mut() {
            view.items.remove(&key);
        }
        kind.objects.remove(&key)
    }

    /// An object as it was inserted, whatever fault its kind has. The core group is `""`.
    pub fn object(
        &self,
        group: &str,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
    ) -> Option<Value> {
        self.lock().get(&group_kind(group, kind))?.objects.get(&Key::new(namespace, name)).cloned()
    }

    /// Makes host calls for a kind go wrong; `None` ends that.
    pub fn set_fault(&self, group: &str, kind: &str, fault: Option<Fault>) {
        self.lock().entry(group_kind(group, kind)).or_default().fault = fault;
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<(String, String), Kind>> {
        self.kinds.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for MemoryStore {
    fn list(&self, query: &ListQuery) -> Result<Vec<u8>, StoreError> {
        let mut kinds = self.lock();
        let kind = kinds.entry(group_kind(group_of(&query.api_version), &query.kind)).or_default();
        if let Some(fault) = kind.fault {
            return fault.reply(&query.api_version);
        }
        let view = match kind.views.entry(query.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(View::new(query, &kind.objects)?),
        };
        let (api_version, list_kind) =
            (json!(query.api_version), json!(format!("{}List", query.kind)));
        let items = view.items.values().map(String::as_str).collect::<Vec<_>>().join(",");
        Ok(format!(
            r#"{{"apiVersion":{api_version},"kind":{list_kind},"metadata":{{}},"items":[{items}]}}"#
        )
        .into())
    }

    fn get(&self, query: &GetQuery) -> Result<Option<Vec<u8>>, StoreError> {
        let kinds = self.lock();
        let Some(kind) = kinds.get(&group_kind(group_of(&query.api_version), &query.kind)) else {
            return Ok(None);
        };
        if let Some(fault) = kind.fault {
            return fault.reply(&query.api_version).map(Some);
        }
        Ok(kind.objects.get(&Key::new(query.namespace.as_deref(), &query.name)).map(|object| {
            let mut object = FieldMask::new(query.field_masks.iter().flatten()).apply(object);
            object["apiVersion"] = json!(query.api_version);
            object.to_string().into()
        }))
    }

    fn can_i(&self, access: &Access) -> Result<bool, StoreError> {
        Ok(!self.lock().iter().any(|((group, name), kind)| {
            kind.fault == Some(Fault::Forbidden)
                && *group == access.group
                && plural_of(name) == access.resource
        }))
    }
}

impl Fault {
    fn reply(self, api_version: &str) -> Result<Vec<u8>, StoreError> {
        match self {
            Self::Unserved if group_of(api_version).is_empty() => Err(StoreError::KindUnserved),
            Self::Unserved => Err(StoreError::GroupUnserved),
            Self::Forbidden => Err(StoreError::Forbidden),
            Self::Malformed => Ok(MALFORMED_REPLY.to_vec()),
        }
    }
}

impl Key {
    fn new(namespace: Option<&str>, name: &str) -> Self {
        let namespace = namespace.unwrap_or_default();
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((namespace, name));
        Self { hash, namespace: namespace.to_owned(), name: name.to_owned() }
    }
}

impl View {
    fn new(query: &ListQuery, objects: &HashMap<Key, Value>) -> Result<Self, StoreError> {
        let mut view = Self {
            namespace: query.namespace.clone(),
            labels: Selector::parse(query.label_selector.as_deref())?,
            fields: Selector::parse(query.field_selector.as_deref())?,
            mask: FieldMask::new(query.field_masks.iter().flatten()),
            items: BTreeMap::new(),
        };
        objects.iter().for_each(|(key, object)| view.update(key, object));
        Ok(view)
    }

    fn update(&mut self, key: &Key, object: &Value) {
        let in_namespace =
            self.namespace.as_ref().is_none_or(|namespace| *namespace == key.namespace);
        if in_namespace && self.labels.matches_labels(object) && self.fields.matches_fields(object)
        {
            self.items.insert(key.clone(), list_item(self.mask.apply(object)).to_string());
        } else {
            self.items.remove(key);
        }
    }
}

/// Drops what Kubewarden's lists lack. Only built-in kinds lose their type there; here all do, so none relies on it.
fn list_item(mut object: Value) -> Value {
    let dropped = [
        ("", "apiVersion"),
        ("", "kind"),
        ("/metadata", "managedFields"),
        ("/metadata/annotations", "kubectl.kubernetes.io/last-applied-configuration"),
    ];
    for (parent, key) in dropped {
        if let Some(Value::Object(fields)) = object.pointer_mut(parent) {
            fields.remove(key);
        }
    }
    object
}

fn group_kind(group: &str, kind: &str) -> (String, String) {
    (group.to_owned(), kind.to_owned())
}

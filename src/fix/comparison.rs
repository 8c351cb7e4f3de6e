//! Compares what is built from the edited files with what was built before.
//!
//! An overlay's patch can rest on the lines that an edit removes. It then changes something else, and says nothing.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::Arc;

use serde_json::Value;
use waitknot_object::{Id, Object, json, kinds};

use super::{Plan, Sources, files};
use crate::input::Install;
use crate::report::{Action, value_at};

/// An edit that a plan has made, and the document that it was made in.
#[derive(Clone, Debug)]
pub(super) struct MadeEdit {
    /// As [`Sources::identify`] calls it.
    pub file: String,
    pub line: u64,
    pub kind: String,
    /// The document's namespace and name, if others share its line.
    pub name: Option<(String, String)>,
    pub field: String,
    pub action: Action,
}

/// An object that differs by more than the edits. It displays no value, since that may be secret.
#[derive(Clone, Debug)]
pub struct SideEffect {
    object: Object,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Lost,
    New,
    Differs { field: String },
}

impl Plan {
    /// Compares an install with the same one as it is built from the rewritten files.
    /// Each object must be as it was, or as the edits to its own document make it.
    pub fn side_effect(
        &self,
        before: &Install,
        after: &Install,
        sources: &dyn Sources,
    ) -> Option<SideEffect> {
        let (old, mut new) = (by_identity(before), by_identity(after));
        for (identity, olds) in old {
            let mut news = new.remove(&identity).unwrap_or_default().into_iter();
            for old in olds {
                let kind = match news.next() {
                    Some(new) => {
                        self.difference(old, new, sources).map(|field| Kind::Differs { field })
                    }
                    None => Some(Kind::Lost),
                };
                if let Some(kind) = kind {
                    return Some(SideEffect { object: old.clone(), kind });
                }
            }
            new.insert(identity, news.collect());
        }
        new.into_values()
            .flatten()
            .next()
            .map(|object| SideEffect { object: object.clone(), kind: Kind::New })
    }

    /// The first field in which `new` is not as intended.
    fn difference(&self, old: &Object, new: &Object, sources: &dyn Sources) -> Option<String> {
        // Terraform has no overlays, and an edit to a block is proven on its syntax tree.
        if kinds::is_block(old.id.kind()) || old.json() == new.json() {
            return None;
        }
        let place = files::written_at(old).map(|(file, line)| (sources.identify(&file), line));
        let is_its_own = |edit: &&MadeEdit| {
            let is_named = |(namespace, name): &(String, String)| {
                name == old.name() && (namespace.is_empty() || namespace == old.namespace())
            };
            place.as_ref().is_some_and(|(file, line)| (line, file) == (&edit.line, &edit.file))
                && edit.kind == old.kind()
                && edit.name.as_ref().is_none_or(is_named)
        };
        let edits: Vec<&MadeEdit> = self.edits.iter().filter(is_its_own).collect();
        let (mut intended, mut built) = (old.json().clone(), new.json().clone());
        for edit in &edits {
            edit.action.apply(&mut intended, &edit.field);
        }
        for edit in &edits {
            let keys = json::keys(&edit.field);
            drop_emptied(&mut intended, &keys);
            drop_emptied(&mut built, &keys);
        }
        first_difference(&intended, &built).map(|field| field.trim_start_matches('.').to_owned())
    }
}

impl SideEffect {
    /// The file that the object is written in.
    pub fn file(&self) -> Option<String> {
        self.object.locate("").file
    }
}

impl fmt::Display for SideEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let object = &self.object;
        match &self.kind {
            Kind::Lost => write!(f, "{object} would no longer be built"),
            Kind::New => write!(f, "{object} would be built, and is not now"),
            Kind::Differs { field } => write!(f, "{field} of {object} would not be as intended"),
        }
    }
}

/// Leaves out what charts render. That can be random, and follows from the installer's values, which are compared.
fn by_identity(install: &Install) -> BTreeMap<(&Id, Option<&Id>), Vec<&Object>> {
    let with_charts: HashSet<&Arc<Id>> =
        install.facts.charts.iter().map(|(installer, _)| installer).collect();
    let mut objects: BTreeMap<_, Vec<&Object>> = BTreeMap::new();
    for object in install.objects() {
        let is_rendered = object.installer.as_ref().is_some_and(|installer| {
            files::template_of(object).is_some() || with_charts.contains(installer)
        });
        if !is_rendered {
            objects.entry((&*object.id, object.installer.as_deref())).or_default().push(object);
        }
    }
    objects
}

/// An edit may take the list or map that it empties along.
fn drop_emptied(root: &mut Value, keys: &[&str]) {
    for depth in (1..keys.len()).rev() {
        let is_empty = value_at(root, &keys[..depth]).is_some_and(|value| {
            value.as_array().is_some_and(Vec::is_empty)
                || value.as_object().is_some_and(|map| map.is_empty())
        });
        if is_empty && value_at(root, &keys[..depth - 1]).is_some_and(Value::is_object) {
            json::edit(root, &files::field_of(&keys[..depth]), None);
        }
    }
}

fn first_difference(a: &Value, b: &Value) -> Option<String> {
    match (a, b) {
        _ if a == b => None,
        (Value::Object(a), Value::Object(b)) => a.keys().chain(b.keys()).find_map(|key| {
            let rest = match a.get(key).zip(b.get(key)) {
                Some((a, b)) => first_difference(a, b)?,
                None => String::new(),
            };
            Some(format!(".{key}{rest}"))
        }),
        _ => Some(String::new()),
    }
}

//! Traces built objects back to the documents that they came from, whatever kustomize renames.

use std::ops::Range;

use serde_json::Value;
use waitknot::Object;

use super::job::Name;
use crate::repository::edits::remove;
use crate::repository::edits::slot;
use waitknot_object::Json;
use waitknot_object::kinds::CRD;

const MARK: &str = "waitknot.dev/document";

#[derive(Default)]
pub struct Origins {
    pub documents: Vec<Object>,
    /// Patches in files of their own, in the order in which they apply.
    patches: Vec<Object>,
}

impl Origins {
    /// Returns their numbers.
    pub fn add(&mut self, objects: Vec<Object>) -> Range<usize> {
        let first = self.documents.len();
        self.documents.extend(objects);
        first..self.documents.len()
    }

    /// A document as kustomize should get it.
    pub fn marked(&self, number: usize, with_crd_schemas: bool) -> Value {
        let document = &self.documents[number];
        let mut json = document.to_json();
        *slot(&mut json, ["metadata", "annotations", MARK]) = number.to_string().into();
        if document.is(CRD) && !with_crd_schemas {
            let versions = json.pointer_mut("/spec/versions").and_then(Value::as_array_mut);
            versions.into_iter().flatten().for_each(|version| drop(remove(version, "schema")));
        }
        json
    }

    /// As [`name_of`] gives them for what is built from the documents, unless that is renamed.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        let name = |(number, document): (usize, &Object)| {
            (Some(number.to_string()), document.kind().to_owned(), document.name().to_owned())
        };
        self.documents.iter().enumerate().map(name)
    }

    pub fn add_patches(&mut self, patches: &[Object]) {
        self.patches.extend(patches.iter().cloned());
    }

    /// What a generator makes is in no document, and so has no place.
    pub fn restore(&self, mut built: Value) -> Option<Object> {
        let mark = remove(slot(&mut built, ["metadata", "annotations"]), MARK);
        let built = Object::new(built)?;
        let is_namesake =
            |other: &&Object| other.kind() == built.kind() && other.name() == built.name();
        // A patch may have replaced all annotations.
        let source = mark
            .and_then(|mark| self.documents.get(mark.as_str()?.parse::<usize>().ok()?))
            .or_else(|| self.documents.iter().find(is_namesake));
        let Some(source) = source else { return Some(built) };

        // An object has one file. When an overlay gives it its dependencies, that is where findings must point.
        let dependencies = built.at("spec.dependsOn");
        let gives_them =
            |patch: &&Object| patch.kind() == built.kind() && patch.name() == source.name();
        let patch = self
            .patches
            .iter()
            .rev()
            .filter(gives_them)
            .find(|patch| patch.at("spec.dependsOn") == dependencies);
        let patch = patch.filter(|_| dependencies != source.at("spec.dependsOn"));
        Some(built.clone().written_as(patch.unwrap_or(source)))
    }
}

/// For an object that kustomize has printed.
pub fn name_of(built: &Object) -> Name {
    (built.annotation(MARK).map(str::to_owned), built.kind().to_owned(), built.name().to_owned())
}

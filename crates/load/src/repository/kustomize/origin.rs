//! Traces built objects back to the documents that they came from, whatever kustomize renames.

use serde_json::Value;
use waitknot::Object;

use crate::repository::edits::edited;
use crate::repository::edits::remove;
use crate::repository::edits::slot;
use waitknot_object::Json;

const MARK: &str = "waitknot.dev/document";

#[derive(Default)]
pub struct Origins {
    documents: Vec<Object>,
    /// Patches in files of their own, in the order in which they apply.
    patches: Vec<Object>,
}

impl Origins {
    /// The object as kustomize should get it.
    pub fn mark(&mut self, object: Object) -> Value {
        let mut json = object.json().clone();
        *slot(&mut json, ["metadata", "annotations", MARK]) =
            self.documents.len().to_string().into();
        self.documents.push(object);
        json
    }

    pub fn add_patches(&mut self, patches: &[Object]) {
        self.patches.extend(patches.iter().cloned());
    }

    /// What a generator makes is in no document, and so has no place.
    pub fn restore(&self, built: &Object) -> Object {
        let is_namesake =
            |other: &&Object| other.kind() == built.kind() && other.name() == built.name();
        let marked = built.at("metadata.annotations")[MARK]
            .as_str()
            .and_then(|mark| mark.parse::<usize>().ok());
        // A patch may have replaced all annotations.
        let source = marked
            .and_then(|index| self.documents.get(index))
            .or_else(|| self.documents.iter().find(is_namesake));
        let unmarked =
            edited(built, |json| drop(remove(slot(json, ["metadata", "annotations"]), MARK)));
        let Some(source) = source else {
            return Object::new(unmarked.json().clone()).unwrap_or(unmarked);
        };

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
        unmarked.written_as(
            patch.filter(|_| dependencies != source.at("spec.dependsOn")).unwrap_or(source),
        )
    }
}

//! Whether a build needs Kubernetes' schema, which takes kustomize longer to load than most builds take.
//!
//! The schema only tells how to merge the lists of built-in kinds, so patches of custom resources do without it.

use std::collections::HashSet;

use serde_json::Value;
use waitknot::Object;

use waitknot_object::Json;
use waitknot_object::kinds::CONFIG_MAP;
use waitknot_object::kinds::NAMESPACE;
use waitknot_object::kinds::SECRET;

pub const EMPTY: &str = r#"{"definitions": {}}"#;

#[derive(Default)]
pub struct Schema {
    built_in_kinds: HashSet<String>,
    patched_kinds: HashSet<String>,
    may_patch_anything: bool,
    is_chosen_by_user: bool,
}

impl Schema {
    pub fn note_object(&mut self, object: &Object) {
        let is_built_in = !object.group().contains('.') || object.group().ends_with(".k8s.io");
        if is_built_in && !object.id.is_any(&[CONFIG_MAP, SECRET, NAMESPACE]) {
            self.built_in_kinds.insert(object.kind().to_owned());
        }
    }

    pub fn note_kustomization(&mut self, kustomization: &Value) {
        self.is_chosen_by_user |= !kustomization["openapi"].is_null();
        self.may_patch_anything |= ["patchesStrategicMerge", "transformers"]
            .iter()
            .any(|field| !kustomization.items(field).is_empty());
        for patch in kustomization.items("patches") {
            match patch.text("target.kind").filter(|kind| kind.chars().all(char::is_alphanumeric)) {
                Some(kind) => drop(self.patched_kinds.insert(kind.to_owned())),
                None => self.may_patch_anything = true,
            }
        }
    }

    pub fn is_needed(&self) -> bool {
        let may_be_patched = |kind| self.may_patch_anything || self.patched_kinds.contains(kind);
        self.is_chosen_by_user || self.built_in_kinds.iter().any(may_be_patched)
    }
}

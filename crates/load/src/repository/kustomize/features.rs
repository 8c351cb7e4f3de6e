//! Which of kustomize's features a build uses. That tells which of its costs can be spared.

use std::collections::HashSet;

use serde_json::Value;
use waitknot::Object;
use waitknot_object::Json;
use waitknot_object::kinds::{CONFIG_MAP, CRD, SECRET};

const GENERATORS: [(&str, &str); 2] =
    [("configMapGenerator", CONFIG_MAP.1), ("secretGenerator", SECRET.1)];
/// These can read or change any field of any object.
const UNBOUNDED: [&str; 7] =
    ["configurations", "crds", "generators", "openapi", "transformers", "validators", "vars"];

#[derive(Default)]
pub struct Features {
    built_in_kinds: HashSet<String>,
    /// The kinds that have a list, in an object or in a patch.
    with_lists: Kinds,
    patched: Kinds,
    merged: Kinds,
    has_replacements: bool,
    is_unbounded: bool,
    has_own_schema: bool,
    renames: bool,
    /// The kind and the name of what is generated.
    pub generated: Vec<(&'static str, String)>,
}

#[derive(Default)]
struct Kinds {
    named: HashSet<String>,
    has_all: bool,
}

impl Kinds {
    /// `None` is any kind.
    fn add(&mut self, kind: Option<&str>) {
        match kind {
            Some(kind) => drop(self.named.insert(kind.to_owned())),
            None => self.has_all = true,
        }
    }

    fn has(&self, kind: &str) -> bool {
        self.has_all || self.named.contains(kind)
    }
}

impl Features {
    pub fn note_object(&mut self, object: &Object) {
        if !object.group().contains('.') || object.group().ends_with(".k8s.io") {
            self.built_in_kinds.insert(object.kind().to_owned());
            if object.to_text().contains("\":[") {
                self.with_lists.add(Some(object.kind()));
            }
        }
    }

    pub fn note_kustomization(&mut self, kustomization: &Value) {
        let has = |field: &str| match &kustomization[field] {
            Value::Array(items) => !items.is_empty(),
            other => !other.is_null(),
        };
        self.has_own_schema |= has("openapi");
        self.is_unbounded |= UNBOUNDED.into_iter().any(has);
        self.has_replacements |= has("replacements");
        self.renames |= has("namePrefix") || has("nameSuffix");
        if has("transformers") {
            self.merged.add(None);
            self.with_lists.add(None);
        }
        for (field, kind) in GENERATORS {
            for generator in kustomization.items(field) {
                self.renames |= !generator.flag("options.disableNameSuffixHash")
                    && !kustomization.flag("generatorOptions.disableNameSuffixHash");
                self.generated.push((kind, generator.text("name").unwrap_or_default().to_owned()));
                self.built_in_kinds.insert(kind.to_owned());
            }
        }
    }

    /// `documents` is `None` for a patch that could not be read.
    pub fn note_patch(&mut self, target: &Value, documents: Option<&[Value]>) {
        let Some(documents) = documents else {
            return [&mut self.patched, &mut self.merged, &mut self.with_lists]
                .into_iter()
                .for_each(|kinds| kinds.add(None));
        };
        for patch in documents {
            // A target's kind is a regular expression.
            let kind = if target.is_null() { patch } else { target }.text("kind");
            let kind = kind.filter(|kind| kind.chars().all(char::is_alphanumeric));
            self.patched.add(kind);
            if !patch.is_array() {
                self.merged.add(kind);
            }
            if patch.to_string().contains("\":[") {
                self.with_lists.add(kind);
            }
        }
    }

    /// Kubernetes' schema takes longer to load than most builds take. It only tells how to merge built-in kinds' lists.
    pub fn needs_schema(&self) -> bool {
        let has_merged_lists = |kind: &String| {
            self.merged.has(kind) && (self.has_replacements || self.with_lists.has(kind))
        };
        self.has_own_schema || self.built_in_kinds.iter().any(has_merged_lists)
    }

    /// The schemas within CRDs are most of a large build, and the analysis reads none.
    pub fn may_read_crd_schemas(&self) -> bool {
        self.is_unbounded || self.has_replacements || self.patched.has(CRD.1)
    }

    /// Whether it asks for the steps that kustomize takes only once, over all objects of a run.
    pub fn needs_own_run(&self) -> bool {
        self.is_unbounded || self.renames
    }
}

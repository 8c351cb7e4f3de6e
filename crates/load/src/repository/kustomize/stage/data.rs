//! The files that a kustomization names beside its resources: patches, and what generators read.

use std::path::Path;

use serde_json::{Value, json};
use waitknot::{Gap, GapKind};
use waitknot_object::Json;

use super::{Content, Stage, stream};
use crate::repository::documents::file_name;
use crate::repository::edits::remove;
use crate::repository::kustomize::reference::{Place, is_inline, is_remote};
use crate::repository::tree::has_extension;

impl Stage<'_> {
    /// Stages the patches and other data that a kustomization, a part of one or a built-in plugin names.
    pub(super) fn add_data_of(&mut self, holder: &mut Value, place: &Place<'_>) {
        // kustomize matches field names whatever their case.
        for (field, value) in holder.as_object_mut().into_iter().flatten() {
            let field = field.to_lowercase();
            let items = match value {
                Value::Array(items) => items.as_mut_slice(),
                single => std::slice::from_mut(single),
            };
            for item in items {
                match (field.as_str(), item) {
                    ("patches" | "patchesjson6902" | "replacements" | "openapi", inner) => {
                        self.add_data_of(inner, place)
                    }
                    ("configmapgenerator" | "secretgenerator", inner) => {
                        self.has_secrets |= field == "secretgenerator";
                        self.add_data_of(inner, place)
                    }
                    ("patchesstrategicmerge" | "paths", Value::String(patch))
                        if is_inline(patch) =>
                    {
                        *patch = without_comments(patch).unwrap_or(patch.clone())
                    }
                    ("patch", Value::String(patch)) => {
                        *patch = without_comments(patch).unwrap_or(patch.clone())
                    }
                    (
                        "path"
                        | "paths"
                        | "patchesstrategicmerge"
                        | "crds"
                        | "configurations"
                        | "targetfilepath",
                        Value::String(reference),
                    ) if !reference.is_empty() => match self.add_data(reference, place) {
                        Some(staged) => {
                            self.drop_comments(&place.folder.join(&staged));
                            *reference = staged
                        }
                        None => {
                            self.miss(reference, place);
                            self.is_broken = true;
                        }
                    },
                    ("env" | "envs", Value::String(reference)) => {
                        *reference = self.add_content(reference, place)
                    }
                    ("files", Value::String(entry)) => {
                        let unnamed = (file_name(Path::new(entry)), entry.as_str());
                        let (key, reference) = entry
                            .split_once('=')
                            .filter(|(key, _)| !key.contains('/'))
                            .unwrap_or(unnamed);
                        *entry = format!("{key}={}", self.add_content(reference, place));
                    }
                    _ => {}
                }
            }
        }
    }

    pub(super) fn add_data(&mut self, reference: &str, place: &Place<'_>) -> Option<String> {
        let path = self.resolve(place.folder, reference).filter(|path| path.is_file())?;
        let original = self.tree.original(&path).to_owned();
        if self.is_for_building && has_extension(&path, &["yaml", "yml"]) {
            self.origins.add_patches(&self.documents.objects(&original).unwrap_or_default());
        }
        self.differs |= self.is_for_building
            && self.documents.text(&original).is_ok_and(|text| text.contains("ENC["));
        self.build.files.push(original);
        // Under a name of its own, as the same file may be a resource too.
        let staged =
            place.folder.join(format!(".data-{}", self.files.len())).join(file_name(&path));
        self.files.insert(staged.clone(), Content::CopyOf(path));
        Some(place.way_to(&staged))
    }

    fn drop_comments(&mut self, staged: &Path) {
        if let Some(content) = self.files.get_mut(staged)
            && let Content::CopyOf(source) = content
            && let Some(text) =
                self.documents.text(source).ok().and_then(|text| without_comments(&text))
        {
            *content = Content::Text(text);
        }
    }

    /// What a generator reads is often kept out of Git. Its object still counts by its name.
    fn add_content(&mut self, reference: &str, place: &Place<'_>) -> String {
        self.add_data(reference, place).unwrap_or_else(|| {
            match is_remote(reference) {
                true => {
                    self.build.elsewhere.push(Gap::new(GapKind::Remote, place.lacks(reference)))
                }
                false => self.omit(GapKind::NotInInput, place.lacks(reference)),
            }
            let staged = place.folder.join(".empty");
            self.files.insert(staged.clone(), Content::Text(String::new()));
            place.way_to(&staged)
        })
    }

    /// A patch with no target fails when its object was left out. One with a target matches nothing.
    pub(super) fn let_patches_miss(&self, kustomization: &mut Value, place: &Place<'_>) {
        let old_style = remove(kustomization, "patchesStrategicMerge").unwrap_or_default();
        let aimed = |patch: Value| {
            let text = self.text_of(&patch, place).filter(|_| patch["target"].is_null());
            let Some(parts) = text.and_then(|text| waitknot::read_values(&text, "").ok()) else {
                return vec![patch];
            };
            let aim = |part: &Value| json!({"patch": part.to_string(), "target": {"kind": part["kind"], "name": part.at("metadata.name")}});
            parts.iter().map(aim).collect()
        };
        let patches: Value = as_patches(&old_style)
            .chain(kustomization.items("patches").iter().cloned())
            .flat_map(aimed)
            .collect();
        kustomization["patches"] = patches;
    }

    pub(super) fn note_patches(&mut self, kustomization: &Value, place: &Place<'_>) {
        let listed = ["patches", "patchesJson6902"].map(|field| kustomization.items(field));
        for patch in as_patches(&kustomization["patchesStrategicMerge"]).chain(listed.concat()) {
            // kustomize matches field names whatever their case.
            let is_plain =
                patch.as_object().into_iter().flatten().all(|(field, _)| {
                    ["path", "patch", "target", "options"].contains(&field.as_str())
                });
            let text = self.text_of(&patch, place).filter(|_| is_plain);
            let documents = text.and_then(|text| waitknot::read_values(&text, "").ok());
            self.features.note_patch(&patch["target"], documents.as_deref());
        }
    }

    fn text_of(&self, patch: &Value, place: &Place<'_>) -> Option<String> {
        let in_file = || match self.files.get(&place.folder.join(patch.text("path")?))? {
            Content::CopyOf(source) => self.documents.text(source).ok(),
            Content::Text(text) => Some(text.clone()),
            Content::Fields(_) | Content::Objects(_) => None,
        };
        patch.text("patch").map(str::to_owned).or_else(in_file)
    }
}

/// The entries of `patchesStrategicMerge`, as those of `patches`.
fn as_patches(old_style: &Value) -> impl Iterator<Item = Value> {
    let texts = old_style.as_array().into_iter().flatten().filter_map(Value::as_str);
    texts.map(|text| if is_inline(text) { json!({"patch": text}) } else { json!({"path": text}) })
}

/// kustomize copies a patch's comments into the objects, and within JSON a comment swallows the rest of its line.
fn without_comments(patch: &str) -> Option<String> {
    let documents = patch.contains('#').then(|| waitknot::read_values(patch, "").ok())??;
    (!documents.is_empty()).then(|| stream(&documents))
}

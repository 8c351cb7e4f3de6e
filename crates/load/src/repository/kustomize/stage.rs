//! The scratch copy that kustomize builds: only the files referred to, and only references that stay among them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::{Value, json};
use waitknot::{Gap, GapKind, Object};

use super::origin::Origins;
use super::reference::{Place, is_inline, is_remote, without_login};
use super::schema::{self, Schema};
use super::{FILE_NAMES, apply_edits, file_in};
use crate::encoding::narrowed;
use crate::repository::build::Build;
use crate::repository::documents::{Documents, file_name};
use crate::repository::fields::{Fields, remove};
use crate::repository::tree::{Tree, has_extension};

const RESOURCE_LISTS: [&str; 3] = ["resources", "bases", "components"];
const PLUGIN_LISTS: [&str; 3] = ["generators", "transformers", "validators"];
const CHART_FIELDS: [&str; 2] = ["helmCharts", "helmChartInflationGenerator"];
/// Overlays nest a few levels deep. This keeps a generated chain of them off the stack.
const MAX_DEPTH: usize = 64;

enum Content {
    Fields(Value),
    Text(String),
    CopyOf(PathBuf),
}

pub struct Stage<'a> {
    tree: &'a Tree,
    documents: &'a Documents,
    /// Otherwise only the names of the files are wanted.
    is_for_building: bool,
    files: BTreeMap<PathBuf, Content>,
    depth: usize,
    schema: Schema,
    pub build: Build,
    pub origins: Origins,
    /// Something is missing that would have changed the objects.
    pub is_broken: bool,
}

impl<'a> Stage<'a> {
    pub fn new(tree: &'a Tree, documents: &'a Documents, is_for_building: bool) -> Self {
        let (files, schema, build, origins) = Default::default();
        Self { tree, documents, is_for_building, files, depth: 0, schema, build, origins, is_broken: false }
    }

    /// Stages the folder to build. It need not have a kustomization file.
    pub fn add_top(&mut self, folder: &Path, edits: &Value) {
        let staged = folder.join(FILE_NAMES[0]);
        self.files.insert(staged.clone(), Content::Text(String::new()));
        let (mut kustomization, mut shown) = (json!({}), self.documents.name(folder));
        if let Some(file) = file_in(folder) {
            let Some(file) = self.tree.resolve(folder, &file) else {
                return self.fail(format!("{} leads out of the repository", self.documents.name(&file)));
            };
            let original = self.tree.original(&file).to_owned();
            shown = self.documents.name(&original);
            match self.documents.values(&original).map(|values| values.into_iter().next()) {
                Ok(None) => {}
                Ok(Some(fields)) if fields.is_object() => kustomization = fields,
                Ok(Some(_)) => self.fail(format!("{shown}: it is not a map of fields")),
                Err(fault) => self.fail(fault),
            }
            self.build.files.push(original);
        }
        apply_edits(&mut kustomization, edits);
        self.localise(&mut kustomization, &Place { folder, shown: &shown });
        self.files.insert(staged, Content::Fields(kustomization));
    }

    /// Stages objects from memory, at the root.
    pub fn add_objects(&mut self, objects: Vec<Object>, edits: &Value) {
        let (root, name) = (&self.tree.root, "objects.yaml");
        let mut kustomization = edits.clone();
        self.localise(&mut kustomization, &Place { folder: root, shown: "a post-renderer" });
        kustomization["resources"] = json!([name]);
        objects.iter().for_each(|object| self.schema.note_object(object));
        let marked: Vec<Value> = objects.into_iter().map(|object| self.origins.mark(object)).collect();
        self.files.insert(root.join(name), Content::Text(stream(&marked)));
        self.files.insert(root.join(FILE_NAMES[0]), Content::Fields(kustomization));
    }

    pub fn skip_needless_schema(&mut self, folder: &Path) {
        let name = ".schema.json";
        if let (false, Some(Content::Fields(top))) =
            (self.schema.is_needed(), self.files.get_mut(&folder.join(FILE_NAMES[0])))
        {
            top["openapi"] = json!({"path": name});
            self.files.insert(folder.join(name), Content::Text(schema::EMPTY.into()));
        }
    }

    /// Writes the copy, and returns where `folder` is in it.
    pub fn write(&self, scratch: &Path, folder: &Path) -> io::Result<PathBuf> {
        let place =
            |path: &Path| path.strip_prefix(&self.tree.root).map(|rest| scratch.join(rest)).map_err(io::Error::other);
        for (path, content) in &self.files {
            let target = place(path)?;
            fs::create_dir_all(target.parent().unwrap_or(scratch))?;
            match content {
                Content::Fields(fields) => fs::write(target, fields.to_string())?,
                Content::Text(text) => fs::write(target, text)?,
                Content::CopyOf(source) => fs::write(target, narrowed(fs::read(source)?))?,
            }
        }
        place(folder)
    }

    fn fail(&mut self, fault: String) {
        self.build.faults.push(fault);
        self.is_broken = true;
    }

    /// Stages what a kustomization refers to, and takes out what cannot be had.
    fn localise(&mut self, kustomization: &mut Value, place: &Place<'_>) {
        let gaps_before = self.build.gaps.len() + self.build.faults.len();
        for field in CHART_FIELDS {
            for chart in kustomization.items(field) {
                let name = chart.text("name").or(chart.text("chartName")).unwrap_or("a chart");
                self.build.gaps.push(Gap::new(
                    GapKind::Unsupported,
                    format!("{} inflates {name}, which was not rendered", place.shown),
                ));
            }
        }
        keep_known_fields(kustomization);

        // kustomize refuses a kustomization with no field at all.
        let mut lists = BTreeMap::from([("resources", Vec::new())]);
        for field in RESOURCE_LISTS {
            let staged = kustomization.strings(field).filter_map(|reference| self.add_resource(reference, place));
            lists.entry(if field == "bases" { "resources" } else { field }).or_default().extend(staged);
        }
        for field in PLUGIN_LISTS {
            for reference in kustomization.strings(field) {
                let (plugins, resources) = self.add_plugins(reference, place);
                lists.entry(field).or_default().extend(plugins);
                lists.entry("resources").or_default().extend(resources);
            }
        }
        remove(kustomization, "bases");
        lists.into_iter().for_each(|(field, list)| kustomization[field] = list.into());

        let lacks_objects = self.build.gaps.len() + self.build.faults.len() > gaps_before;
        self.add_data_of(kustomization, place);
        if lacks_objects {
            self.let_patches_miss(kustomization, place);
        }
        self.schema.note_kustomization(kustomization);
    }

    /// Returns the reference to use in its stead.
    fn add_resource(&mut self, reference: &str, place: &Place<'_>) -> Option<String> {
        let Some(path) = self.tree.resolve(place.folder, reference) else {
            match is_remote(reference) {
                true => self.build.gaps.push(Gap::new(
                    GapKind::Remote,
                    format!("{} has a remote base, {}", place.shown, without_login(reference)),
                )),
                false => self.build.faults.push(place.lacks(reference)),
            }
            return None;
        };
        if path.is_file() {
            self.add_manifests(&path);
        } else if file_in(&path).is_none() {
            self.build.faults.push(format!("{}: {reference} has no kustomization.yaml", place.shown));
            return None;
        } else if self.depth == MAX_DEPTH {
            self.fail(format!("{}: overlays nest more than {MAX_DEPTH} deep", place.shown));
        } else if !self.files.contains_key(&path.join(FILE_NAMES[0])) {
            self.depth += 1;
            self.add_top(&path, &json!({}));
            self.depth -= 1;
        }
        Some(place.way_to(&path))
    }

    fn add_manifests(&mut self, path: &Path) {
        if self.files.contains_key(path) {
            return;
        }
        self.build.read(self.tree.original(path).to_owned(), self.documents);
        let mut staged = Vec::new();
        for object in std::mem::take(&mut self.build.objects).into_iter().filter(|_| self.is_for_building) {
            self.schema.note_object(&object);
            staged.push(self.origins.mark(object));
        }
        self.files.insert(path.to_owned(), Content::Text(stream(&staged)));
    }

    /// Returns the plugins to run, inline, and the encrypted files that a decrypting generator would have brought.
    fn add_plugins(&mut self, reference: &str, place: &Place<'_>) -> (Vec<String>, Vec<String>) {
        let configurations = match self.tree.resolve(place.folder, reference) {
            Some(path) if path.is_dir() => self.plugins_in(&path),
            Some(path) => {
                self.build.files.push(self.tree.original(&path).to_owned());
                self.documents.values(self.tree.original(&path))
            }
            None if reference.contains("apiVersion") => {
                waitknot::read_values(reference, place.shown).map_err(|error| error.to_string())
            }
            None => Err(place.lacks(reference)),
        };
        let (mut plugins, mut resources) = (Vec::new(), Vec::new());
        for configuration in configurations.map_err(|fault| self.fail(fault)).unwrap_or_default() {
            if configuration["kind"] == "ksops" {
                resources.extend(configuration.strings("files").filter_map(|file| self.add_resource(file, place)));
            } else {
                plugins.extend(self.checked_plugin(configuration, place).map(|plugin| plugin.to_string()));
            }
        }
        (plugins, resources)
    }

    /// A folder of plugins lists their configurations as its resources.
    fn plugins_in(&mut self, folder: &Path) -> Result<Vec<Value>, String> {
        let mut configurations = Vec::new();
        let own =
            file_in(folder).ok_or_else(|| format!("{} has no kustomization.yaml", self.documents.name(folder)))?;
        let fields = self.documents.values(self.tree.original(&own))?.pop().unwrap_or_default();
        self.build.files.push(self.tree.original(&own).to_owned());
        for reference in fields.strings("resources") {
            let file = self.tree.resolve(folder, reference).filter(|file| file.is_file());
            let file = file
                .ok_or_else(|| format!("{}: {} is not a file", self.documents.name(&own), without_login(reference)))?;
            configurations.extend(self.documents.values(self.tree.original(&file))?);
            self.build.files.push(self.tree.original(&file).to_owned());
        }
        Ok(configurations)
    }

    fn checked_plugin(&mut self, mut configuration: Value, place: &Place<'_>) -> Option<Value> {
        let kind = configuration.text("kind").unwrap_or("a plugin");
        if configuration["apiVersion"] != "builtin" || kind == "HelmChartInflationGenerator" {
            self.build
                .gaps
                .push(Gap::new(GapKind::Unsupported, format!("{} runs {kind}, which was left out", place.shown)));
            return None;
        }
        self.add_data_of(&mut configuration, place);
        Some(configuration)
    }

    /// Stages the patches and other data that a kustomization, a part of one or a built-in plugin names.
    fn add_data_of(&mut self, holder: &mut Value, place: &Place<'_>) {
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
                    ("configmapgenerator" | "secretgenerator", inner) => self.add_data_of(inner, place),
                    ("patchesstrategicmerge" | "paths", Value::String(patch)) if is_inline(patch) => {}
                    (
                        "path" | "paths" | "patchesstrategicmerge" | "crds" | "configurations" | "targetfilepath",
                        Value::String(reference),
                    ) if !reference.is_empty() => match self.add_data(reference, place) {
                        Some(staged) => *reference = staged,
                        None => self.fail(place.lacks(reference)),
                    },
                    ("env" | "envs", Value::String(reference)) => *reference = self.add_content(reference, place),
                    ("files", Value::String(entry)) => {
                        let unnamed = (file_name(Path::new(entry)), entry.as_str());
                        let (key, reference) = entry.split_once('=').unwrap_or(unnamed);
                        *entry = format!("{key}={}", self.add_content(reference, place));
                    }
                    _ => {}
                }
            }
        }
    }

    fn add_data(&mut self, reference: &str, place: &Place<'_>) -> Option<String> {
        let path = self.tree.resolve(place.folder, reference).filter(|path| path.is_file())?;
        let original = self.tree.original(&path).to_owned();
        if self.is_for_building && has_extension(&path, &["yaml", "yml"]) {
            self.origins.add_patches(&self.documents.objects(&original).unwrap_or_default());
        }
        self.build.files.push(original);
        // Under a name of its own, as the same file may be a resource too.
        let staged = place.folder.join(format!(".data-{}", self.files.len())).join(file_name(&path));
        self.files.insert(staged.clone(), Content::CopyOf(path));
        Some(place.way_to(&staged))
    }

    /// What a generator reads is often kept out of Git. Its object still counts by its name.
    fn add_content(&mut self, reference: &str, place: &Place<'_>) -> String {
        self.add_data(reference, place).unwrap_or_else(|| {
            self.build.gaps.push(Gap::new(GapKind::NotInInput, place.lacks(reference)));
            let staged = place.folder.join(".empty");
            self.files.insert(staged.clone(), Content::Text(String::new()));
            place.way_to(&staged)
        })
    }

    /// A patch with no target fails when its object was left out. One with a target matches nothing.
    fn let_patches_miss(&self, kustomization: &mut Value, place: &Place<'_>) {
        let old_style = remove(kustomization, "patchesStrategicMerge").unwrap_or_default();
        let old_style = old_style.as_array().into_iter().flatten().filter_map(Value::as_str);
        let old_style =
            old_style.map(|patch| if is_inline(patch) { json!({"patch": patch}) } else { json!({"path": patch}) });
        let aimed = |patch: Value| {
            let in_file = || match self.files.get(&place.folder.join(patch.text("path")?))? {
                Content::CopyOf(source) => self.documents.text(source).ok(),
                _ => None,
            };
            let text = patch.text("patch").map(str::to_owned).or_else(in_file).filter(|_| patch["target"].is_null());
            let Some(parts) = text.and_then(|text| waitknot::read_values(&text, "").ok()) else { return vec![patch] };
            let aim = |part: &Value| json!({"patch": part.to_string(), "target": {"kind": part["kind"], "name": part.at("metadata.name")}});
            parts.iter().map(aim).collect()
        };
        let patches: Value = old_style.chain(kustomization.items("patches").iter().cloned()).flat_map(aimed).collect();
        kustomization["patches"] = patches;
    }
}

/// Spells the fields that are checked here as kustomize's manual does, and drops all but those known to be safe.
fn keep_known_fields(kustomization: &mut Value) {
    const OTHERS: &str = "apiVersion kind metadata namespace namePrefix nameSuffix labels commonLabels commonAnnotations \
        images imageTags replicas vars sortOptions generatorOptions configMapGenerator secretGenerator patches \
        patchesStrategicMerge patchesJson6902 replacements crds configurations openapi";
    let known = || RESOURCE_LISTS.into_iter().chain(PLUGIN_LISTS).chain(OTHERS.split_whitespace());
    let respelled = |(field, value): (&String, &Value)| {
        Some((known().find(|name| name.eq_ignore_ascii_case(field))?.to_owned(), value.clone()))
    };
    *kustomization = Value::Object(kustomization.as_object().into_iter().flatten().filter_map(respelled).collect());
}

fn stream(documents: &[Value]) -> String {
    documents.iter().map(|document| format!("---\n{document}\n")).collect()
}

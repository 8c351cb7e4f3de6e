//! The scratch copy that kustomize builds: only the files referred to, and only references that stay among them.

mod compact;
mod data;
mod included;
mod job;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use waitknot::text::without_logins;
use waitknot::{FailedBuild, Gap, GapKind, Location, Object};

use super::features::Features;
use super::origin::Origins;
use super::reference::{Place, is_remote};
use super::{FILE_NAMES, apply_edits, file_in};
use crate::repository::build::Build;
use crate::repository::documents::Documents;
use crate::repository::edits::remove;
use crate::repository::git;
use crate::repository::tree::Tree;
use waitknot_object::json::is_unresolved;
use waitknot_object::{Json, kinds};

pub use included::Reach;

const RESOURCE_LISTS: [&str; 3] = ["resources", "bases", "components"];
const PLUGIN_LISTS: [&str; 3] = ["generators", "transformers", "validators"];
/// Overlays nest a few levels deep. This keeps a generated chain of them off the stack.
const MAX_DEPTH: usize = 64;
/// Of objects and overlays, each counted as often as it is included. Overlays can double at every level.
const MOST_INCLUDED: usize = 100_000;

enum Content {
    Fields(Value),
    Text(String),
    CopyOf(PathBuf),
    /// These documents of the origins.
    Objects(Range<usize>),
}

pub struct Stage<'a> {
    tree: &'a Tree,
    documents: &'a Documents,
    /// Otherwise only the names of the files are wanted.
    is_for_building: bool,
    files: BTreeMap<PathBuf, Content>,
    depth: usize,
    /// How many objects and overlays kustomize will have included so far, and how many each path brings.
    included: usize,
    sizes: HashMap<PathBuf, usize>,
    /// How many things were left out.
    omissions: usize,
    features: Features,
    /// Without one, charts and remote bases are left out.
    pub reach: Option<Reach<'a>>,
    /// They stand for what is somewhere else, and kustomize does not get them.
    pub packages: Vec<Object>,
    pub build: Build,
    pub origins: Origins,
    /// Something is missing that would have changed the objects.
    pub is_broken: bool,
    /// The installer would give kustomize something else, such as what it has decrypted.
    pub differs: bool,
    /// It holds or generates a Secret, whose content a replacement can copy anywhere.
    has_secrets: bool,
}

impl<'a> Stage<'a> {
    pub fn new(tree: &'a Tree, documents: &'a Documents, is_for_building: bool) -> Self {
        let (files, sizes, features, build, origins) = Default::default();
        let (depth, included, omissions, is_broken, differs) = Default::default();
        Self {
            tree,
            documents,
            is_for_building,
            files,
            depth,
            included,
            sizes,
            omissions,
            features,
            reach: None,
            packages: Vec::new(),
            build,
            origins,
            is_broken,
            differs,
            has_secrets: false,
        }
    }

    /// Stages the folder to build. It need not have a kustomization file.
    pub fn add_top(&mut self, folder: &Path, edits: &Value) {
        let staged = folder.join(FILE_NAMES[0]);
        self.files.insert(staged.clone(), Content::Text(String::new()));
        let (mut kustomization, mut shown) = (json!({}), self.documents.name(folder));
        let mut own = None;
        if let Some(file) = file_in(folder) {
            let Some(file) = self.resolve(folder, &file) else {
                return self.stop(
                    GapKind::Unreadable,
                    format!("{} leads out of the repository", self.documents.name(&file)),
                );
            };
            let original = self.tree.original(&file).to_owned();
            shown = self.documents.name(&original);
            match self.documents.values(&original).map(|values| values.into_iter().next()) {
                Ok(None) => {}
                Ok(Some(fields)) if fields.is_object() => kustomization = fields,
                Ok(Some(_)) => {
                    self.stop(GapKind::Invalid, format!("{shown}: it is not a map of fields"))
                }
                Err(fault) => self.stop(GapKind::Invalid, fault),
            }
            self.build.files.push(original.clone());
            own = Some(original);
        }
        self.differs |= edits.to_string().contains("${");
        apply_edits(&mut kustomization, edits);
        self.localise(&mut kustomization, &Place { folder, shown: &shown, file: own.as_deref() });
        self.files.insert(staged, Content::Fields(kustomization));
    }

    /// Stages objects from memory, at the root.
    pub fn add_objects(&mut self, objects: Vec<Object>, edits: &Value) {
        let (root, name) = (&self.tree.root, "objects.yaml");
        let mut kustomization = edits.clone();
        self.localise(
            &mut kustomization,
            &Place { folder: root, shown: "a post-renderer", file: None },
        );
        // The installer's helm knows its cluster, and keeps hooks and `crds/` from post-renderers.
        self.differs = true;
        kustomization["resources"] = json!([name]);
        self.add_documents(root.join(name), objects);
        self.files.insert(root.join(FILE_NAMES[0]), Content::Fields(kustomization));
    }

    fn add_documents(&mut self, path: PathBuf, objects: Vec<Object>) {
        for object in &objects {
            self.differs |= !object.at("sops").is_null();
            self.has_secrets |= object.is(kinds::SECRET);
            self.features.note_object(object);
        }
        self.files.insert(path, Content::Objects(self.origins.add(objects)));
    }

    fn resolve(&self, folder: &Path, reference: impl AsRef<Path>) -> Option<PathBuf> {
        self.documents.resolve(self.tree, folder, reference.as_ref())
    }

    fn omit(&mut self, kind: GapKind, message: String) {
        self.build.gaps.push(Gap::new(kind, message));
        self.omissions += 1;
    }

    fn stop(&mut self, kind: GapKind, message: String) {
        self.omit(kind, message);
        self.is_broken = true;
    }

    /// For a reference that leads to nothing in the repository.
    fn miss(&mut self, reference: &str, place: &Place<'_>) {
        if is_remote(reference) {
            self.omit(GapKind::Remote, place.lacks(reference));
        } else if is_unresolved(reference) {
            self.omit(GapKind::Unresolved, place.lacks(reference));
        } else {
            // What Git ignores is made by hand before the overlay is applied.
            let is_certain = self.tree.surely_lacks(place.folder, reference)
                && !git::ignores(&self.tree.root, &place.folder.join(reference));
            self.fail(place.lacks(reference), reference, place, is_certain);
        }
    }

    /// For a reference that kustomize would refuse.
    fn fail(&mut self, cause: String, reference: &str, place: &Place<'_>, is_certain: bool) {
        let text = place.file.and_then(|file| self.documents.text(file).ok()).unwrap_or_default();
        let is_mark = |c: char| c.is_whitespace() || "\"'[]{},".contains(c);
        let names_it = |line: &str| {
            line.split('#')
                .next()
                .is_some_and(|code| code.split(is_mark).any(|word| word == reference))
        };
        let mut location = Location::default();
        location.line = text.lines().position(names_it).map(|index| index as u64 + 1);
        location.file = location.line.map(|_| place.shown.to_owned());
        // An installer that adds a reference of its own may also be told to do without it.
        let is_certain = is_certain && location.line.is_some();
        self.build.failures.push(FailedBuild { cause, location, is_certain });
        self.omissions += 1;
    }

    /// Stages what a kustomization refers to, and takes out what cannot be had.
    fn localise(&mut self, kustomization: &mut Value, place: &Place<'_>) {
        let omissions_before = self.omissions;
        let packages_before = self.packages.len();
        let inflated = self.add_charts(kustomization, place);
        keep_known_fields(kustomization);

        // kustomize refuses a kustomization with no field at all.
        let mut lists = BTreeMap::from([("resources", Vec::new())]);
        for field in RESOURCE_LISTS {
            let staged = kustomization
                .strings(field)
                .filter_map(|reference| self.add_listed(field, reference, place));
            lists
                .entry(if field == "bases" { "resources" } else { field })
                .or_default()
                .extend(staged);
        }
        for field in PLUGIN_LISTS {
            for reference in kustomization.strings(field) {
                let (plugins, resources) = self.add_plugins(reference, place);
                lists.entry(field).or_default().extend(plugins);
                lists.entry("resources").or_default().extend(resources);
            }
        }
        lists.entry("resources").or_default().extend(inflated);
        self.move_packages(packages_before, kustomization);
        remove(kustomization, "bases");
        lists.into_iter().for_each(|(field, list)| kustomization[field] = list.into());

        let lacks_objects = self.omissions > omissions_before;
        self.add_data_of(kustomization, place);
        if lacks_objects {
            self.let_patches_miss(kustomization, place);
        }
        if self.is_for_building {
            self.features.note_kustomization(kustomization);
            self.note_patches(kustomization, place);
        }
    }

    /// A remote component changes the objects around it, and so cannot be built on its own.
    fn add_listed(&mut self, list: &str, reference: &str, place: &Place<'_>) -> Option<String> {
        match list != "components"
            && is_remote(reference)
            && self.tree.resolve(place.folder, reference).is_none()
        {
            true => self.add_remote(reference, place),
            false => self.add_resource(reference, place),
        }
    }

    /// Returns the reference to use in its stead.
    fn add_resource(&mut self, reference: &str, place: &Place<'_>) -> Option<String> {
        let Some(path) = self.resolve(place.folder, reference) else {
            if is_remote(reference) {
                self.omit(
                    GapKind::Remote,
                    format!("{} has a remote base, {}", place.shown, without_logins(reference)),
                );
            } else {
                self.miss(reference, place);
            }
            return None;
        };
        let before = self.included;
        if let Some(size) = self.sizes.get(&path) {
            self.included = before.saturating_add(*size);
        } else if path.is_file() {
            self.add_manifests(&path);
        } else if file_in(&path).is_none() {
            let is_certain = self.tree.surely_lacks(&path, FILE_NAMES[0]);
            self.fail(
                format!("{}: {reference} has no kustomization.yaml", place.shown),
                reference,
                place,
                is_certain,
            );
            return None;
        } else if self.depth == MAX_DEPTH {
            self.stop(
                GapKind::Limit,
                format!("{}: overlays nest more than {MAX_DEPTH} deep", place.shown),
            );
        } else if !self.files.contains_key(&path.join(FILE_NAMES[0])) {
            self.depth += 1;
            self.included = before.saturating_add(1);
            self.add_top(&path, &json!({}));
            self.depth -= 1;
        }
        self.sizes.insert(path.clone(), self.included - before);
        if self.included > MOST_INCLUDED && !self.is_broken {
            self.stop(
                GapKind::Limit,
                format!(
                    "{}: it includes more than {MOST_INCLUDED} objects and overlays",
                    place.shown
                ),
            );
        }
        Some(place.way_to(&path))
    }

    fn add_manifests(&mut self, path: &Path) {
        if self.files.contains_key(path) {
            return;
        }
        let mut read = Build::default();
        read.read(self.tree.original(path).to_owned(), self.documents);
        self.add_objects_at(path, read);
    }

    fn add_objects_at(&mut self, path: &Path, mut read: Build) {
        self.omissions += usize::from(!read.is_complete());
        self.packages
            .extend(read.objects.extract_if(.., |object| kinds::is_package(object.id.kind())));
        self.included = self.included.saturating_add(read.objects.len());
        let objects = std::mem::take(&mut read.objects);
        // kustomize may see objects in a file where none were found.
        self.differs |= objects.is_empty();
        self.add_documents(path.to_owned(), if self.is_for_building { objects } else { vec![] });
        self.build.absorb(read);
    }

    /// Returns the plugins to run, inline, and the encrypted files that a decrypting generator would have brought.
    fn add_plugins(&mut self, reference: &str, place: &Place<'_>) -> (Vec<String>, Vec<String>) {
        let configurations = match self.tree.resolve(place.folder, reference) {
            Some(path) if path.is_dir() => self.plugins_in(&path),
            Some(path) => {
                self.build.files.push(self.tree.original(&path).to_owned());
                self.documents
                    .values(self.tree.original(&path))
                    .map_err(|fault| (GapKind::Invalid, fault))
            }
            None if reference.contains("apiVersion") => {
                waitknot::read_values(reference, place.shown)
                    .map_err(|error| (GapKind::Invalid, error.to_string()))
            }
            None => {
                self.miss(reference, place);
                self.is_broken = true;
                Ok(Vec::new())
            }
        };
        // A plugin's configuration may be built itself, and its paths start wherever that leaves them.
        self.differs = true;
        let place = &Place { file: None, ..*place };
        let (mut plugins, mut resources) = (Vec::new(), Vec::new());
        for configuration in
            configurations.map_err(|(kind, fault)| self.stop(kind, fault)).unwrap_or_default()
        {
            if configuration["kind"] == "ksops" {
                resources.extend(
                    configuration
                        .strings("files")
                        .filter_map(|file| self.add_resource(file, place)),
                );
            } else {
                plugins.extend(
                    self.checked_plugin(configuration, place).map(|plugin| plugin.to_string()),
                );
            }
        }
        (plugins, resources)
    }

    /// A folder of plugins lists their configurations as its resources.
    fn plugins_in(&mut self, folder: &Path) -> Result<Vec<Value>, (GapKind, String)> {
        let mut configurations = Vec::new();
        let values = |file: &Path| {
            self.documents
                .values(self.tree.original(file))
                .map_err(|fault| (GapKind::Invalid, fault))
        };
        let own = file_in(folder).and_then(|file| self.tree.resolve(folder, file));
        let own = own.ok_or_else(|| {
            (
                GapKind::NotInInput,
                format!("{} has no kustomization.yaml", self.documents.name(folder)),
            )
        })?;
        let fields = values(&own)?.pop().unwrap_or_default();
        self.build.files.push(self.tree.original(&own).to_owned());
        for reference in fields.strings("resources") {
            let Some(file) = self.tree.resolve(folder, reference).filter(|file| file.is_file())
            else {
                let message = format!(
                    "{}: {} is not a file",
                    self.documents.name(&own),
                    without_logins(reference)
                );
                return Err((GapKind::Unsupported, message));
            };
            configurations.extend(values(&file)?);
            self.build.files.push(self.tree.original(&file).to_owned());
        }
        Ok(configurations)
    }

    fn checked_plugin(&mut self, mut configuration: Value, place: &Place<'_>) -> Option<Value> {
        let kind = configuration.text("kind").unwrap_or("a plugin");
        if configuration["apiVersion"] != "builtin" || kind == "HelmChartInflationGenerator" {
            self.omit(
                GapKind::Unsupported,
                format!("{} runs {kind}, which was left out", place.shown),
            );
            return None;
        }
        self.add_data_of(&mut configuration, place);
        Some(configuration)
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
    *kustomization = Value::Object(
        kustomization.as_object().into_iter().flatten().filter_map(respelled).collect(),
    );
}

fn stream(documents: &[Value]) -> String {
    documents.iter().map(|document| format!("---\n{document}\n")).collect()
}

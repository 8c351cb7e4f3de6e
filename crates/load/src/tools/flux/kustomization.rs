//! Builds a Flux Kustomization as kustomize-controller would.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};
use waitknot::{FailedBuild, Gap, Location, Object};

use super::ignore::Ignored;
use super::source::{self, source_id};
use super::substitute::{self, Variables};
use crate::repository::Repository;
use crate::repository::build::Build;
use crate::repository::builder::{Builder, Profile, Use};
use crate::repository::cluster::Cluster;
use crate::repository::documents::{Documents, file_name, relative};
use crate::repository::edits::edited;
use crate::repository::edits::merge;
use crate::repository::edits::remove;
use crate::repository::edits::slot;
use crate::repository::kustomize::{self, When};
use crate::repository::missing::Missing;
use crate::repository::sources::Sources;
use crate::repository::tree::{Tree, has_extension, is_miscased, walk};
use waitknot_object::Id;
use waitknot_object::Json;
use waitknot_object::kinds::NAMESPACE;
use waitknot_object::kinds::{GIT_REPOSITORY, KUSTOMIZATION, SECRET, SERVICE};

const EXTENSIONS: [&str; 2] = ["yaml", "yml"];

/// The YAML files that source-controller leaves out by default, hidden ones aside.
const LEFT_OUT: [&str; 4] =
    ["appveyor.yml", "cloudbuild.yaml", "codeship-services.yml", "codeship-steps.yml"];

/// The fields of a Kustomization that go into the kustomization file under the same name.
const PASSED_ON: [&str; 5] = ["patches", "images", "components", "namePrefix", "nameSuffix"];

pub struct Kustomization;

impl Builder for Kustomization {
    fn profile(&self) -> Profile {
        Profile { kind: KUSTOMIZATION, leads: true, needs_entry: true, applies: true }
    }

    fn unseen_inputs(&self, cluster: &Cluster<'_>, kustomization: &Object) -> usize {
        let source = source_id(kustomization.at("spec.sourceRef"), kustomization);
        let inputs = substitute::inputs(kustomization, "spec.postBuild.substituteFrom");
        inputs.filter(|input| cluster.find(input).is_none()).count()
            + usize::from(!source::is_known(cluster, &source))
    }

    fn build(&self, cluster: &Cluster<'_>, kustomization: &Object) -> Result<Build> {
        let source = source_id(kustomization.at("spec.sourceRef"), kustomization);
        let build = build_source(cluster, kustomization, &source)?;
        let mut build = build.of_installer(kustomization, || {
            is_written(kustomization) && source::is_sure(cluster, &source)
        });
        if build.is_complete() {
            build.outcomes.read.push(kustomization.clone());
        }
        Ok(build)
    }

    fn targets(&self, repository: &Repository, kustomization: &Object) -> Vec<PathBuf> {
        let (source, path) =
            (kustomization.at("spec.sourceRef"), kustomization.text("spec.path").unwrap_or("."));
        let name = if source["kind"] == GIT_REPOSITORY.1 { source.text("name") } else { None };
        let root = name.and_then(|name| source::root_by_name(&repository.sources, name, path));
        let tree = root.map(|root| Tree::checkout(&root));
        tree.and_then(|tree| Some(repository.inputs_of(&tree, tree.folder(path)?)))
            .unwrap_or_default()
    }

    fn uses(&self, sources: &Sources, kustomization: &Object) -> Vec<Use> {
        source::uses(sources, kustomization.at("spec.sourceRef"), kustomization.text("spec.path"))
    }

    fn has_remote_chart(&self, _: &Object) -> bool {
        false
    }

    fn chart_names<'o>(&self, _: &'o Object) -> Vec<&'o str> {
        Vec::new()
    }

    fn decryption_key(&self, kustomization: &Object) -> Option<Id> {
        Some(Id::new(
            SECRET,
            kustomization.namespace(),
            kustomization.text("spec.decryption.secretRef.name")?,
        ))
    }
}

/// Otherwise it stands for the one that Flux's installer makes, whose path and patches are a guess.
fn is_written(kustomization: &Object) -> bool {
    kustomization.locate("").file.is_some()
}

fn build_source(cluster: &Cluster<'_>, kustomization: &Object, source: &Id) -> Result<Build> {
    let documents = &cluster.repository.documents;
    let path = kustomization.text("spec.path").unwrap_or(".");
    let tree = match source::tree(cluster, source, path) {
        Ok(tree) => tree,
        Err(cause) => {
            let gap =
                Gap::new(cause.kind, format!("{kustomization} was not built: {}", cause.message));
            let Some(url) = cluster.find(source).and_then(|source| source.text("spec.url")) else {
                return Ok(Build::left_out(gap));
            };
            let url = format!("{url}/{}", path.trim_start_matches(['.', '/']));
            return Ok(Build::remote(&url, gap, |base| base.written_as(kustomization)));
        }
    };
    let Some(folder) = tree.folder(path) else {
        let missing = Missing {
            installer: kustomization,
            field: "spec.path",
            what: "folder",
            folder: &tree.root,
            path,
        };
        return Ok(missing.build(&tree, documents));
    };
    if let Some(gap) = documents.excluded(&folder) {
        return Ok(Build::left_out(gap));
    }
    let mut build = build_folder(cluster, kustomization, &tree, &folder)?;
    build.refuse_doubled_keys();
    if kustomize::file_in(&folder).is_none() {
        for file in scan_for(&tree, &folder, is_miscased).iter().filter(|path| path.is_file()) {
            build.pass_over_miscased(tree.original(file), "Flux", documents);
        }
    }

    add_common_metadata(kustomization, &mut build.objects);
    // An entry point often applies its own variables, which were first applied by hand.
    let among_own = |key: &Id| build.objects.iter().find(|object| *object.id == *key);
    let variables =
        Variables::of(kustomization, |key| cluster.find(key).or_else(|| among_own(key)));
    build.gaps.extend(variables.apply(kustomization, &mut build.objects));
    let artifacts: Vec<Object> = build.objects.iter().flat_map(source::made_by).collect();
    build.objects.extend(artifacts);
    Ok(build)
}

pub(super) fn add_common_metadata(installer: &Object, objects: &mut [Object]) {
    let common = installer.at("spec.commonMetadata");
    if common.is_object() {
        objects.iter_mut().for_each(|object| {
            *object = edited(object, |json| merge(slot(json, ["metadata"]), common))
        });
    }
}

fn build_folder(
    cluster: &Cluster<'_>,
    kustomization: &Object,
    tree: &Tree,
    folder: &Path,
) -> Result<Build> {
    let repository = cluster.repository;
    let mut edits = edits(kustomization.at("spec"));
    if kustomization.at("spec.ignoreMissingComponents") == true
        && let Some(Value::Array(components)) = edits.get_mut("components")
    {
        components.retain(|component| {
            component.as_str().is_some_and(|path| tree.resolve(folder, path).is_some())
        });
    }
    let namespace = kustomization.text("spec.targetNamespace");
    let mut failures = Vec::new();
    if kustomize::file_in(folder).is_none() {
        let resources = scan(tree, folder);
        if is_written(kustomization) {
            failures.extend(
                resources
                    .iter()
                    .filter_map(|file| foreign_file(tree.original(file), &repository.documents)),
            );
        }
        if edits.is_empty() && resources.iter().all(|resource| resource.is_file()) {
            return Ok(Build { failures, ..read_plain(cluster, tree, &resources, namespace) });
        }
        edits.insert(
            "resources".into(),
            resources.iter().map(|path| json!(relative(path, folder).to_string_lossy())).collect(),
        );
    }
    edits.extend(namespace.map(|namespace| ("namespace".into(), namespace.into())));
    let mut build = repository.build_overlay(tree, folder, &edits.into(), When::WithOthers)?;
    build.failures.extend(failures);
    Ok(build)
}

/// Where it generates the kustomization file, Flux takes every YAML file for a manifest, and fails on one that is none.
fn foreign_file(file: &Path, documents: &Documents) -> Option<FailedBuild> {
    let is_candidate = file.is_file()
        && !LEFT_OUT.contains(&file_name(file))
        && documents.excluded(file).is_none();
    if !is_candidate || !documents.objects(file).ok()?.is_empty() {
        return None;
    }
    let is_foreign = |document: &Value| {
        let has_fields = document.as_object().is_some_and(|fields| !fields.is_empty());
        has_fields
            && ["apiVersion", "kind", "metadata", "sops"].iter().all(|key| document[key].is_null())
    };
    if !documents.values(file).ok()?.iter().any(is_foreign) {
        return None;
    }
    let name = documents.name(file);
    let cause = format!("{name} is no Kubernetes manifest; move it, or list it in .sourceignore");
    let location = Location { file: Some(name), ..Location::default() };
    Some(FailedBuild { cause, location, is_certain: true })
}

/// What the spec of a Kustomization, or of a post-renderer, adds to a kustomization file.
pub(super) fn edits(spec: &Value) -> Map<String, Value> {
    let is_set = |field: &&str| spec.text(field).is_some() || !spec.items(field).is_empty();
    let mut edits: Map<String, Value> = PASSED_ON
        .into_iter()
        .filter(is_set)
        .map(|field| (field.into(), spec[field].clone()))
        .collect();
    // Older versions of the API hold these two as objects rather than text.
    let merges =
        spec.items("patchesStrategicMerge").iter().map(|patch| json!({"patch": patch.to_string()}));
    let operations = spec.items("patchesJson6902").iter();
    let operations = operations
        .map(|patch| json!({"patch": patch["patch"].to_string(), "target": patch["target"]}));
    let patches: Vec<Value> =
        merges.chain(spec.items("patches").iter().cloned()).chain(operations).collect();
    if !patches.is_empty() {
        edits.insert("patches".into(), patches.into());
    }
    edits
}

/// What the kustomization file that Flux generates would list: YAML files, and folders that have their own.
fn scan(tree: &Tree, folder: &Path) -> Vec<PathBuf> {
    scan_for(tree, folder, has_extension)
}

fn scan_for(tree: &Tree, folder: &Path, is_wanted: fn(&Path, &[&str]) -> bool) -> Vec<PathBuf> {
    let is_reached = |path: &Path| {
        path.parent().is_none_or(|parent| parent == folder || kustomize::file_in(parent).is_none())
    };
    let is_resource = |path: &PathBuf| match path.is_dir() {
        true => kustomize::file_in(path).is_some(),
        false => is_wanted(path, &EXTENSIONS),
    };
    let mut resources: Vec<PathBuf> = walk(folder, |entry| is_reached(entry.path()))
        .map(walkdir::DirEntry::into_path)
        .filter(is_resource)
        .collect();
    let ignored = Ignored::among(tree, &resources);
    resources.retain(|resource| !ignored.holds(resource));
    resources
}

/// Plain manifests need no kustomize.
fn read_plain(
    cluster: &Cluster<'_>,
    tree: &Tree,
    files: &[PathBuf],
    namespace: Option<&str>,
) -> Build {
    let documents = &cluster.repository.documents;
    let mut build = Build::default();
    for file in files {
        match tree.resolve(&tree.root, file) {
            Some(file) => build.read(tree.original(&file).to_owned(), documents),
            None if documents.exclusions.holds(file) => build.gaps.extend(documents.excluded(file)),
            None => build.faults.push(format!(
                "{}: it is no regular file within the repository",
                documents.name(file)
            )),
        }
    }
    build.objects.retain(|object| {
        object.at("metadata.annotations")["config.kubernetes.io/local-config"] != "true"
    });
    if let Some(namespace) = namespace {
        let services: Vec<Id> = build
            .objects
            .iter()
            .filter(|object| object.is(SERVICE))
            .map(|service| Id::clone(&service.id))
            .collect();
        build.objects =
            build.objects.iter().map(|object| moved(object, namespace, &services)).collect();
    }
    build
}

/// `targetNamespace` moves objects, renames Namespaces, and takes references to the moved Services along.
fn moved(object: &Object, namespace: &str, services: &[Id]) -> Object {
    let follow = |reference: Option<&mut Value>| {
        let is_moved = |reference: &&mut Value| {
            services.iter().any(|service| reference["name"] == *service.name)
        };
        reference
            .filter(is_moved)
            .into_iter()
            .for_each(|reference| reference["namespace"] = namespace.into());
    };
    let placeless = edited(object, |json| {
        remove(slot(json, ["metadata"]), "namespace");
        if object.is(NAMESPACE) {
            *slot(json, ["metadata", "name"]) = namespace.into();
        }
        if object.kind() == "APIService" {
            follow(json.pointer_mut("/spec/service"));
        }
        follow(json.pointer_mut("/spec/conversion/webhook/clientConfig/service"));
        for webhook in json.get_mut("webhooks").and_then(Value::as_array_mut).into_iter().flatten()
        {
            follow(webhook.pointer_mut("/clientConfig/service"));
        }
    });
    match placeless.clone().defaulted_to(namespace).namespace() {
        "" => placeless,
        _ => edited(&placeless, |json| *slot(json, ["metadata", "namespace"]) = namespace.into()),
    }
}

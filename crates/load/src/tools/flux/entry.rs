//! Where each cluster of a Flux repository starts.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use waitknot::Object;

use super::BOOTSTRAP_NAME;
use super::FLUX_INSTANCE;
use super::source::source_id;
use crate::repository::Repository;
use crate::repository::builder::{Entry, Written};
use crate::repository::documents::is_dumped;
use crate::repository::documents::{file_name, relative};
use crate::repository::sources::Sources;
use crate::repository::tree::{Tree, is_top};
use waitknot_object::Json;
use waitknot_object::kinds::EXTERNAL_ARTIFACT;
use waitknot_object::kinds::GIT_REPOSITORY;
use waitknot_object::kinds::HELM_RELEASE;
use waitknot_object::kinds::KUSTOMIZATION;
use waitknot_object::kinds::SECRET;
use waitknot_object::kinds::SOURCE_GROUP;

pub fn discover(objects: &Written, manifests: &[PathBuf], repository: &Repository) -> Vec<Entry> {
    let Repository { sources: known, documents, .. } = repository;
    let written = || objects.iter().filter(|(_, object)| !is_dumped(object));
    let sources: Vec<_> =
        objects.iter().filter(|(_, object)| object.group() == SOURCE_GROUP).cloned().collect();
    let mut own: Vec<Entry> = written()
        .filter_map(|(file, object)| self_applied(file, object, &sources, known))
        .collect();
    own.sort_by_key(|entry| entry.folder.components().count());
    let (mut entries, renamed): (Vec<_>, Vec<_>) =
        own.into_iter().partition(|entry| entry.has_usual_name);

    entries.extend(written().filter_map(|(file, object)| {
        of_operator(file, sync_of(object)?, object.namespace(), known)
    }));
    for file in manifests.iter().filter(|file| file_name(file).contains("values")) {
        let values = documents.values(file).unwrap_or_default();
        entries.extend(
            values
                .iter()
                .filter_map(|values| of_operator(file, values.at("instance.sync"), "", known)),
        );
    }
    let bootstrapped = manifests.iter().filter(|file| file_name(file).starts_with("gotk-"));
    let bootstrapped = bootstrapped.filter_map(|file| {
        file.parent().filter(|parent| file_name(parent) == BOOTSTRAP_NAME)?.parent()
    });
    entries.extend(
        bootstrapped.filter(|folder| !is_shared(folder)).map(|folder| at(folder, objects, known)),
    );
    // A path in another repository may happen to be named like the folder that the Kustomization lies in.
    let is_chance = |own: &Entry| {
        entries.iter().any(|usual| {
            usual.url != own.url && usual.root != own.root && own.root.starts_with(&usual.root)
        })
    };
    let renamed: Vec<Entry> = renamed.into_iter().filter(|own| !is_chance(own)).collect();
    entries.extend(renamed);

    for (file, object) in written().filter(|(_, object)| object.is(KUSTOMIZATION)) {
        let folder = file
            .parent()
            .filter(|folder| folder.parent().is_some_and(|parent| file_name(parent) == "clusters"));
        let is_here = object.at("spec.sourceRef.kind") == EXTERNAL_ARTIFACT.1
            || (object.at("spec.sourceRef.name") == BOOTSTRAP_NAME
                && object.text("spec.path").is_some_and(|path| {
                    !is_top(path)
                        && bases_above(file, known)
                            .iter()
                            .any(|base| Tree::checkout(base).folder(path).is_some())
                }));
        let is_new = |folder: &&Path| {
            !is_shared(folder) && entries.iter().all(|entry| !entry.folder.starts_with(folder))
        };
        let new = folder.filter(|_| is_here).filter(is_new);
        entries.extend(new.map(|folder| Entry { is_guess: true, ..at(folder, objects, known) }));
    }
    let mut folders = std::collections::HashSet::new();
    entries.retain(|entry| folders.insert(entry.folder.clone()));
    entries
}

/// A folder that clusters build on, and that is none itself.
fn is_shared(folder: &Path) -> bool {
    ["base", "bases", "common", "shared", "template", "templates"]
        .contains(&file_name(folder).trim_start_matches('_'))
}

/// What `flux bootstrap --path` would make of this folder.
pub fn at(folder: &Path, objects: &Written, known: &Sources) -> Entry {
    let inside =
        objects.iter().filter(|(file, _)| file.starts_with(folder)).map(|(_, object)| object);
    let paths: Vec<&str> = inside.flat_map(wanted_paths).collect();
    let found = |base: &&Path| {
        paths
            .iter()
            .filter(|path| !is_top(path) && Tree::checkout(base).folder(path).is_some())
            .count()
    };
    let bases = bases_above(folder, known);
    let best = bases.iter().rev().copied().max_by_key(found).filter(|base| found(base) > 0);
    let root = best
        .or(known.top().filter(|top| folder.starts_with(top)))
        .or(bases.first().copied())
        .unwrap_or(folder);
    synthesised(folder, root, BOOTSTRAP_NAME, &Value::Null)
}

/// `sync` is as in a FluxInstance.
fn synthesised(folder: &Path, root: &Path, namespace: &str, sync: &Value) -> Entry {
    let name = sync.text("name").unwrap_or(namespace);
    let kind = sync.text("kind").unwrap_or(GIT_REPOSITORY.1);
    let object = |(group, kind): (&str, &str), spec: Value| {
        let metadata = json!({"name": name, "namespace": namespace});
        Object::new(
            json!({"apiVersion": format!("{group}/v1"), "kind": kind, "metadata": metadata, "spec": spec}),
        )
    };
    let path = relative(folder, root);
    let spec = json!({"path": path.to_string_lossy(), "sourceRef": {"kind": kind, "name": name}});
    let kustomization = object(KUSTOMIZATION, spec).expect("it has a kind and a name");
    let spec = json!({"url": sync["url"], "ref": {"name": sync["ref"]}, "secretRef": {"name": sync["pullSecret"]}});
    let source = object((GIT_REPOSITORY.0, kind), spec);
    entry(folder.to_owned(), root.to_owned(), kustomization, source)
}

fn entry(folder: PathBuf, root: PathBuf, kustomization: Object, source: Option<Object>) -> Entry {
    let source_id = source_id(kustomization.at("spec.sourceRef"), &kustomization);
    let first_secret = source.as_ref().and_then(|source| {
        let metadata =
            json!({"name": source.text("spec.secretRef.name")?, "namespace": source_id.namespace});
        Object::new(json!({"apiVersion": "v1", "kind": SECRET.1, "metadata": metadata}))
    });
    Entry {
        url: source.as_ref().and_then(|source| source.text("spec.url")).map(str::to_owned),
        has_usual_name: kustomization.name() == BOOTSTRAP_NAME,
        is_generated: |folder, file| {
            file.starts_with(folder.join(BOOTSTRAP_NAME)) && file_name(file).starts_with("gotk-")
        },
        file: None,
        is_guess: false,
        installer: kustomization,
        folder,
        root,
        source_id,
        source,
        first_secret,
    }
}

/// The paths from the top of the repository that an object uses.
fn wanted_paths(object: &Object) -> Vec<&str> {
    if object.is(KUSTOMIZATION) && object.at("spec.sourceRef.kind") != EXTERNAL_ARTIFACT.1 {
        return Vec::from_iter(object.text("spec.path"));
    }
    let copies = object.items("spec.artifacts").iter().flat_map(|artifact| artifact.items("copy"));
    copies.filter_map(|copy| copy.text("from")?.split_once('/')?.1.split('*').next()).collect()
}

/// The folders given and their parents, then those between them and `path`, for repositories kept side by side.
fn bases_above<'p>(path: &'p Path, known: &'p Sources) -> Vec<&'p Path> {
    let given: Vec<&Path> =
        known.bases.iter().map(PathBuf::as_path).filter(|base| path.starts_with(base)).collect();
    let between = path
        .ancestors()
        .take_while(|parent| given.first().is_some_and(|first| parent.starts_with(first)));
    given.iter().copied().chain(between).collect()
}

/// A Kustomization whose path holds its own file was first applied by hand.
fn self_applied(
    file: &Path,
    kustomization: &Object,
    sources: &Written,
    known: &Sources,
) -> Option<Entry> {
    let source = kustomization.at("spec.sourceRef");
    if !kustomization.is(KUSTOMIZATION)
        || source.text("name").is_none()
        || source["kind"] == EXTERNAL_ARTIFACT.1
    {
        return None;
    }
    let path = kustomization.text("spec.path").unwrap_or(".");
    let is_bootstrap = kustomization.name() == BOOTSTRAP_NAME;
    let holding = |root: &Path| {
        Some((
            root.to_owned(),
            Tree::checkout(root).folder(path).filter(|folder| file.starts_with(folder))?,
        ))
    };
    let (root, folder) = match is_top(path) {
        // The top of any repository would hold the file, so only Flux's own layout tells.
        true => holding(
            file.parent()
                .filter(|parent| is_bootstrap && file_name(parent) == BOOTSTRAP_NAME)?
                .parent()?,
        )?,
        false => bases_above(file, known).into_iter().find_map(holding)?,
    };
    let is_its_source =
        |object: &Object| source["kind"] == object.kind() && source["name"] == object.name();
    let nearby = sources
        .iter()
        .filter(|(other, object)| is_its_source(object) && other.starts_with(&folder));
    let source = nearby.min_by_key(|(other, _)| other != file).map(|(_, source)| source.clone());
    // An application's Kustomization may lie in its own folder too, but the source of the repository does not.
    (is_bootstrap || source.is_some()).then(|| Entry {
        file: Some(file.to_owned()),
        ..entry(folder, root, kustomization.clone(), source)
    })
}

/// The Flux Operator makes the first Kustomization from a FluxInstance, which its chart makes from values.
fn sync_of(object: &Object) -> Option<&Value> {
    match object.id.kind() {
        FLUX_INSTANCE => Some(object.at("spec.sync")),
        HELM_RELEASE => Some(object.at("spec.values.instance.sync")),
        _ => None,
    }
}

fn of_operator(file: &Path, sync: &Value, namespace: &str, known: &Sources) -> Option<Entry> {
    let path = sync.text("path").filter(|path| !is_top(path))?;
    let namespace = if namespace.is_empty() { BOOTSTRAP_NAME } else { namespace };
    bases_above(file, known).into_iter().find_map(|root| {
        Some(synthesised(&Tree::checkout(root).folder(path)?, root, namespace, sync))
    })
}

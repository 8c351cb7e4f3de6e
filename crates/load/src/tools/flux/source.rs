//! From a Flux source to its files, when they are in this repository.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError};

use serde_json::{Value, json};
use waitknot::{Gap, GapKind, Object};

use super::ARTIFACT_GENERATOR;
use super::{BOOTSTRAP_NAME, artifact};
use crate::fetch::git::Revision;
use crate::fetch::oci::Artifact;
use crate::repository::Repository;
use crate::repository::builder::Use;
use crate::repository::cluster::Cluster;
use crate::repository::git::{address, lacks_submodule, owner};
use crate::repository::sources::Sources;
use crate::repository::tree::Tree;
use waitknot_object::Id;
use waitknot_object::Json;
use waitknot_object::kinds::EXTERNAL_ARTIFACT;
use waitknot_object::kinds::SOURCE_GROUP;
use waitknot_object::kinds::{GIT_REPOSITORY, OCI_REPOSITORY};

/// Artifacts may be made from artifacts. This ends the search when they are made from each other.
const MAX_NESTING: usize = 4;

/// The source that a reference of `user`'s names.
pub fn source_id(reference: &Value, user: &Object) -> Id {
    let namespace = reference.text("namespace").unwrap_or(user.namespace());
    let kind = reference.text("kind").unwrap_or_default();
    Id::new((SOURCE_GROUP, kind), namespace, reference.text("name").unwrap_or_default())
}

/// What a GitRepository's `ref` selects, by Flux's precedence.
pub fn revision(reference: &Value) -> &str {
    let selected = ["commit", "name", "semver", "tag", "branch"]
        .iter()
        .find_map(|field| reference.text(field));
    selected.unwrap_or_default().trim_start_matches("refs/heads/")
}

/// What an installer wants from the source that a reference names, if that is a GitRepository.
pub fn uses(sources: &Sources, reference: &Value, path: Option<&str>) -> Vec<Use> {
    if reference["kind"] != GIT_REPOSITORY.1 {
        return Vec::new();
    }
    let places = sources.places(reference.text("name").unwrap_or_default()).into_iter();
    places.map(|(url, revision)| Use { url, revision, path: path.map(str::to_owned) }).collect()
}

/// The top of a GitRepository that a cluster does not apply itself. `path` is what is wanted from it.
pub fn root_by_name(sources: &Sources, name: &str, path: &str) -> Option<PathBuf> {
    // Flux's installers make this one, for the repository that they are run on.
    if name == BOOTSTRAP_NAME && !sources.defines(name) {
        sources.root_with(path)
    } else {
        sources.root_of_named(name)
    }
}

/// The tree of a source, or why there is none. `path` is what its user wants from it.
pub fn tree(cluster: &Cluster<'_>, source: &Id, path: &str) -> Result<Arc<Tree>, Gap> {
    nested_tree(cluster, source, path, 0)
}

/// The sources that an ArtifactGenerator makes, so that they are waited for like any other.
pub fn made_by(generator: &Object) -> impl Iterator<Item = Object> {
    let artifacts =
        generator.items("spec.artifacts").iter().filter(|_| generator.is(ARTIFACT_GENERATOR));
    artifacts.filter_map(|artifact| {
        let metadata = json!({"name": artifact["name"], "namespace": generator.namespace()});
        let json =
            json!({"apiVersion": format!("{SOURCE_GROUP}/v1"), "kind": EXTERNAL_ARTIFACT.1, "metadata": metadata});
        Some(Object::new(json)?.written_as(generator))
    })
}

/// Whether the source has come into view, or needs no object.
pub fn is_known(cluster: &Cluster<'_>, source: &Id) -> bool {
    cluster.find(source).is_some()
        || cluster.own_source.as_ref() == Some(source)
        || generator(cluster, source).is_some()
}

/// Whether the source holds just what this checkout does, so that a build that fails here fails in the cluster.
pub fn is_sure(cluster: &Cluster<'_>, source: &Id) -> bool {
    let sources = &cluster.repository.sources;
    // What goes into an OCI artifact or a bucket is up to whoever pushes it.
    if source.kind != GIT_REPOSITORY.1 || cluster.root.as_deref().is_some_and(lacks_submodule) {
        return false;
    }
    let is_own = cluster.own_source.as_ref() == Some(source);
    let Some(object) = cluster.find(source) else { return is_own && sources.has_all_of("") };
    let own = cluster.own_source.as_ref().and_then(|own| cluster.find(own));
    let is_here = is_own
        || own.is_some_and(|own| is_same(own, object))
        || object.text("spec.url").is_some_and(|url| sources.is_remote(url));
    is_here
        && object.items("spec.include").is_empty()
        && sources.has_all_of(revision(object.at("spec.ref")))
}

fn nested_tree(
    cluster: &Cluster<'_>,
    source: &Id,
    path: &str,
    nesting: usize,
) -> Result<Arc<Tree>, Gap> {
    let named = format!("{} {}", source.kind, source.name);
    if let Some((generator, made)) = generator(cluster, source).filter(|_| nesting < MAX_NESTING) {
        let artifacts = || cluster.artifacts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tree) = artifacts().get(source) {
            return Ok(tree.clone());
        }
        let behind = |alias: &str| {
            let reference = generator
                .items("spec.sources")
                .iter()
                .find(|reference| reference["alias"] == alias);
            let reference = reference
                .ok_or_else(|| remote(format!("{generator} has no source called {alias}")))?;
            nested_tree(cluster, &source_id(reference, generator), "", nesting + 1)
        };
        let tree = Arc::new(artifact::make(made, behind)?);
        return Ok(artifacts().entry(source.clone()).or_insert(tree).clone());
    }

    let sources = &cluster.repository.sources;
    let object = cluster.find(source);
    let own = cluster.own_source.as_ref().and_then(|own| cluster.find(own));
    let root = match object {
        _ if cluster.own_source.as_ref() == Some(source) => cluster.root.clone(),
        Some(object) if own.is_some_and(|own| is_same(own, object)) => cluster.root.clone(),
        Some(object) => root_elsewhere(cluster.repository, object)
            .map_err(|gap| Gap::new(gap.kind, format!("its source, {named}: {}", gap.message)))?,
        None if source.name == BOOTSTRAP_NAME && cluster.root.is_some() => cluster.root.clone(),
        None => {
            let root = root_by_name(sources, &source.name, path)
                .filter(|_| source.kind == GIT_REPOSITORY.1);
            Some(root.ok_or_else(|| {
                remote(format!("its source, {named}, is not known to be this checkout"))
            })?)
        }
    };
    let mut tree = Tree::checkout(
        &root.ok_or_else(|| remote(format!("its source, {named}, is not this checkout")))?,
    );
    tree.ignore =
        object.and_then(|object| object.text("spec.ignore")).unwrap_or_default().to_owned();
    Ok(Arc::new(tree))
}

fn remote(cause: String) -> Gap {
    Gap::new(GapKind::Remote, cause)
}

/// The top of a source that is not the entry point's: a checkout that is at hand, or else what can be fetched.
fn root_elsewhere(repository: &Repository, source: &Object) -> Result<Option<PathBuf>, Gap> {
    let (url, reference) = (source.text("spec.url").unwrap_or_default(), source.at("spec.ref"));
    match source.id.kind() {
        GIT_REPOSITORY => {
            let revision = revision(reference);
            let at_hand = repository.sources.root_of(url, revision);
            at_hand.map_or_else(
                || repository.fetch(&Revision { url, revision }, url, revision),
                |root| Ok(Some(root)),
            )
        }
        OCI_REPOSITORY if repository.sources.chosen(url).is_none() => {
            let revision =
                ["digest", "semver", "tag"].iter().find_map(|field| reference.text(field));
            let artifact = Artifact {
                url,
                revision: revision.unwrap_or("latest"),
                media_type: source.text("spec.layerSelector.mediaType"),
                is_plain_http: source.flag("spec.insecure"),
            };
            repository.fetch(&artifact, url, artifact.revision)
        }
        _ => Ok(repository.sources.chosen(url)),
    }
}

/// Whether the source belongs to another owner than the cluster's own repository does.
pub fn is_third_party(cluster: &Cluster<'_>, source: &Id) -> bool {
    let place = |source: &Id| Some(address(cluster.find(source)?.text("spec.url")?));
    let own = cluster.own_source.as_ref().and_then(place);
    own.zip(place(source)).is_some_and(|(own, other)| owner(&own) != owner(&other))
}

fn is_same(own: &Object, other: &Object) -> bool {
    let place = |source: &Object| {
        Some((address(source.text("spec.url")?), revision(source.at("spec.ref")).to_owned()))
    };
    place(own).is_some() && place(own) == place(other)
}

/// The ArtifactGenerator that makes a source, and its entry for it.
fn generator<'s>(cluster: &'s Cluster<'_>, source: &Id) -> Option<(&'s Object, &'s Value)> {
    if source.kind() != EXTERNAL_ARTIFACT {
        return None;
    }
    cluster
        .of_kind(ARTIFACT_GENERATOR)
        .filter(|generator| generator.namespace() == source.namespace)
        .find_map(|generator| {
            Some((
                generator,
                generator
                    .items("spec.artifacts")
                    .iter()
                    .find(|made| made["name"] == *source.name)?,
            ))
        })
}

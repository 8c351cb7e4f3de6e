//! Flux's repositories: their entry points, Kustomizations, HelmReleases and sources.

mod artifact;
mod entry;
mod hidden;
mod ignore;
pub mod kustomization;
pub mod release;
pub mod resource_set;
mod served;
mod source;
mod substitute;

use std::path::{Path, PathBuf};

use waitknot::Object;
use waitknot_object::Json;
use waitknot_object::kinds::{GIT_REPOSITORY, Kind};

use crate::repository::Repository;
use crate::repository::builder::{Entry, Layout, Root, Written};
use crate::repository::cluster::Cluster;
use crate::repository::documents::file_name;
use crate::repository::strays::has_kind;
use crate::repository::survey::Survey;

/// What Flux's installers call the namespace, the source and the first Kustomization.
const BOOTSTRAP_NAME: &str = "flux-system";
const ARTIFACT_GENERATOR: Kind = ("source.extensions.fluxcd.io", "ArtifactGenerator");
const FLUX_INSTANCE: Kind = ("fluxcd.controlplane.io", "FluxInstance");

pub struct Flux;

impl Layout for Flux {
    fn entries(
        &self,
        repository: &Repository,
        objects: &Written,
        manifests: &[PathBuf],
    ) -> Vec<Entry> {
        entry::discover(objects, manifests, repository)
    }

    fn roots(&self, _: &Repository, _: &Survey) -> Vec<Root> {
        Vec::new()
    }

    fn entry_at(&self, repository: &Repository, objects: &Written, folder: &Path) -> Option<Entry> {
        Some(entry::at(folder, objects, &repository.sources))
    }

    fn may_be_entry(&self, file: &Path, text: &str) -> bool {
        let is_in_clusters =
            file.ancestors().skip(2).take(2).any(|folder| file_name(folder) == "clusters");
        let has_kustomization =
            text.contains("kustomize.toolkit.fluxcd.io/") && has_kind(text, "Kustomization");
        has_kind(text, FLUX_INSTANCE.1)
            || (has_kustomization && (is_in_clusters || has_kind(text, GIT_REPOSITORY.1)))
    }

    fn named_source(&self, object: &Object) -> Option<Option<(String, String)>> {
        let place =
            |url: &str| (url.to_owned(), source::revision(object.at("spec.ref")).to_owned());
        object.is(GIT_REPOSITORY).then(|| object.text("spec.url").map(place))
    }

    fn is_settings(&self, _: &Object) -> bool {
        false
    }

    fn may_hide_installers(&self, cluster: &Cluster<'_>, object: &Object) -> bool {
        hidden::may_hide_others(cluster, object)
    }
}

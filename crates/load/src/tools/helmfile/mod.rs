//! Helmfile's releases, for each environment.
//!
//! The helmfile program is never run. Even `helmfile build` runs a file's `prepare` hooks and its `ref+exec` values,
//! and a template can put those together, so no look at the text could make it safe on a stranger's pull request.

mod release;
mod state;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use waitknot::Object;
use waitknot_object::kinds::HELMFILE_RELEASE;
use waitknot_object::{Id, Json};

use super::helm::Rendering;
use super::helm::fetch::Remote;
use super::helm::installed::{self, Terms, unrendered};
use crate::repository::Repository;
use crate::repository::build::Build;
use crate::repository::builder::{Builder, Entry, Layout, Profile, Root, Use, Written};
use crate::repository::cluster::Cluster;
use crate::repository::documents::file_name;
use crate::repository::sources::Sources;
use crate::repository::survey::Survey;
use state::Reader;

const FOLDER: &str = "helmfile.d";
const DEFAULT_ENVIRONMENT: &str = "default";
const MOST_ENVIRONMENTS: usize = 64;

pub fn is_state_file(path: &Path) -> bool {
    let name = file_name(path).trim_end_matches(".gotmpl");
    let Some(stem) = name.strip_suffix(".yaml").or(name.strip_suffix(".yml")) else { return false };
    (stem == "helmfile" || path.parent().is_some_and(|folder| file_name(folder) == FOLDER))
        && path.is_file()
}

pub struct Helmfile;

impl Layout for Helmfile {
    fn entries(&self, _: &Repository, _: &Written, _: &[PathBuf]) -> Vec<Entry> {
        Vec::new()
    }

    fn roots(&self, repository: &Repository, survey: &Survey) -> Vec<Root> {
        // The files of a `helmfile.d` run one after the other.
        let top = |file: &PathBuf| {
            file.parent().filter(|it| file_name(it) == FOLDER).unwrap_or(file).to_owned()
        };
        let mut roots = Vec::new();
        for files in survey.helmfiles.chunk_by(|a, b| top(a) == top(b)) {
            let read = |environment: &str| Reader::read(repository, files, environment);
            let (_, named) = read(DEFAULT_ENVIRONMENT);
            let has_several = named.len() > 1;
            let environments =
                if named.is_empty() { [DEFAULT_ENVIRONMENT.to_owned()].into() } else { named };
            roots.extend(environments.into_iter().take(MOST_ENVIRONMENTS).map(|environment| {
                Root {
                    path: top(&files[0]),
                    build: read(&environment).0,
                    environment: has_several.then_some(environment),
                    leads: false,
                }
            }));
        }
        let included: HashSet<PathBuf> =
            roots.iter().flat_map(|root| root.build.files.iter().skip(1).cloned()).collect();
        roots.retain(|root| root.build.files.first().is_none_or(|own| !included.contains(own)));
        roots
    }

    fn entry_at(&self, _: &Repository, _: &Written, _: &Path) -> Option<Entry> {
        None
    }

    fn may_be_entry(&self, _: &Path, _: &str) -> bool {
        false
    }

    fn named_source(&self, _: &Object) -> Option<Option<(String, String)>> {
        None
    }

    fn is_settings(&self, _: &Object) -> bool {
        false
    }

    fn may_hide_installers(&self, _: &Cluster<'_>, _: &Object) -> bool {
        false
    }
}

impl Builder for Helmfile {
    fn profile(&self) -> Profile {
        Profile { kind: HELMFILE_RELEASE, leads: false, needs_entry: false, applies: true }
    }

    fn unseen_inputs(&self, _: &Cluster<'_>, _: &Object) -> usize {
        0
    }

    fn build(&self, cluster: &Cluster<'_>, release: &Object) -> Result<Build> {
        let mut build = render(cluster.repository, release).of_installer(release, || false);
        build.elsewhere.extend(release::gap_of_hooks(release));
        build
            .outcomes
            .read
            .extend((build.is_complete() && !build.charts.is_empty()).then(|| release.clone()));
        Ok(build)
    }

    fn targets(&self, _: &Repository, _: &Object) -> Vec<PathBuf> {
        Vec::new()
    }

    fn uses(&self, _: &Sources, _: &Object) -> Vec<Use> {
        Vec::new()
    }

    fn has_remote_chart(&self, release: &Object) -> bool {
        release.text("repository").is_some()
    }

    fn chart_names<'o>(&self, _: &'o Object) -> Vec<&'o str> {
        Vec::new()
    }

    fn decryption_key(&self, _: &Object) -> Option<Id> {
        None
    }
}

/// A chart that is not rendered is left to the catalog.
fn render(repository: &Repository, release: &Object) -> Build {
    // Only what was read from a helmfile has been kept within the checkout, and that has no apiVersion.
    let folder = release
        .text("chartFolder")
        .filter(|_| release.at("apiVersion").is_null())
        .map(PathBuf::from);
    let files = Vec::from_iter(folder.as_ref().map(|folder| folder.join("Chart.yaml")));
    if release.flag("hasUnseenValues") || release.flag("isPatched") {
        return Build { files, ..Build::default() };
    }
    let name = release.text("chartName").unwrap_or_default();
    let fetch =
        |url| repository.fetch_chart(&Remote::new(url, name, release.text("version"), false));
    let path = match release.text("repository").map_or(Ok(folder), fetch) {
        Ok(Some(path)) => path,
        Ok(None) => return Build::default(),
        Err(gap) => return Build::gap(gap.kind, unrendered(release, &gap.message)),
    };
    let rendering = Rendering {
        path,
        release_name: release.name().to_owned(),
        namespace: release.namespace().to_owned(),
        values: Some(release.at("values").clone()),
        ..Rendering::default()
    };
    let terms = Terms { skips_crds: release.flag("skipCRDs"), ..Terms::default() };
    let mut build = installed::render(repository, release, rendering, terms);
    build.files.extend(files);
    build
}

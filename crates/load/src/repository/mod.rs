//! Folders: GitOps repositories, kustomize overlays and plain manifests, as one install for each cluster.

mod bootstrap;
pub(crate) mod budget;
pub(crate) mod build;
pub(crate) mod builder;
pub(crate) mod cluster;
pub(crate) mod documents;
pub(crate) mod edits;
pub(crate) mod git;
pub(crate) mod kustomize;
mod layout;
pub(crate) mod missing;
mod search;
mod shelved;
pub(crate) mod sources;
pub(crate) mod strays;
pub(crate) mod survey;
#[cfg(test)]
mod tests;
pub(crate) mod tree;
pub(crate) mod users;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use waitknot::{Chart, Gap, Object, Plugin};

use crate::Exclusions;
use crate::fetch::{Fetcher, Wanted};
use crate::program::Outputs;
use crate::progress::Progress;
use crate::tools;
use crate::unparsed::Unparsed;
use build::Build;
pub use build::Outcomes;
use documents::Documents;
pub use documents::relative;
use kustomize::{Kustomize, When};
use sources::Sources;
pub use strays::as_stray;
use survey::{Survey, Unit};
use tree::Tree;

/// How to read repositories.
#[derive(Clone, Default)]
pub struct Options {
    /// The folders or files that clusters start from. With none they are discovered.
    pub entries: Vec<PathBuf>,
    /// Gets what is not in the repository.
    pub fetcher: Arc<Fetcher>,
    /// The checkout that each of these URLs means.
    pub sources: BTreeMap<String, PathBuf>,
    /// What each plugin comes down to.
    pub plugins: BTreeMap<String, Plugin>,
    /// What helm and kustomize have printed.
    pub outputs: Arc<Outputs>,
    /// For the charts of installers that say nothing else.
    pub capabilities: crate::Capabilities,
}

/// All that some folders and files hold.
#[derive(Default)]
pub struct Contents {
    pub parts: Vec<Part>,
    /// The charts that no installer uses.
    pub charts: Vec<PathBuf>,
    /// The folders with Terraform modules somewhere below.
    pub modules: Vec<PathBuf>,
    /// What was not read, and belongs to no part.
    pub gaps: Vec<Gap>,
    /// It has an entry point, so what none leads to is a stray.
    pub has_entries: bool,
}

/// The objects of one cluster, or others that belong together.
#[derive(Default)]
pub struct Part {
    pub name: String,
    pub objects: Vec<Object>,
    pub charts: Vec<(Object, Chart)>,
    pub preinstalled_charts: Vec<String>,
    pub gaps: Vec<Gap>,
    /// The installers of which something is missing.
    pub unread: Vec<Object>,
    pub outcomes: Outcomes,
    /// Says where a `---` is missing in what is applied by hand.
    pub missing_separators: Vec<String>,
    /// The sources and charts from elsewhere that were read.
    pub fetched: Vec<String>,
    /// No installer that others can depend on is missing.
    pub is_complete: bool,
    /// What no installer applies is applied by hand.
    pub has_installers: bool,
    /// It is what one kustomize overlay builds.
    pub is_overlay: bool,
    /// The repository has entry points, and none leads here.
    pub is_unreached: bool,
    /// Nor is one meant to: it is archived or commented out.
    pub is_shelved: bool,
}

/// What every build shares.
pub struct Repository {
    pub documents: Documents,
    pub sources: Sources,
    /// What an overlay that belongs to no source may read.
    pub disk: Tree,
    pub kustomize: Kustomize,
    pub options: Options,
    progress: Progress,
}

/// Whether a folder holds an installer that points at folders, whatever else it is.
pub fn has_installers(folder: &Path, exclusions: &Exclusions) -> bool {
    let files =
        super::files::manifest_files(folder).flatten().filter(|file| !exclusions.holds(file));
    let mut read = files.flat_map(|file| super::files::read_file(&file));
    read.any(|objects| objects.iter().any(tools::leads))
}

/// `taken` are the manifests that something else applies.
pub fn load(
    paths: &[PathBuf],
    options: &Options,
    exclusions: &Exclusions,
    taken: &HashSet<PathBuf>,
) -> Result<Contents> {
    let real = |path: &PathBuf| path.canonicalize().with_context(|| path.display().to_string());
    let given: Vec<PathBuf> = paths.iter().map(real).collect::<Result<_>>()?;
    let entries = options.entries.iter().map(|entry| {
        let inside = given.iter().map(|folder| folder.join(entry)).find(|path| path.exists());
        real(&inside.filter(|_| !entry.exists()).unwrap_or_else(|| entry.clone()))
            .context("--entry")
    });
    let entries: Vec<PathBuf> = entries.collect::<Result<_>>()?;

    let documents = Documents::new(
        given.iter().cloned().zip(paths.iter().cloned()).collect(),
        exclusions.clone(),
    );
    let mut survey = Survey::of(&[&given[..], &entries[..]].concat(), &documents);
    survey.manifests.retain(|file| !taken.contains(file));
    let (folders, files): (Vec<PathBuf>, Vec<PathBuf>) =
        given.iter().cloned().partition(|path| path.is_dir());
    let beside_files = files.iter().filter_map(|file| file.parent()).map(Path::to_owned);
    let sources = Sources::new(
        &folders.into_iter().chain(beside_files).collect::<Vec<_>>(),
        &options.sources,
    );
    let top = sources.top().filter(|top| given.iter().all(|path| path.starts_with(top)));
    let disk =
        Tree::checkout(top.or_else(|| given.first()?.ancestors().last()).unwrap_or(Path::new("/")));
    let repository = Repository {
        documents,
        sources,
        disk,
        kustomize: Kustomize::new(options.outputs.clone()),
        options: options.clone(),
        progress: Progress::of("Building"),
    };
    search::run(repository, &survey, &given, &entries)
}

impl Repository {
    /// `None` if it is not cached and may not be fetched. Findings name its files by the URL and the revision.
    pub fn fetch(
        &self,
        wanted: &dyn Wanted,
        url: &str,
        revision: &str,
    ) -> Result<Option<PathBuf>, Gap> {
        let copy = self.options.fetcher.get(wanted)?;
        let origin = format!("{}@{revision}", git::address(url));
        copy.iter()
            .for_each(|copy| self.documents.add_fetched(copy, origin.trim_end_matches('@').into()));
        Ok(copy)
    }

    /// Builds a folder with `edits` made to its kustomization.
    pub fn build_overlay(
        &self,
        tree: &Tree,
        folder: &Path,
        edits: &Value,
        when: When,
    ) -> Result<Build> {
        let reach = kustomize::Reach { repository: self, depth: 0 };
        self.kustomize.build(tree, folder, edits, &self.documents, Some(reach), when)
    }

    /// A folder, and the files elsewhere that the overlays in it read.
    pub fn inputs_of(&self, tree: &Tree, folder: PathBuf) -> Vec<PathBuf> {
        let is_overlay = |path: &Path| kustomize::file_in(path).is_some();
        let overlays: Vec<PathBuf> = if is_overlay(&folder) {
            vec![folder.clone()]
        } else {
            let outermost =
                tree::walk(&folder, |entry| !entry.path().parent().is_some_and(is_overlay));
            outermost.map(walkdir::DirEntry::into_path).filter(|path| is_overlay(path)).collect()
        };
        let inputs =
            overlays.iter().flat_map(|overlay| kustomize::inputs(tree, overlay, &self.documents));
        inputs.chain([folder]).collect()
    }

    /// The objects that applying a unit by hand would send.
    fn read(&self, unit: &Unit) -> Result<Build> {
        self.read_when(unit, When::Now)
    }

    fn read_all(&self, units: &[&Unit]) -> Result<Vec<Build>> {
        self.progress.add(units.len());
        self.kustomize.runs.each(units, |unit| {
            let read = self.read_when(unit, When::WithOthers);
            read.inspect(|_| self.progress.step(&self.documents.name(&unit.path)))
        })
    }

    fn read_when(&self, unit: &Unit, when: When) -> Result<Build> {
        if unit.is_overlay {
            let mut build = self.build_overlay(&self.disk, &unit.path, &json!({}), when)?;
            build.refuse_doubled_keys();
            return Ok(build);
        }
        let mut build = Build::default();
        build.read(unit.path.clone(), &self.documents);
        build.gaps.extend(build.faults.drain(..).map(|fault| Unparsed::of(&unit.path).gap(&fault)));
        build.objects.retain(|object| object.group() != "kustomize.config.k8s.io");
        Ok(build)
    }
}

//! What the paths on the command line hold, before anything is built.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use waitknot::{Gap, GapKind, Object};

use super::documents::{Documents, file_name};
use super::git::Ignored;
use super::kustomize;
use super::tree::Tree;
use crate::tools::{helm, helmfile, terraform};
use crate::walk::{Again, gap_of_link, is_visible, walk_noting};
use crate::{Exclusions, files, unknown};
use waitknot_object::Json;

#[derive(Default)]
pub struct Survey {
    /// YAML and JSON files that are no part of a chart.
    pub manifests: Vec<PathBuf>,
    /// Folders with a kustomization file.
    pub overlays: Vec<PathBuf>,
    pub charts: Vec<PathBuf>,
    /// The files named as Helmfile's own, or in a `helmfile.d`.
    pub helmfiles: Vec<PathBuf>,
    /// The folders given that have Terraform files somewhere below.
    pub modules: Vec<PathBuf>,
    /// Folders that could not be listed, and manifests that are no files.
    pub faults: Vec<(PathBuf, String)>,
    /// What is excluded, and the files of installers that waitknot does not understand.
    pub gaps: Vec<Gap>,
}

/// What someone could apply by hand: a file that no kustomization lists, or a folder that none builds on.
pub struct Unit {
    pub path: PathBuf,
    /// All that it reads.
    pub files: Vec<PathBuf>,
    pub is_overlay: bool,
}

impl Survey {
    pub fn of(paths: &[PathBuf], documents: &Documents) -> Self {
        Self::without(&documents.exclusions, true, paths, documents)
    }

    /// Also what is excluded, and what Git ignores.
    pub fn of_all(paths: &[PathBuf], documents: &Documents) -> Self {
        Self::without(&Exclusions::default(), false, paths, documents)
    }

    fn without(
        exclusions: &Exclusions,
        obeys_git: bool,
        paths: &[PathBuf],
        documents: &Documents,
    ) -> Self {
        let mut survey = Self::default();
        for path in paths {
            if path.is_dir() {
                survey.add_folder(
                    path,
                    exclusions,
                    obeys_git.then(|| Ignored::around(path)),
                    documents,
                )
            } else if helmfile::is_state_file(path) {
                survey.helmfiles.push(path.clone())
            } else {
                survey.manifests.push(path.clone())
            }
        }
        let mut seen = HashSet::new();
        for list in [&mut survey.manifests, &mut survey.overlays, &mut survey.charts] {
            list.retain(|path| seen.insert(path.clone()));
        }
        survey.manifests.par_iter().for_each(|file| drop(documents.objects(file)));
        survey
    }

    fn add_folder(
        &mut self,
        folder: &Path,
        exclusions: &Exclusions,
        mut ignored: Option<Ignored>,
        documents: &Documents,
    ) {
        let is_searched = |entry: &walkdir::DirEntry| {
            if !is_visible(entry) || (entry.depth() > 0 && entry.file_name() == "node_modules") {
                return false;
            }
            let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
            let is_ignored =
                entry.depth() > 0 && ignored.as_mut().is_some_and(|git| git.holds(path, is_folder));
            if is_ignored || exclusions.holds(path) {
                if is_folder || files::is_manifest(path) || terraform::is_module_file(path) {
                    let name = documents.name(path);
                    self.gaps.push(match is_ignored {
                        true => Gap::new(GapKind::Excluded, format!("{name} is ignored by Git")),
                        false => Exclusions::gap(&name),
                    });
                }
                return false;
            }
            if let Some(program) = unknown::program_of(file_name(entry.path())) {
                let message = format!(
                    "{}: what {program} installs from it is not read",
                    documents.name(entry.path())
                );
                self.gaps.push(Gap::new(GapKind::UnknownInstaller, message));
            }
            let Some(path) =
                entry.file_type().is_dir().then(|| entry.path().canonicalize().ok()).flatten()
            else {
                return true;
            };
            let is_overlay = kustomize::file_in(&path).is_some();
            let is_chart = !is_overlay && helm::is_chart(&path);
            self.overlays.extend(is_overlay.then(|| path.clone()));
            self.charts.extend(is_chart.then_some(path));
            !is_chart
        };
        let (mut has_modules, mut links) = (false, Vec::new());
        for entry in walk_noting(folder, Again::Skip, is_searched, |link| links.push(link.clone()))
        {
            has_modules |=
                entry.as_ref().is_ok_and(|entry| terraform::is_module_file(entry.path()));
            let path = entry.as_ref().map_or_else(|error| error.path(), |entry| Some(entry.path()));
            let path = path.unwrap_or(folder).to_owned();
            if helmfile::is_state_file(&path) {
                self.helmfiles.extend(path.canonicalize());
                continue;
            }
            match files::manifest_in(entry) {
                Ok(Some(file)) if !kustomize::is_file_name(file_name(&file)) => {
                    self.manifests.extend(file.canonicalize());
                }
                Ok(_) => {}
                Err(_) if exclusions.holds(&path) => {}
                Err(fault) => {
                    let fault = fault.to_string().replacen(
                        &path.display().to_string(),
                        &documents.name(&path),
                        1,
                    );
                    self.faults.push((path, fault));
                }
            }
        }
        for link in links {
            match gap_of_link(&link, &documents.name(link.path()), exclusions) {
                Some(gap) if gap.kind.is_failure() => {
                    self.faults.push((link.into_path(), gap.message))
                }
                gap => self.gaps.extend(gap),
            }
        }
        if has_modules && !self.modules.iter().any(|known| known == folder) {
            self.modules.push(folder.to_owned());
        }
    }

    /// Every document with its file, patches and all.
    pub fn objects(&self, documents: &Documents) -> Vec<(PathBuf, Object)> {
        let of_file = |file: &PathBuf| {
            let objects = documents.objects(file).unwrap_or_default();
            objects.iter().map(|object| (file.clone(), object.clone())).collect::<Vec<_>>()
        };
        self.manifests.iter().flat_map(of_file).collect()
    }

    /// The units that are not among the `used` files.
    pub fn units(&self, tree: &Tree, documents: &Documents, used: &HashSet<PathBuf>) -> Vec<Unit> {
        let inputs = |folder: &PathBuf| {
            let files = kustomize::inputs(tree, folder, documents);
            Unit { path: folder.clone(), files, is_overlay: true }
        };
        let is_unused = |folder: &&PathBuf| {
            kustomize::file_in(folder).is_some_and(|file| !used.contains(&file))
        };
        let mut overlays: Vec<Unit> =
            self.overlays.par_iter().filter(is_unused).map(inputs).collect();
        // The first file of each is its own kustomization file.
        let listed: HashSet<PathBuf> =
            overlays.iter().flat_map(|unit| unit.files.iter().skip(1).cloned()).collect();
        let is_component = |file: &Path| {
            documents
                .values(file)
                .unwrap_or_default()
                .first()
                .is_some_and(|fields| fields.at("kind") == "Component")
        };
        overlays.retain(|unit| {
            unit.files.first().is_none_or(|own| !listed.contains(own) && !is_component(own))
        });

        let is_loose = |file: &&PathBuf| !used.contains(*file) && !listed.contains(*file);
        let loose = self.manifests.iter().filter(is_loose);
        let loose = loose.map(|file| Unit {
            path: file.clone(),
            files: vec![file.clone()],
            is_overlay: false,
        });
        loose.chain(overlays).collect()
    }
}

impl Unit {
    /// Its documents as they are written.
    pub fn documents(&self, documents: &Documents) -> Vec<Object> {
        let manifests =
            self.files.iter().filter(|file| !self.is_overlay || files::is_manifest(file));
        manifests.flat_map(|file| documents.objects(file).unwrap_or_default().to_vec()).collect()
    }

    pub fn is_among(&self, files: &HashSet<PathBuf>) -> bool {
        self.files.first().is_some_and(|own| files.contains(own))
    }
}

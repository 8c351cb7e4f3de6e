//! Builds through the kustomize program.
//!
//! kustomize never sees the user's tree. It runs on a scratch copy of just the files that a build refers to, in which
//! each reference has been checked to be a local file. So it can neither write there, nor fetch, nor run a plugin.

mod batch;
mod complaint;
mod features;
mod job;
mod origin;
mod reference;
mod runs;
mod stage;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use waitknot::{FailedBuild, Gap, GapKind, Location, Object};
use waitknot_object::Json;

use super::build::Build;
use super::documents::Documents;
use super::edits::slot;
use super::tree::Tree;
use crate::cleanup::Temporary;
use crate::program::Outputs;
use job::{PROGRAM_VARIABLE, Unbuilt};
pub use runs::{Runs, When};
pub use stage::Reach;
use stage::Stage;

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The kustomization file of a folder.
pub fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// The user's files that building a folder would read, found without building it.
pub fn inputs(tree: &Tree, folder: &Path, documents: &Documents) -> Vec<PathBuf> {
    let mut stage = Stage::new(tree, documents, false);
    stage.add_top(folder, &json!({}));
    stage.build.files
}

/// Remembers its builds, since clusters share most of theirs.
pub struct Kustomize {
    built: Mutex<HashMap<(PathBuf, PathBuf, String), Build>>,
    pub runs: Runs,
}

impl Kustomize {
    pub fn new(outputs: Arc<Outputs>) -> Self {
        Self { built: Mutex::default(), runs: Runs::new(outputs) }
    }

    /// Builds a folder with `edits` made to its kustomization, as Flux and Argo CD make them: lists grow, and other
    /// fields are replaced. The result says why a build failed; only a scratch folder that cannot be made is an error.
    pub fn build(
        &self,
        tree: &Tree,
        folder: &Path,
        edits: &Value,
        documents: &Documents,
        reach: Option<Reach<'_>>,
        when: When,
    ) -> Result<Build> {
        let built = || self.built.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (tree.root.clone(), folder.to_owned(), edits.to_string());
        if let Some(build) = built().get(&key) {
            return Ok(build.clone());
        }
        let mut stage = Stage::new(tree, documents, true);
        stage.reach = reach;
        stage.add_top(folder, edits);
        let shown = file_in(folder)
            .map_or_else(|| documents.name(folder), |file| documents.name(tree.original(&file)));
        let build = self.finish(stage, folder, &shown, when)?;
        built().insert(key, build.clone());
        Ok(build)
    }

    /// Applies the `patches` and `images` of `edits` to objects that are in no file.
    pub fn patch(
        &self,
        objects: Vec<Object>,
        edits: &Value,
        shown: &str,
        documents: &Documents,
    ) -> Result<Build> {
        let empty = Temporary::folder().context("cannot make a scratch folder")?;
        let tree = Tree::checkout(empty.path());
        let mut stage = Stage::new(&tree, documents, true);
        stage.add_objects(objects, edits);
        self.finish(stage, &tree.root, shown, When::Now)
    }

    fn finish(
        &self,
        mut stage: Stage<'_>,
        folder: &Path,
        shown: &str,
        when: When,
    ) -> Result<Build> {
        let mut build = std::mem::take(&mut stage.build);
        let packages = std::mem::take(&mut stage.packages);
        if stage.is_broken {
            return Ok(build);
        }
        let unwritten = "cannot write to a scratch folder";
        let mut outcome = self.runs.objects(stage.job(folder).context(unwritten)?, when)?;
        if matches!(outcome, Err(Unbuilt::Refused(_))) {
            outcome = self.runs.objects(stage.plain_job(folder).context(unwritten)?, When::Now)?;
        }
        let cannot = |cause: String| format!("{shown}: kustomize cannot build it: {cause}");
        match outcome {
            Ok(built) => {
                build.objects =
                    built.into_iter().flat_map(|one| stage.origins.restore(one)).collect()
            }
            Err(Unbuilt::Missing) => {
                let message = format!(
                    "{shown} needs the kustomize program, which was not found. Install it \
                     (https://kubectl.docs.kubernetes.io/installation/kustomize/), and put it on PATH or in {PROGRAM_VARIABLE}"
                );
                build.gaps.push(Gap::new(GapKind::MissingProgram, message));
            }
            Err(Unbuilt::Unread(kind, cause)) => build.gaps.push(Gap::new(kind, cannot(cause))),
            Err(Unbuilt::Broken(complaint)) => {
                let cause = cannot(complaint.cause(&stage.censor()));
                build.gaps.push(Gap::new(GapKind::Unreadable, cause));
            }
            // What is known to be wrong comes first, and may well be the cause.
            Err(Unbuilt::Refused(_)) if !build.failures.is_empty() => {}
            Err(Unbuilt::Refused(complaint)) => {
                let cause = cannot(complaint.cause(&stage.censor()));
                let is_certain =
                    complaint.is_of_any_version() && build.is_complete() && !stage.differs;
                // Patches, replacements and generators often build on what is somewhere else.
                match packages.is_empty() {
                    true => build.failures.push(FailedBuild {
                        cause,
                        location: Location::default(),
                        is_certain,
                    }),
                    false => build.gaps.push(Gap::new(GapKind::Remote, cause)),
                }
            }
        }
        build.objects.extend(packages);
        Ok(build)
    }
}

fn apply_edits(kustomization: &mut Value, edits: &Value) {
    for (field, edit) in edits.as_object().into_iter().flatten() {
        let mut new = edit.clone();
        if let Value::Array(added) = edit {
            let is_replaced = |old: &Value| {
                field == "images" && added.iter().any(|new| new["name"] == old["name"])
            };
            new = kustomization
                .items(field)
                .iter()
                .filter(|old| !is_replaced(old))
                .chain(added)
                .cloned()
                .collect();
        }
        super::edits::merge(slot(kustomization, [field.as_str()]), &new);
    }
}

pub fn is_file_name(name: &str) -> bool {
    FILE_NAMES.contains(&name)
}

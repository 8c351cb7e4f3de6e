//! Builds through the kustomize program.
//!
//! kustomize never sees the user's tree. It runs on a scratch copy of just the files that a build refers to, in which
//! each reference has been checked to be a local file. So it can neither write there, nor fetch, nor run a plugin.

mod complaint;
mod origin;
mod outputs;
mod reference;
mod schema;
mod stage;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use waitknot::{FailedBuild, Gap, GapKind, Location, Object};

use super::build::Build;
use super::documents::Documents;
use super::tree::Tree;
use crate::cleanup::Temporary;
use crate::program;
use crate::repository::edits::slot;
use complaint::Complaint;
use outputs::Outputs;
pub use stage::Reach;
use stage::Stage;
use waitknot_object::Json;

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const PROGRAM_VARIABLE: &str = "WAITKNOT_KUSTOMIZE";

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
    outputs: Outputs,
}

impl Kustomize {
    /// With a cache, it remembers from one run to the next too.
    pub fn new(has_cache: bool) -> Self {
        Self { built: Mutex::default(), outputs: Outputs::new(has_cache) }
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
        let build = finish(stage, folder, &shown, &self.outputs)?;
        built().insert(key, build.clone());
        Ok(build)
    }
}

/// Applies the `patches` and `images` of `edits` to objects that are in no file.
pub fn patch(
    objects: Vec<Object>,
    edits: &Value,
    shown: &str,
    documents: &Documents,
) -> Result<Build> {
    let empty = Temporary::folder().context("cannot make a scratch folder")?;
    let tree = Tree::checkout(empty.path());
    let mut stage = Stage::new(&tree, documents, true);
    stage.add_objects(objects, edits);
    finish(stage, &tree.root, shown, &Outputs::new(false))
}

/// Why kustomize gave no objects.
enum Unbuilt {
    Refused(Complaint),
    Unread(Gap),
}

fn finish(mut stage: Stage<'_>, folder: &Path, shown: &str, outputs: &Outputs) -> Result<Build> {
    let mut build = std::mem::take(&mut stage.build);
    let packages = std::mem::take(&mut stage.packages);
    if stage.is_broken {
        return Ok(build);
    }
    let lacks_schema = stage.skip_needless_schema(folder);
    let mut outcome = run(&stage, folder, shown, outputs)?;
    // That shortcut must not be what a build is refused for.
    if lacks_schema && matches!(outcome, Err(Unbuilt::Refused(_))) {
        stage.restore_schema(folder);
        outcome = run(&stage, folder, shown, outputs)?;
    }
    match outcome {
        Ok(objects) => {
            build.objects = objects.iter().map(|object| stage.origins.restore(object)).collect()
        }
        Err(Unbuilt::Unread(gap)) => build.gaps.push(gap),
        // What is known to be wrong comes first, and may well be the cause.
        Err(Unbuilt::Refused(_)) if !build.failures.is_empty() => {}
        Err(Unbuilt::Refused(complaint)) => {
            let cause =
                format!("{shown}: kustomize cannot build it: {}", complaint.cause(&stage.censor()));
            let is_certain = complaint.is_of_any_version() && build.is_complete() && !stage.differs;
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

fn command() -> Command {
    Command::new(std::env::var_os(PROGRAM_VARIABLE).unwrap_or_else(|| "kustomize".into()))
}

fn run(
    stage: &Stage<'_>,
    folder: &Path,
    shown: &str,
    outputs: &Outputs,
) -> Result<Result<Vec<Object>, Unbuilt>> {
    let parsed =
        |printed: &[u8]| waitknot::read_objects(&String::from_utf8_lossy(printed), "its output");
    let key = outputs.key(|| (!stage.has_secrets).then(|| stage.whole(folder).ok())?);
    if let Some(objects) = key.as_ref().and_then(|key| parsed(&outputs.read(key)?).ok()) {
        return Ok(Ok(objects));
    }
    let scratch = Temporary::folder().context("cannot make a scratch folder")?;
    let top = stage.write(&scratch, folder).context("cannot write to a scratch folder")?;
    let mut command = command();
    command.args(["build", "--load-restrictor", "LoadRestrictionsNone"]).arg(top);
    // A build is short, and a quarter of its time would go to collecting garbage.
    command.env("GOGC", "400");
    let unread = |kind, cause: String| {
        Unbuilt::Unread(Gap::new(kind, format!("{shown}: kustomize cannot build it: {cause}")))
    };
    Ok(match program::output(&mut command) {
        Ok(output) if output.status.success() => {
            let objects = parsed(&output.stdout);
            if let (Some(key), Ok(objects)) = (&key, &objects) {
                outputs.write(key, &output.stdout, objects);
            }
            objects.map_err(|error| unread(GapKind::Invalid, error.to_string()))
        }
        Ok(output) => {
            let printed = String::from_utf8_lossy(&output.stderr)
                .replace(&format!("{}/", scratch.path().display()), "");
            // A version manager's script fails with the same status, and so does a flag that is not known.
            if printed.lines().any(|line| line.starts_with("Error: "))
                && !printed.contains("unknown flag")
            {
                Err(Unbuilt::Refused(Complaint::new(&printed)))
            } else {
                Err(unread(GapKind::Unreadable, Complaint::new(&printed).cause(&stage.censor())))
            }
        }
        Err(program::Error::Missing) => {
            let message = format!(
                "{shown} needs the kustomize program, which was not found. Install it \
                 (https://kubectl.docs.kubernetes.io/installation/kustomize/), and put it on PATH or in {PROGRAM_VARIABLE}"
            );
            Err(Unbuilt::Unread(Gap::new(GapKind::MissingProgram, message)))
        }
        Err(error) => Err(unread(error.kind(), error.to_string())),
    })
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

//! Builds through the kustomize program.
//!
//! kustomize never sees the user's tree. It runs on a scratch copy of just the files that a build refers to, in which
//! each reference has been checked to be a local file. So it can neither write there, nor fetch, nor run a plugin.

mod origin;
mod reference;
mod schema;
mod stage;

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use waitknot::Object;

use super::build::Build;
use super::documents::Documents;
use super::fields::{Fields, slot};
use super::tree::Tree;
use stage::Stage;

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
#[derive(Default)]
pub struct Kustomize {
    built: Mutex<HashMap<(PathBuf, PathBuf, String), Build>>,
}

impl Kustomize {
    /// Builds a folder with `edits` made to its kustomization, as Flux and Argo CD make them: lists grow, and other
    /// fields are replaced. A failed build is a fault of the result; only a missing program is an error.
    pub fn build(&self, tree: &Tree, folder: &Path, edits: &Value, documents: &Documents) -> Result<Build> {
        let built = || self.built.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (tree.root.clone(), folder.to_owned(), edits.to_string());
        if let Some(build) = built().get(&key) {
            return Ok(build.clone());
        }
        let mut stage = Stage::new(tree, documents, true);
        stage.add_top(folder, edits);
        let shown = file_in(folder).map_or_else(|| documents.name(folder), |file| documents.name(tree.original(&file)));
        let build = finish(stage, folder, &shown)?;
        built().insert(key, build.clone());
        Ok(build)
    }
}

/// Applies the `patches` and `images` of `edits` to objects that are in no file.
pub fn patch(objects: Vec<Object>, edits: &Value, shown: &str, documents: &Documents) -> Result<Build> {
    let empty = tempfile::tempdir().context("cannot make a scratch folder")?;
    let tree = Tree::checkout(empty.path());
    let mut stage = Stage::new(&tree, documents, true);
    stage.add_objects(objects, edits);
    finish(stage, &tree.root, shown)
}

fn finish(mut stage: Stage<'_>, folder: &Path, shown: &str) -> Result<Build> {
    let mut build = std::mem::take(&mut stage.build);
    if stage.is_broken {
        return Ok(build);
    }
    stage.skip_needless_schema(folder);
    let scratch = tempfile::tempdir().context("cannot make a scratch folder")?;
    let scratch_root = scratch.path().canonicalize()?;
    let top = stage.write(&scratch_root, folder).context("cannot write to a scratch folder")?;
    let read = |text: String| waitknot::read_objects(&text, "its output").map_err(|error| error.to_string());
    match run(&top, shown)?.and_then(read) {
        Ok(objects) => build.objects = objects.iter().map(|object| stage.origins.restore(object)).collect(),
        Err(cause) => {
            let cause = cause.replace(&format!("{}/", scratch_root.display()), "");
            build.faults.push(format!("{shown}: kustomize cannot build it: {cause}"));
        }
    }
    Ok(build)
}

/// What kustomize prints, or why it refuses.
fn run(folder: &Path, shown: &str) -> Result<Result<String, String>> {
    /// kustomize quotes whole objects, Secrets among them, after the cause.
    const LONGEST_CAUSE: usize = 400;
    let program = std::env::var_os(PROGRAM_VARIABLE).unwrap_or_else(|| "kustomize".into());
    let mut command = Command::new(&program);
    command.args(["build", "--load-restrictor", "LoadRestrictionsNone"]).arg(folder);
    // A build is short, and a quarter of its time would go to collecting garbage.
    command.env("GOGC", "400");
    let output = match crate::program::output(&mut command) {
        Err(error) if error.kind() == ErrorKind::TimedOut => return Ok(Err(error.to_string())),
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(
            "{shown} needs the kustomize program, which was not found. Install it \
             (https://kubectl.docs.kubernetes.io/installation/kustomize/), and put it on PATH or in {PROGRAM_VARIABLE}"
        ),
        output => output.with_context(|| format!("cannot run {}", program.display()))?,
    };
    if output.status.success() {
        return Ok(Ok(String::from_utf8_lossy(&output.stdout).into_owned()));
    }
    let complaints = String::from_utf8_lossy(&output.stderr);
    let cause = complaints.lines().find_map(|line| line.strip_prefix("Error: "));
    let cause = cause.and_then(|cause| cause.split("{\"").next());
    Ok(Err(cause.map_or_else(|| output.status.to_string(), |cause| cause.chars().take(LONGEST_CAUSE).collect())))
}

fn apply_edits(kustomization: &mut Value, edits: &Value) {
    for (field, edit) in edits.as_object().into_iter().flatten() {
        let mut new = edit.clone();
        if let Value::Array(added) = edit {
            let is_replaced = |old: &Value| field == "images" && added.iter().any(|new| new["name"] == old["name"]);
            new = kustomization.items(field).iter().filter(|old| !is_replaced(old)).chain(added).cloned().collect();
        }
        super::fields::merge(slot(kustomization, [field.as_str()]), &new);
    }
}

pub fn is_file_name(name: &str) -> bool {
    FILE_NAMES.contains(&name)
}

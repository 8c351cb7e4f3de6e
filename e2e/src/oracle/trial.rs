//! One install to try, and what became of it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use waitknot_object::{Json, Object, kinds, read_objects};

use super::Needs;
use crate::built;

/// The flags of `check` that take no value.
const SWITCHES: [&str; 1] = ["--wait"];

/// An input of `waitknot check`, which is installed the way that its flags say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// What to call it.
    pub name: String,
    /// Where the command runs.
    pub folder: PathBuf,
    /// The arguments after `check`.
    pub args: Vec<String>,
}

/// What the cluster made of a trial.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// What was not ready when nothing moved any more. Empty if it converged.
    pub waiting: Vec<String>,
    /// The rule and subject of each error and warning about the present that `scan` gave for it at the end.
    pub roots: Vec<String>,
    /// The same, from a scan while the installs were under way.
    pub early_roots: Vec<String>,
    /// What `why` said of the first object that waited: whether it is stuck, with a finding as the cause.
    pub is_explained: bool,
}

impl Outcome {
    /// Whether something never became ready.
    pub fn is_stuck(&self) -> bool {
        !self.waiting.is_empty()
    }
}

impl Trial {
    /// The files and folders that it checks.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut is_value = false;
        let is_input = |word: &&String| {
            let follows_flag = std::mem::replace(
                &mut is_value,
                word.starts_with('-') && !SWITCHES.contains(&word.as_str()),
            );
            !follows_flag && !word.starts_with('-')
        };
        self.args.iter().filter(is_input).map(|path| self.folder.join(path)).collect()
    }

    /// The value of a flag.
    pub fn option(&self, names: &[&str]) -> Option<&str> {
        self.args
            .windows(2)
            .find(|pair| names.contains(&pair[0].as_str()))
            .map(|pair| pair[1].as_str())
    }

    /// Each file, by its path below its input.
    pub fn files(&self) -> Result<Vec<(PathBuf, String)>> {
        let mut files = Vec::new();
        for input in self.inputs() {
            let top = if input.is_dir() { &input } else { input.parent().unwrap_or(Path::new("")) };
            for entry in walkdir::WalkDir::new(&input).sort_by_file_name() {
                let path = entry?.into_path();
                if path.is_file() {
                    let text =
                        fs::read_to_string(&path).with_context(|| path.display().to_string())?;
                    files.push((path.strip_prefix(top)?.to_owned(), text));
                }
            }
        }
        Ok(files)
    }

    /// The objects in the files that are plain YAML, each with its file.
    pub fn objects(&self) -> Result<Vec<(PathBuf, Object)>> {
        let of_file = |(path, text): (PathBuf, String)| {
            read_objects(&text, "")
                .unwrap_or_default()
                .into_iter()
                .map(move |object| (path.clone(), object))
        };
        Ok(self.files()?.into_iter().flat_map(of_file).collect())
    }

    /// The controllers that it takes.
    pub fn needs(&self) -> Result<Needs> {
        let objects = self.objects()?;
        let is_synced = |object: &Object| {
            object.is(kinds::APPLICATION)
                || object.entries("metadata.annotations").any(|(key, _)| key.starts_with("argocd."))
        };
        Ok(Needs {
            flux: objects.iter().any(|(_, object)| object.group().ends_with(".fluxcd.io")),
            argo_cd: self.option(&["--installer"]) == Some("argocd")
                || objects.iter().any(|(_, object)| is_synced(object)),
        })
    }

    /// What it has that cannot be renamed. Two trials that share one cannot share a cluster.
    pub(super) fn footprint(&self) -> Result<BTreeSet<String>> {
        let shared = |(_, object): &(PathBuf, Object)| match object.id.kind() {
            kinds::CRD => Some(object.name().to_owned()),
            kinds::STORAGE_CLASS if object.to_text().contains("is-default-class") => {
                Some("the default class".to_owned())
            }
            _ => None,
        };
        Ok(self.objects()?.iter().filter_map(shared).collect())
    }

    /// Runs `waitknot check` on it with more flags, and returns the report.
    pub fn check(&self, flags: &[&str]) -> Result<Value> {
        let mut command = Command::new(built("waitknot")?);
        command
            .current_dir(&self.folder)
            .arg("check")
            .args(&self.args)
            .args(flags)
            .args(["--format", "json"]);
        let output = command.env("KUBECONFIG", "/dev/null").output()?;
        serde_json::from_slice(&output.stdout)
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
    }
}

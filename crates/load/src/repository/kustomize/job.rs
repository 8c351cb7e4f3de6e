//! One build, as kustomize gets it, and its run.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use waitknot::{GapKind, Object};

use super::FILE_NAMES;
use super::complaint::Complaint;
use crate::cleanup::Temporary;
use crate::program::{self, Key};

pub const PROGRAM_VARIABLE: &str = "WAITKNOT_KUSTOMIZE";
const EMPTY_SCHEMA: (&str, &str) = (".schema.json", r#"{"definitions": {}}"#);

/// An object's mark, if it comes from a document, its kind and its name.
pub type Name = (Option<String>, String, String);

#[derive(Debug)]
pub struct Job {
    /// The folder to build, and its kustomization.
    pub top: (PathBuf, Value),
    pub files: Vec<(PathBuf, Vec<u8>)>,
    pub needs_schema: bool,
    pub has_secrets: bool,
    /// What it starts from. `None` if it cannot share a run with others.
    pub names: Option<HashSet<Name>>,
}

/// Why kustomize gave no objects.
pub enum Unbuilt {
    Refused(Complaint),
    /// It did not get as far as the build.
    Broken(Complaint),
    Missing,
    Unread(GapKind, String),
}

pub type Outcome = Result<Vec<Object>, Unbuilt>;

impl Job {
    /// kustomize sees only these files, so the same ones and the same version give the same objects.
    pub fn key(&self) -> Key {
        let top = format!("{:?} {} {}", self.top.0, self.top.1, self.needs_schema);
        let files = self
            .files
            .iter()
            .flat_map(|(path, bytes)| [path.as_os_str().as_encoded_bytes(), bytes.as_slice()]);
        Key::new(program_name(), self.has_secrets, files.chain([top.as_bytes()]))
    }

    pub fn bytes(&self) -> usize {
        self.files.iter().map(|(_, bytes)| bytes.len()).sum()
    }

    /// Writes all but the top's kustomization.
    pub fn write(&self, scratch: &Temporary, below: &Path) -> io::Result<()> {
        self.files.iter().try_for_each(|(path, bytes)| scratch.write(below.join(path), bytes))
    }

    /// Only a scratch folder that cannot be written is an error.
    pub fn run(&self) -> Result<Outcome> {
        let scratch = Temporary::folder().context("cannot make a scratch folder")?;
        self.write(&scratch, Path::new("")).context("cannot write to a scratch folder")?;
        run(&scratch, &self.top.0, &self.top.1, self.needs_schema)
    }
}

fn program_name() -> OsString {
    std::env::var_os(PROGRAM_VARIABLE).unwrap_or_else(|| "kustomize".into())
}

/// Builds this kustomization in a folder of `scratch`.
pub fn run(
    scratch: &Temporary,
    folder: &Path,
    kustomization: &Value,
    needs_schema: bool,
) -> Result<Outcome> {
    let write = || {
        let mut kustomization = kustomization.clone();
        if !needs_schema {
            kustomization["openapi"] = json!({"path": EMPTY_SCHEMA.0});
            scratch.write(folder.join(EMPTY_SCHEMA.0), EMPTY_SCHEMA.1)?;
        }
        scratch.write(folder.join(FILE_NAMES[0]), kustomization.to_string())
    };
    write().context("cannot write to a scratch folder")?;
    let mut command = Command::new(program_name());
    command.args(["build", "--load-restrictor", "LoadRestrictionsNone"]);
    // A build is short and has one thread, and a third of its time would go to collecting garbage.
    command.arg(scratch.path().join(folder)).env("GOGC", "600").env("GOMAXPROCS", "1");
    Ok(match program::output(&mut command) {
        Ok(output) if output.status.success() => {
            waitknot::read_objects(&String::from_utf8_lossy(&output.stdout), "its output")
                .map_err(|error| Unbuilt::Unread(GapKind::Invalid, error.to_string()))
        }
        Ok(output) => {
            let printed = String::from_utf8_lossy(&output.stderr)
                .replace(&format!("{}/", scratch.path().display()), "");
            // A version manager's script fails with the same status, and so does a flag that is not known.
            let is_refusal = printed.lines().any(|line| line.starts_with("Error: "))
                && !printed.contains("unknown flag");
            let complaint = Complaint::new(&printed);
            Err(if is_refusal { Unbuilt::Refused(complaint) } else { Unbuilt::Broken(complaint) })
        }
        Err(program::Error::Missing) => Err(Unbuilt::Missing),
        Err(error) => Err(Unbuilt::Unread(error.kind(), error.to_string())),
    })
}

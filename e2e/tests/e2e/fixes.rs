//! `check --diff` and `check --fix`.

mod cases;
mod files;
mod overlays;
mod repositories;
mod secrets;
mod writing;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use tempfile::TempDir;
use waitknot_e2e::built;

struct Ran {
    status: Option<i32>,
    stdout: Vec<u8>,
    stderr: String,
}

fn run_in(folder: &Path, arguments: &[&str], input: Stdio) -> Result<Ran> {
    let output = Command::new(built("waitknot")?)
        .args(arguments)
        .current_dir(folder)
        .stdin(input)
        .output()?;
    Ok(Ran {
        status: output.status.code(),
        stdout: output.stdout,
        stderr: String::from_utf8(output.stderr)?,
    })
}

/// A scratch folder.
struct Folder(TempDir);

impl Folder {
    fn of(files: &[(&str, impl AsRef<[u8]>)]) -> Result<Self> {
        let folder = Self(tempfile::tempdir()?);
        for (name, bytes) in files {
            folder.write(name, bytes)?;
        }
        Ok(folder)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.path(name).parent().map(fs::create_dir_all).transpose()?;
        Ok(fs::write(self.path(name), bytes)?)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn text(&self, name: &str) -> Result<String> {
        Ok(fs::read_to_string(self.path(name))?)
    }

    fn run(&self, arguments: &str) -> Result<Ran> {
        run_in(self.0.path(), &arguments.split(' ').collect::<Vec<_>>(), Stdio::null())
    }

    /// `--fix` and `--diff` both fail the check and give this reason, and `file` stays as it is.
    fn refuses(&self, file: &str, reason: &str) -> Result<()> {
        let before = fs::read(self.path(file))?;
        let (fix, diff) = (
            self.run("check . --fix --fail-on warning")?,
            self.run("check . --diff --fail-on warning")?,
        );
        for ran in [&fix, &diff] {
            assert!(
                ran.status == Some(1) && ran.stderr.contains(reason),
                "{reason}: {}",
                ran.stderr
            );
        }
        assert!(diff.stdout.is_empty() && fs::read(self.path(file))? == before, "{reason}");
        Ok(())
    }
}

/// Has `git apply` or `patch` make the change.
fn apply(program: &[&str], patch: &[u8], folder: &Path) -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, patch)?;
    waitknot_e2e::run(
        Command::new(program[0]).args(&program[1..]).arg(file.path()).current_dir(folder),
    )
    .map(drop)
}

const GIT_APPLY: &[&str] = &["git", "apply"];
const PATCH: &[&str] = &["patch", "-p1", "--binary", "--input"];

/// A release in block style, with these lines at the end of its spec.
fn release(name: &str, more: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: {name}\n  namespace: apps\n\
         spec:\n  interval: 10m\n{more}"
    )
}

/// One that depends on itself.
fn looped(name: &str) -> String {
    release(name, &format!("  dependsOn:\n    - name: {name}\n"))
}

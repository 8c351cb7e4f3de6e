//! A checkout as it was at some commit.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};

use crate::cleanup::Temporary;
use crate::program;
use crate::repository::git;

const FILES: &str = "files";

/// A scratch copy of a commit's files. The checkout and its index stay as they are.
pub struct Past {
    top: PathBuf,
    scratch: Temporary,
}

impl Past {
    /// Of the checkout around `path`. `None` if there is none, or if it has no such commit.
    pub fn of(reference: &str, path: &Path) -> Result<Option<Self>> {
        let path = path.canonicalize().with_context(|| path.display().to_string())?;
        let Some(top) = git::top_around(&path) else {
            return Ok(None);
        };
        let scratch = Temporary::folder().context("cannot make a scratch folder")?;
        let git = |arguments: &[&str]| -> Result<Option<String>> {
            let mut command = Command::new("git");
            command.current_dir(top).env("GIT_INDEX_FILE", scratch.path().join("index"));
            let output = program::output_of_any_status(command.args(arguments))
                .map_err(|error| anyhow!("git cannot be run: {error}"))?;
            Ok(output
                .status
                .success()
                .then(|| String::from_utf8_lossy(&output.stdout).trim().into()))
        };
        let commit = format!("{reference}^{{commit}}");
        let Some(commit) = git(&["rev-parse", "--verify", "--end-of-options", &commit])? else {
            return Ok(None);
        };
        // Its remotes say which URLs mean this repository.
        let own = git(&["rev-parse", "--absolute-git-dir"])?.unwrap_or_default();
        scratch.write(Path::new(FILES).join(".git"), format!("gitdir: {own}\n"))?;
        let prefix = format!("--prefix={}/", scratch.path().join(FILES).display());
        let is_written = git(&["read-tree", &commit])?.is_some()
            && git(&["checkout-index", "--all", &prefix])?.is_some();
        ensure!(is_written, "git cannot write out the files of {reference}");
        Ok(Some(Self { top: top.to_owned(), scratch }))
    }

    /// Where a path of the checkout is in the copy. Any other path stays as it is.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        let real = path.canonicalize().ok();
        let within = real.as_ref().and_then(|real| real.strip_prefix(&self.top).ok());
        within
            .map_or_else(|| path.to_owned(), |within| self.scratch.path().join(FILES).join(within))
    }
}

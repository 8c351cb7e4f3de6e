//! One revision of a Git repository, through git and with its logins.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{Form, Wanted, run, versions};

pub struct Revision<'r> {
    pub url: &'r str,
    /// A branch, a tag, a commit or a range of versions. Empty is the default branch.
    pub revision: &'r str,
}

impl Wanted for Revision<'_> {
    fn form(&self) -> Form {
        Form::Tree
    }

    fn address(&self) -> String {
        format!("git {} {}", self.url, self.revision)
    }

    fn is_pinned(&self) -> bool {
        let is_commit =
            self.revision.len() >= 40 && self.revision.chars().all(|c| c.is_ascii_hexdigit());
        is_commit || versions::is_exact(self.revision)
    }

    /// Git's other transports read this machine's files, or run commands.
    fn is_supported(&self) -> bool {
        let is_like_scp = self
            .url
            .split_once(':')
            .is_some_and(|(host, _)| host.contains('@') && !host.contains('/'));
        (["https://", "http://", "ssh://"].iter().any(|scheme| self.url.starts_with(scheme))
            || is_like_scp)
            && !self.url.starts_with('-')
            && !self.revision.contains(':')
    }

    fn download(&self, scratch: &Path) -> Result<PathBuf> {
        let git = |arguments: &[&str]| {
            let mut git = Command::new("git");
            git.arg("--git-dir=bare").args(arguments).current_dir(scratch);
            git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_ALLOW_PROTOCOL", "http:https:ssh");
            // A hook of the user's own checkout may be what runs this.
            for variable in ["GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"] {
                git.env_remove(variable);
            }
            run(&mut git, &self.address())
        };
        git(&["init", "--quiet", "--bare", "--template="])?;
        let mut revision = if self.revision.is_empty() { "HEAD" } else { self.revision }.to_owned();
        if versions::is_range(&revision) {
            let listed =
                String::from_utf8(git(&["ls-remote", "--tags", "--refs", "--", self.url])?)?;
            let tags = listed.lines().filter_map(|line| Some(line.split_once("refs/tags/")?.1));
            let newest = versions::newest(&revision, tags).context("no tag is in its range")?;
            revision = format!("refs/tags/{newest}");
        }
        git(&["fetch", "--quiet", "--depth=1", "--no-tags", "--", self.url, &revision])?;
        // A controller gets the files as they were committed.
        std::fs::create_dir_all(scratch.join("bare/info"))?;
        std::fs::write(
            scratch.join("bare/info/attributes"),
            "* -export-ignore -export-subst -filter",
        )?;
        git(&["archive", "--format=tar.gz", "--output=tree.tgz", "FETCH_HEAD"])?;
        Ok(scratch.join("tree.tgz"))
    }
}

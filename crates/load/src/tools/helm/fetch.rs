//! A chart in a repository or a registry, through helm and with its logins.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use waitknot::Gap;

use crate::fetch::{Fetcher, Form, Wanted, run, versions};
use crate::repository::Repository;

pub struct Remote {
    repository: String,
    name: String,
    version: Option<String>,
    is_plain_http: bool,
}

impl Remote {
    pub fn new(repository: &str, name: &str, version: Option<&str>, is_plain_http: bool) -> Self {
        let repository = repository.trim_end_matches('/').to_owned();
        Self {
            repository,
            name: name.to_owned(),
            version: version.map(str::to_owned),
            is_plain_http,
        }
    }
}

/// The packaged chart for `oci://host/path/name:version`. `None` for any other path.
pub(super) fn pull_reference(
    path: &Path,
    is_plain_http: bool,
    fetcher: &Fetcher,
) -> Result<Option<PathBuf>> {
    let reference = path.to_string_lossy();
    let Some((repository, last)) = reference.rsplit_once('/').filter(|_| super::is_reference(path))
    else {
        return Ok(None);
    };
    ensure!(
        !repository.contains('@'),
        "a chart's reference takes no login; use `helm registry login`"
    );
    let tagged = last.split_once(':').filter(|_| !last.contains('@'));
    let (name, version) = tagged.map_or((last, None), |(name, version)| (name, Some(version)));
    let pulled = fetcher.get(&Remote::new(repository, name, version, is_plain_http));
    let pulled = pulled.map_err(|gap| anyhow!("{reference}: {}", gap.message))?;
    pulled
        .with_context(|| format!("{reference}: it is not in the cache; --fetch pulls it"))
        .map(Some)
}

impl Repository {
    /// The packaged chart. `None` if it is not cached and may not be fetched.
    pub fn fetch_chart(&self, chart: &Remote) -> Result<Option<PathBuf>, Gap> {
        let url = format!("{}/{}", chart.repository, chart.name);
        self.fetch(chart, &url, chart.version.as_deref().unwrap_or_default())
    }
}

impl Wanted for Remote {
    fn form(&self) -> Form {
        Form::Chart
    }

    fn address(&self) -> String {
        format!("{} {} {}", self.repository, self.name, self.version.as_deref().unwrap_or_default())
    }

    fn is_pinned(&self) -> bool {
        self.name.contains('@') || self.version.as_deref().is_some_and(versions::is_exact)
    }

    fn is_supported(&self) -> bool {
        ["oci://", "http://", "https://"].iter().any(|scheme| self.repository.starts_with(scheme))
    }

    fn download(&self, scratch: &Path) -> Result<PathBuf> {
        let Self { repository, name, version, is_plain_http } = self;
        let mut command = Command::new("helm");
        command.arg("pull").args(version.iter().map(|version| format!("--version={version}")));
        match repository.starts_with("oci://") {
            true => command
                .args(is_plain_http.then_some("--plain-http"))
                .arg(format!("{repository}/{name}")),
            false => command.arg(format!("--repo={repository}")).arg("--").arg(name),
        };
        command
            .current_dir(scratch)
            .env_remove("HELM_DEBUG")
            .env("HELM_NO_PLUGINS", "1")
            .env("HELM_REPOSITORY_CACHE", scratch.join("indexes"));
        run(&mut command, &self.address())?;
        let mut pulled = fs::read_dir(scratch)?.flatten().map(|entry| entry.path());
        pulled.find(|path| path.is_file()).context("helm pulled nothing")
    }
}

//! `--fetch-charts`: pulls charts through helm into the user's cache folder.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail};
use waitknot::GapKind;
use waitknot::text::without_logins;

use crate::cleanup::Temporary;
use crate::program::{self, Censor};
use waitknot_object::json::is_unresolved;

#[derive(Clone, PartialEq, Eq, Hash)]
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

    /// Of the gap that it leaves when it cannot be pulled. No run could pull some addresses.
    pub fn gap_kind(&self) -> GapKind {
        let Self { repository, name, version, .. } = self;
        if [repository, name].into_iter().chain(version).any(|part| is_unresolved(part)) {
            GapKind::Unresolved
        } else if ["oci://", "http://", "https://"]
            .iter()
            .any(|scheme| repository.starts_with(scheme))
        {
            GapKind::Unreadable
        } else {
            GapKind::Unsupported
        }
    }

    /// A range may mean another chart tomorrow.
    fn is_pinned(&self) -> bool {
        let is_exact = |version: &str| {
            let core = version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
            core.split('.').filter(|number| number.parse::<u64>().is_ok()).count() == 3
                && !version.contains(' ')
        };
        self.name.contains('@') || self.version.as_deref().is_some_and(is_exact)
    }
}

type Pulled = Result<PathBuf, String>;

pub struct Fetcher {
    cache: PathBuf,
    pulled: Mutex<HashMap<Remote, Arc<OnceLock<Pulled>>>>,
}

impl Fetcher {
    pub fn new() -> Result<Self> {
        let chosen =
            env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let cache = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
        let cache = cache
            .context("--fetch-charts needs a cache folder: set XDG_CACHE_HOME")?
            .join("waitknot/charts");
        let mut folders = fs::DirBuilder::new();
        // Private charts are kept here.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        folders
            .recursive(true)
            .create(&cache)
            .with_context(|| format!("cannot make {}", cache.display()))?;
        if matches!(
            program::output(Command::new("helm").arg("version")),
            Err(program::Error::Missing)
        ) {
            bail!(
                "--fetch-charts needs the helm program on PATH: see https://helm.sh/docs/intro/install/"
            );
        }
        Ok(Self { cache, pulled: Mutex::default() })
    }

    /// The packaged chart, or why it could not be had.
    pub fn fetch(&self, remote: &Remote) -> Pulled {
        let cell = self
            .pulled
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(remote.clone())
            .or_default()
            .clone();
        cell.get_or_init(|| self.cached(remote).map_err(|error| format!("{error:#}"))).clone()
    }

    fn cached(&self, remote: &Remote) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        remote.hash(&mut hasher);
        let name: String = remote
            .name
            .chars()
            .take_while(|&c| c.is_ascii_alphanumeric() || c == '-')
            .take(64)
            .collect();
        let archive = self.cache.join(format!("{name}-{:016x}.tgz", hasher.finish()));
        if !(remote.is_pinned() && archive.is_file()) {
            // Moved into place whole, since other runs share the cache.
            let scratch = Temporary::folder_in(&self.cache)?;
            fs::rename(pull(remote, scratch.path())?, &archive)?;
        }
        Ok(archive)
    }
}

fn pull(remote: &Remote, scratch: &Path) -> Result<PathBuf> {
    let Remote { repository, name, version, is_plain_http } = remote;
    if remote.gap_kind() == GapKind::Unresolved {
        bail!("its address holds a variable");
    }
    let mut command = Command::new("helm");
    command.arg("pull").args(version.iter().map(|version| format!("--version={version}")));
    match repository.split_once("://").map(|(scheme, _)| scheme) {
        Some("oci") => command
            .args(is_plain_http.then_some("--plain-http"))
            .arg(format!("{repository}/{name}")),
        Some("http" | "https") => command.arg(format!("--repo={repository}")).arg("--").arg(name),
        _ => bail!("its repository is not an http, https or oci URL"),
    };
    command
        .current_dir(scratch)
        .env_remove("HELM_DEBUG")
        .env("HELM_NO_PLUGINS", "1")
        .env("HELM_REPOSITORY_CACHE", scratch.join("indexes"));
    let output =
        program::output(&mut command).map_err(|error| anyhow!("helm cannot pull it: {error}"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint = complaint.split_once("Error: ").map_or(&*complaint, |(_, error)| error);
        // helm quotes the address in pieces when it cannot parse it, and a server may say anything.
        let mut censor = Censor::default();
        [repository, name]
            .into_iter()
            .chain(version)
            .for_each(|part| censor.allow(&without_logins(part)));
        censor.allow("400 401 403 404 429 500 502 503 504");
        bail!("helm cannot pull it: {}", censor.apply(complaint));
    }
    let mut pulled = fs::read_dir(scratch)?.flatten().map(|entry| entry.path());
    pulled.find(|path| path.is_file()).context("helm pulled nothing")
}

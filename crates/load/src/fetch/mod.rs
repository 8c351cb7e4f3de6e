//! What is somewhere else: charts, Git and OCI sources, and files. With `--fetch` it is brought into the cache, and
//! without, what the cache has is used.

pub(crate) mod file;
pub(crate) mod git;
pub(crate) mod oci;
pub(crate) mod versions;

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, bail};
use flate2::read::GzDecoder;
use waitknot::text::without_logins;
use waitknot::{Gap, GapKind};
use waitknot_object::json::is_unresolved;

use crate::cache::Cache;
use crate::cleanup::Temporary;
use crate::files::MOST_BYTES;
use crate::program::{self, Censor};

/// What may be asked of the network.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fetching {
    /// Only the cache is read.
    #[default]
    Nothing,
    /// Charts, and their dependencies.
    Charts,
    /// Those, and sources and remote bases.
    Everything,
}

/// How something comes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Chart,
    File,
    /// A gzipped tar of a source's files.
    Tree,
}

/// One thing that can be fetched.
pub(crate) trait Wanted {
    fn form(&self) -> Form;

    /// Tells it from all else. It is stored only as a hash.
    fn address(&self) -> String;

    /// It is the same tomorrow.
    fn is_pinned(&self) -> bool;

    /// Whether any run could fetch it.
    fn is_supported(&self) -> bool;

    /// Returns the file, which it writes into an empty folder.
    fn download(&self, scratch: &Path) -> Result<PathBuf>;
}

/// A private copy, which lasts as long as the fetcher.
type Got = Result<Option<PathBuf>, Gap>;

/// Gets each thing once.
#[derive(Default)]
pub struct Fetcher {
    fetching: Fetching,
    got: Mutex<HashMap<String, Arc<OnceLock<Got>>>>,
    copies: Mutex<Vec<Temporary>>,
}

impl Fetcher {
    /// It touches nothing until something is asked for.
    pub fn new(fetching: Fetching) -> Self {
        Self { fetching, ..Self::default() }
    }

    pub(crate) fn fetching(&self) -> Fetching {
        self.fetching
    }

    /// The file, or the top of the tree. `None` if it is not cached and may not be fetched.
    pub(crate) fn get(&self, wanted: &dyn Wanted) -> Got {
        let mut got = self.got.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = got.entry(wanted.address()).or_default().clone();
        drop(got);
        cell.get_or_init(|| self.first_get(wanted)).clone()
    }

    fn first_get(&self, wanted: &dyn Wanted) -> Got {
        let least =
            if wanted.form() == Form::Chart { Fetching::Charts } else { Fetching::Everything };
        let may_fetch = self.fetching >= least;
        if may_fetch && is_unresolved(&wanted.address()) {
            return Err(Gap::new(GapKind::Unresolved, "its address holds a variable"));
        }
        if may_fetch && !wanted.is_supported() {
            return Err(Gap::new(
                GapKind::Unsupported,
                "its address is of a kind that is not fetched",
            ));
        }
        let copy = || {
            let content = content(wanted, may_fetch)?;
            content.map(|content| self.copy(wanted.form(), &content)).transpose()
        };
        copy().map_err(|error| Gap::new(GapKind::Unreadable, format!("{error:#}")))
    }

    fn copy(&self, form: Form, content: &[u8]) -> Result<PathBuf> {
        let scratch = Temporary::folder().context("cannot make a scratch folder")?;
        let name = match form {
            Form::Chart => "chart.tgz",
            Form::File => "file.yaml",
            Form::Tree => "tree",
        };
        let path = scratch.path().join(name);
        match form {
            Form::Tree => tar::Archive::new(GzDecoder::new(content).take(MOST_BYTES))
                .unpack(&path)
                .map_err(|error| anyhow::anyhow!("it cannot be unpacked: {}", error.kind()))?,
            _ => scratch.write(name, content)?,
        }
        self.copies.lock().unwrap_or_else(PoisonError::into_inner).push(scratch);
        Ok(path)
    }
}

fn content(wanted: &dyn Wanted, may_fetch: bool) -> Result<Option<Vec<u8>>> {
    let cache = Cache::of(if wanted.form() == Form::Chart { "charts" } else { "sources" });
    let address = wanted.address();
    if !may_fetch || wanted.is_pinned() {
        let cached = cache.as_ref().and_then(|cache| cache.read(address.as_bytes()));
        if cached.is_some() || !may_fetch {
            return Ok(cached);
        }
    }
    let cache = cache.context("fetching needs a cache folder: set XDG_CACHE_HOME")?;
    let scratch = Temporary::folder().context("cannot make a scratch folder")?;
    let content = std::fs::read(wanted.download(scratch.path())?)?;
    cache.write(address.as_bytes(), &content)?;
    Ok(Some(content))
}

/// Runs a program that fetches, and returns what it printed. Its complaint may quote only the words of `address`.
pub(crate) fn run(command: &mut Command, address: &str) -> Result<Vec<u8>> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = match program::output_of_any_status(command) {
        Err(program::Error::Missing) => bail!("fetching it needs the {name} program on PATH"),
        Err(error) => bail!("{name} cannot pull it: {error}"),
        Ok(output) if output.status.success() => return Ok(output.stdout),
        Ok(output) => output,
    };
    let complaint = String::from_utf8_lossy(&output.stderr);
    let complaint = complaint.split_once("Error: ").map_or(&*complaint, |(_, error)| error);
    // A program quotes the address in pieces when it cannot parse it, and a server may say anything.
    let mut censor = Censor::default();
    censor.allow(&without_logins(address));
    censor.allow(
        "400 401 403 404 429 500 502 503 504 fatal curl Authentication Username terminal prompts",
    );
    bail!("{name} cannot pull it: {}", censor.apply(complaint))
}

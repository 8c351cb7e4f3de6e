//! Files, each parsed once however many builds use it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;
use waitknot::{Gap, Object};
use waitknot_object::Json;

use super::tree::Tree;
use crate::memory::Memory;
use crate::{Exclusions, files};

/// The objects of a file, or the file, line and cause of its fault.
pub type Parsed = Result<Arc<[Object]>, String>;

pub struct Documents {
    /// The paths on the command line: where each really is, and as it was typed.
    spellings: Vec<(PathBuf, PathBuf)>,
    working_folder: PathBuf,
    pub exclusions: Exclusions,
    /// What was fetched: where its copy is, and where it came from.
    fetched: Mutex<HashMap<PathBuf, String>>,
    parsed: Memory<PathBuf, Parsed>,
    values: Memory<PathBuf, Result<Vec<Value>, String>>,
    /// By the tree's top and the path as it is written.
    resolved: Memory<(OsString, OsString), Option<PathBuf>>,
}

impl Documents {
    pub fn new(spellings: Vec<(PathBuf, PathBuf)>, exclusions: Exclusions) -> Self {
        let working_folder = Path::new(".").canonicalize().unwrap_or_default();
        Self {
            spellings,
            working_folder,
            exclusions,
            fetched: Mutex::default(),
            parsed: Memory::default(),
            values: Memory::default(),
            resolved: Memory::default(),
        }
    }

    /// How findings name a file: from the path that was typed, or else from the working folder.
    pub fn name(&self, real: &Path) -> String {
        if let Some((root, origin)) = self.fetched_around(real) {
            let within = real.strip_prefix(root).unwrap_or(real);
            return format!("{origin}/{}", within.display()).trim_end_matches('/').to_owned();
        }
        let as_typed = self
            .spellings
            .iter()
            .find_map(|(root, typed)| Some((typed, real.strip_prefix(root).ok()?)));
        let path = match as_typed {
            Some((typed, rest)) => typed.components().chain(rest.components()).collect(),
            None if self.spellings.iter().all(|(_, typed)| typed.is_absolute()) => real.to_owned(),
            None => relative(real, &self.working_folder),
        };
        let short = path.strip_prefix(".").ok().filter(|short| !short.as_os_str().is_empty());
        short.unwrap_or(&path).display().to_string()
    }

    /// Has findings name what is at `copy` by where it came from.
    pub fn add_fetched(&self, copy: &Path, origin: String) {
        self.fetched.lock().unwrap_or_else(PoisonError::into_inner).insert(copy.to_owned(), origin);
    }

    /// What has been fetched, as findings name it.
    pub fn origins(&self) -> Vec<String> {
        self.fetched.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    pub fn fetched_root(&self, real: &Path) -> Option<PathBuf> {
        self.fetched_around(real).map(|(root, _)| root.to_owned())
    }

    fn fetched_around<'p>(&self, real: &'p Path) -> Option<(&'p Path, String)> {
        let fetched = self.fetched.lock().unwrap_or_else(PoisonError::into_inner);
        let mut around = real.ancestors().take_while(|_| !fetched.is_empty());
        around.find_map(|root| Some((root, fetched.get(root)?.clone())))
    }

    /// The gap that it is, if the settings exclude it.
    pub fn excluded(&self, real: &Path) -> Option<Gap> {
        self.exclusions.holds(real).then(|| Exclusions::gap(&self.name(real)))
    }

    pub fn objects(&self, real: &Path) -> Parsed {
        self.parsed
            .recall(real.to_owned(), || self.parse(real, waitknot::read_objects).map(Arc::from))
    }

    pub fn values(&self, real: &Path) -> Result<Vec<Value>, String> {
        self.values.recall(real.to_owned(), || self.parse(real, waitknot::read_values))
    }

    /// [`Tree::resolve`], which asks the system about each part of the path.
    pub fn resolve(&self, tree: &Tree, folder: &Path, reference: &Path) -> Option<PathBuf> {
        let question = (tree.root.clone().into(), folder.join(reference).into());
        self.resolved.recall(question, || tree.resolve(folder, reference))
    }

    pub fn text(&self, real: &Path) -> Result<String, String> {
        files::read_found_text(real)
            .map_err(|error| format!("{}: {}", self.name(real), error.root_cause()))
    }

    fn parse<T>(
        &self,
        real: &Path,
        read: fn(&str, &str) -> Result<T, waitknot::Error>,
    ) -> Result<T, String> {
        read(&self.text(real)?, &self.name(real)).map_err(|error| error.to_string())
    }
}

/// The way from `folder` to `path`. Both are absolute.
pub fn relative(path: &Path, folder: &Path) -> PathBuf {
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { PathBuf::from(".") } else { way }
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether it was read from a cluster, which has built whatever it points at already.
pub fn is_dumped(object: &Object) -> bool {
    ["metadata.resourceVersion", "status.conditions", "status.sync"]
        .iter()
        .any(|field| !object.at(field).is_null())
}

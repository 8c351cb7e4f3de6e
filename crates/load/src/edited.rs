//! Lets a load see files as an edit would leave them, so that edits are tried without writing anything.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};
use std::{fs, io};

/// By real path. It is the whole process's, as the files that it stands in for are.
static EDITED: RwLock<BTreeMap<PathBuf, Vec<u8>>> = RwLock::new(BTreeMap::new());

/// Runs `load`, in which these files have these bytes. The paths must have no symbolic link in them.
pub fn with<T>(files: BTreeMap<PathBuf, Vec<u8>>, load: impl FnOnce() -> T) -> T {
    let set = |files| *EDITED.write().unwrap_or_else(PoisonError::into_inner) = files;
    set(files);
    let loaded = load();
    set(BTreeMap::new());
    loaded
}

pub fn is_being_tried() -> bool {
    !EDITED.read().unwrap_or_else(PoisonError::into_inner).is_empty()
}

/// A file's bytes, if an edit to it is being tried.
pub fn bytes(path: &Path) -> Option<Vec<u8>> {
    let edited = EDITED.read().unwrap_or_else(PoisonError::into_inner);
    if edited.is_empty() {
        return None;
    }
    edited.get(&path.canonicalize().ok()?).cloned()
}

/// Like [`fs::read`], but with the edit that is being tried.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    bytes(path).map_or_else(|| fs::read(path), Ok)
}

/// Like [`fs::File::open`], but with the edit that is being tried.
pub fn open(path: &Path) -> io::Result<Box<dyn io::Read>> {
    Ok(match bytes(path) {
        Some(bytes) => Box::new(io::Cursor::new(bytes)),
        None => Box::new(fs::File::open(path)?),
    })
}

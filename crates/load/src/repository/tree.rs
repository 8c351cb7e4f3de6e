//! The files that a source holds.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

use super::documents::file_name;
use crate::cleanup::Temporary;
use crate::walk::is_within;

/// A checkout, or an artifact copied from one. No path leads out of it.
pub struct Tree {
    pub root: PathBuf,
    /// Rules from the source's `spec.ignore`.
    pub ignore: String,
    /// Where each copy came from.
    originals: HashMap<PathBuf, PathBuf>,
    copies: Option<Temporary>,
}

impl Tree {
    pub fn checkout(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            ignore: String::new(),
            originals: HashMap::new(),
            copies: None,
        }
    }

    pub fn artifact(
        root: PathBuf,
        copies: Temporary,
        originals: HashMap<PathBuf, PathBuf>,
    ) -> Self {
        Self { root, ignore: String::new(), originals, copies: Some(copies) }
    }

    /// Where a reference written in `folder` really leads, if that exists and is in the tree.
    pub fn resolve(&self, folder: &Path, reference: impl AsRef<Path>) -> Option<PathBuf> {
        let is_inside =
            |path: &PathBuf| is_within(path, &self.root) && (path.is_file() || path.is_dir());
        folder.join(reference).canonicalize().ok().filter(is_inside)
    }

    /// Whether a reference leads to nothing for the installer either.
    ///
    /// That is not known of what lies outside, behind a link, in an artifact that was put together here, or in an
    /// empty folder, which is how Git leaves a submodule that was not fetched.
    pub fn surely_lacks(&self, folder: &Path, reference: impl AsRef<Path>) -> bool {
        let path = folder.join(reference);
        let Some(nearest) = path.ancestors().find(|part| part.symlink_metadata().is_ok()) else {
            return false;
        };
        let is_filled =
            |folder: PathBuf| folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        // kustomize drops `missing/..` without looking.
        let is_plain =
            path.strip_prefix(nearest).is_ok_and(|rest| rest.iter().all(|part| part != ".."));
        self.copies.is_none()
            && nearest != path
            && is_plain
            && self.resolve(nearest, ".").is_some_and(is_filled)
    }

    /// The folder at a path from the root, which may be written with a leading slash.
    pub fn folder(&self, path: &str) -> Option<PathBuf> {
        self.resolve(&self.root, path.trim_start_matches('/')).filter(|found| found.is_dir())
    }

    /// Whether all that is in `folder` came from `original`.
    pub fn is_copy_of(&self, folder: &Path, original: &Path) -> bool {
        self.originals
            .iter()
            .all(|(copy, source)| !copy.starts_with(folder) || source.starts_with(original))
    }

    /// The user's file that `path` is, or is a copy of.
    pub fn original<'p>(&'p self, path: &'p Path) -> &'p Path {
        self.originals.get(path).map_or(path, PathBuf::as_path)
    }
}

/// Whether a path means the top of its source, as it would in any repository.
pub fn is_top(path: &str) -> bool {
    path.split('/').all(|part| matches!(part, "" | "."))
}

/// What is below a folder, by name, without hidden things and without what `enter` refuses.
pub fn walk(
    folder: &Path,
    mut enter: impl FnMut(&walkdir::DirEntry) -> bool,
) -> impl Iterator<Item = walkdir::DirEntry> {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    entries
        .filter_entry(move |entry| !file_name(entry.path()).starts_with('.') && enter(entry))
        .flatten()
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|known| found == *known))
}

/// Flux and Argo CD pass over `app.YML`, which whoever wrote it is unlikely to know.
pub fn is_miscased(path: &Path, extensions: &[&str]) -> bool {
    let found = path.extension().unwrap_or_default();
    extensions.iter().any(|known| found != *known && found.eq_ignore_ascii_case(known))
}

/// A pattern in which `*` stops at a slash.
pub fn glob(pattern: &str) -> Option<GlobMatcher> {
    Some(GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher())
}

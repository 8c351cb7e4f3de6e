//! Walks folders through their symbolic links, and ends whatever those lead to.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// Links can make the ways to a folder double at every level.
const MOST_WAYS: usize = 100;

/// What to do with a folder that links lead to again.
#[derive(Clone, Copy, PartialEq)]
pub enum Again {
    Skip,
    /// Its files count under each of their paths.
    Enter,
}

/// The folder and what is below it, by name, without what `is_wanted` refuses. A link to a folder around it is left
/// out, since all that it leads to is seen anyway.
pub fn walk(
    folder: &Path,
    again: Again,
    mut is_wanted: impl FnMut(&DirEntry) -> bool,
) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let mut ways: HashMap<PathBuf, usize> = HashMap::new();
    let mut is_new = move |folder: &Path| {
        let ways = ways.entry(folder.canonicalize().unwrap_or_else(|_| folder.to_owned())).or_default();
        *ways += 1;
        *ways <= if again == Again::Skip { 1 } else { MOST_WAYS }
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    entries
        .filter_entry(move |entry| is_wanted(entry) && (!entry.file_type().is_dir() || is_new(entry.path())))
        .filter(|entry| !entry.as_ref().is_err_and(|error| error.loop_ancestor().is_some()))
}

/// The folder that a walk starts from is never hidden.
pub fn is_visible(entry: &DirEntry) -> bool {
    entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
}

//! Walks folders through their symbolic links, but never out of the checkout, and ends whatever those lead to.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use waitknot::{Gap, GapKind};
use walkdir::{DirEntry, WalkDir};

use crate::tools::terraform;
use crate::{Exclusions, files};

/// Links can make the ways to a folder double at every level.
const MOST_WAYS: usize = 100;

/// What to do with a folder that links lead to again.
#[derive(Clone, Copy, PartialEq)]
pub enum Again {
    /// Its files count once.
    Skip,
    /// Its files count under each of their paths.
    Enter,
}

/// What a link may lead to. Whoever can commit a link must not get the files of the machine that checks it.
#[derive(Clone, Debug)]
pub(crate) struct Checkout {
    top: PathBuf,
    is_known_to_git: bool,
}

impl Checkout {
    /// The Git checkout that holds a folder. Without Git it is the working folder if that holds it, or else the folder.
    pub fn around(folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        // A submodule has a file there, and belongs to the checkout around it. So has a worktree, which may stand alone.
        let with_git =
            |is_kind: fn(&Path) -> bool| folder.ancestors().find(|top| is_kind(&top.join(".git")));
        let git = with_git(Path::is_dir).or_else(|| with_git(Path::is_file)).map(Path::to_owned);
        let working = Path::new(".").canonicalize().ok();
        let working =
            working.filter(|working| working.parent().is_some() && folder.starts_with(working));
        Self { is_known_to_git: git.is_some(), top: git.or(working).unwrap_or(folder) }
    }

    /// Reaches up to `top`, which has no link in it, unless Git knows better.
    pub(crate) fn or_up_to(self, top: &Path) -> Self {
        let is_wider = !self.is_known_to_git && top.parent().is_some() && self.top.starts_with(top);
        if is_wider { Self { top: top.to_owned(), ..self } } else { self }
    }

    /// Whether a file that the input refers to may be read. Without Git there is no telling what belongs to it, as
    /// with `../modules`, so then only a link that leads out is refused.
    pub fn admits(&self, path: &Path) -> bool {
        !path.exists() || self.holds(path) || !(self.is_known_to_git || path.is_symlink())
    }

    /// Whether a path really leads to one of its files. Git's own are not among them: CI keeps its token there.
    pub fn holds(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| is_within(&real, &self.top))
    }
}

/// Both paths have no link in them.
pub(crate) fn is_within(path: &Path, top: &Path) -> bool {
    path.strip_prefix(top).is_ok_and(|rest| rest.iter().all(|part| part != ".git"))
}

/// The folder and what is below it, by name, without what `is_wanted` refuses. A link to a folder around it is left
/// out, since all that it leads to is seen anyway. So is a link that leads out of the checkout.
pub(crate) fn walk(
    folder: &Path,
    again: Again,
    is_wanted: impl FnMut(&DirEntry) -> bool,
) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    walk_noting(folder, again, is_wanted, |_| {})
}

/// The folder and what is below it, by name, without what `is_wanted` refuses.
/// `leads_out` gets each link that leads out of the checkout, which `is_wanted` never sees.
pub fn walk_noting(
    folder: &Path,
    again: Again,
    is_wanted: impl FnMut(&DirEntry) -> bool,
    leads_out: impl FnMut(&DirEntry),
) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    walk_within(Checkout::around(folder), folder, again, is_wanted, leads_out)
}

pub(crate) fn walk_within(
    checkout: Checkout,
    folder: &Path,
    again: Again,
    mut is_wanted: impl FnMut(&DirEntry) -> bool,
    mut leads_out: impl FnMut(&DirEntry),
) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let mut stays_inside = move |entry: &DirEntry| {
        let is_inside =
            entry.depth() == 0 || !entry.path_is_symlink() || checkout.holds(entry.path());
        if !is_inside {
            leads_out(entry);
        }
        is_inside
    };
    let mut ways: HashMap<PathBuf, usize> = HashMap::new();
    let mut is_new = move |folder: &Path| {
        let ways =
            ways.entry(folder.canonicalize().unwrap_or_else(|_| folder.to_owned())).or_default();
        *ways += 1;
        *ways <= if again == Again::Skip { 1 } else { MOST_WAYS }
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    entries
        .filter_entry(move |entry| {
            stays_inside(entry)
                && is_wanted(entry)
                && (!entry.file_type().is_dir() || is_new(entry.path()))
        })
        .filter(|entry| !entry.as_ref().is_err_and(|error| error.loop_ancestor().is_some()))
}

/// The gap that a link out of the checkout is, if it could have brought anything. `name` is how reports name it.
///
/// kubectl follows a link to a file, so that is input which went unread. No installer follows one to a folder.
pub(crate) fn gap_of_link(link: &DirEntry, name: &str, exclusions: &Exclusions) -> Option<Gap> {
    let is_input = files::is_manifest(link.path()) || terraform::is_module_file(link.path());
    if !is_visible(link) || !(is_input || link.file_type().is_dir()) {
        return None;
    }
    if exclusions.holds(link.path()) {
        return Some(Exclusions::gap(name));
    }
    let kind = if is_input { GapKind::Unreadable } else { GapKind::NotInInput };
    Some(Gap::new(kind, format!("{name} leads out of the checkout, and was not read")))
}

/// The folder that a walk starts from is never hidden.
pub(crate) fn is_visible(entry: &DirEntry) -> bool {
    entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
}

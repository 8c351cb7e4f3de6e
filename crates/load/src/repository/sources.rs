//! Which URLs mean this checkout, and where its top is.
//!
//! Building the wrong repository's path could make a false error, and not building one only makes a gap. So a URL
//! counts only with evidence: an entry point syncs from it, Git has it as a remote, or its paths are here.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::builder::{Use, Written};
use super::documents::file_name;
use super::git::{Git, address, last_part};
use super::tree::{Tree, is_top};
use crate::tools::{self, LAYOUTS};

/// Revisions that a working tree is taken to be headed for.
const MAIN_LINES: [&str; 4] = ["", "HEAD", "main", "master"];
/// So many of a URL's paths are not all here by chance, so the checkout is a copy under another name.
const CONVINCING_PATHS: usize = 3;

#[derive(Default)]
pub struct Sources {
    /// What paths may be relative to: each folder given, then its parents up to the top of the checkout.
    pub bases: Vec<PathBuf>,
    /// Of the first folder given.
    git: Option<Git>,
    /// Of the others, where those are other checkouts.
    joined: Vec<Git>,
    /// The folders given after the first.
    others: Vec<PathBuf>,
    /// What the `sources` setting says.
    chosen: BTreeMap<String, PathBuf>,
    roots: BTreeMap<String, PathBuf>,
    /// What the documents want from each URL.
    uses: BTreeMap<String, Uses>,
    /// The URL and revision of each source that installers refer to by name.
    named: BTreeMap<String, BTreeSet<(String, String)>>,
}

#[derive(Default)]
struct Uses {
    paths: BTreeSet<String>,
    revisions: BTreeSet<String>,
}

impl Sources {
    pub fn new(folders: &[PathBuf], chosen: &BTreeMap<String, PathBuf>) -> Self {
        let git = folders.first().and_then(|folder| Git::around(folder));
        let mut joined: Vec<Git> =
            folders.iter().skip(1).filter_map(|folder| Git::around(folder)).collect();
        joined.retain(|other| git.as_ref().is_none_or(|first| first.top != other.top));
        let mut bases = folders.to_vec();
        for folder in folders {
            let is_within = |parent: &&Path| match joined
                .iter()
                .chain(&git)
                .find(|git| folder.starts_with(&git.top))
            {
                Some(git) => parent.starts_with(&git.top),
                None => parent.parent().is_some(),
            };
            bases.extend(folder.ancestors().skip(1).take_while(is_within).map(Path::to_owned));
        }
        let chosen = chosen.iter().map(|(url, root)| (address(url), root.clone())).collect();
        let others = folders.iter().skip(1).cloned().collect();
        Self { bases, git, joined, others, chosen, ..Self::default() }
    }

    /// The checkout that the settings give for a URL, at whatever revision.
    pub fn chosen(&self, url: &str) -> Option<PathBuf> {
        self.chosen.get(&address(url)).cloned()
    }

    /// The checkout that has a remote at this address.
    fn git_at(&self, address: &str) -> Option<&Git> {
        self.git.iter().chain(&self.joined).find(|git| git.remotes.iter().any(|own| own == address))
    }

    /// The top of the checkout, as far as Git tells.
    pub fn top(&self) -> Option<&Path> {
        self.git.as_ref().map(|git| git.top.as_path())
    }

    /// The tops that some URL was found to mean.
    pub fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        self.roots.values().chain(self.chosen.values())
    }

    /// Decides on every URL in the documents. `entries` are the tops of the entry points, and their URLs if known.
    pub fn learn(&mut self, objects: &Written, entries: &[(Option<&str>, &Path)]) {
        for (_, object) in objects {
            if let Some(place) = LAYOUTS.iter().find_map(|layout| layout.named_source(object)) {
                self.named.entry(object.name().to_owned()).or_default().extend(place);
            }
        }
        self.uses = self.uses_in(objects);
        self.roots.extend(
            entries.iter().filter_map(|&(url, root)| Some((address(url?), root.to_owned()))),
        );
        let mut guesses = Vec::new();
        for (url, uses) in &self.uses {
            let best = self.best_base(uses.paths.iter().map(String::as_str));
            // Of folders given together, one that Git says nothing of is known by its name.
            let is_namesake = |folder: &&PathBuf| {
                file_name(folder).eq_ignore_ascii_case(last_part(url))
                    && Git::around(folder)
                        .is_none_or(|git| git.remotes.is_empty() || git.top != **folder)
            };
            let given =
                self.others.iter().chain(self.bases.first().filter(|_| !self.others.is_empty()));
            let namesake = given.into_iter().find(is_namesake);
            if let Some(top) = self.git_at(url).map(|git| &git.top).or(namesake).cloned() {
                let inside = best.map(|(base, _)| base).filter(|base| base.starts_with(&top));
                self.roots.entry(url.clone()).or_insert(inside.unwrap_or(top));
            } else if let Some((base, found)) =
                best.filter(|(_, found)| found * 2 >= uses.paths.len())
            {
                let is_convincing = found >= CONVINCING_PATHS && found == uses.paths.len();
                let is_denied =
                    self.git.as_ref().is_some_and(|git| git.top == base && git.is_other_than(url))
                        || (!entries.is_empty()
                            && self.roots.keys().all(|known| last_part(known) != last_part(url)));
                guesses.extend((is_convincing || !is_denied).then(|| (found, url.clone(), base)));
            }
        }
        // A checkout is one repository, though it may be reached through several hosts.
        let most = guesses.iter().map(|(found, ..)| *found).max();
        let leaders = guesses
            .iter()
            .filter(|(found, ..)| Some(*found) == most)
            .map(|(_, url, _)| last_part(url));
        let mut names: BTreeSet<String> = leaders.map(str::to_owned).collect();
        if names.len() > 1 || !self.roots.is_empty() {
            names = self.roots.keys().map(|url| last_part(url).to_owned()).collect();
        }
        for (_, url, base) in guesses {
            if names.contains(last_part(&url)) {
                self.roots.entry(url).or_insert(base);
            }
        }
    }

    /// The top of the repository at `url`, if this checkout is it at that revision.
    pub fn root_of(&self, url: &str, revision: &str) -> Option<PathBuf> {
        if let Some(root) = self.chosen(url) {
            return Some(root);
        }
        let url = address(url);
        let is_only_one = self
            .uses
            .get(&url)
            .is_some_and(|uses| uses.revisions.iter().all(|used| used == revision));
        let git = self.git_at(&url).or(self.git.as_ref());
        let is_checked_out = git.is_some_and(|git| git.branch == revision);
        self.roots
            .get(&url)
            .filter(|_| MAIN_LINES.contains(&revision) || is_checked_out || is_only_one)
            .cloned()
    }

    /// Whether Git itself says that this checkout is the repository at `url`. Otherwise only its paths suggest it.
    pub fn is_remote(&self, url: &str) -> bool {
        self.git.as_ref().is_some_and(|git| git.remotes.contains(&address(url)))
    }

    /// Whether a file that is missing here is missing at that revision of this repository too.
    pub fn has_all_of(&self, revision: &str) -> bool {
        let is_checked_out = self.git.as_ref().is_some_and(|git| git.branch == revision);
        (MAIN_LINES.contains(&revision) || is_checked_out)
            && !self.git.as_ref().is_some_and(|git| git.lacks_files)
    }

    /// Whether some document defines a source of this name.
    pub fn defines(&self, name: &str) -> bool {
        self.named.contains_key(name)
    }

    /// The top of the source of this name, if every source that has the name is this checkout.
    pub fn root_of_named(&self, name: &str) -> Option<PathBuf> {
        let roots: Option<Vec<PathBuf>> =
            self.places(name).iter().map(|(url, revision)| self.root_of(url, revision)).collect();
        roots?.pop()
    }

    /// A source that no file defines is known by its name alone.
    pub fn places(&self, source: &str) -> Vec<(String, String)> {
        let undefined = || vec![(format!("undefined/{source}"), String::new())];
        self.named.get(source).map_or_else(undefined, |places| places.iter().cloned().collect())
    }

    /// The nearest base that has this path.
    pub fn root_with(&self, path: &str) -> Option<PathBuf> {
        self.best_base([path].into_iter()).map(|(base, _)| base)
    }

    /// The nearest of the bases that have the most of these paths, and how many it has.
    pub fn best_base<'p>(
        &self,
        paths: impl Iterator<Item = &'p str> + Clone,
    ) -> Option<(PathBuf, usize)> {
        let found = |base: &PathBuf| {
            let tree = Tree::checkout(base);
            paths.clone().filter(|path| !is_top(path) && tree.folder(path).is_some()).count()
        };
        let counts = self.bases.iter().rev().map(|base| (base.clone(), found(base)));
        counts.filter(|(_, found)| *found > 0).max_by_key(|(_, found)| *found)
    }

    fn uses_in(&self, objects: &Written) -> BTreeMap<String, Uses> {
        let mut uses: BTreeMap<String, Uses> = BTreeMap::new();
        let mut note = |url: &str, revision: &str, path: Option<&str>| {
            let uses = uses.entry(address(url)).or_default();
            uses.revisions.insert(revision.to_owned());
            // Of a pattern or a template, the part before it must be there.
            let fixed = |path: &str| {
                let parts = path.split('/').filter(|part| !matches!(*part, "" | "."));
                parts
                    .take_while(|part| !part.contains(['*', '{', '?', '[']))
                    .collect::<Vec<_>>()
                    .join("/")
            };
            uses.paths.extend(path.map(fixed).filter(|path| !path.is_empty()));
        };
        self.named.values().flatten().for_each(|(url, revision)| note(url, revision, None));
        for (_, object) in objects {
            for Use { url, revision, path } in
                tools::builder(object).into_iter().flat_map(|one| one.uses(self, object))
            {
                note(&url, &revision, path.as_deref());
            }
        }
        uses
    }
}

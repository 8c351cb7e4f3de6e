//! Which URLs mean this checkout, and where its top is.
//!
//! Building the wrong repository's path could make a false error, and not building one only makes a gap. So a URL
//! counts only with evidence: an entry point syncs from it, Git has it as a remote, or its paths are here.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use waitknot::Object;

use super::fields::{APPLICATION, APPLICATION_SET, Fields, GIT_REPOSITORY, HELM_RELEASE, KUSTOMIZATION, is, is_any};
use super::flux::BOOTSTRAP_NAME;
use super::tree::{Tree, is_top};
use crate::files::read_found_text;

/// Revisions that a working tree is taken to be headed for.
const MAIN_LINES: [&str; 4] = ["", "HEAD", "main", "master"];
/// So many of a URL's paths are not all here by chance, so the checkout is a copy under another name.
const CONVINCING_PATHS: usize = 3;

#[derive(Default)]
pub struct Home {
    /// What paths may be relative to: each folder given, then its parents up to the top of the checkout.
    pub bases: Vec<PathBuf>,
    git: Option<Git>,
    roots: BTreeMap<String, PathBuf>,
    /// What the documents want from each URL.
    uses: BTreeMap<String, Uses>,
    /// The URL and revision of each GitRepository, by name.
    sources: BTreeMap<String, BTreeSet<(String, String)>>,
}

#[derive(Default)]
struct Uses {
    paths: BTreeSet<String>,
    revisions: BTreeSet<String>,
}

struct Git {
    top: PathBuf,
    remotes: Vec<String>,
    branch: String,
    /// It is sparse, or a submodule of it is not checked out.
    lacks_files: bool,
}

impl Home {
    pub fn new(folders: &[PathBuf]) -> Self {
        let git = folders.first().and_then(|folder| Git::around(folder));
        let mut bases = folders.to_vec();
        for folder in folders {
            let is_within = |parent: &&Path| match git.as_ref().filter(|git| folder.starts_with(&git.top)) {
                Some(git) => parent.starts_with(&git.top),
                None => parent.parent().is_some(),
            };
            bases.extend(folder.ancestors().skip(1).take_while(is_within).map(Path::to_owned));
        }
        Self { bases, git, ..Self::default() }
    }

    /// The top of the checkout, as far as Git tells.
    pub fn top(&self) -> Option<&Path> {
        self.git.as_ref().map(|git| git.top.as_path())
    }

    /// The tops that some URL was found to mean.
    pub fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        self.roots.values()
    }

    /// Decides on every URL in the documents. `entries` are the tops of the entry points, and their URLs if known.
    pub fn learn(&mut self, objects: &[(PathBuf, Object)], entries: &[(Option<&str>, &Path)]) {
        for (_, source) in objects.iter().filter(|(_, object)| is(object, GIT_REPOSITORY)) {
            let place = source.text("spec.url").map(|url| (url.into(), revision(source.at("spec.ref")).into()));
            self.sources.entry(source.name().to_owned()).or_default().extend(place);
        }
        self.uses = self.uses_in(objects);
        self.roots.extend(entries.iter().filter_map(|&(url, root)| Some((address(url?), root.to_owned()))));
        let mut guesses = Vec::new();
        for (url, uses) in &self.uses {
            let best = self.best_base(uses.paths.iter().map(String::as_str));
            if let Some(git) = self.git.as_ref().filter(|git| git.remotes.contains(url)) {
                self.roots.entry(url.clone()).or_insert_with(|| best.map_or_else(|| git.top.clone(), |(base, _)| base));
            } else if let Some((base, found)) = best.filter(|(_, found)| found * 2 >= uses.paths.len()) {
                let is_convincing = found >= CONVINCING_PATHS && found == uses.paths.len();
                let is_denied = self.git.as_ref().is_some_and(|git| git.top == base && git.is_other_than(url))
                    || (!entries.is_empty() && self.roots.keys().all(|known| last_part(known) != last_part(url)));
                guesses.extend((is_convincing || !is_denied).then(|| (found, url.clone(), base)));
            }
        }
        // A checkout is one repository, though it may be reached through several hosts.
        let most = guesses.iter().map(|(found, ..)| *found).max();
        let leaders = guesses.iter().filter(|(found, ..)| Some(*found) == most).map(|(_, url, _)| last_part(url));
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
        let url = address(url);
        let is_only_one = self.uses.get(&url).is_some_and(|uses| uses.revisions.iter().all(|used| used == revision));
        let is_checked_out = self.git.as_ref().is_some_and(|git| git.branch == revision);
        self.roots.get(&url).filter(|_| MAIN_LINES.contains(&revision) || is_checked_out || is_only_one).cloned()
    }

    /// Whether Git itself says that this checkout is the repository at `url`. Otherwise only its paths suggest it.
    pub fn is_remote(&self, url: &str) -> bool {
        self.git.as_ref().is_some_and(|git| git.remotes.contains(&address(url)))
    }

    /// Whether a file that is missing here is missing at that revision of this repository too.
    pub fn has_all_of(&self, revision: &str) -> bool {
        let is_checked_out = self.git.as_ref().is_some_and(|git| git.branch == revision);
        (MAIN_LINES.contains(&revision) || is_checked_out) && !self.git.as_ref().is_some_and(|git| git.lacks_files)
    }

    /// The same for a GitRepository that a cluster does not apply itself. `path` is what is wanted from it.
    pub fn root_of_source(&self, name: &str, path: &str) -> Option<PathBuf> {
        // Flux's installers make this one, for the repository that they are run on.
        if name == BOOTSTRAP_NAME && !self.sources.contains_key(name) {
            return self.root_with(path);
        }
        let roots: Option<Vec<PathBuf>> =
            self.places(name).iter().map(|(url, revision)| self.root_of(url, revision)).collect();
        roots?.pop()
    }

    /// A source that no file defines is known by its name alone.
    fn places(&self, source: &str) -> Vec<(String, String)> {
        let undefined = || vec![(format!("undefined/{source}"), String::new())];
        self.sources.get(source).map_or_else(undefined, |places| places.iter().cloned().collect())
    }

    /// The nearest base that has this path.
    pub fn root_with(&self, path: &str) -> Option<PathBuf> {
        self.best_base([path].into_iter()).map(|(base, _)| base)
    }

    /// The nearest of the bases that have the most of these paths, and how many it has.
    pub fn best_base<'p>(&self, paths: impl Iterator<Item = &'p str> + Clone) -> Option<(PathBuf, usize)> {
        let found = |base: &PathBuf| {
            let tree = Tree::checkout(base);
            paths.clone().filter(|path| !is_top(path) && tree.folder(path).is_some()).count()
        };
        let counts = self.bases.iter().rev().map(|base| (base.clone(), found(base)));
        counts.filter(|(_, found)| *found > 0).max_by_key(|(_, found)| *found)
    }

    fn uses_in(&self, objects: &[(PathBuf, Object)]) -> BTreeMap<String, Uses> {
        let mut uses: BTreeMap<String, Uses> = BTreeMap::new();
        let mut note = |url: Option<&str>, revision: &str, path: Option<&str>| {
            let Some(url) = url else { return };
            let uses = uses.entry(address(url)).or_default();
            uses.revisions.insert(revision.to_owned());
            // Of a pattern or a template, the part before it must be there.
            let fixed = |path: &str| {
                let parts = path.split('/').filter(|part| !matches!(*part, "" | "."));
                parts.take_while(|part| !part.contains(['*', '{', '?', '['])).collect::<Vec<_>>().join("/")
            };
            uses.paths.extend(path.map(fixed).filter(|path| !path.is_empty()));
        };
        self.sources.values().flatten().for_each(|(url, revision)| note(Some(url), revision, None));
        for (_, object) in objects {
            let (source, path) = match is(object, HELM_RELEASE) {
                true => (object.at("spec.chart.spec.sourceRef"), object.text("spec.chart.spec.chart")),
                false => (object.at("spec.sourceRef"), object.text("spec.path")),
            };
            if is_any(object, &[KUSTOMIZATION, HELM_RELEASE]) && source["kind"] == GIT_REPOSITORY.1 {
                for (url, revision) in self.places(source.text("name").unwrap_or_default()) {
                    note(Some(&url), &revision, path);
                }
            } else if is_any(object, &[APPLICATION, APPLICATION_SET]) {
                for (source, path) in super::argocd::git_uses(object) {
                    note(source.text("repoURL"), super::argocd::revision(source), path);
                }
            }
        }
        uses
    }
}

impl Git {
    fn around(folder: &Path) -> Option<Self> {
        let top = folder.ancestors().find(|parent| parent.join(".git").exists())?;
        let read = |path: PathBuf| read_found_text(&path).unwrap_or_default();
        // In a worktree or a submodule, `.git` is a file that says where the rest is.
        let own = top.join(read(top.join(".git")).strip_prefix("gitdir:").map_or(".git", str::trim));
        let config = read(own.join(read(own.join("commondir")).trim()).join("config"));
        let of_remotes = config.split('[').filter(|section| section.starts_with("remote ")).flat_map(str::lines);
        let urls = of_remotes.filter_map(|line| line.trim().strip_prefix("url")?.trim().strip_prefix('='));
        let branch = read(own.join("HEAD")).trim().trim_start_matches("ref: refs/heads/").to_owned();
        let settings = config.clone() + &read(own.join("config.worktree"));
        let is_sparse =
            settings.lines().any(|line| line.replace([' ', '\t'], "").eq_ignore_ascii_case("sparseCheckout=true"));
        let lacks_files = is_sparse || lacks_submodule(top);
        Some(Self { top: top.to_owned(), remotes: urls.map(address).collect(), branch, lacks_files })
    }

    /// A fork or a mirror keeps the name.
    fn is_other_than(&self, url: &str) -> bool {
        !self.remotes.is_empty() && self.remotes.iter().all(|remote| last_part(remote) != last_part(url))
    }
}

/// Whether a submodule of the repository at `top` is not checked out.
pub fn lacks_submodule(top: &Path) -> bool {
    let modules = read_found_text(&top.join(".gitmodules")).unwrap_or_default();
    let mut paths = modules.lines().filter_map(|line| line.trim().strip_prefix("path")?.trim().strip_prefix('='));
    paths.any(|path| !top.join(path.trim()).read_dir().is_ok_and(|mut entries| entries.next().is_some()))
}

/// What a GitRepository's `ref` selects, by Flux's precedence.
pub fn revision(reference: &Value) -> &str {
    let selected = ["commit", "name", "semver", "tag", "branch"].iter().find_map(|field| reference.text(field));
    selected.unwrap_or_default().trim_start_matches("refs/heads/")
}

/// The host and path of a URL, the same however it is reached.
pub fn address(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let (has_scheme, rest) = url.split_once("://").map_or((false, &*url), |(_, rest)| (true, rest));
    let rest = rest.split_once('@').filter(|(login, _)| !login.contains('/')).map_or(rest, |(_, rest)| rest);
    let (host, path) = rest.split_once(if has_scheme { &['/'][..] } else { &['/', ':'][..] }).unwrap_or((rest, ""));
    format!("{}/{}", host.split(':').next().unwrap_or(host), path.trim_matches('/').trim_end_matches(".git"))
}

fn last_part(address: &str) -> &str {
    address.rsplit('/').next().unwrap_or(address)
}

#[cfg(test)]
mod tests {
    use super::address;

    #[test]
    fn one_repository_has_one_address() {
        for url in [
            "https://git.example.org/team/fleet",
            "https://token@git.example.org/Team/fleet.git/",
            "ssh://git@git.example.org:2222/team/fleet.git",
            "git@git.example.org:team/fleet.git",
        ] {
            assert_eq!(address(url), "git.example.org/team/fleet", "{url}");
        }
    }
}

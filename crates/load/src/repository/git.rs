//! What Git says of a checkout, read from its files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;

use crate::files::read_found_text;

pub struct Git {
    pub top: PathBuf,
    pub remotes: Vec<String>,
    pub branch: String,
    /// It is sparse, or a submodule of it is not checked out.
    pub lacks_files: bool,
}

impl Git {
    pub fn around(folder: &Path) -> Option<Self> {
        let top = top_around(folder)?;
        let read = |path: PathBuf| read_found_text(&path).unwrap_or_default();
        // In a worktree or a submodule, `.git` is a file that says where the rest is.
        let own =
            top.join(read(top.join(".git")).strip_prefix("gitdir:").map_or(".git", str::trim));
        let config = read(own.join(read(own.join("commondir")).trim()).join("config"));
        let of_remotes =
            config.split('[').filter(|section| section.starts_with("remote ")).flat_map(str::lines);
        let urls =
            of_remotes.filter_map(|line| line.trim().strip_prefix("url")?.trim().strip_prefix('='));
        let branch =
            read(own.join("HEAD")).trim().trim_start_matches("ref: refs/heads/").to_owned();
        let settings = config.clone() + &read(own.join("config.worktree"));
        let is_sparse = settings
            .lines()
            .any(|line| line.replace([' ', '\t'], "").eq_ignore_ascii_case("sparseCheckout=true"));
        let lacks_files = is_sparse || lacks_submodule(top);
        Some(Self {
            top: top.to_owned(),
            remotes: urls.map(address).collect(),
            branch,
            lacks_files,
        })
    }

    /// A fork or a mirror keeps the name.
    pub fn is_other_than(&self, url: &str) -> bool {
        !self.remotes.is_empty()
            && self.remotes.iter().all(|remote| last_part(remote) != last_part(url))
    }
}

/// The top of the checkout that a path is in.
pub fn top_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// Whether a submodule of the repository at `top` is not checked out.
pub fn lacks_submodule(top: &Path) -> bool {
    let modules = read_found_text(&top.join(".gitmodules")).unwrap_or_default();
    let mut paths = modules
        .lines()
        .filter_map(|line| line.trim().strip_prefix("path")?.trim().strip_prefix('='));
    paths.any(|path| {
        !top.join(path.trim()).read_dir().is_ok_and(|mut entries| entries.next().is_some())
    })
}

/// Whether a `.gitignore` between `top` and the path keeps it out of Git.
pub fn ignores(top: &Path, path: &Path) -> bool {
    let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
    let files = folders.map(|folder| folder.join(".gitignore")).filter(|file| file.is_file());
    files
        .map(Gitignore::new)
        .any(|(rules, _)| rules.matched_path_or_any_parents(path, false).is_ignore())
}

/// The `.gitignore` files of a checkout, each read once.
pub struct Ignored {
    top: Option<PathBuf>,
    files: HashMap<PathBuf, Gitignore>,
}

impl Ignored {
    /// Outside a checkout, nothing is ignored.
    pub fn around(folder: &Path) -> Self {
        Self { top: top_around(folder).map(Path::to_owned), files: HashMap::new() }
    }

    /// By its own name, whatever holds for the folders around it. The nearest file that speaks of it decides.
    pub fn holds(&mut self, path: &Path, is_folder: bool) -> bool {
        let Some(top) = &self.top else { return false };
        let mut folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        let verdict = |folder: &Path| {
            let read = || {
                let file = folder.join(".gitignore");
                if file.is_file() { Gitignore::new(file).0 } else { Gitignore::empty() }
            };
            let found =
                self.files.entry(folder.to_owned()).or_insert_with(read).matched(path, is_folder);
            (!found.is_none()).then(|| found.is_ignore())
        };
        folders.find_map(verdict).unwrap_or_default()
    }
}

/// The host and path of a URL, the same however it is reached.
pub fn address(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let (has_scheme, rest) = url.split_once("://").map_or((false, &*url), |(_, rest)| (true, rest));
    let rest = rest
        .split_once('@')
        .filter(|(login, _)| !login.contains('/'))
        .map_or(rest, |(_, rest)| rest);
    let (host, path) = rest
        .split_once(if has_scheme { &['/'][..] } else { &['/', ':'][..] })
        .unwrap_or((rest, ""));
    format!(
        "{}/{}",
        host.split(':').next().unwrap_or(host),
        path.trim_matches('/').trim_end_matches(".git")
    )
}

/// The host and the owner in an address.
pub fn owner(address: &str) -> &str {
    address.rsplit_once('/').map_or(address, |(owner, _)| owner)
}

pub fn last_part(address: &str) -> &str {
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

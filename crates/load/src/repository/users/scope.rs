//! How far a check has looked, and how far it may write.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::repository::kustomize;
use crate::tools::terraform;
use crate::walk::Checkout;
use crate::{Exclusions, Input, Loaded};

pub struct Scope<'a> {
    pub exclusions: &'a Exclusions,
    /// The real paths of those on the command line.
    given: Vec<PathBuf>,
    /// All that is in them was looked at, which `--entry` prevents.
    is_all_given_read: bool,
    checkouts: Vec<Checkout>,
    /// Where the links in them lead out to. Without Git, nothing says that those places belong with them.
    linked: Vec<PathBuf>,
    /// The files that the objects came from.
    loaded: HashSet<PathBuf>,
}

impl<'a> Scope<'a> {
    pub fn new(input: &Input, exclusions: &'a Exclusions, loaded: &[Loaded]) -> Self {
        let objects = loaded.iter().flat_map(|one| one.install.objects());
        let names: HashSet<String> = objects.filter_map(|object| object.locate("").file).collect();
        let given: Vec<PathBuf> = input.paths.iter().flat_map(|path| path.canonicalize()).collect();
        let entries = given.iter().filter(|path| !is_in_git(path)).flat_map(WalkDir::new).flatten();
        let targets = entries
            .filter(|entry| entry.path_is_symlink())
            .flat_map(|link| link.path().canonicalize());
        let anchors: HashSet<PathBuf> = input.paths.iter().map(|path| anchor(path)).collect();
        Self {
            exclusions,
            is_all_given_read: input.repository.entries.is_empty(),
            checkouts: anchors.iter().map(|anchor| Checkout::around(anchor)).collect(),
            linked: targets
                .filter(|target| !given.iter().any(|path| target.starts_with(path)))
                .collect(),
            loaded: names.iter().flat_map(|name| Path::new(name).canonicalize()).collect(),
            given,
        }
    }

    /// The top of the checkout that a file is in, if that is one of those that were checked.
    pub fn checkout_of(&self, file: &Path) -> Option<PathBuf> {
        if !self.is_given(file) && self.linked.iter().any(|target| file.starts_with(target)) {
            return None;
        }
        let tops = self
            .checkouts
            .iter()
            .filter_map(|checkout| file.ancestors().take_while(|up| checkout.holds(up)).last());
        tops.min().map(Path::to_owned)
    }

    /// Without Git the checkout is only the working folder, which may be someone's home. That is searched only for
    /// the sake of a file that is in an overlay.
    pub fn folders_to_search(&self, checkout: &Path, edited: &[PathBuf]) -> Vec<PathBuf> {
        let mut around = edited
            .iter()
            .flat_map(|file| file.ancestors().take_while(|up| up.starts_with(checkout)));
        if is_in_git(checkout) || around.any(|folder| kustomize::file_in(folder).is_some()) {
            return vec![checkout.to_owned()];
        }
        self.given.iter().filter(|path| path.starts_with(checkout)).cloned().collect()
    }

    pub fn has_read(&self, file: &Path) -> bool {
        let is_visible =
            |rest: &Path| rest.iter().all(|part| !part.as_encoded_bytes().starts_with(b"."));
        let is_found = self.given.iter().any(|path| file.strip_prefix(path).is_ok_and(is_visible));
        self.loaded.contains(file)
            || (is_found && self.is_all_given_read && !self.exclusions.holds(file))
    }

    /// Terraform reads whole folders, so a file that only calls modules was read with those beside it.
    pub fn has_read_module_of(&self, file: &Path) -> bool {
        self.has_read(file) || self.loaded.iter().chain(&self.given).any(|one| is_beside(one, file))
    }

    fn is_given(&self, file: &Path) -> bool {
        self.given.iter().any(|path| file.starts_with(path))
    }
}

fn is_beside(module_file: &Path, other: &Path) -> bool {
    terraform::is_module_file(module_file) && module_file.parent() == other.parent()
}

fn is_in_git(path: &Path) -> bool {
    path.canonicalize()
        .is_ok_and(|real| real.ancestors().any(|folder| folder.join(".git").exists()))
}

/// The folder whose checkout a path on the command line is in. A link that was committed does not choose another.
fn anchor(path: &Path) -> PathBuf {
    let mut folder = PathBuf::from(Component::CurDir.as_os_str());
    for part in path.components() {
        let next = folder.join(part);
        if !next.is_dir() || (next.is_symlink() && is_in_git(&folder)) {
            break;
        }
        folder = next;
    }
    folder
}

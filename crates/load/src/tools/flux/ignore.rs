//! The files that Flux leaves out of a source: `.sourceignore` and `spec.ignore`, in the format of `.gitignore`.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::files::read_found_text;
use crate::repository::tree::Tree;

const FILE_NAME: &str = ".sourceignore";

#[derive(Default)]
pub struct Ignored {
    /// Each rule with its folder. The last that matches decides.
    rules: Vec<Gitignore>,
}

impl Ignored {
    /// The rules that can concern these files of the tree.
    pub fn among(tree: &Tree, files: &[PathBuf]) -> Self {
        let mut folders: Vec<&Path> =
            files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
        folders.sort();
        folders.dedup();
        let mut ignored = Self::default();
        for folder in folders.into_iter().filter(|folder| folder.starts_with(&tree.root)) {
            let file = tree.resolve(folder, FILE_NAME);
            ignored.add(
                folder,
                &file.and_then(|file| read_found_text(&file).ok()).unwrap_or_default(),
            );
        }
        ignored.add(&tree.root, &tree.ignore);
        ignored
    }

    /// Unlike Git, Flux lets a later rule bring back a file of a folder that was left out. So each rule stands alone.
    fn add(&mut self, folder: &Path, text: &str) {
        let rule =
            |line: &str| GitignoreBuilder::new(folder).add_line(None, line).ok()?.build().ok();
        self.rules.extend(text.lines().filter_map(rule).filter(|rule| !rule.is_empty()));
    }

    /// The last rule that matches the path, or a folder around it, decides.
    pub fn holds(&self, path: &Path) -> bool {
        let is_folder = path.is_dir();
        let above = self
            .rules
            .iter()
            .rev()
            .filter(|rule| path != rule.path() && path.starts_with(rule.path()));
        let mut verdicts = above.map(|rule| rule.matched_path_or_any_parents(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

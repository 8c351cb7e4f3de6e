//! The files that Flux leaves out of a source: `.sourceignore` and `spec.ignore`, in the format of `.gitignore`.

use std::path::{Path, PathBuf};

use globset::GlobMatcher;

use crate::files::read_found_text;
use crate::repository::tree::{Tree, glob};

const FILE_NAME: &str = ".sourceignore";

#[derive(Default)]
pub struct Ignored {
    rules: Vec<Rule>,
}

struct Rule {
    folder: PathBuf,
    pattern: GlobMatcher,
    keeps: bool,
}

impl Ignored {
    /// The rules that can concern these files of the tree.
    pub fn among(tree: &Tree, files: &[PathBuf]) -> Self {
        let mut folders: Vec<&Path> = files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
        folders.sort();
        folders.dedup();
        let mut ignored = Self::default();
        for folder in folders.into_iter().filter(|folder| folder.starts_with(&tree.root)) {
            let file = tree.resolve(folder, FILE_NAME);
            ignored.add(folder, &file.and_then(|file| read_found_text(&file).ok()).unwrap_or_default());
        }
        ignored.add(&tree.root, &tree.ignore);
        ignored
    }

    fn add(&mut self, folder: &Path, text: &str) {
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let pattern = line.trim_start_matches('!').trim_end_matches('/');
            let anchor = if pattern.contains('/') { "" } else { "**/" };
            let pattern = glob(&format!("{anchor}{}", pattern.trim_start_matches('/')));
            self.rules.extend(pattern.map(|pattern| Rule {
                folder: folder.to_owned(),
                pattern,
                keeps: line.starts_with('!'),
            }));
        }
    }

    /// The last rule that matches the path, or a folder around it, decides.
    pub fn holds(&self, path: &Path) -> bool {
        let matches = |rule: &&Rule| {
            let parts = path.strip_prefix(&rule.folder).into_iter().flat_map(Path::ancestors);
            parts.filter(|part| !part.as_os_str().is_empty()).any(|part| rule.pattern.is_match(part))
        };
        self.rules.iter().rfind(matches).is_some_and(|rule| !rule.keeps)
    }
}

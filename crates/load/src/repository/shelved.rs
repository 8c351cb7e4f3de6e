//! What a repository keeps without meaning it to be applied: what is archived, and what is commented out.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::documents::Documents;
use super::kustomize;
use super::survey::Survey;

const ARCHIVES: [&str; 9] = [
    "archive",
    "archived",
    "archives",
    "attic",
    "deprecated",
    "disabled",
    "graveyard",
    "old",
    "unused",
];

pub struct Shelved<'g> {
    given: &'g [PathBuf],
    commented_out: HashSet<PathBuf>,
}

impl<'g> Shelved<'g> {
    pub fn find(survey: &Survey, given: &'g [PathBuf], documents: &Documents) -> Self {
        let mut commented_out = HashSet::new();
        for folder in &survey.overlays {
            let text = kustomize::file_in(folder)
                .and_then(|file| documents.text(&file).ok())
                .unwrap_or_default();
            let comments = text.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
            let items = comments.filter_map(|comment| comment.trim_start().strip_prefix("- "));
            let paths = items.filter_map(|item| {
                folder.join(item.split_whitespace().next()?).canonicalize().ok()
            });
            commented_out.extend(paths.filter(|path| !folder.starts_with(path)));
        }
        Self { given, commented_out }
    }

    /// For a path that nothing applies. What was asked for by name is wanted, whatever it is called.
    pub fn holds(&self, path: &Path) -> bool {
        let is_archive = |folder: &Path| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            ARCHIVES.contains(&name.trim_matches('_'))
        };
        let mut below_given =
            path.ancestors().take_while(|part| !self.given.iter().any(|own| own == part));
        below_given.any(|part| is_archive(part) || self.commented_out.contains(part))
    }
}

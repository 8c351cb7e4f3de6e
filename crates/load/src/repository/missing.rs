//! A path that an installer names, and that its source lacks.

use std::path::{Component, Path};

use waitknot::{GapKind, Object};

use super::build::Build;
use super::documents::Documents;
use super::tree::Tree;
use waitknot_object::json::is_unresolved;

/// `field` is where the installer names the path, which starts from `folder`. `what` is a word for what it should be.
pub struct Missing<'a> {
    pub installer: &'a Object,
    pub field: &'a str,
    pub what: &'a str,
    pub folder: &'a Path,
    pub path: &'a str,
}

impl Missing<'_> {
    pub fn build(&self, tree: &Tree, documents: &Documents) -> Build {
        let Self { installer, field, what, folder, path } = *self;
        let cause = format!("there is no {what} {path}");
        if is_unresolved(path) || path.contains('$') {
            return Build::gap(GapKind::Unresolved, format!("{installer} was not built: {cause}"));
        }
        let full_path =
            path.strip_prefix('/').map_or_else(|| folder.join(path), |path| tree.root.join(path));
        if let Some(gap) = documents.excluded(&full_path) {
            return Build::left_out(gap);
        }
        let mut build = Build::failure(installer, field, cause);
        // A controller may make something of a way up past the top, or of a link, that waitknot does not follow.
        let goes_up = full_path.components().any(|part| part == Component::ParentDir);
        let has_link =
            full_path.ancestors().take_while(|part| *part != tree.root).any(Path::is_symlink);
        if goes_up || has_link || full_path.exists() {
            build.failures.iter_mut().for_each(|failure| failure.is_certain = false);
        }
        build
    }
}

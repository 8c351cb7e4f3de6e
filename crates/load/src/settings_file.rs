//! `waitknot.yaml`, which is read without a flag.

use std::path::{Path, PathBuf};

use crate::files::read_found_text;
use crate::repository::relative;
use crate::walk::Checkout;

const FILE_NAME: &str = "waitknot.yaml";

/// The one in a folder that is checked, or else at the top of the checkout. Earlier paths come first.
pub fn find(paths: &[PathBuf]) -> Option<PathBuf> {
    let folders = paths.iter().filter(|path| path.is_dir()).cloned();
    let tops = paths.iter().filter_map(|path| checkout_around(path)).map(|top| from_here(&top));
    let file =
        folders.chain(tops).map(|folder| folder.join(FILE_NAME)).find(|file| is_settings(file))?;
    Some(file.strip_prefix(".").unwrap_or(&file).to_owned())
}

/// The folder that the patterns of `exclude` start from: that of the settings, unless they are kept apart from what
/// is checked. Then it is the top of the checkout, or else the folder that is checked.
pub fn top_for(file: &Path, paths: &[PathBuf]) -> PathBuf {
    let Some(first) = paths.iter().find_map(|path| path.canonicalize().ok()) else {
        return PathBuf::from(".");
    };
    let own = std::path::absolute(file).ok().and_then(|file| file.parent()?.canonicalize().ok());
    own.filter(|own| first.starts_with(own)).or_else(|| checkout_around(&first)).unwrap_or(first)
}

/// A repository that installs waitknot may well have a manifest of that name.
fn is_settings(file: &Path) -> bool {
    let objects = || waitknot::read_objects(&read_found_text(file).ok()?, "").ok();
    let is_inside = || {
        !file.is_symlink()
            || file.parent().is_some_and(|folder| Checkout::around(folder).holds(file))
    };
    file.is_file() && is_inside() && objects().is_none_or(|objects| objects.is_empty())
}

/// Standard input comes from the current folder.
fn checkout_around(path: &Path) -> Option<PathBuf> {
    let real = if path == Path::new("-") { Path::new(".") } else { path }.canonicalize().ok()?;
    real.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}

fn from_here(folder: &Path) -> PathBuf {
    match Path::new(".").canonicalize() {
        Ok(here) if here.starts_with(folder) || folder.starts_with(&here) => {
            relative(folder, &here)
        }
        _ => folder.to_owned(),
    }
}

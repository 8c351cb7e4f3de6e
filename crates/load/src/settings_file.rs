//! `waitknot.yaml`, which is read without a flag.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use waitknot::Settings;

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

/// The folders of the `sources` setting, which start from that of its file.
///
/// Whoever can commit the file must not get just any folder of the machine read. So unless the user has named the
/// file, they must be in its checkout or beside that.
pub fn checkouts(
    file: &Path,
    settings: &Settings,
    is_named: bool,
) -> Result<BTreeMap<String, PathBuf>> {
    let folder =
        std::path::absolute(file)?.parent().context("it is in no folder")?.canonicalize()?;
    let top = checkout_around(&folder).unwrap_or_else(|| folder.clone());
    let is_near = |real: &Path| {
        let within = real.strip_prefix(top.parent().unwrap_or(&top));
        within.is_ok_and(|rest| rest.iter().all(|part| !part.as_encoded_bytes().starts_with(b".")))
    };
    let resolve = |(url, path): (&String, &String)| {
        let shown = format!("{}: sources: {path}", file.display());
        let real = folder.join(path).canonicalize().with_context(|| shown.clone())?;
        ensure!(real.is_dir(), "{shown}: it is not a folder");
        ensure!(
            is_named || real.starts_with(&top) || is_near(&real),
            "{shown}: it is neither in the checkout nor beside it; name the settings with --config to allow that"
        );
        Ok((url.clone(), real))
    };
    settings.sources().iter().map(resolve).collect()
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
    crate::repository::git::top_around(&real).map(Path::to_owned)
}

fn from_here(folder: &Path) -> PathBuf {
    match Path::new(".").canonicalize() {
        Ok(here) if here.starts_with(folder) || folder.starts_with(&here) => {
            relative(folder, &here)
        }
        _ => folder.to_owned(),
    }
}

//! The artifacts that an ArtifactGenerator copies together from other sources.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use waitknot::{Gap, GapKind};

use crate::cleanup::Temporary;
use crate::edited;
use crate::repository::documents::file_name;
use crate::repository::tree::{Tree, glob, walk};
use waitknot_object::Json;

/// Artifacts that are copied from artifacts can double at every step.
const MOST_BYTES: u64 = 256 << 20;
/// What a file takes on a disk, however short.
const FILE_BYTES: u64 = 4 << 10;

/// Makes one entry of `spec.artifacts` in a scratch folder. `source` gives the tree behind an alias.
pub fn make(
    artifact: &Value,
    source: impl Fn(&str) -> Result<Arc<Tree>, Gap>,
) -> Result<Tree, Gap> {
    let unmade = |cause: String| Gap::new(GapKind::Remote, format!("its artifact {cause}"));
    let failed = |error: std::io::Error| unmade(format!("cannot be made: {error}"));
    let scratch = Temporary::folder().map_err(failed)?;
    let (root, mut room) = (scratch.path().to_owned(), MOST_BYTES);
    let mut originals = HashMap::new();
    for copy in artifact.items("copy") {
        if let Some(strategy) = copy.text("strategy").filter(|&strategy| strategy != "Overwrite") {
            return Err(unmade(format!("is made with the {strategy} strategy")));
        }
        let (Some((alias, from)), Some((_, to))) = (split(copy, "from"), split(copy, "to")) else {
            return Err(unmade("copies from or to a path that is not valid".to_owned()));
        };
        let tree = source(alias)?;
        let excluded: Vec<_> = copy.strings("exclude").filter_map(glob).collect();
        for (file, place) in selection(&tree, from, to) {
            let names = [
                file.strip_prefix(&tree.root).unwrap_or(&file),
                &place,
                Path::new(file_name(&file)),
            ];
            let is_excluded =
                excluded.iter().any(|pattern| names.iter().any(|name| pattern.is_match(name)));
            let Some(file) = tree.resolve(&tree.root, &file).filter(|_| !is_excluded) else {
                continue;
            };
            let target: PathBuf = root.join(to).components().chain(place.components()).collect();
            let too_large = || unmade(format!("is larger than {} MiB", MOST_BYTES >> 20));
            room = room
                .checked_sub(file.metadata().map_err(failed)?.len() + FILE_BYTES)
                .ok_or_else(too_large)?;
            edited::read(&file)
                .and_then(|content| scratch.write(&target, content))
                .map_err(failed)?;
            originals.insert(target, tree.original(&file).to_owned());
        }
    }
    Ok(Tree::artifact(root, scratch, originals))
}

/// The alias and the path in `@alias/path`, unless the path could lead out.
fn split<'v>(copy: &'v Value, field: &str) -> Option<(&'v str, &'v str)> {
    let (alias, path) = copy.text(field)?.strip_prefix('@')?.split_once('/')?;
    Path::new(path)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        .then_some((alias, path))
}

/// Each file that `from` selects, and its place below `to`, as `cp` would put it.
fn selection(tree: &Tree, from: &str, to: &str) -> Vec<(PathBuf, PathBuf)> {
    let below = |folder: &Path| {
        walk(folder, |_| true)
            .map(walkdir::DirEntry::into_path)
            .filter(|path| path.is_file())
            .collect::<Vec<_>>()
    };
    let placed = |files: Vec<PathBuf>, top: &Path| {
        files
            .into_iter()
            .filter_map(|file| Some((file.clone(), file.strip_prefix(top).ok()?.to_owned())))
            .collect()
    };
    if let Some(wildcard) = from.find(['*', '?', '[', '{']) {
        let (fixed, pattern) =
            from.split_at(from[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
        let (Some(top), Some(pattern)) = (tree.folder(fixed), glob(pattern)) else {
            return Vec::new();
        };
        let mut files: Vec<(PathBuf, PathBuf)> = placed(below(&top), &top);
        files.retain(|(_, place)| pattern.is_match(place));
        return files;
    }
    let Some(path) = tree.resolve(&tree.root, from) else { return Vec::new() };
    let parent = path.parent().filter(|_| path != tree.root).unwrap_or(&path);
    match path.is_dir() {
        true => placed(below(&path), parent),
        false if to.is_empty() || to.ends_with('/') => placed(vec![path.clone()], parent),
        false => vec![(path, PathBuf::new())],
    }
}

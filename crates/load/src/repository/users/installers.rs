//! The folders that the installers in a file may apply, found without building anything.
//!
//! It errs towards too many: a path counts wherever it fits, whichever repository it is meant for.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::repository::builder::{Builder, Profile};
use crate::repository::documents::Documents;
use crate::repository::documents::is_dumped;
use crate::repository::kustomize;
use crate::repository::tree::{Tree, is_top};
use crate::tools;
use waitknot_object::Json;

pub struct Installers {
    pub file: PathBuf,
    /// Otherwise the paths were picked from its lines.
    pub is_parsed: bool,
    /// Each is a kustomization file, or a folder of which anything may be applied.
    targets: Vec<PathBuf>,
}

impl Installers {
    pub fn in_file(file: &Path, tree: &Tree, documents: &Documents) -> Option<Self> {
        let text = documents.text(file).ok()?;
        let is_named = |Profile { kind: (group, kind), leads, .. }| {
            leads && text.contains(group) && text.contains(kind)
        };
        if !text.contains("path") || !tools::builders().map(Builder::profile).any(is_named) {
            return None;
        }
        let (objects, mut paths) = (documents.objects(file), Vec::new());
        match &objects {
            Ok(objects) => {
                let installers =
                    objects.iter().filter(|object| tools::leads(object) && !is_dumped(object));
                installers.for_each(|installer| add_paths(installer.at("spec"), &mut paths));
            }
            Err(_) => {
                let values = text
                    .lines()
                    .filter_map(|line| line.split_once("path:")?.1.split([',', '}']).next());
                paths.extend(values.map(|value| value.trim().trim_matches(['"', '\'']).to_owned()));
            }
        }
        let bases = || file.ancestors().skip(1).take_while(|base| base.starts_with(&tree.root));
        let targets =
            paths.iter().flat_map(|path| bases().filter_map(move |base| target(tree, base, path)));
        Some(Self { file: file.to_owned(), is_parsed: objects.is_ok(), targets: targets.collect() })
    }

    pub fn applies(&self, file: &Path) -> bool {
        self.targets.iter().any(|target| file.starts_with(target))
    }
}

fn add_paths(value: &Value, paths: &mut Vec<String>) {
    if let Some(path) = value.text("path") {
        let components = value.strings("components").chain(value.strings("kustomize.components"));
        paths.extend(
            components.map(|component| format!("{path}/{component}")).chain([path.to_owned()]),
        );
    }
    let inner = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|map| map.values()));
    inner.for_each(|inner| add_paths(inner, paths));
}

fn target(tree: &Tree, base: &Path, path: &str) -> Option<PathBuf> {
    // A pattern or a variable may mean anything in the folder before it.
    let pattern =
        path.find(['*', '{', '$']).map(|at| path[..at].rsplit_once('/').unwrap_or_default().0);
    let fixed = pattern.unwrap_or(path).trim_start_matches('/');
    // The top fits every repository, and so says nothing of this one.
    if is_top(fixed) {
        return None;
    }
    let folder = tree.resolve(base, fixed)?;
    if pattern.is_some() { Some(folder) } else { kustomize::file_in(&folder).or(Some(folder)) }
}

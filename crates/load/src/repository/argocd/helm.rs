//! An Application's Helm sources.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use waitknot::{GapKind, Object};

use crate::chart::Rendering;
use crate::repository::Repository;
use crate::repository::build::Build;
use crate::repository::charts::{self, unrendered};
use crate::repository::fetch::Remote;
use crate::repository::fields::{Fields, merge, scalar};
use crate::repository::tree::Tree;

pub fn build_local(repository: &Repository, application: &Object, source: &Value, tree: &Tree, folder: &Path) -> Build {
    let mut build = render(repository, application, source, folder, Some(tree));
    build.files.push(folder.join("Chart.yaml"));
    build
}

/// A chart that is not fetched is left to the catalog.
pub fn build_remote(repository: &Repository, application: &Object, source: &Value) -> Build {
    let (Some(fetcher), Some(url), Some(name)) = (&repository.fetcher, source.text("repoURL"), source.text("chart"))
    else {
        return Build::default();
    };
    // Argo CD writes a registry without a scheme.
    let url = if url.contains("://") { url.to_owned() } else { format!("oci://{url}") };
    match fetcher.fetch(&Remote::new(&url, name, scalar(&source["targetRevision"]).as_deref(), false)) {
        Ok(archive) => render(repository, application, source, &archive, None),
        Err(cause) => Build::gap(GapKind::Unreadable, unrendered(application, &cause)),
    }
}

fn render(repository: &Repository, application: &Object, source: &Value, chart: &Path, tree: Option<&Tree>) -> Build {
    let options = &source["helm"];
    let mut value_files = Vec::new();
    for name in options.strings("valueFiles") {
        let (tree, file) = value_file(repository, application, name, chart, tree);
        match file {
            Some(file) => value_files.push(file),
            None if tree && options["ignoreMissingValueFiles"] == true => {}
            None => {
                return Build::gap(
                    GapKind::NotInInput,
                    unrendered(application, &format!("its values in {name} are not in view")),
                );
            }
        }
    }
    let mut values = json!({});
    match (&options["valuesObject"], options.text("values")) {
        (Value::Object(_), _) => values = options["valuesObject"].clone(),
        (_, text) => match waitknot::read_values(text.unwrap_or_default(), "helm.values") {
            Ok(parts) => parts.iter().for_each(|part| merge(&mut values, part)),
            Err(error) => return Build::fault(unrendered(application, &error.to_string())),
        },
    }
    let assignment = |parameter: &Value| {
        let value = scalar(&parameter["value"]).unwrap_or_default();
        let is_list = value.starts_with('{') && value.ends_with('}');
        Some(format!("{}={}", parameter.text("name")?, if is_list { value } else { value.replace(',', "\\,") }))
    };
    let namespace = options.text("namespace").or(application.text("spec.destination.namespace"));
    let rendering = Rendering {
        path: chart.to_owned(),
        shown: None,
        release_name: options.text("releaseName").unwrap_or(application.name()).to_owned(),
        namespace: namespace.unwrap_or_default().to_owned(),
        value_files: value_files.clone(),
        values: Some(values),
        set: options.items("parameters").iter().filter_map(assignment).collect(),
    };
    let mut build = charts::render(repository, application, rendering, options["skipCrds"] == true);
    build.files.extend(value_files);
    build
}

/// Whether the place to look for a file of values is in view, and the file if it is there.
fn value_file(
    repository: &Repository,
    application: &Object,
    name: &str,
    chart: &Path,
    tree: Option<&Tree>,
) -> (bool, Option<PathBuf>) {
    if let Some((lender, path)) = name.strip_prefix('$').and_then(|name| name.split_once('/')) {
        let lender = super::sources(application.at("spec")).iter().find(|source| source["ref"] == lender);
        let tree = lender.and_then(|lender| super::tree(repository, application, lender));
        return (tree.is_some(), tree.and_then(|tree| tree.resolve(&tree.root, path)));
    }
    let Some(tree) = tree.filter(|_| !name.contains("://") && !name.contains(['*', '{'])) else { return (false, None) };
    (true, name.strip_prefix('/').map_or_else(|| tree.resolve(chart, name), |path| tree.resolve(&tree.root, path)))
}

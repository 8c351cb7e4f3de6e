//! An Application's Helm sources.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use waitknot::{GapKind, Object};

use crate::repository::Repository;
use crate::repository::build::Build;
use crate::repository::edits::merge;
use crate::repository::missing::Missing;
use crate::repository::tree::Tree;
use crate::tools::helm::Rendering;
use crate::tools::helm::fetch::Remote;
use crate::tools::helm::installed::{self, Terms, unrendered};
use waitknot_object::Json;
use waitknot_object::json::scalar;

pub fn build_local(
    repository: &Repository,
    application: &Object,
    source: &Value,
    tree: &Tree,
    folder: &Path,
) -> Build {
    let mut build = render(repository, application, source, folder, Some(tree));
    build.files.push(folder.join("Chart.yaml"));
    build
}

/// A chart that is not fetched is left to the catalog.
pub fn build_remote(repository: &Repository, application: &Object, source: &Value) -> Build {
    let (Some(fetcher), Some(url), Some(name)) =
        (&repository.fetcher, source.text("repoURL"), source.text("chart"))
    else {
        return Build::default();
    };
    // Argo CD writes a registry without a scheme.
    let url = if url.contains("://") { url.to_owned() } else { format!("oci://{url}") };
    match fetcher.fetch(&Remote::new(
        &url,
        name,
        scalar(&source["targetRevision"]).as_deref(),
        false,
    )) {
        Ok(archive) => render(repository, application, source, &archive, None),
        Err(cause) => Build::gap(GapKind::Unreadable, unrendered(application, &cause)),
    }
}

fn render(
    repository: &Repository,
    application: &Object,
    source: &Value,
    chart: &Path,
    tree: Option<&Tree>,
) -> Build {
    let options = &source["helm"];
    let mut value_files = Vec::new();
    for name in options.strings("valueFiles") {
        let place = place_of_values(repository, application, name, chart, tree);
        let Some((tree, folder, path)) = place else {
            let cause = format!("its values in {name} are not in view");
            return Build::gap(GapKind::NotInInput, unrendered(application, &cause));
        };
        match path
            .strip_prefix('/')
            .map_or_else(|| tree.resolve(&folder, path), |path| tree.resolve(&tree.root, path))
        {
            Some(file) => value_files.push(file),
            None if options["ignoreMissingValueFiles"] == true => {}
            None => {
                let is_single = application.items("spec.sources").is_empty();
                let field = if is_single { "spec.source.helm.valueFiles" } else { "spec.sources" };
                let missing = Missing {
                    installer: application,
                    field,
                    what: "file of values",
                    folder: &folder,
                    path,
                };
                return missing.build(&tree, &repository.documents);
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
        Some(format!(
            "{}={}",
            parameter.text("name")?,
            if is_list { value } else { value.replace(',', "\\,") }
        ))
    };
    let namespace = options.text("namespace").or(application.text("spec.destination.namespace"));
    let rendering = Rendering {
        path: chart.to_owned(),
        shown: None,
        release_name: options.text("releaseName").unwrap_or(application.name()).to_owned(),
        namespace: namespace.unwrap_or_default().to_owned(),
        value_files: value_files.clone(),
        values: Some(values),
        api_versions: options.strings("apiVersions").map(str::to_owned).collect(),
        kube_version: options.text("kubeVersion").map(str::to_owned),
        set: options.items("parameters").iter().filter_map(assignment).collect(),
    };
    let terms = Terms {
        skips_crds: options.flag("skipCrds"),
        replaces_defaults: false,
        skips_schemas: options.flag("skipSchemaValidation"),
        has_same_values: !options
            .items("parameters")
            .iter()
            .any(|parameter| parameter.flag("forceString"))
            && options.items("fileParameters").is_empty()
            && !options.flag("ignoreMissingValueFiles"),
    };
    let mut build = installed::render(repository, application, rendering, terms);
    build.files.extend(value_files);
    build
}

/// The source of a file of values, the folder that its path starts from and that path, if the source is in view.
fn place_of_values<'n>(
    repository: &Repository,
    application: &Object,
    name: &'n str,
    chart: &Path,
    tree: Option<&Tree>,
) -> Option<(Tree, PathBuf, &'n str)> {
    if name.contains("://") || name.contains(['*', '{']) {
        return None;
    }
    if let Some((lender, path)) = name.strip_prefix('$').and_then(|name| name.split_once('/')) {
        let lender =
            super::sources(application.at("spec")).iter().find(|source| source["ref"] == lender)?;
        let tree = super::tree(repository, application, lender)?;
        let top = tree.root.clone();
        return Some((tree, top, path));
    }
    Some((Tree::checkout(&tree?.root), chart.to_owned(), name))
}

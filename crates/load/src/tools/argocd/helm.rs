//! An Application's Helm sources.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use waitknot::{GapKind, Object};

use super::charted;
use crate::repository::Repository;
use crate::repository::build::Build;
use crate::repository::edits::{merge, slot};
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
    let [url, name] = ["repoURL", "chart"].map(|field| source.text(field).unwrap_or_default());
    // Argo CD writes a registry without a scheme.
    let url = if url.contains("://") { url.to_owned() } else { format!("oci://{url}") };
    let version = scalar(&source["targetRevision"]);
    match repository.fetch_chart(&Remote::new(&url, name, version.as_deref(), false)) {
        Ok(Some(archive)) => render(repository, application, source, &archive, None),
        Ok(None) => made_from_values(repository, application, source, name),
        Err(gap) => Build::gap(gap.kind, unrendered(application, &gap.message)),
    }
}

fn made_from_values(
    repository: &Repository,
    application: &Object,
    source: &Value,
    chart: &str,
) -> Build {
    let Ok(rendering) = rendering(repository, application, source, Path::new(""), None) else {
        return Build::default();
    };
    let made = charted::objects(
        chart,
        &rendering.given_values().unwrap_or_default(),
        &rendering.namespace,
    );
    let objects = made.into_iter().map(|object| object.written_as(application)).collect();
    Build { objects, files: rendering.value_files, ..Build::default() }
}

fn render(
    repository: &Repository,
    application: &Object,
    source: &Value,
    chart: &Path,
    tree: Option<&Tree>,
) -> Build {
    let options = &source["helm"];
    let rendering = match rendering(repository, application, source, chart, tree) {
        Ok(rendering) => rendering,
        Err(build) => return *build,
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
    let value_files = rendering.value_files.clone();
    let mut build = installed::render(repository, application, rendering, terms);
    build.files.extend(value_files);
    build
}

/// An error is all that comes of the source.
fn rendering(
    repository: &Repository,
    application: &Object,
    source: &Value,
    chart: &Path,
    tree: Option<&Tree>,
) -> Result<Rendering, Box<Build>> {
    let options = &source["helm"];
    let mut value_files = Vec::new();
    for name in options.strings("valueFiles") {
        let place = place_of_values(repository, application, name, chart, tree);
        let Some((tree, folder, path)) = place else {
            let cause = format!("its values in {name} are not in view");
            return Err(Build::gap(GapKind::NotInInput, unrendered(application, &cause)).into());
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
                return Err(missing.build(&tree, &repository.documents).into());
            }
        }
    }
    let mut values = json!({});
    match (&options["valuesObject"], options.text("values")) {
        (Value::Object(_), _) => values = options["valuesObject"].clone(),
        (_, text) => match waitknot::read_values(text.unwrap_or_default(), "helm.values") {
            Ok(parts) => parts.iter().for_each(|part| merge(&mut values, part)),
            Err(error) => {
                return Err(Build::fault(unrendered(application, &error.to_string())).into());
            }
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
    // Each `--set` costs a second run of helm.
    let parameters = options.items("parameters").iter();
    let set = parameters
        .filter(|one| set_plainly(&mut values, one).is_none())
        .filter_map(assignment)
        .collect();
    let namespace = options.text("namespace").or(application.text("spec.destination.namespace"));
    let rendering = Rendering {
        path: chart.to_owned(),
        release_name: options.text("releaseName").unwrap_or(application.name()).to_owned(),
        namespace: namespace.unwrap_or_default().to_owned(),
        value_files,
        values: Some(values),
        api_versions: options.strings("apiVersions").map(str::to_owned).collect(),
        kube_version: options.text("kubeVersion").map(str::to_owned),
        set,
        ..Rendering::default()
    };
    Ok(rendering)
}

/// Sets a parameter as `--set` would, unless that takes more of its syntax than a path and a word.
fn set_plainly(values: &mut Value, parameter: &Value) -> Option<()> {
    let (name, text) = (parameter.text("name")?, scalar(&parameter["value"]).unwrap_or_default());
    if name.contains(['[', '\\', ',', '='])
        || text.contains(['{', '\\'])
        || name.split('.').count() > 32
    {
        return None;
    }
    let is_number = |_: &i64| !text.starts_with(['0', '+']) || text == "0";
    *slot(values, name.split('.')) = match text.to_lowercase().as_str() {
        _ if parameter.flag("forceString") => text.into(),
        "true" => true.into(),
        "false" => false.into(),
        "null" => Value::Null,
        _ => text.parse().ok().filter(is_number).map_or_else(|| text.as_str().into(), Value::from),
    };
    Some(())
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
        let tree = super::tree_anywhere(repository, application, lender).ok()??;
        let top = tree.root.clone();
        return Some((tree, top, path));
    }
    Some((Tree::checkout(&tree?.root), chart.to_owned(), name))
}

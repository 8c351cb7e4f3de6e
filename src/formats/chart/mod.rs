//! A chart's templates and values, and what its lookups do to a first install.

mod budget;
mod documents;
mod effects;
pub(crate) mod estimate;
pub(crate) mod lookups;
mod places;
pub(crate) mod template;
pub(crate) mod tree;
pub(crate) mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use serde_json::Value;
use waitknot_object::{Error, Json, Object, read_rendered, read_values};

pub(crate) use budget::Budget;
pub(crate) use values::coalesce;

/// The annotation that makes an object a hook, with its events.
pub(crate) const HOOK: &str = "helm.sh/hook";

/// A chart's templates and values, as one release uses them.
#[derive(Clone, Debug)]
pub struct Chart {
    /// Where findings say that the files are.
    folder: String,
    /// Text by path within the chart.
    files: BTreeMap<String, String>,
    metadata: Value,
    release_name: String,
    namespace: String,
    /// What the user gave, without the chart's defaults.
    given: Value,
    /// The templates that Helm has not rendered. Only these can be said to fail.
    pub(crate) estimated: BTreeSet<String>,
    /// For all analyses together. Without one, each has its own.
    budget: Option<Budget>,
    survey: OnceLock<lookups::Survey>,
    tree: OnceLock<tree::Tree>,
}

impl Chart {
    /// `files` holds text by its path within the chart, with subcharts unpacked under `charts/`.
    /// `folder` is for findings and errors.
    pub fn new(folder: &str, files: BTreeMap<String, String>) -> Result<Self, Error> {
        let folder = folder.trim_end_matches('/');
        let file = joined(folder, "Chart.yaml");
        let text = files
            .get("Chart.yaml")
            .ok_or_else(|| Error::new(folder, None, "it holds no Chart.yaml"))?;
        let metadata = read_values(text, &file)?.pop().unwrap_or_default();
        if metadata.text("name").is_none() {
            return Err(Error::new(&file, None, "the chart has no name"));
        }
        Ok(Self::of(folder, files, metadata))
    }

    pub(crate) fn of(folder: &str, files: BTreeMap<String, String>, metadata: Value) -> Self {
        let release_name = metadata.text("name").unwrap_or_default().to_owned();
        Self {
            folder: folder.into(),
            files,
            metadata,
            release_name,
            namespace: "default".into(),
            given: Value::Null,
            estimated: BTreeSet::new(),
            budget: None,
            survey: OnceLock::new(),
            tree: OnceLock::new(),
        }
    }

    /// Gives the release's name and namespace, and the values that override the chart's own.
    #[must_use]
    pub fn released_as(self, name: &str, namespace: &str, values: Value) -> Self {
        Self {
            release_name: name.into(),
            namespace: namespace.into(),
            given: values,
            survey: OnceLock::new(),
            ..self
        }
    }

    pub(crate) fn within(self, budget: Budget) -> Self {
        Self { budget: Some(budget), ..self }
    }

    fn tree(&self) -> &tree::Tree {
        self.tree.get_or_init(|| tree::of(self))
    }

    /// The name in its `Chart.yaml`.
    pub fn name(&self) -> &str {
        self.metadata.text("name").unwrap_or_default()
    }

    /// The file that Helm calls `template`, as in `shop/charts/db/templates/job.yaml`.
    pub fn file_of(&self, template: &str) -> String {
        joined(&self.folder, &tree::path_of(&self.tree().parts, template))
    }

    /// Reads what `helm template` printed for this chart. Each object points at the template that it came from.
    pub fn read_objects(&self, manifest: &str) -> Result<Vec<Object>, Error> {
        let objects = read_rendered(manifest, &format!("what {} renders", self.name()))?;
        Ok(places::locate(self, manifest, objects))
    }

    /// The templates that fail because a lookup finds nothing, as it does in `helm template`. Each comes with as much
    /// of its manifest as can be told without a cluster.
    pub fn render_despite_lookups(&self) -> BTreeMap<String, String> {
        estimate::despite_lookups(self)
    }

    /// Says that Helm has not rendered a template, so that the analysis judges its failure.
    pub fn set_unrendered(&mut self, template: &str) {
        self.estimated.insert(template.to_owned());
    }
}

fn joined(folder: &str, path: &str) -> String {
    if folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") }
}

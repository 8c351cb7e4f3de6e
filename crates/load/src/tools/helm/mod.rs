//! Charts, rendered by the helm program.

pub(crate) mod completion;
mod failure;
pub(crate) mod fetch;
pub(crate) mod installed;
pub mod learn;
pub(crate) mod package;
mod schema;
mod template;
pub(crate) mod unread;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use waitknot::{Chart, Gap, GapKind, Install, Object};

use crate::fetch::Fetcher;
use crate::files;
use crate::program::Outputs;
use crate::repository::edits::merge;
use crate::walk::Checkout;
use completion::Completed;
use package::Package;
use template::Helm;

pub use failure::Failure;

/// What `helm template` calls a release that has no name.
const UNNAMED_RELEASE: &str = "release-name";
const LONGEST_RELEASE_NAME: usize = 53;

/// How to render the charts that were named, and those that no installer uses.
#[derive(Default)]
pub struct Options {
    value_files: Vec<PathBuf>,
    set: Vec<String>,
    release_name: Option<String>,
    /// As helm's `--set-string`.
    pub set_string: Vec<String>,
    /// A chart's registry has no TLS.
    pub is_plain_http: bool,
    /// Of the cluster that they go into.
    pub capabilities: Capabilities,
    /// What helm has printed.
    pub outputs: Arc<Outputs>,
    /// Each file is read once, since it may be a pipe and there may be several charts.
    values: std::sync::OnceLock<Value>,
}

/// What a chart's templates are told of the cluster.
#[derive(Clone, Debug, Default)]
pub struct Capabilities {
    /// As helm's `--kube-version`.
    pub kube_version: Option<String>,
    /// As helm's `--api-versions`.
    pub api_versions: Vec<String>,
}

impl Options {
    /// As helm's `--values` and `--set`. Without a name, a release is called as its chart is.
    pub fn new(value_files: Vec<PathBuf>, set: Vec<String>, release_name: Option<String>) -> Self {
        Self { value_files, set, release_name, ..Self::default() }
    }

    /// A file that is named and missing is a mistake, whether or not a chart turns up to use it.
    pub(crate) fn read_values(&self) -> Result<()> {
        if self.values.get().is_none() {
            let values = merged_files(&self.value_files)?;
            self.values.get_or_init(|| values);
        }
        Ok(())
    }
}

/// What to render. Of the values, `set` wins over `values`, and that over `value_files`.
#[derive(Clone, Debug, Default)]
pub struct Rendering {
    /// A chart's folder, or a packaged chart.
    pub path: PathBuf,
    /// Where the user keeps it, if `path` is a copy.
    pub shown: Option<PathBuf>,
    /// `.Release.Name`.
    pub release_name: String,
    /// `.Release.Namespace`; empty means `default`.
    pub namespace: String,
    /// The last one wins.
    pub value_files: Vec<PathBuf>,
    /// The values that the installer holds itself.
    pub values: Option<Value>,
    /// Arguments of helm's `--set`.
    pub set: Vec<String>,
    /// Those of its `--set-string`.
    pub set_string: Vec<String>,
    /// What the cluster serves beyond Kubernetes' own groups, as `group/version` and `group/version/Kind`.
    pub api_versions: Vec<String>,
    /// `None` is the newest that both helm and the chart know.
    pub kube_version: Option<String>,
    /// What helm has printed.
    pub outputs: Arc<Outputs>,
}

impl Rendering {
    pub(crate) fn assignments(&self) -> Vec<String> {
        [&self.set[..], &self.set_string].concat()
    }

    /// The installer's own version of Kubernetes wins.
    pub(crate) fn for_cluster(mut self, capabilities: &Capabilities) -> Self {
        self.api_versions.extend(capabilities.api_versions.iter().cloned());
        Self { kube_version: self.kube_version.or(capabilities.kube_version.clone()), ..self }
    }

    /// Without `set`, and without the chart's defaults.
    pub(crate) fn given_values(&self) -> Result<Value> {
        let mut values = merged_files(&self.value_files)?;
        self.values
            .iter()
            .filter(|more| more.is_object())
            .for_each(|more| merge(&mut values, more));
        Ok(values)
    }
}

/// What helm made of a chart.
pub struct Rendered {
    /// Hooks and `crds/` included. They have no installer yet.
    pub objects: Vec<Object>,
    /// Its templates and values, for the analysis of lookups.
    pub chart: Chart,
    /// What helm did not get of the chart.
    pub gaps: Vec<Gap>,
}

/// Whether it names a chart in a registry.
pub fn is_reference(path: &Path) -> bool {
    path.to_string_lossy().starts_with("oci://")
}

/// Whether it is a chart's folder, a packaged chart, or a reference to one.
pub fn is_chart(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    path.join("Chart.yaml").is_file()
        || is_reference(path)
        || (path.is_file() && (name.ends_with(".tgz") || name.ends_with(".tar.gz")))
}

/// Whether the chart in a folder only lends its templates to others, and cannot be installed.
pub fn is_library(folder: &Path) -> bool {
    let text = files::read_found_text(&folder.join("Chart.yaml")).unwrap_or_default();
    waitknot::read_values(&text, "")
        .is_ok_and(|documents| documents.iter().any(|chart| chart["type"] == "library"))
}

/// The copy, if there is one, must outlive the package.
fn open_completed(path: &Path, fetcher: &Fetcher) -> Result<(Package, Option<Completed>)> {
    if completion::lacking(path).is_empty() {
        return Ok((Package::open(path, path, checkout_of(path))?, None));
    }
    let completed = Completed::of(path, &files::name(path), &checkout_of(path), fetcher)?;
    let package = Package::open(&completed.path(), path, checkout_of(&completed.path()))?;
    Ok((package, Some(completed)))
}

/// `is_only_rendered` says that another tool applies what Helm renders. Returns a gap for each dependency that is
/// somewhere else.
pub fn load(
    path: &Path,
    options: &Options,
    namespace: Option<&str>,
    is_only_rendered: bool,
    fetcher: &Fetcher,
    install: &mut Install,
) -> Result<Vec<Gap>> {
    let pulled = fetch::pull_reference(path, options.is_plain_http, fetcher)?;
    let (package, completed) = match &pulled {
        Some(archive) => (Package::open(archive, path, checkout_of(archive))?, None),
        None => open_completed(path, fetcher)?,
    };
    pulled.iter().for_each(|_| install.add_fetched(&package.shown, &package.shown));
    let chart = package.chart()?;
    let release = new_release(&chart, options, namespace.unwrap_or_default(), install)?;
    options.read_values()?;
    let rendering = Rendering {
        path: path.to_owned(),
        release_name: release.name().to_owned(),
        namespace: release.namespace().to_owned(),
        values: options.values.get().cloned(),
        set: options.set.clone(),
        set_string: options.set_string.clone(),
        outputs: options.outputs.clone(),
        ..Rendering::default()
    }
    .for_cluster(&options.capabilities);
    let lacking = match &completed {
        Some(completed) => unread::dependencies(completed, &rendering, &package.shown, false)?,
        None => Default::default(),
    };
    let rendered = render_opened(&package, chart, &rendering).map_err(|error| {
        match lacking.elsewhere.first() {
            // Its templates may call those of a dependency.
            Some(gap) if matches!(error.downcast_ref(), Some(Failure::Refused(_))) => {
                Failure::Unread(gap.clone()).into()
            }
            _ => error,
        }
    });
    let Rendered { mut objects, chart, gaps } = rendered?;
    objects.extend(lacking.objects);
    gaps.into_iter().for_each(|gap| install.add_gap(gap));
    if objects.is_empty() {
        install.add_gap(Gap::new(GapKind::Empty, crate::holds_nothing(path)));
    }
    install.add_chart(&release, chart);
    if is_only_rendered {
        install.extend(objects);
    } else {
        install.extend(objects.into_iter().map(|object| object.applied_by(&release)));
        install.extend([release.clone()]);
    }
    if !lacking.elsewhere.is_empty() {
        install.set_unread(&release);
    }
    Ok(lacking.elsewhere)
}

/// Without Git to tell, a chart may link to what lies beside it, such as a library chart.
pub(crate) fn checkout_of(chart: &Path) -> Checkout {
    let real = chart.canonicalize().unwrap_or_else(|_| chart.to_owned());
    Checkout::around(&real).or_up_to(real.parent().unwrap_or(&real))
}

/// Runs `helm template`. It fetches nothing, reads nothing outside `checkout`, and writes nothing beside the chart.
///
/// An error that is no [`Failure`] means that the chart or its values cannot be read.
pub fn render(rendering: &Rendering, checkout: Checkout, skips_schemas: bool) -> Result<Rendered> {
    let shown = rendering.shown.as_ref().unwrap_or(&rendering.path);
    let mut package = Package::open(&rendering.path, shown, checkout)?;
    if skips_schemas {
        package.skip_schemas();
    }
    render_opened(&package, package.chart()?, rendering)
}

fn render_opened(package: &Package, chart: Chart, rendering: &Rendering) -> Result<Rendered> {
    let namespace = if rendering.namespace.is_empty() { "default" } else { &rendering.namespace };
    let mut values = rendering.given_values()?;
    let mut helm = Helm::new(package, rendering, namespace, &values)?;
    if !rendering.assignments().is_empty() {
        values = helm.given_values()?;
    }
    let mut chart = chart.released_as(&rendering.release_name, namespace, values.clone());
    let manifest = helm.template(&mut chart, &values).map_err(|mut error| {
        if let Some(Failure::Refused(refusal)) = error.downcast_mut() {
            refusal.is_certain &= !has_stand_ins(&values);
        }
        error
    })?;
    Ok(Rendered { objects: chart.read_objects(&manifest)?, chart, gaps: package.gaps.clone() })
}

/// Whether the installer would put something else in: for a variable, a secret's placeholder or what SOPS encrypted.
fn has_stand_ins(values: &Value) -> bool {
    let text = values.to_string();
    ["${", "$ARGOCD_", "{{", "ENC[", "<path:", "ref+", "$KUBE_"]
        .iter()
        .any(|mark| text.contains(mark))
}

/// A release whose name no earlier chart has taken.
fn new_release(
    chart: &Chart,
    options: &Options,
    namespace: &str,
    install: &Install,
) -> Result<Object> {
    let is_taken = |release: &Object| {
        install
            .objects()
            .iter()
            .any(|other| other.name() == release.name() && other.to_string() == release.to_string())
    };
    if let Some(name) = &options.release_name {
        let release = waitknot::tools::helm::release(name, namespace);
        if is_taken(&release) {
            bail!("--release-name names one release, but there are several charts");
        }
        return Ok(release);
    }
    let name = chart.name();
    let is_word = |word: &str| {
        !word.is_empty()
            && word.chars().all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit())
    };
    let is_valid = name.len() < LONGEST_RELEASE_NAME - 3 && name.split(['-', '.']).all(is_word);
    let name = if is_valid { name } else { UNNAMED_RELEASE };
    let names =
        std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}-{number}")));
    names
        .map(|name| waitknot::tools::helm::release(&name, namespace))
        .find(|release| !is_taken(release))
        .context("no free name")
}

/// Read here rather than by helm, which would fetch a URL.
fn merged_files(paths: &[PathBuf]) -> Result<Value> {
    let mut merged = Value::Object(serde_json::Map::new());
    for path in paths {
        let name = path.display().to_string();
        for values in waitknot::read_values(&files::read_text(path)?, &name)? {
            if !values.is_object() {
                bail!("{name}: values must be a map of keys");
            }
            merge(&mut merged, &values);
        }
    }
    Ok(merged)
}

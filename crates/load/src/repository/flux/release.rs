//! Renders a HelmRelease's chart as helm-controller would.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot::{GapKind, Object};

use super::{source, substitute};
use crate::chart::{Rendering, is_chart};
use crate::repository::build::Build;
use crate::repository::cluster::Cluster;
use crate::repository::fetch::Remote;
use crate::repository::fields::{CONFIG_MAP, Fields, Key, is, merge, slot};
use crate::repository::missing::Missing;
use crate::repository::tree::walk;
use crate::repository::{charts, kustomize};

/// Stands for a single value that is secret or not in view.
const UNSEEN_VALUE: &str = "${valuesFrom}";

/// Why a chart was not rendered.
enum Unrendered {
    /// It is somewhere else, which the analysis reports by itself.
    Remote,
    Because(GapKind, String),
    /// This is all that came of it.
    Ended(Box<Build>),
}

pub fn build(cluster: &Cluster<'_>, release: &Object) -> Result<Build> {
    let is_sure = || {
        let has_all_values = values(cluster, release).is_ok_and(|values| !values.to_string().contains("${"));
        let is_here = |(source, _): (Key, _)| is_packaged(&source) || source::is_sure(cluster, &source);
        has_all_values && source_of(cluster, release).is_some_and(is_here)
    };
    let mut build = render(cluster, release)?.of_installer(release, is_sure);
    if build.is_complete() && !build.charts.is_empty() {
        build.outcomes.read.push(release.clone());
    }
    Ok(build)
}

fn render(cluster: &Cluster<'_>, release: &Object) -> Result<Build> {
    let mut files = Vec::new();
    let rendering = match rendering(cluster, release, &mut files) {
        Ok(rendering) => rendering,
        Err(Unrendered::Remote) => return Ok(Build::default()),
        Err(Unrendered::Ended(build)) => return Ok(Build { files, ..*build }),
        Err(Unrendered::Because(kind, cause)) => {
            return Ok(Build { files, ..Build::gap(kind, charts::unrendered(release, &cause)) });
        }
    };
    let skips_crds = release.at("spec.install.crds") == "Skip" || release.at("spec.install.skipCRDs") == true;
    let mut build = charts::render(cluster.repository, release, rendering, skips_crds);
    for renderer in release.items("spec.postRenderers") {
        let edits = super::edits(&renderer["kustomize"]);
        if !edits.is_empty() && !build.objects.is_empty() {
            let (objects, shown) = (std::mem::take(&mut build.objects), format!("the post-renderer of {release}"));
            build.absorb(kustomize::patch(objects, &edits.into(), &shown, &cluster.repository.documents)?);
        }
    }
    build.files.extend(files);
    Ok(build)
}

fn rendering(cluster: &Cluster<'_>, release: &Object, files: &mut Vec<PathBuf>) -> Result<Rendering, Unrendered> {
    let (path, value_files) = chart(cluster, release, files)?;
    let target = release.text("spec.targetNamespace");
    let default_name =
        || target.map_or_else(|| release.name().to_owned(), |target| format!("{target}-{}", release.name()));
    Ok(Rendering {
        path,
        value_files,
        release_name: release.text("spec.releaseName").map_or_else(default_name, str::to_owned),
        namespace: target.unwrap_or(release.namespace()).to_owned(),
        values: Some(values(cluster, release).map_err(|cause| Unrendered::Because(GapKind::NotInInput, cause))?),
        ..Rendering::default()
    })
}

/// The source of its chart, and the fields that say which chart of that source.
fn source_of<'a>(cluster: &'a Cluster<'_>, release: &'a Object) -> Option<(Key, &'a Value)> {
    let reference = Some(release.at("spec.chartRef")).filter(|reference| reference.is_object());
    Some(match reference.map(|reference| Key::of_source(reference, release)) {
        Some(key) if key.kind == "HelmChart" => {
            let holder = cluster.find(&key)?;
            (Key::of_source(holder.at("spec.sourceRef"), holder), holder.at("spec"))
        }
        Some(key) => (key, &Value::Null),
        None => (Key::of_source(release.at("spec.chart.spec.sourceRef"), release), release.at("spec.chart.spec")),
    })
}

fn is_packaged(source: &Key) -> bool {
    matches!(&*source.kind, "HelmRepository" | "OCIRepository")
}

/// The chart's folder or archive, and the files of values that its source adds.
fn chart(
    cluster: &Cluster<'_>,
    release: &Object,
    files: &mut Vec<PathBuf>,
) -> Result<(PathBuf, Vec<PathBuf>), Unrendered> {
    let (source, spec) = source_of(cluster, release).ok_or(Unrendered::Remote)?;
    if is_packaged(&source) {
        let fetcher = cluster.repository.fetcher.as_ref().ok_or(Unrendered::Remote)?;
        let remote = cluster.find(&source).and_then(|source| remote(source, spec)).ok_or(Unrendered::Remote)?;
        if !spec.items("valuesFiles").is_empty() {
            return Err(Unrendered::Because(GapKind::Unsupported, "it takes valuesFiles from a packaged chart".into()));
        }
        let archive = fetcher.fetch(&remote).map_err(|cause| Unrendered::Because(GapKind::Unreadable, cause))?;
        return Ok((archive, Vec::new()));
    }

    let path = spec.text("chart").unwrap_or(".");
    let tree = source::tree(cluster, &source, path).map_err(|_| Unrendered::Remote)?;
    let documents = &cluster.repository.documents;
    let find = |field, what, path: &str| {
        let missing = Missing { installer: release, field, what, folder: &tree.root, path };
        let found = tree.resolve(&tree.root, path.trim_start_matches('/'));
        found.ok_or_else(|| Unrendered::Ended(Box::new(missing.build(&tree, documents))))
    };
    let mut chart = find("spec.chart.spec.chart", "chart", path)?;
    if let Some(gap) = documents.excluded(&chart) {
        return Err(Unrendered::Ended(Box::new(Build::left_out(gap))));
    }
    if spec.is_null() && !is_chart(&chart) {
        // An artifact may hold the chart in a folder of its name.
        let inside =
            walk(&chart, |entry| entry.depth() == 1).map(walkdir::DirEntry::into_path).find(|path| is_chart(path));
        chart = inside.unwrap_or(chart);
    }
    // The user's own folder gives findings their paths, unless an artifact has put other files into the copy.
    let metadata = tree.original(&chart.join("Chart.yaml")).to_owned();
    let original = metadata.parent().filter(|original| tree.is_copy_of(&chart, original)).map(ToOwned::to_owned);
    files.push(metadata);
    let value_files =
        spec.strings("valuesFiles").map(|path| find("spec.chart.spec.valuesFiles", "file of values", path));
    let value_files = value_files.filter(|file| file.is_ok() || spec["ignoreMissingValuesFiles"] != true);
    Ok((original.unwrap_or(chart), value_files.collect::<Result<_, _>>()?))
}

fn remote(source: &Object, spec: &Value) -> Option<Remote> {
    let url = source.text("spec.url")?;
    Some(match source.kind() {
        "OCIRepository" => {
            let version = source.text("spec.ref.semver").or(source.text("spec.ref.tag"));
            let digest = source.text("spec.ref.digest").filter(|_| version.is_none());
            let (repository, name) = url.rsplit_once('/')?;
            let name = digest.map_or_else(|| name.to_owned(), |digest| format!("{name}@{digest}"));
            Remote::new(repository, &name, version, source.at("spec.insecure") == true)
        }
        _ => Remote::new(url, spec.text("chart")?, spec.text("version"), source.at("spec.insecure") == true),
    })
}

/// A chart rendered without some of its values could show a deadlock that the real one lacks.
fn values(cluster: &Cluster<'_>, release: &Object) -> Result<Value, String> {
    let (mut values, mut single) = (json!({}), Vec::new());
    for (reference, key) in release.items("spec.valuesFrom").iter().zip(substitute::inputs(release, "spec.valuesFrom"))
    {
        let holder = cluster.find(&key).filter(|holder| is(holder, CONFIG_MAP) && holder.at("sops").is_null());
        let text =
            holder.and_then(|holder| holder.at("data")[reference.text("valuesKey").unwrap_or("values.yaml")].as_str());
        let named = format!("{} {}", key.kind, key.name);
        match (reference.text("targetPath"), text) {
            (Some(path), _) if path.contains(['[', '\\']) => return Err(format!("{named} sets {path}")),
            (Some(path), text) => single.push((path, text.unwrap_or(UNSEEN_VALUE))),
            (None, Some(text)) => {
                let parts = waitknot::read_values(text, &named).map_err(|error| error.to_string())?;
                parts.iter().for_each(|part| merge(&mut values, part));
            }
            (None, None) => return Err(format!("its values in {named} are not in view")),
        }
    }
    if release.at("spec.values").is_object() {
        merge(&mut values, release.at("spec.values"));
    }
    for (path, text) in single {
        let typed = serde_json::from_str(text).ok().filter(|value: &Value| !value.is_f64());
        *slot(&mut values, path.split('.')) = typed.unwrap_or_else(|| text.into());
    }
    Ok(values)
}

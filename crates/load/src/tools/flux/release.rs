//! Renders a HelmRelease's chart as helm-controller would.

use std::path::PathBuf;

use anyhow::Result;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use waitknot::{GapKind, Object};

use super::source::{self, source_id};
use super::{kustomization, served, substitute};
use crate::repository::Repository;
use crate::repository::build::Build;
use crate::repository::builder::{Builder, Profile, Use};
use crate::repository::cluster::Cluster;
use crate::repository::edits::merge;
use crate::repository::edits::slot;
use crate::repository::missing::Missing;
use crate::repository::sources::Sources;
use crate::repository::tree::walk;
use crate::tools::helm::fetch::Remote;
use crate::tools::helm::installed::{self, Terms};
use crate::tools::helm::{Rendering, is_chart};
use waitknot_object::Id;
use waitknot_object::Json;
use waitknot_object::kinds::CONFIG_MAP;
use waitknot_object::kinds::{HELM_RELEASE, is_package};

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

pub struct HelmRelease;

impl Builder for HelmRelease {
    fn profile(&self) -> Profile {
        Profile { kind: HELM_RELEASE, leads: false, needs_entry: true, applies: true }
    }

    /// Its source and its values may come from any Kustomization.
    fn unseen_inputs(&self, _: &Cluster<'_>, _: &Object) -> usize {
        usize::MAX
    }

    fn build(&self, cluster: &Cluster<'_>, release: &Object) -> Result<Build> {
        let is_sure = || {
            let has_all_values =
                values(cluster, release).is_ok_and(|values| !values.to_string().contains("${"));
            let is_here =
                |(source, _): (Id, _)| is_packaged(&source) || source::is_sure(cluster, &source);
            has_all_values && source_of(cluster, release).is_some_and(is_here)
        };
        let mut build = render(cluster, release)?.of_installer(release, is_sure);
        // Whether a packaged chart is rendered or not, it hides no more installers than one that is left unread.
        if source_of(cluster, release).is_some_and(|(source, _)| is_packaged(&source)) {
            build.elsewhere.append(&mut build.gaps);
        }
        if build.is_complete() && !build.charts.is_empty() {
            build.outcomes.read.push(release.clone());
        }
        Ok(build)
    }

    fn targets(&self, _: &Repository, _: &Object) -> Vec<PathBuf> {
        Vec::new()
    }

    fn uses(&self, sources: &Sources, release: &Object) -> Vec<Use> {
        source::uses(
            sources,
            release.at("spec.chart.spec.sourceRef"),
            release.text("spec.chart.spec.chart"),
        )
    }

    fn has_remote_chart(&self, release: &Object) -> bool {
        let kind =
            release.text("spec.chartRef.kind").or(release.text("spec.chart.spec.sourceRef.kind"));
        matches!(kind, Some("HelmRepository" | "OCIRepository" | "HelmChart"))
    }

    fn chart_names<'o>(&self, release: &'o Object) -> Vec<&'o str> {
        [release.name()].into_iter().chain(release.text("spec.chart.spec.chart")).collect()
    }

    fn decryption_key(&self, _: &Object) -> Option<Id> {
        None
    }
}

fn render(cluster: &Cluster<'_>, release: &Object) -> Result<Build> {
    let mut files = Vec::new();
    let rendering = match rendering(cluster, release, &mut files) {
        Ok(rendering) => rendering,
        Err(Unrendered::Remote) => return Ok(Build::default()),
        Err(Unrendered::Ended(build)) => return Ok(Build { files, ..*build }),
        Err(Unrendered::Because(kind, cause)) => {
            return Ok(Build { files, ..Build::gap(kind, installed::unrendered(release, &cause)) });
        }
    };
    let terms = Terms {
        skips_crds: release.at("spec.install.crds") == "Skip"
            || release.flag("spec.install.skipCRDs"),
        skips_schemas: release.flag("spec.install.disableSchemaValidation"),
        replaces_defaults: !rendering.value_files.is_empty() && rendering.path.is_dir(),
        // A ConfigMap here may not be all there.
        has_same_values: rendering.value_files.is_empty()
            && release.items("spec.valuesFrom").is_empty()
            && release.at("spec.chart.spec.valuesFile").is_null(),
    };
    let mut build = installed::render(cluster.repository, release, rendering, terms);
    for renderer in release.items("spec.postRenderers") {
        let edits = kustomization::edits(&renderer["kustomize"]);
        if !edits.is_empty() && !build.objects.is_empty() {
            let (objects, shown) = (
                build.objects.extract_if(.., |one| !is_package(one.id.kind())).collect(),
                format!("the post-renderer of {release}"),
            );
            build.absorb(cluster.repository.kustomize.patch(
                objects,
                &edits.into(),
                &shown,
                &cluster.repository.documents,
            )?);
        }
    }
    kustomization::add_common_metadata(release, &mut build.objects);
    build.files.extend(files);
    Ok(build)
}

fn rendering(
    cluster: &Cluster<'_>,
    release: &Object,
    files: &mut Vec<PathBuf>,
) -> Result<Rendering, Unrendered> {
    let (path, value_files) = chart(cluster, release, files)?;
    let target = release.text("spec.targetNamespace");
    let default_name = || {
        target.map_or_else(
            || release.name().to_owned(),
            |target| format!("{target}-{}", release.name()),
        )
    };
    Ok(Rendering {
        path,
        value_files,
        release_name: shortened(
            release.text("spec.releaseName").map_or_else(default_name, str::to_owned),
        ),
        api_versions: served::before(cluster, release),
        namespace: target.unwrap_or(release.namespace()).to_owned(),
        values: Some(
            values(cluster, release)
                .map_err(|cause| Unrendered::Because(GapKind::NotInInput, cause))?,
        ),
        ..Rendering::default()
    })
}

/// Helm takes no name of more than 53 characters, so Flux puts a hash in the place of the end.
fn shortened(name: String) -> String {
    const LONGEST: usize = 53;
    const KEPT: usize = 40;
    let (Some(start), true) = (name.get(..KEPT), name.len() > LONGEST) else { return name };
    let hash = digest(&SHA256, name.as_bytes());
    hash.as_ref()[..6].iter().fold(format!("{start}-"), |name, byte| format!("{name}{byte:02x}"))
}

/// The source of its chart, and the fields that say which chart of that source.
fn source_of<'a>(cluster: &'a Cluster<'_>, release: &'a Object) -> Option<(Id, &'a Value)> {
    let reference = Some(release.at("spec.chartRef")).filter(|reference| reference.is_object());
    Some(match reference.map(|reference| source_id(reference, release)) {
        Some(key) if key.kind == "HelmChart" => {
            let holder = cluster.find(&key)?;
            (source_id(holder.at("spec.sourceRef"), holder), holder.at("spec"))
        }
        Some(key) => (key, &Value::Null),
        None => (
            source_id(release.at("spec.chart.spec.sourceRef"), release),
            release.at("spec.chart.spec"),
        ),
    })
}

fn is_packaged(source: &Id) -> bool {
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
        let wanted = cluster.find(&source).and_then(|source| remote(source, spec));
        let archive = cluster.repository.fetch_chart(&wanted.ok_or(Unrendered::Remote)?);
        let archive = archive.map_err(|gap| Unrendered::Because(gap.kind, gap.message))?;
        let archive = archive.ok_or(Unrendered::Remote)?;
        if !spec.items("valuesFiles").is_empty() {
            return Err(Unrendered::Because(
                GapKind::Unsupported,
                "it takes valuesFiles from a packaged chart".into(),
            ));
        }
        return Ok((archive, Vec::new()));
    }

    let path = spec.text("chart").unwrap_or(".");
    let tree = source::tree(cluster, &source, path).map_err(|gap| match gap.kind {
        GapKind::Remote => Unrendered::Remote,
        kind => Unrendered::Because(kind, gap.message),
    })?;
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
        let inside = walk(&chart, |entry| entry.depth() == 1)
            .map(walkdir::DirEntry::into_path)
            .find(|path| is_chart(path));
        chart = inside.unwrap_or(chart);
    }
    // The user's own folder gives findings their paths, unless an artifact has put other files into the copy.
    let metadata = tree.original(&chart.join("Chart.yaml")).to_owned();
    let original = metadata
        .parent()
        .filter(|original| tree.is_copy_of(&chart, original))
        .map(ToOwned::to_owned);
    files.push(metadata);
    let value_files = spec
        .strings("valuesFiles")
        .map(|path| find("spec.chart.spec.valuesFiles", "file of values", path));
    let value_files =
        value_files.filter(|file| file.is_ok() || spec["ignoreMissingValuesFiles"] != true);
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
        _ => Remote::new(
            url,
            spec.text("chart")?,
            spec.text("version"),
            source.at("spec.insecure") == true,
        ),
    })
}

/// A chart rendered without some of its values could show a deadlock that the real one lacks.
fn values(cluster: &Cluster<'_>, release: &Object) -> Result<Value, String> {
    let (mut values, mut single) = (json!({}), Vec::new());
    for (reference, key) in
        release.items("spec.valuesFrom").iter().zip(substitute::inputs(release, "spec.valuesFrom"))
    {
        let holder = cluster
            .find(&key)
            .filter(|holder| holder.is(CONFIG_MAP) && holder.at("sops").is_null());
        let text = holder.and_then(|holder| {
            holder.at("data")[reference.text("valuesKey").unwrap_or("values.yaml")].as_str()
        });
        let named = format!("{} {}", key.kind, key.name);
        match (reference.text("targetPath"), text) {
            (Some(path), _) if path.contains(['[', '\\']) => {
                return Err(format!("{named} sets {path}"));
            }
            (Some(path), text) => single.push((path, text.unwrap_or(UNSEEN_VALUE))),
            (None, Some(text)) => {
                let parts =
                    waitknot::read_values(text, &named).map_err(|error| error.to_string())?;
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

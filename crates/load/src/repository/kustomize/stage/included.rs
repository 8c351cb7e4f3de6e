//! What kustomize would fetch or inflate by itself. It is built apart, and kustomize gets the objects.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use waitknot::text::without_logins;
use waitknot::{Gap, GapKind, UnreadChart};
use waitknot_object::json::scalar;
use waitknot_object::{Json, kinds};

use super::Stage;
use crate::fetch::file::File;
use crate::fetch::git::Revision;
use crate::repository::Repository;
use crate::repository::build::Build;
use crate::repository::edits::{edited, merge, slot};
use crate::repository::kustomize::When;
use crate::repository::kustomize::reference::{Place, RemoteBase};
use crate::repository::tree::Tree;
use crate::tools::helm::fetch::Remote;
use crate::tools::helm::installed::{self, Terms};
use crate::tools::helm::{Rendering, is_chart, unread};

/// This ends remote bases that include each other.
const MAX_DEPTH: usize = 8;

/// The way to what is outside a tree.
#[derive(Clone, Copy)]
pub struct Reach<'r> {
    pub repository: &'r Repository,
    /// How many remote bases lie between here and the repository.
    pub depth: usize,
}

impl Stage<'_> {
    /// Returns the reference to use in its stead.
    pub(super) fn add_remote(&mut self, url: &str, place: &Place<'_>) -> Option<String> {
        let shown = format!("{} has a remote base, {}", place.shown, without_logins(url));
        let reach = self.reach.filter(|reach| reach.depth < MAX_DEPTH);
        let gap = match reach.map_or(Ok(None), |reach| build_remote(reach, url)) {
            Ok(Some(build)) => return self.add_built(build, place),
            Ok(None) => Gap::new(GapKind::Remote, shown),
            Err(gap) => Gap::new(gap.kind, format!("{shown}: {}", gap.message)),
        };
        let line = self.text_at(place).lines().position(|line| line.contains(url));
        let lines = line.map(|index| ("", index as u64 + 1));
        self.add_built(Build::remote(url, gap, |base| base.written_in(place.shown, lines)), place)
    }

    fn add_built(&mut self, mut build: Build, place: &Place<'_>) -> Option<String> {
        // A lookup finds nothing here, whatever the cluster holds.
        build.charts.clear();
        let staged = place.folder.join(format!(".included-{}.yaml", self.files.len()));
        self.add_objects_at(&staged, build);
        Some(place.way_to(&staged))
    }

    fn text_at(&self, place: &Place<'_>) -> String {
        place.file.and_then(|file| self.documents.text(file).ok()).unwrap_or_default()
    }

    /// Returns the references to what its `helmCharts` render.
    pub(super) fn add_charts(&mut self, kustomization: &Value, place: &Place<'_>) -> Vec<String> {
        for chart in kustomization.items("helmChartInflationGenerator") {
            let name = chart.text("chartName").unwrap_or("a chart");
            self.omit(
                GapKind::Unsupported,
                format!("{} inflates {name}, which was not rendered", place.shown),
            );
        }
        let mut references = Vec::new();
        for chart in kustomization.items("helmCharts") {
            let build = self.inflate(kustomization, chart, place);
            references.extend(self.add_built(build, place));
        }
        references
    }

    fn inflate(&self, kustomization: &Value, chart: &Value, place: &Place<'_>) -> Build {
        let (name, version) = (chart.text("name").unwrap_or_default(), scalar(&chart["version"]));
        let home = Path::new(kustomization.text("helmGlobals.chartHome").unwrap_or("charts"));
        let pulled =
            home.join(format!("{name}-{}", version.as_deref().unwrap_or_default())).join(name);
        let local = [pulled, home.join(name)]
            .into_iter()
            .filter_map(|path| self.tree.resolve(place.folder, path))
            .find(|folder| is_chart(folder));
        let mut files = Vec::from_iter(local.as_ref().map(|folder| folder.join("Chart.yaml")));
        let values = self.values(chart, place, &mut files);
        let Some(Reach { repository, .. }) = self.reach else {
            let message = format!("{} inflates {name}, which was not rendered", place.shown);
            return Build { files, ..Build::gap(GapKind::Unsupported, message) };
        };
        let remote = chart.text("repo").filter(|_| local.is_none() && values.is_some());
        let fetch =
            |url| repository.fetch_chart(&Remote::new(url, name, version.as_deref(), false));
        let (path, failure) = match remote.map_or(Ok(local), fetch) {
            Ok(path) => (path, None),
            Err(gap) => (
                None,
                Some(Gap::new(
                    gap.kind,
                    format!("{} inflates {name}: {}", place.shown, gap.message),
                )),
            ),
        };
        let namespace =
            chart.text("namespace").or(kustomization.text("namespace")).unwrap_or_default();
        let release_name = chart.text("releaseName").unwrap_or("release-name");
        let skips_crds = !chart.flag("includeCRDs");
        let mut build = match (path, values) {
            (Some(path), Some(values)) => {
                let rendering = Rendering {
                    path,
                    release_name: release_name.to_owned(),
                    namespace: namespace.to_owned(),
                    values: Some(values),
                    api_versions: chart.strings("apiVersions").map(str::to_owned).collect(),
                    kube_version: scalar(&chart["kubeVersion"]),
                    ..Rendering::default()
                };
                installed::render(
                    repository,
                    &place.shown,
                    rendering,
                    Terms { skips_crds, ..Terms::default() },
                )
            }
            (_, values) => {
                let version = version.as_deref();
                let unread =
                    UnreadChart { name, version, release_name, namespace, values, skips_crds };
                unread::include(&unread, (place.shown, &self.text_at(place)))
            }
        };
        build.objects.retain(|object| {
            !chart.flag("skipHooks") || object.annotation("helm.sh/hook").is_none()
        });
        build.files.extend(files);
        build.gaps.extend(failure);
        build
    }

    /// `None` if a file of them is not in view.
    fn values(&self, chart: &Value, place: &Place<'_>, files: &mut Vec<PathBuf>) -> Option<Value> {
        let mut read = |reference: &str| {
            let file = self.tree.original(&self.tree.resolve(place.folder, reference)?).to_owned();
            files.push(file.clone());
            Some(self.documents.values(&file).ok()?.into_iter().next().unwrap_or_default())
        };
        let (own, inline) = (
            chart.text("valuesFile").map_or(Some(Value::Null), &mut read),
            chart["valuesInline"].clone(),
        );
        let more: Vec<Option<Value>> = chart.strings("additionalValuesFiles").map(read).collect();
        let first = match chart.text("valuesMerge") {
            Some("merge") => vec![inline, own?],
            Some("replace") if inline.is_object() => vec![inline],
            _ => vec![own?, inline],
        };
        let mut values = json!({});
        let layers = first.into_iter().chain(more.into_iter().collect::<Option<Vec<_>>>()?);
        layers.filter(Value::is_object).for_each(|layer| merge(&mut values, &layer));
        Some(values)
    }

    /// A kustomization's namespace holds for the charts that it includes, from the one at `first`.
    pub(super) fn move_packages(&mut self, first: usize, kustomization: &Value) {
        let Some(namespace) = kustomization.text("namespace") else { return };
        for chart in self.packages[first..].iter_mut().filter(|one| one.is(kinds::UNREAD_CHART)) {
            *chart =
                edited(chart, |json| *slot(json, ["metadata", "namespace"]) = namespace.into());
        }
    }
}

/// `None` if it is neither a checkout at hand nor fetched.
fn build_remote(Reach { repository, depth }: Reach<'_>, url: &str) -> Result<Option<Build>, Gap> {
    let documents = &repository.documents;
    let read = |file: PathBuf| {
        let mut build = Build::default();
        build.read(file, documents);
        build
    };
    let Some(RemoteBase { url, revision, path }) = RemoteBase::parse(url) else {
        return Ok(repository.fetch(&File(url), url, "")?.map(read));
    };
    let root = match repository.sources.chosen(&url) {
        Some(root) => Some(root),
        None => repository.fetch(&Revision { url: &url, revision }, &url, revision)?,
    };
    let Some(tree) = root.map(|root| Tree::checkout(&root)) else { return Ok(None) };
    let found = tree.resolve(&tree.root, path);
    let found = found.ok_or_else(|| Gap::new(GapKind::NotInInput, format!("it has no {path}")))?;
    if found.is_file() {
        return Ok(Some(read(found)));
    }
    let reach = Reach { repository, depth: depth + 1 };
    let build =
        repository.kustomize.build(&tree, &found, &json!({}), documents, Some(reach), When::Now);
    let mut build = build.map_err(|error| Gap::new(GapKind::Unreadable, format!("{error:#}")))?;
    // Submodules are not fetched.
    build.failures.iter_mut().for_each(|failure| failure.is_certain = false);
    Ok(Some(build))
}

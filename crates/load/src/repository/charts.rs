//! Renders an installer's chart, with the dependencies that its `charts/` folder lacks.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::Value;
use waitknot::{Gap, GapKind, Object};

use super::Repository;
use super::build::Build;
use super::fetch::Remote;
use super::fields::{CRD, Fields, is, scalar};
use super::tree::{Tree, walk};
use crate::chart::{self, Rendering};

/// This ends the copying when charts depend on each other.
const MAX_NESTING: usize = 4;

pub fn unrendered(installer: &Object, cause: &str) -> String {
    format!("the chart of {installer} was not rendered: {cause}")
}

pub fn render(repository: &Repository, installer: &Object, mut rendering: Rendering, skips_crds: bool) -> Build {
    let shown = repository.documents.name(&rendering.path);
    let mut build = Build::default();
    // The copy must outlive the rendering.
    let mut scratch = None;
    if !lacking(repository, &rendering.path).is_empty() {
        let completed = tempfile::tempdir().map_err(Into::into).and_then(|folder| {
            let copy = scratch.insert(folder).path().join("chart");
            complete(repository, &rendering.path, &copy, &mut build.files, 0).map(|()| copy)
        });
        match completed {
            Ok(copy) => rendering.path = copy,
            Err(error) => {
                return Build {
                    gaps: vec![Gap::new(GapKind::Remote, unrendered(installer, &format!("{error:#}")))],
                    ..build
                };
            }
        }
    }
    rendering.shown = Some(shown.into());
    match chart::render(&rendering) {
        Ok(rendered) => {
            let is_template = |object: &Object| object.template().is_some_and(|file| file.contains("/templates/"));
            let kept =
                rendered.objects.into_iter().filter(|object| !skips_crds || !is(object, CRD) || is_template(object));
            build.objects = kept.map(|object| object.defaulted_to(&rendering.namespace)).collect();
            build.charts.push(rendered.chart);
        }
        Err(error) => build.faults.push(unrendered(installer, &format!("{error:#}"))),
    }
    build
}

/// The dependencies that `helm dependency build` would have to add.
fn lacking(repository: &Repository, chart: &Path) -> Vec<Value> {
    let first = |name| repository.documents.values(&chart.join(name)).ok()?.into_iter().next();
    let (metadata, lock) = (first("Chart.yaml").unwrap_or_default(), first("Chart.lock").unwrap_or_default());
    let there: Vec<String> = walk(&chart.join("charts"), |entry| entry.depth() == 1)
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    let is_there = |name: &str| {
        let is_version = |rest: &str| rest.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
        there.iter().any(|file| {
            file == name || file.strip_prefix(name).and_then(|rest| rest.strip_prefix('-')).is_some_and(is_version)
        })
    };
    let wanted = metadata.items("dependencies").iter().filter(|wanted| wanted.text("repository").is_some());
    let locked = |wanted: &Value| {
        lock.items("dependencies").iter().find(|one| one["name"] == wanted["name"]).unwrap_or(wanted).clone()
    };
    wanted.filter(|wanted| wanted.text("name").is_some_and(|name| !is_there(name))).map(locked).collect()
}

/// Copies a chart, and puts its dependencies into the copy. `used` gets those that are charts of the repository.
fn complete(repository: &Repository, chart: &Path, copy: &Path, used: &mut Vec<PathBuf>, nesting: usize) -> Result<()> {
    let tree = if chart.starts_with(&repository.disk.root) { &repository.disk } else { &Tree::checkout(chart) };
    fs::create_dir_all(copy.join("charts"))?;
    let files = walk(chart, |_| true).map(walkdir::DirEntry::into_path).chain([chart.join(".helmignore")]);
    for file in files {
        if let Some(source) = tree.resolve(chart, &file).filter(|source| source.is_file()) {
            let target = copy.join(file.strip_prefix(chart)?);
            fs::create_dir_all(target.parent().unwrap_or(copy))?;
            fs::copy(source, target)?;
        }
    }
    for (index, dependency) in lacking(repository, chart).iter().enumerate() {
        let [name, url] = ["name", "repository"].map(|field| dependency.text(field).unwrap_or_default());
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || c == '-');
        let target = copy.join("charts").join(if is_plain { name.to_owned() } else { index.to_string() });
        if let Some(path) = url.strip_prefix("file://") {
            let folder = tree.resolve(chart, path).filter(|_| nesting < MAX_NESTING);
            let folder = folder.with_context(|| format!("its dependency {name} is not at {path}"))?;
            used.push(folder.join("Chart.yaml"));
            if !target.exists() {
                complete(repository, &folder, &target, used, nesting + 1)?;
            }
        } else if let Some(fetcher) = &repository.fetcher {
            let remote = Remote::new(url, name, scalar(&dependency["version"]).as_deref(), false);
            fs::copy(fetcher.fetch(&remote).map_err(anyhow::Error::msg)?, target.with_extension("tgz"))?;
        } else {
            bail!("it depends on {name}, which --fetch-charts would pull");
        }
    }
    Ok(())
}

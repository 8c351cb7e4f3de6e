//! Charts of Applications that someone renders by hand, with a file of values for each environment.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use waitknot_object::Json;
use waitknot_object::kinds::{APPLICATION, APPLICATION_SET};

use crate::repository::Repository;
use crate::repository::builder::Root;
use crate::repository::documents::file_name;
use crate::repository::tree::{has_extension, walk};
use crate::tools::helm::Rendering;
use crate::tools::helm::completion::first_document;
use crate::tools::helm::installed::{self, Terms};

/// Where Argo CD usually is.
const NAMESPACE: &str = "argocd";
/// The folders of a chart that hold a file for each environment.
const ENVIRONMENTS: [&str; 5] = ["clusters", "env", "environments", "envs", "values"];

pub fn find(repository: &Repository, charts: &[PathBuf]) -> Vec<Root> {
    let roots = charts.par_iter().filter(|chart| makes_applications(repository, chart));
    roots
        .flat_map(|chart| {
            let environments = environments(chart);
            let rendered: Vec<Root> = environments
                .par_iter()
                .filter_map(|file| render(repository, chart, Some(file)))
                .collect();
            if rendered.is_empty() {
                Vec::from_iter(render(repository, chart, None))
            } else {
                rendered
            }
        })
        .collect()
}

fn makes_applications(repository: &Repository, chart: &Path) -> bool {
    let has_one = |entry: walkdir::DirEntry| {
        let text = repository.documents.text(entry.path()).unwrap_or_default();
        text.contains(APPLICATION.0) && text.contains("kind: Application")
    };
    let metadata = first_document(&chart.join("Chart.yaml"));
    metadata.items("dependencies").iter().any(|one| one["name"] == "argocd-apps")
        || walk(&chart.join("templates"), |_| true).any(has_one)
}

fn environments(chart: &Path) -> Vec<PathBuf> {
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() > 1
            || entry.file_type().is_file()
            || ENVIRONMENTS.contains(&file_name(entry.path()))
    };
    let is_of_one = |entry: &walkdir::DirEntry| {
        let stem = entry.path().file_stem().unwrap_or_default().to_string_lossy();
        entry.file_type().is_file()
            && has_extension(entry.path(), &["yaml", "yml"])
            && (entry.depth() > 1 || (stem.contains("values") && stem != "values"))
    };
    walk(chart, is_searched).filter(is_of_one).map(walkdir::DirEntry::into_path).collect()
}

/// `None` if it makes no Application with these values.
fn render(repository: &Repository, chart: &Path, values: Option<&PathBuf>) -> Option<Root> {
    let rendering = Rendering {
        path: chart.to_owned(),
        release_name: "root".to_owned(),
        namespace: NAMESPACE.to_owned(),
        value_files: Vec::from_iter(values.cloned()),
        ..Rendering::default()
    };
    let mut build = installed::render(
        repository,
        &repository.documents.name(chart),
        rendering,
        Terms::default(),
    );
    build.files.insert(0, chart.join("Chart.yaml"));
    build.charts.clear();
    let leads =
        build.objects.iter().any(|object| object.id.is_any(&[APPLICATION, APPLICATION_SET]));
    let path = values.map_or(chart, PathBuf::as_path).to_owned();
    leads.then_some(Root { path, environment: None, build, leads })
}

//! Renders an installer's chart, with the dependencies that its `charts/` folder lacks.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;
use waitknot::{FailedBuild, Gap, GapKind, Location, Object};

use super::fetch::Remote;
use super::{Failure, Rendering, package};
use crate::cleanup::Temporary;
use crate::edited;
use crate::repository::Repository;
use crate::repository::build::Build;
use crate::repository::tree::{Tree, walk};
use crate::walk::Checkout;
use waitknot_object::Json;
use waitknot_object::json::is_unresolved;
use waitknot_object::json::scalar;
use waitknot_object::kinds::CRD;

/// This ends the copying when charts depend on each other.
const MAX_NESTING: usize = 4;

/// How an installer runs Helm.
#[derive(Clone, Copy)]
pub struct Terms {
    pub skips_crds: bool,
    pub skips_schemas: bool,
    /// Its files of values take the place of the chart's own.
    pub replaces_defaults: bool,
    /// It is sure to give Helm the values that waitknot does.
    pub has_same_values: bool,
}

pub fn unrendered(installer: &Object, cause: &str) -> String {
    format!("the chart of {installer} was not rendered: {cause}")
}

pub fn render(
    repository: &Repository,
    installer: &Object,
    rendering: Rendering,
    terms: Terms,
) -> Build {
    let mut build = Build::default();
    let namespace = rendering.namespace.clone();
    let is_alike = terms.has_same_values
        && has_known_names(&rendering)
        && lacking(repository, &rendering.path).is_empty();
    match completed_and_rendered(repository, terms, rendering, &mut build.files) {
        Ok(rendered) => {
            let is_template = |object: &Object| {
                object.template().is_some_and(|file| file.contains("/templates/"))
            };
            let kept = rendered
                .objects
                .into_iter()
                .filter(|object| !terms.skips_crds || !object.is(CRD) || is_template(object));
            build.objects = kept.map(|object| object.defaulted_to(&namespace)).collect();
            build.charts.push(rendered.chart);
            // A schema that is somewhere else changes no object, so the installer was still read in full.
            build.gaps.extend(rendered.gaps.into_iter().filter(|gap| gap.kind != GapKind::Remote));
        }
        Err(error) => {
            let cause = format!("{error:#}");
            match error.downcast() {
                Ok(Failure::Refused(failure)) => {
                    build.failures.push(FailedBuild {
                        is_certain: failure.is_certain && is_alike,
                        ..failure
                    });
                }
                Ok(Failure::Unread(gap)) => {
                    build.gaps.push(Gap::new(gap.kind, unrendered(installer, &cause)))
                }
                Err(_) => {
                    build.gaps.push(Gap::new(GapKind::Invalid, unrendered(installer, &cause)))
                }
            }
        }
    }
    build
}

fn completed_and_rendered(
    repository: &Repository,
    terms: Terms,
    mut rendering: Rendering,
    used: &mut Vec<PathBuf>,
) -> Result<super::Rendered> {
    let shown = repository.documents.name(&rendering.path);
    if rendering.path.is_dir() && !super::is_chart(&rendering.path) {
        // It may be a submodule that was not fetched.
        bail!(doubtful(format!("{shown} has no Chart.yaml")));
    }
    // The copy must outlive the rendering.
    let scratch;
    if terms.replaces_defaults || !lacking(repository, &rendering.path).is_empty() {
        scratch = Temporary::folder()?;
        let copy = scratch.path().join("chart");
        let mut completion =
            Completion { repository, scratch: &scratch, used, room: package::MOST_BYTES };
        completion.add(&rendering.path, &copy, 0)?;
        if terms.replaces_defaults {
            scratch.write(copy.join("values.yaml"), "")?;
        }
        rendering.path = copy;
    }
    rendering.shown = Some(shown.into());
    let checkout = checkout_of(repository, &rendering.path);
    super::render(&rendering, checkout, terms.skips_schemas)
}

/// Without Git to tell, it reaches as far as the source that the chart is in.
fn checkout_of(repository: &Repository, chart: &Path) -> Checkout {
    let roots = repository.sources.roots().filter(|root| chart.starts_with(root));
    roots.fold(super::checkout_of(chart), |checkout, root| checkout.or_up_to(root))
}

fn doubtful(cause: String) -> Failure {
    Failure::Refused(FailedBuild { cause, location: Location::default(), is_certain: false })
}

/// Whether the installer is sure to give helm the same names.
fn has_known_names(rendering: &Rendering) -> bool {
    !rendering.namespace.is_empty()
        && !is_unresolved(&rendering.release_name)
        && !is_unresolved(&rendering.namespace)
}

/// The dependencies that `helm dependency build` would have to add.
fn lacking(repository: &Repository, chart: &Path) -> Vec<Value> {
    let first = |name| repository.documents.values(&chart.join(name)).ok()?.into_iter().next();
    let (metadata, lock) =
        (first("Chart.yaml").unwrap_or_default(), first("Chart.lock").unwrap_or_default());
    let there: Vec<String> = walk(&chart.join("charts"), |entry| entry.depth() == 1)
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    let is_there = |name: &str| {
        let is_version =
            |rest: &str| rest.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
        there.iter().any(|file| {
            file == name
                || file
                    .strip_prefix(name)
                    .and_then(|rest| rest.strip_prefix('-'))
                    .is_some_and(is_version)
        })
    };
    let wanted =
        metadata.items("dependencies").iter().filter(|wanted| wanted.text("repository").is_some());
    let locked = |wanted: &Value| {
        lock.items("dependencies")
            .iter()
            .find(|one| one["name"] == wanted["name"])
            .unwrap_or(wanted)
            .clone()
    };
    wanted
        .filter(|wanted| wanted.text("name").is_some_and(|name| !is_there(name)))
        .map(locked)
        .collect()
}

/// A copy of a chart, with its dependencies put in.
struct Completion<'a> {
    repository: &'a Repository,
    scratch: &'a Temporary,
    /// Gets the dependencies that are charts of the repository.
    used: &'a mut Vec<PathBuf>,
    room: u64,
}

impl Completion<'_> {
    fn add(&mut self, chart: &Path, copy: &Path, nesting: usize) -> Result<()> {
        let repository = self.repository;
        let tree = if chart.starts_with(&repository.disk.root) {
            &repository.disk
        } else {
            &Tree::checkout(chart)
        };
        let checkout = checkout_of(repository, chart);
        let files = walk(chart, |_| true)
            .map(walkdir::DirEntry::into_path)
            .chain([chart.join(".helmignore")]);
        for file in files.filter(|file| file.is_file()) {
            if !checkout.holds(&file) {
                let message =
                    format!("{} leads out of the checkout", repository.documents.name(&file));
                bail!(Failure::unread(GapKind::Unreadable, message));
            }
            self.copy(&file, &copy.join(file.strip_prefix(chart)?))?;
        }
        for (index, dependency) in lacking(repository, chart).iter().enumerate() {
            let [name, url] =
                ["name", "repository"].map(|field| dependency.text(field).unwrap_or_default());
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || c == '-');
            let target = copy.join("charts").join(if is_plain {
                name.to_owned()
            } else {
                index.to_string()
            });
            if let Some(path) = url.strip_prefix("file://") {
                if nesting == MAX_NESTING {
                    bail!(Failure::unread(
                        GapKind::Limit,
                        format!("its dependencies nest more than {MAX_NESTING} deep")
                    ));
                }
                let Some(folder) =
                    tree.resolve(chart, path).filter(|folder| checkout.holds(folder))
                else {
                    bail!(Failure::unread(
                        GapKind::NotInInput,
                        format!("its dependency {name} is not at {path}")
                    ));
                };
                self.used.push(folder.join("Chart.yaml"));
                if !target.exists() {
                    self.add(&folder, &target, nesting + 1)?;
                }
            } else if let Some(fetcher) = &repository.fetcher {
                let remote =
                    Remote::new(url, name, scalar(&dependency["version"]).as_deref(), false);
                let archive = fetcher
                    .fetch(&remote)
                    .map_err(|cause| Failure::unread(remote.gap_kind(), cause))?;
                self.copy(&archive, &target.with_extension("tgz"))?;
            } else {
                bail!(Failure::unread(
                    GapKind::Remote,
                    format!("it depends on {name}, which --fetch-charts would pull")
                ));
            }
        }
        Ok(())
    }

    fn copy(&mut self, source: &Path, target: &Path) -> Result<()> {
        let size = source.metadata()?.len() + package::FILE_BYTES;
        self.room = self.room.checked_sub(size).ok_or_else(package::too_large)?;
        Ok(self.scratch.write(target, edited::read(source)?)?)
    }
}

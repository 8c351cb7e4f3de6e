//! Renders an installer's chart, with the dependencies that its `charts/` folder lacks.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Result, bail};
use waitknot::{FailedBuild, Gap, GapKind, Location, Object};
use waitknot_object::json::is_unresolved;
use waitknot_object::kinds::CRD;

use super::completion::{Completed, lacking};
use super::{Failure, Rendering, unread};
use crate::repository::Repository;
use crate::repository::build::Build;
use crate::walk::Checkout;

/// How an installer runs Helm.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub skips_crds: bool,
    pub skips_schemas: bool,
    /// Its files of values take the place of the chart's own.
    pub replaces_defaults: bool,
    /// It is sure to give Helm the values that waitknot does.
    pub has_same_values: bool,
}

pub fn unrendered(installer: &dyn Display, cause: &str) -> String {
    format!("the chart of {installer} was not rendered: {cause}")
}

pub fn render(
    repository: &Repository,
    installer: &dyn Display,
    rendering: Rendering,
    terms: Terms,
) -> Build {
    let mut build = Build::default();
    let rendering = Rendering { outputs: repository.options.outputs.clone(), ..rendering };
    let rendering = rendering.for_cluster(&repository.options.capabilities);
    let namespace = rendering.namespace.clone();
    let is_alike =
        terms.has_same_values && has_known_names(&rendering) && lacking(&rendering.path).is_empty();
    match completed_and_rendered(repository, terms, rendering, &mut build) {
        Ok(rendered) => {
            let is_template = |object: &Object| {
                object.template().is_some_and(|file| file.contains("/templates/"))
            };
            let kept = rendered
                .objects
                .into_iter()
                .filter(|object| !terms.skips_crds || !object.is(CRD) || is_template(object));
            build.objects.extend(kept.map(|object| object.defaulted_to(&namespace)));
            build.charts.push(rendered.chart);
            // A schema that is somewhere else changes no object, so the installer was still read in full.
            build.gaps.extend(rendered.gaps.into_iter().filter(|gap| gap.kind != GapKind::Remote));
        }
        Err(error) => {
            let cause = format!("{error:#}");
            match error.downcast() {
                // Its templates may call those of a dependency, or read its defaults.
                Ok(Failure::Refused(_)) if !build.elsewhere.is_empty() => {
                    build.gaps.push(Gap::new(GapKind::Remote, unrendered(installer, &cause)))
                }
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
    build: &mut Build,
) -> Result<super::Rendered> {
    let shown = repository.documents.name(&rendering.path);
    if rendering.path.is_dir() && !super::is_chart(&rendering.path) {
        // It may be a submodule that was not fetched.
        bail!(doubtful(format!("{shown} has no Chart.yaml")));
    }
    let mut checkout = checkout_of(repository, &rendering.path);
    // The copy must outlive the rendering.
    let completed;
    if terms.replaces_defaults || !lacking(&rendering.path).is_empty() {
        completed = Completed::of(&rendering.path, &shown, &checkout, &repository.options.fetcher)?;
        if terms.replaces_defaults {
            completed.drop_defaults()?;
        }
        build.files.extend(completed.used.iter().cloned());
        build.absorb(unread::dependencies(&completed, &rendering, &shown, terms.skips_crds)?);
        rendering.path = completed.path();
        checkout = super::checkout_of(&rendering.path);
    }
    rendering.shown = Some(shown.into());
    super::render(&rendering, checkout, terms.skips_schemas)
}

/// Without Git to tell, it reaches as far as the source that the chart is in.
fn checkout_of(repository: &Repository, chart: &Path) -> Checkout {
    let fetched = repository.documents.fetched_root(chart);
    let roots = repository.sources.roots().chain(&fetched).filter(|root| chart.starts_with(root));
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

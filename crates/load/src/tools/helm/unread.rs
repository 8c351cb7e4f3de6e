//! Charts that a build includes and that are somewhere else. They count for what the catalog and their values say.

use anyhow::Result;
use serde_json::json;
use waitknot::{Gap, GapKind, Object, UnreadChart};
use waitknot_object::json::scalar;

use super::Rendering;
use super::completion::{Completed, first_document};
use crate::repository::build::Build;
use crate::repository::edits::merge;
use crate::tools::argocd::charted;

/// `file` and its text are where it is included.
pub fn include(chart: &UnreadChart<'_>, (file, text): (&str, &str)) -> Build {
    let line = text.lines().position(|line| line.contains("name") && line.contains(chart.name));
    let place = |object: Object| object.written_in(file, line.map(|index| ("", index as u64 + 1)));
    let made = chart
        .values
        .iter()
        .flat_map(|values| charted::objects(chart.name, values, chart.namespace));
    let message = format!("{file} includes the chart {}, which --fetch would pull", chart.name);
    Build {
        objects: made.chain([chart.to_object()]).map(place).collect(),
        elsewhere: vec![Gap::new(GapKind::Remote, message)],
        ..Build::default()
    }
}

/// The dependencies of the chart at `shown` that its values leave switched on.
pub fn dependencies(
    completed: &Completed,
    rendering: &Rendering,
    shown: &str,
    skips_crds: bool,
) -> Result<Build> {
    let mut build = Build::default();
    if completed.unread.is_empty() {
        return Ok(build);
    }
    let mut all = json!({});
    for values in [first_document(&completed.path().join("values.yaml")), rendering.given_values()?]
    {
        if values.is_object() {
            merge(&mut all, &values);
        }
    }
    let file = format!("{shown}/Chart.yaml");
    let text =
        crate::files::read_found_text(&completed.path().join("Chart.yaml")).unwrap_or_default();
    for dependency in &completed.unread {
        let Some(values) = dependency.values(&all) else { continue };
        let version = scalar(&dependency.entry["version"]);
        let is_all_in_view = dependency.parents.is_empty() && rendering.assignments().is_empty();
        let chart = UnreadChart {
            name: dependency.name(),
            version: version.as_deref(),
            release_name: &rendering.release_name,
            namespace: &rendering.namespace,
            values: is_all_in_view
                .then(|| if values.is_object() { values.clone() } else { json!({}) }),
            skips_crds,
        };
        build.absorb(include(&chart, (&file, &text)));
    }
    Ok(build)
}

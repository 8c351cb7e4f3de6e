//! Charts among plain files, rendered without Helm.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use waitknot_object::{Json, Object, kinds};

use crate::diagnostic::{Gap, GapKind};
use crate::formats::chart::template::Templates;
use crate::formats::chart::{Budget, Chart, estimate, tree, values};
use crate::input::{Applier, Install};

const MOST_CHARTS: usize = 16;
/// For all charts together.
const TEMPLATE_STEPS: usize = 6_000_000;

/// Adds each chart in `files` as a release of its own, and returns the paths that belong to charts.
pub(crate) fn add_unrendered(
    files: &BTreeMap<String, String>,
    install: &mut Install,
) -> BTreeSet<String> {
    let is_folder = |folder: &&str| folder.is_empty() || folder.ends_with('/');
    let mut folders: Vec<&str> =
        files.keys().filter_map(|path| path.strip_suffix("Chart.yaml")).filter(is_folder).collect();
    // A chart comes before its subcharts.
    folders.sort_unstable();
    let (mut consumed, mut count) = (BTreeSet::new(), 0);
    let budget = Budget::of(TEMPLATE_STEPS);
    for folder in folders {
        if consumed.contains(&format!("{folder}Chart.yaml")) {
            continue;
        }
        let inside = files
            .range(folder.to_owned()..)
            .map_while(|(path, text)| Some((path.strip_prefix(folder)?, text)));
        let own: BTreeMap<String, String> = inside
            .filter(|(path, _)| is_of_chart(path))
            .map(|(path, text)| (path.to_owned(), text.clone()))
            .collect();
        consumed.extend(own.keys().map(|path| format!("{folder}{path}")));
        count += 1;
        match Chart::new(folder, own) {
            _ if count > MOST_CHARTS => install
                .add_gap(Gap::limit(format!("only the first {MOST_CHARTS} charts were read"))),
            Ok(chart) => add(chart.within(budget.clone()), install),
            Err(error) => install.add_gap(Gap::new(GapKind::Invalid, format!("skipped {error}"))),
        }
    }
    consumed
}

/// A chart at the root may have Terraform or manifests beside it.
fn is_of_chart(path: &str) -> bool {
    match path.split_once('/') {
        Some((folder, _)) => ["templates", "crds", "charts", "ci", "files"].contains(&folder),
        None => ["Chart.", "values", "requirements."].iter().any(|start| path.starts_with(start)),
    }
}

fn add(chart: Chart, install: &mut Install) {
    let namespace = install.facts.namespace.clone().unwrap_or_default();
    let mut releases = (1..).map(|number| match number {
        1 => super::release(chart.name(), &namespace),
        _ => super::release(&format!("{}-{number}", chart.name()), &namespace),
    });
    let Some(release) =
        releases.find(|release| install.facts.charts.iter().all(|(id, _)| *id != release.id))
    else {
        return;
    };
    let mut chart = chart.released_as(
        release.name(),
        if namespace.is_empty() { "default" } else { &namespace },
        json!({}),
    );
    let (objects, estimated) = render(&chart, install);
    chart.estimated = estimated;
    install.add_chart(&release, chart);
    if matches!(install.facts.applier, Some(Applier::Run(kind)) if kind != kinds::HELM_RUN) {
        install.extend(objects);
    } else {
        install.extend(objects.into_iter().map(|object| object.applied_by(&release)));
        install.extend([release]);
    }
}

/// The objects, and the templates that were run.
fn render(chart: &Chart, install: &mut Install) -> (Vec<Object>, BTreeSet<String>) {
    let templates = Templates::new(chart);
    let run = templates.run(&templates.library.rendered(), &|_| json!({}));
    if run.is_cut_short {
        install.add_gap(Gap::limit(format!(
            "the templates of {} take too many steps to render here",
            chart.name()
        )));
        return Default::default();
    }
    templates.budget.spend(run.size());
    for file in templates.library.files.iter().filter(|file| file.is_unreadable()) {
        install.add_gap(Gap::new(
            GapKind::Invalid,
            format!("skipped {}, which could not be parsed", chart.file_of(&file.name)),
        ));
    }
    let (manifest, incomplete) = estimate::manifest(&run);
    for template in incomplete
        .iter()
        .chain(run.failures.iter().map(|site| &site.rendering))
        .collect::<BTreeSet<_>>()
    {
        install.add_gap(Gap::new(
            GapKind::Unsupported,
            format!("not all of {} could be rendered without Helm", chart.file_of(template)),
        ));
    }
    let mut objects = chart.read_objects(&manifest).unwrap_or_else(|error| {
        install.add_gap(Gap::new(GapKind::Invalid, format!("skipped {error}")));
        Vec::new()
    });
    for part in templates.parts.iter().flatten() {
        let is_manifest =
            |path: &str| [".yaml", ".yml", ".json"].iter().any(|ending| path.ends_with(ending));
        for (path, text) in tree::files_under(chart, &format!("{}crds/", part.folder))
            .filter(|(path, _)| is_manifest(path))
        {
            let template = format!("{}{}", part.prefix, &path[part.folder.len()..]);
            match chart.read_objects(&format!("# Source: {template}\n{text}")) {
                Ok(definitions) => objects.extend(definitions),
                Err(_) => install.add_gap(Gap::new(
                    GapKind::Invalid,
                    format!("skipped {}, which is not valid YAML", chart.file_of(&template)),
                )),
            }
        }
    }
    for name in missing_dependencies(chart, &templates) {
        install.add_gap(Gap::new(
            GapKind::Remote,
            format!("{} needs the chart {name}, which is not among the files", chart.name()),
        ));
    }
    (objects, run.outputs.into_iter().map(|(template, _)| template).collect())
}

fn missing_dependencies(chart: &Chart, templates: &Templates<'_>) -> Vec<String> {
    let Some(Some(top)) = templates.parts.first() else { return Vec::new() };
    let is_there = |entry| {
        templates
            .parts
            .iter()
            .flatten()
            .any(|part| part.parent.as_ref().is_some_and(|(_, own)| own == entry))
    };
    let declared = tree::dependencies(chart, top);
    let wanted = declared
        .iter()
        .filter(|entry| values::is_enabled(entry, &templates.values, &templates.values["tags"]));
    wanted
        .filter(|&entry| !is_there(entry))
        .filter_map(|entry| entry.text("name").map(str::to_owned))
        .collect()
}

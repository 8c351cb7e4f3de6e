//! A chart and its subcharts, under the names that Helm gives them.

use serde_json::Value;
use waitknot_object::{Json, read_values};

use super::Chart;

/// Aliases multiply, so a small chart could otherwise have millions.
const MOST_PARTS: usize = 256;
/// The templates, values and `Chart.yaml` of subcharts, counted for each use.
const MOST_BYTES: usize = 16 << 20;

/// A chart's parts. Parents come before their subcharts.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub parts: Vec<Part>,
    /// Some subcharts are past a limit, and left out.
    pub is_cut_short: bool,
}

/// The chart itself, or one use of a subchart.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    /// What Helm puts before its templates' names: `shop/charts/db/`.
    pub prefix: String,
    /// Where its files are within the top chart: `charts/postgres/`.
    pub folder: String,
    /// Its `Chart.yaml`, under its alias if it has one.
    pub metadata: Value,
    /// Its parent's position, and its entry in that parent's `dependencies`.
    pub parent: Option<(usize, Value)>,
}

pub(crate) fn of(chart: &Chart) -> Tree {
    let prefix = format!("{}/", chart.name());
    let mut parts = vec![Part {
        prefix,
        folder: String::new(),
        metadata: chart.metadata.clone(),
        parent: None,
    }];
    let (mut position, mut bytes) = (0, 0);
    while let Some(parent) = parts.get(position).cloned() {
        for part in subcharts(chart, &parent, position) {
            bytes += size(chart, &part);
            if parts.len() == MOST_PARTS || bytes > MOST_BYTES {
                return Tree { parts, is_cut_short: true };
            }
            parts.push(part);
        }
        position += 1;
    }
    Tree { parts, is_cut_short: false }
}

fn size(chart: &Chart, part: &Part) -> usize {
    let starts =
        ["templates/", "values.yaml", "Chart.yaml"].map(|start| format!("{}{start}", part.folder));
    let files = starts.iter().flat_map(|start| files_under(chart, start));
    files.map(|(path, text)| part.prefix.len() + path.len() + text.len()).sum()
}

fn subcharts(chart: &Chart, parent: &Part, position: usize) -> impl Iterator<Item = Part> {
    let charts = format!("{}charts/", parent.folder);
    let folders: Vec<&str> = (files_under(chart, &charts)
        .filter_map(|(path, _)| path.strip_suffix("Chart.yaml")))
    .filter(|folder| folder[charts.len()..].matches('/').count() == 1 && folder.ends_with('/'))
    .collect();
    let declared = dependencies(chart, parent);
    folders.into_iter().flat_map(move |folder| {
        let metadata = read_yaml(chart, folder, "Chart.yaml");
        let mut uses: Vec<Value> =
            declared.iter().filter(|entry| entry["name"] == metadata["name"]).cloned().collect();
        if uses.is_empty() {
            uses.push(Value::Null);
        }
        uses.into_iter().filter_map(move |entry| {
            let name = entry.text("alias").or(metadata.text("name"))?;
            let mut metadata = metadata.clone();
            metadata.as_object_mut()?.insert("name".into(), name.into());
            let prefix = format!("{}charts/{name}/", parent.prefix);
            Some(Part {
                prefix,
                folder: folder.to_owned(),
                metadata,
                parent: Some((position, entry)),
            })
        })
    })
}

pub(crate) fn dependencies(chart: &Chart, part: &Part) -> Vec<Value> {
    match part.metadata.items("dependencies") {
        [] => read_yaml(chart, &part.folder, "requirements.yaml").items("dependencies").to_vec(),
        declared => declared.to_vec(),
    }
}

pub(crate) fn read_yaml(chart: &Chart, folder: &str, name: &str) -> Value {
    let text = chart.files.get(&format!("{folder}{name}"));
    text.and_then(|text| read_values(text, name).ok()?.pop()).unwrap_or_default()
}

pub(crate) fn files_under<'c>(
    chart: &'c Chart,
    folder: &str,
) -> impl Iterator<Item = (&'c str, &'c str)> {
    let from_folder = chart.files.range(folder.to_owned()..);
    from_folder
        .take_while(move |(path, _)| path.starts_with(folder))
        .map(|(path, text)| (&**path, &**text))
}

/// The path within the chart of the file that Helm calls `template`.
pub(crate) fn path_of(parts: &[Part], template: &str) -> String {
    let within =
        |part: &Part| Some(format!("{}{}", part.folder, template.strip_prefix(&part.prefix)?));
    parts.iter().rev().find_map(within).unwrap_or_else(|| template.to_owned())
}

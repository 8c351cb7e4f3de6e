//! Points rendered objects at their templates. A line is given only where the template leaves no doubt about it.

use serde_json::Value;
use waitknot_object::{Object, kinds};

use super::{Chart, joined, tree};

/// Objects larger than this, in fields, get only their first line.
const MOST_FIELDS: usize = 2_000;

pub(super) fn locate(chart: &Chart, manifest: &str, objects: Vec<Object>) -> Vec<Object> {
    let parts = &chart.tree().parts;
    let rendered: Vec<&str> = manifest.lines().collect();
    let place = |object: Object| {
        let path = tree::path_of(parts, object.template().unwrap_or_default());
        let source: Vec<&str> =
            chart.files.get(&path).map(|text| text.lines().collect()).unwrap_or_default();
        let lines = lines(&object, &rendered, &source).unwrap_or_default();
        object.written_in(
            &joined(&chart.folder, &path),
            lines.iter().map(|(field, line)| (&**field, *line)),
        )
    };
    objects.into_iter().map(place).collect()
}

/// The template's line for each field, or zero.
fn lines(object: &Object, rendered: &[&str], source: &[&str]) -> Option<Vec<(String, u64)>> {
    let rendered_at = |field: &str| Some(usize::try_from(object.locate(field).line?).ok()? - 1);
    let kind_at = rendered_at("kind")?;
    let (_, own) = document_around(rendered, kind_at)?;
    let is_kind =
        |line: &str| Some(line.trim_end()) == rendered.get(kind_at).map(|kind| kind.trim_end());
    let source_kind_at = only(source, is_kind)?;
    let (start, written) = document_around(source, source_kind_at)?;

    let written_at = |field: &str| {
        let line = rendered.get(rendered_at(field)?)?.trim_end();
        let key = line.split_inclusive(':').next()?;
        let by_text = || {
            only(own, |other| other.trim_end() == line)
                .and(only(written, |other| other.trim_end() == line))
        };
        let by_key = || {
            only(own, |other| other.starts_with(key))
                .and(only(written, |other| other.starts_with(key)))
        };
        by_text().or_else(by_key).map(|at| (start + at + 1) as u64)
    };
    let mut lines = vec![(String::new(), source_kind_at as u64 + 1)];
    lines.extend(
        fields(object).into_iter().map(|field| (field.clone(), written_at(&field).unwrap_or(0))),
    );
    Some(lines)
}

/// Every field, each after the one around it.
fn fields(object: &Object) -> Vec<String> {
    let mut found: Vec<(String, &Value)> = vec![(String::new(), object.json())];
    let mut position = 0;
    while let Some((field, value)) = found.get(position).cloned() {
        match value {
            Value::Object(map) => {
                found.extend(map.iter().map(|(key, inner)| (format!("{field}[\"{key}\"]"), inner)))
            }
            Value::Array(items) => {
                found.extend((0..).zip(items).map(|(at, item)| (format!("{field}[{at}]"), item)))
            }
            _ => {}
        }
        position += 1;
        if found.len() > MOST_FIELDS || object.is(kinds::CRD) {
            return Vec::new();
        }
    }
    found.into_iter().skip(1).map(|(field, _)| field).collect()
}

/// The lines between the separators around a line, and where they start.
fn document_around<'l, 't>(lines: &'l [&'t str], at: usize) -> Option<(usize, &'l [&'t str])> {
    let is_separator = |line: &&str| line.starts_with("---");
    let start =
        lines.get(..at)?.iter().rposition(is_separator).map_or(0, |separator| separator + 1);
    Some((start, lines[start..].split(is_separator).next()?))
}

fn only(lines: &[&str], matches: impl Fn(&str) -> bool) -> Option<usize> {
    let mut found = (0..lines.len()).filter(|&at| matches(lines[at]));
    let first = found.next()?;
    found.next().is_none().then_some(first)
}

//! Keys that a manifest has twice. kubectl, Helm and Argo CD take the last one, and kustomize refuses to build.

use serde_json::Value;
use waitknot::{DoubledKey, FailedBuild, Object};

/// Says so if the object's document is two, of which only the last counts.
pub fn missing_separator(object: &Object) -> Option<String> {
    let at_top = || object.doubled_keys().iter().filter(|doubled| doubled.path.len() == 1);
    let is_doubled = |key: &str| at_top().any(|doubled| doubled.path[0] == key);
    if !is_doubled("kind") || !is_doubled("metadata") {
        return None;
    }
    let keys: Vec<&str> = at_top().map(|doubled| doubled.path[0].as_str()).collect();
    let place = match object.template() {
        Some(template) => format!("in what {template} renders"),
        None => place(object, at_top().next()?),
    };
    Some(format!(
        "{place}: the keys {} are doubled: a `---` is missing, so only {object} is left",
        keys.join(", ")
    ))
}

/// Why kustomize would not build an object that it has kept to the end.
pub fn refusal_by_kustomize(object: &Object) -> Option<FailedBuild> {
    let doubled = object.doubled_keys().iter().find(|doubled| is_refused(object, &doubled.path))?;
    let named =
        || format!("{}: the key {} is doubled", place(object, doubled), doubled.path.join("."));
    let cause =
        format!("{}; kustomize refuses that", missing_separator(object).unwrap_or_else(named));
    let mut location = object.locate("");
    location.line = Some(doubled.line);
    Some(FailedBuild { cause, location, is_certain: true })
}

fn is_refused(object: &Object, path: &[String]) -> bool {
    // kustomize writes annotations anew, and under Flux labels too.
    let is_rewritten = matches!(path, [top, map, _] if top == "metadata" && (map == "annotations" || map == "labels"));
    let found = path.iter().try_fold(object.json(), |value, key| match value {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        map => map.get(key),
    });
    // A patch may have removed it.
    !is_rewritten && found.is_some()
}

fn place(object: &Object, doubled: &DoubledKey) -> String {
    format!("{}:{}", object.locate("").file.unwrap_or_default(), doubled.line)
}

//! helm fetches whatever a chart's schema refers to, from the network or from any file of this machine.

use serde_json::Value;

pub const FILE_NAME: &str = "values.schema.json";
const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
/// The drafts that are built into helm.
const DRAFTS: [&str; 6] =
    ["", "draft-04/", "draft-06/", "draft-07/", "draft/2019-09/", "draft/2020-12/"];

/// Whether helm can check values against this schema without reading anything else.
pub fn is_self_contained(text: &str) -> bool {
    serde_json::from_str(text).is_ok_and(|schema| !reaches_out(&schema))
}

fn reaches_out(schema: &Value) -> bool {
    match schema {
        Value::Array(items) => items.iter().any(reaches_out),
        Value::Object(fields) => fields.iter().any(|(key, value)| match value {
            Value::String(draft) if key == "$schema" => !is_built_in(draft),
            Value::String(target) => REFERENCES.contains(&key.as_str()) && !target.starts_with('#'),
            inner => reaches_out(inner),
        }),
        _ => false,
    }
}

fn is_built_in(draft: &str) -> bool {
    let path = ["http://json-schema.org/", "https://json-schema.org/"]
        .iter()
        .find_map(|site| draft.strip_prefix(site));
    path.and_then(|path| path.trim_end_matches('#').strip_suffix("schema"))
        .is_some_and(|name| DRAFTS.contains(&name))
}

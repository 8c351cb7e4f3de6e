//! A `helm_release`: its chart, and its values as far as they are known.

use serde_json::{Value, json};
use waitknot_object::Json;

use super::block::Block;
use crate::diagnostic::{Gap, GapKind};
use crate::formats::hcl::functions::documents;
use crate::formats::hcl::value::{is_closed, is_unknown, known_text};

/// No chart nests its values deeper.
const MAX_PATH: usize = 32;

/// Adds what the waits need to the release's stand-in.
pub(super) fn describe(block: &Block, json: &mut Value, gaps: &mut Vec<Gap>) {
    let arguments = &block.arguments;
    let (mut values, mut has_unseen) = (json!({}), false);
    let mut list = |name| {
        has_unseen |= is_unknown(&arguments[name]);
        arguments.items(name)
    };
    let (texts, plain, lists, secrets) =
        (list("values"), list("set"), list("set_list"), [list("set_sensitive"), list("set_wo")]);

    for text in texts.iter().filter(|text| !text.is_null()) {
        match documents(text) {
            Some(parsed)
                if parsed.iter().all(|document| document.as_object().is_some_and(is_closed)) =>
            {
                parsed.into_iter().for_each(|document| merge(&mut values, document));
            }
            // It may override anything that came before.
            _ => (values, has_unseen) = (json!({}), true),
        }
    }
    let settings = plain.iter().chain(lists).map(|setting| (setting, typed(setting)));
    for (setting, value) in
        settings.chain(secrets.into_iter().flatten().map(|secret| (secret, json!("${sensitive}"))))
    {
        match known_text(&setting["name"]) {
            Some(path) => merge(&mut values, nested(&path, value)),
            None => (values, has_unseen) = (json!({}), true),
        }
    }
    if ["set", "set_list"].iter().any(|name| is_unknown(&arguments[name])) {
        values = json!({});
    }
    let chart = known_text(&arguments["chart"]);
    if chart.is_none() {
        gaps.push(Gap::new(
            GapKind::Unresolved,
            format!("the chart of {} is not known", block.address),
        ));
    }
    let mut unknown_paths = Vec::new();
    find_unknown(&values, "", &mut unknown_paths);

    json["spec"]["chart"] = json!({"name": chart.as_deref().map(chart_name), "version": known_text(&arguments["version"]), "isPatched": !arguments["postrender"].is_null() && arguments["postrender"] != json!([]),
"hasUnseenValues": has_unseen, "unknownPaths": unknown_paths});
    json["spec"]["targetNamespace"] = arguments.text("namespace").unwrap_or("default").into();
    json["values"] = values;
    for name in ["atomic", "create_namespace", "skip_crds"] {
        json[name] = arguments[name].clone();
    }
}

/// From a name, a path, an OCI reference or an archive's URL.
fn chart_name(chart: &str) -> &str {
    let last = chart.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let Some(archive) = last.strip_suffix(".tgz") else {
        return last.split([':', '@']).next().unwrap_or_default();
    };
    let is_version =
        |rest: &str| rest.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    archive
        .match_indices('-')
        .find(|(at, _)| is_version(&archive[at + 1..]))
        .map_or(archive, |(at, _)| &archive[..at])
}

/// Helm's `--set` reads booleans, whole numbers and null out of text.
fn typed(setting: &Value) -> Value {
    let value = &setting["value"];
    let parsed = value
        .as_str()
        .filter(|_| setting["type"] != "string")
        .and_then(|text| serde_json::from_str::<Value>(&text.to_lowercase()).ok());
    parsed
        .filter(|parsed| parsed.is_boolean() || parsed.is_i64() || parsed.is_null())
        .unwrap_or_else(|| value.clone())
}

/// `a.b\.c` and a value, as maps within maps. A list is known only to be set.
fn nested(path: &str, value: Value) -> Value {
    let (path, value) = path.split_once('[').map_or((path, value), |(list, _)| (list, json!([{}])));
    let path = path.replace("\\.", "\0");
    let keys: Vec<&str> = path.split('.').take(MAX_PATH).collect();
    keys.into_iter().rev().fold(value, |inner, key| json!({key.replace('\0', "."): inner}))
}

fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.into_iter()
                .for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (base, over) => *base = over,
    }
}

fn find_unknown(value: &Value, path: &str, found: &mut Vec<String>) {
    if is_unknown(value) || value.as_object().is_some_and(|fields| !is_closed(fields)) {
        return found.push(path.to_owned());
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        find_unknown(
            inner,
            &if path.is_empty() { key.clone() } else { format!("{path}.{key}") },
            found,
        );
    }
}

//! A manifest made without Helm. An object of which something that matters is unknown is left out.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use waitknot_object::kinds;

use super::Chart;
use super::documents::{self, Document};
use super::template::{GENERATED, LIVE, Run, Templates, UNKNOWN};

/// Unknown text under these keys adds no wait, and takes none away.
const INERT_KEYS: [&str; 8] = [
    "data",
    "stringData",
    "binaryData",
    "caBundle",
    "resources",
    "securityContext",
    "helm.sh/chart",
    "app.kubernetes.io/version",
];

/// What `helm template` would print, and the templates of which something is left out.
pub(crate) fn manifest(run: &Run) -> (String, Vec<String>) {
    let (mut text, mut incomplete) = (String::new(), Vec::new());
    for document in documents::of(run) {
        match printable(&document) {
            Some(printable) => {
                text += &format!("\n---\n# Source: {}\n{printable}", document.template)
            }
            None => incomplete.push(document.template),
        }
    }
    (text, incomplete)
}

/// The manifest of each template that fails when lookups find nothing but not when they find something.
pub(crate) fn despite_lookups(chart: &Chart) -> BTreeMap<String, String> {
    let templates = Templates::new(chart);
    let files = templates.leading_to_lookups();
    let mut empty = templates.run(&files, &|_| json!({}));
    let found = templates.run(&files, &|_| LIVE.to_string().into());
    let mut manifests = BTreeMap::new();
    if empty.is_cut_short || found.is_cut_short {
        return manifests;
    }
    // Helm stops at the first failure of a template.
    for site in empty.failures.iter().rev() {
        match found.fails_at(site) {
            true => manifests.remove(&site.rendering),
            false => manifests.insert(site.rendering.clone(), String::new()),
        };
    }
    for output in std::mem::take(&mut empty.outputs) {
        if let Some(text) = manifests.get_mut(&output.0) {
            empty.outputs = vec![output];
            *text += &manifest(&empty).0;
        }
    }
    manifests
}

fn printable(document: &Document) -> Option<String> {
    // The analysis takes text with a variable in it as unresolved.
    let text = document.text.replace(UNKNOWN, "${unknown}").replace(GENERATED, "${generated}");
    let is_sound =
        document.is_certain && document.json.is_object() && !hides_a_wait(&document.json);
    // One object that the reader refuses would take all others with it. Definitions are long, and it refuses none.
    let is_plain_definition = document.kind() == kinds::CRD && text == document.text;
    (is_sound && (is_plain_definition || waitknot_object::read_objects(&text, "").is_ok()))
        .then_some(text)
}

fn hides_a_wait(object: &Value) -> bool {
    let mut pending = vec![("", "", object)];
    while let Some((parent, key, value)) = pending.pop() {
        let is_order = ["helm.sh/", "argocd.argoproj.io/", "waitknot.dev/"]
            .iter()
            .any(|tool| key.starts_with(tool));
        match value {
            _ if key.contains(UNKNOWN) => return true,
            _ if INERT_KEYS.contains(&key) || (parent == "annotations" && !is_order) => {}
            Value::String(text) if text.contains(UNKNOWN) => return true,
            Value::Array(items) => pending.extend(items.iter().map(|item| (key, "", item))),
            Value::Object(fields) => {
                pending.extend(fields.iter().map(|(inner, value)| (key, &**inner, value)))
            }
            _ => {}
        }
    }
    false
}

//! Reads YAML and JSON into objects that remember their lines.

use std::sync::Arc;

use serde_json::Value;

use crate::body::Body;
use crate::document::Document;
use crate::lines::Lines;
use crate::syntax::documents;
use crate::{DoubledKey, Error, Json, Object, kinds};

/// Where an object was written.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    pub file: Arc<str>,
    pub lines: Lines,
    pub template: Option<Arc<str>>,
}

impl Object {
    /// The keys that its document has twice, or the first few of many.
    pub fn doubled_keys(&self) -> &[DoubledKey] {
        self.origin.as_ref().map_or(&[], |origin| &origin.lines.doubled)
    }
}

/// Reads the objects in a stream of YAML documents or JSON values, lists of objects included.
/// Documents that have neither `apiVersion` nor `kind` are passed over. `file` is for findings and errors.
pub fn read_objects(text: &str, file: &str) -> Result<Vec<Object>, Error> {
    read(text, file, false)
}

/// The same for what one chart rendered, where a `# Source:` comment holds until the next.
pub fn read_rendered(text: &str, file: &str) -> Result<Vec<Object>, Error> {
    read(text, file, true)
}

/// The lines from which each source holds. Rendered output names one above each document of a template, and above
/// each file of `crds/`. Whatever else follows was appended to that output.
fn sources(text: &str, is_all_rendered: bool) -> Vec<(u64, Option<Arc<str>>)> {
    let (mut sources, mut ends_with_document, mut has_content) = (Vec::new(), false, false);
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(source) = line.strip_prefix("# Source: ") {
            (ends_with_document, has_content) =
                (!is_all_rendered && source.contains("/templates/"), false);
            sources.push((number, Some(source.trim().into())));
        } else if ends_with_document && line.starts_with("---") {
            ends_with_document = !has_content;
            sources.extend(has_content.then_some((number, None)));
        } else if ends_with_document && !has_content {
            has_content = !line.trim().is_empty() && !line.starts_with('#');
        }
    }
    sources
}

fn read(text: &str, file: &str, is_all_rendered: bool) -> Result<Vec<Object>, Error> {
    let templates = sources(text, is_all_rendered);
    let shared_file: Arc<str> = file.into();

    let mut objects = Vec::new();
    let mut pending = documents(text, file, true)?;
    pending.reverse();
    while let Some(mut document) = pending.pop() {
        let list_kind = document.body.text("kind").and_then(|kind| kind.strip_suffix("List"));
        if let Some(kind) =
            list_kind.filter(|kind| document.body.at("items").is_array() || kind.is_empty())
        {
            let typed = |item: Document| of_type(item, document.body.at("apiVersion"), kind);
            pending.extend(document.items.into_iter().rev().map(typed));
            continue;
        }
        if document.body.text("kind").is_none() {
            pending
                .extend(document.items.into_iter().rev().take_while(|_| document.body.is_array()));
            continue;
        }
        let lines = std::mem::take(&mut document.lines);
        let body = document.into_body();
        if let Some((field, cause)) = fault(&body) {
            return Err(Error::new(file, lines.of(field), cause));
        } else if let Some(mut object) = Object::of_body(body) {
            let above = templates.partition_point(|(line, _)| *line <= lines.own);
            let template = templates[..above].last().and_then(|(_, template)| template.clone());
            object.origin = Some(Arc::new(Origin { file: shared_file.clone(), lines, template }));
            object.shrink();
            objects.push(object);
        }
    }
    Ok(objects)
}

/// Reads a stream of YAML documents or JSON values as Kubernetes' own tools would. Empty documents are left out.
pub fn read_values(text: &str, file: &str) -> Result<Vec<Value>, Error> {
    let values =
        documents(text, file, false)?.into_iter().map(|document| document.body.into_value());
    Ok(values.filter(|value| !value.is_null()).collect())
}

/// The API server leaves the type out of the items of a typed list.
fn of_type(mut item: Document, api_version: &Value, kind: &str) -> Document {
    let is_untyped = item.body.at("kind").is_null() || item.body.at("apiVersion").is_null();
    if let Some(fields) = is_untyped.then(|| item.body.as_object_mut()).flatten() {
        fields.entry("kind").or_insert_with(|| kind.into());
        fields.entry("apiVersion").or_insert_with(|| api_version.clone());
    }
    item
}

/// A field that the API server would refuse, where reading on would silently drop an object or a wait.
fn fault(value: &Body) -> Option<(&'static str, String)> {
    let kind = value.text("kind")?;
    let Some(api_version) = value.text("apiVersion") else {
        return value
            .at("metadata.name")
            .is_string()
            .then(|| ("kind", format!("this {kind} has no apiVersion")));
    };
    let is_installer = kinds::is_installer((kinds::group_of(api_version), kind));
    let is_workload = api_version.starts_with("apps/") || api_version.starts_with("batch/");
    if (is_installer || is_workload)
        && value.at("metadata.name").is_null()
        && value.at("metadata.generateName").is_null()
    {
        return Some(("metadata", format!("this {kind} has no metadata.name")));
    }
    let depends_on = value.at("spec.dependsOn");
    let named = |entries: &Vec<Value>| entries.iter().all(|entry| entry.text("name").is_some());
    (is_installer && !depends_on.is_null() && !depends_on.as_array().is_some_and(named)).then(
        || {
            (
                "spec.dependsOn",
                "spec.dependsOn must be a list of entries that each have a name".to_owned(),
            )
        },
    )
}

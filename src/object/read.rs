//! Reads YAML and JSON into objects that remember their lines.

use std::fmt;
use std::sync::Arc;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Spanned};

use super::{Json, Object, json};
use crate::Error;

/// Deep enough for a CRD's schema, shallow enough for a module's stack.
const MAX_DEPTH: usize = 128;

/// Where an object was written.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    pub file: Arc<str>,
    pub lines: Lines,
    pub template: Option<Arc<str>>,
}

/// The line of a field, and of those within it. Zero is unknown.
#[derive(Clone, Debug, Default)]
pub(super) struct Lines {
    line: u64,
    fields: Vec<(String, Lines)>,
}

impl Lines {
    pub fn of(&self, field: &str) -> Option<u64> {
        let mut found = self;
        for key in json::keys(field) {
            let Some((_, inner)) = found.fields.iter().rfind(|(name, _)| name == key) else { break };
            found = inner;
        }
        (found.line > 0).then_some(found.line)
    }

    fn take(&mut self, key: &str) -> Self {
        self.fields
            .iter_mut()
            .rfind(|(name, _)| name == key)
            .map(|(_, lines)| std::mem::take(lines))
            .unwrap_or_default()
    }
}

impl<'f> FromIterator<(&'f str, u64)> for Lines {
    fn from_iter<I: IntoIterator<Item = (&'f str, u64)>>(fields: I) -> Self {
        let mut root = Self::default();
        for (field, line) in fields {
            let mut found = &mut root;
            for key in json::keys(field) {
                let known = found.fields.iter().position(|(name, _)| name == key).unwrap_or(found.fields.len());
                if known == found.fields.len() {
                    found.fields.push((key.to_owned(), Self { line, fields: Vec::new() }));
                }
                found = &mut found.fields[known].1;
            }
            found.line = line;
        }
        root
    }
}

/// Reads the objects in a stream of YAML documents or JSON values, lists of objects included.
/// Documents that have neither `apiVersion` nor `kind` are passed over. `file` is for findings and errors.
pub fn read_objects(text: &str, file: &str) -> Result<Vec<Object>, Error> {
    // `helm template` names each object's source in a comment.
    let templates: Vec<(u64, Arc<str>)> = ((1..).zip(text.lines()))
        .filter_map(|(number, line)| Some((number, line.strip_prefix("# Source: ")?.trim().into())))
        .collect();
    let shared_file: Arc<str> = file.into();

    let mut objects = Vec::new();
    let mut pending = documents(text, file)?;
    pending.reverse();
    while let Some(Document(mut value, mut lines)) = pending.pop() {
        let list_kind = value.text("kind").and_then(|kind| kind.strip_suffix("List")).map(str::to_owned);
        if let Some(kind) = list_kind.filter(|kind| value["items"].is_array() || kind.is_empty()) {
            let mut items = value["items"].take();
            for item in items.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
                // The API server leaves these out of the items of a typed list.
                item.entry("kind").or_insert_with(|| kind.as_str().into());
                item.entry("apiVersion").or_insert_with(|| value["apiVersion"].clone());
            }
            pending.push(Document(items, lines.take("items")));
        } else if let Value::Array(items) = value {
            let located = items.into_iter().zip(lines.fields).map(|(item, (_, lines))| Document(item, lines));
            pending.extend(located.rev());
        } else if let Some(fault) = fault(&value) {
            return Err(Error::new(file, lines.of(fault.0), fault.1));
        } else if let Some(mut object) = Object::new(value) {
            let above = templates.partition_point(|(line, _)| *line <= lines.line);
            let template = templates[..above].last().map(|(_, template)| template.clone());
            object.origin = Some(Arc::new(Origin { file: shared_file.clone(), lines, template }));
            objects.push(object);
        }
    }
    Ok(objects)
}

/// Reads a stream of YAML documents or JSON values as Kubernetes' own tools would. Empty documents are left out.
pub fn read_values(text: &str, file: &str) -> Result<Vec<Value>, Error> {
    Ok(documents(text, file)?.into_iter().map(|document| document.0).filter(|value| !value.is_null()).collect())
}

/// A field that the API server would refuse, where reading on would silently drop an object or a wait.
fn fault(value: &Value) -> Option<(&'static str, String)> {
    let kind = value.text("kind")?;
    let Some(api_version) = value.text("apiVersion") else {
        return value.at("metadata.name").is_string().then(|| ("kind", format!("this {kind} has no apiVersion")));
    };
    let is_flux = api_version.contains(".toolkit.fluxcd.io/");
    let is_workload = api_version.starts_with("apps/") || api_version.starts_with("batch/");
    let metadata = &value["metadata"];
    if (is_flux || is_workload) && metadata["name"].is_null() && metadata["generateName"].is_null() {
        return Some(("metadata", format!("this {kind} has no metadata.name")));
    }
    let depends_on = value.at("spec.dependsOn");
    let named = |entries: &Vec<Value>| entries.iter().all(|entry| entry.text("name").is_some());
    (is_flux && !depends_on.is_null() && !depends_on.as_array().is_some_and(named))
        .then(|| ("spec.dependsOn", "spec.dependsOn must be a list of entries that each have a name".to_owned()))
}

fn documents(text: &str, file: &str) -> Result<Vec<Document>, Error> {
    let text = text.trim_start_matches('\u{feff}');
    let mut options = serde_saphyr::Options::default();
    // Charts often render a key twice, and Kubernetes takes the last.
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.with_snippet = false;
    options.legacy_octal_numbers = true;
    options.strict_indentation = false;
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    if let Some(budget) = &mut options.budget {
        // Limits grow with the text, so that a cluster's dump fits and an alias bomb does not.
        let room = text.len().saturating_mul(2).saturating_add(250_000);
        (budget.max_events, budget.max_nodes, budget.max_documents) = (room, room, room);
        (budget.max_aliases, budget.max_anchors, budget.max_merge_keys) = (room, room, room);
        budget.max_total_scalar_bytes = room.saturating_mul(16);
        budget.max_depth = MAX_DEPTH;
        budget.enforce_alias_anchor_ratio = false;
    }
    match serde_saphyr::from_multiple_with_options::<Spanned<Document>>(text, options) {
        Ok(documents) => Ok(documents.into_iter().map(Document::located).collect()),
        // JSON values may follow each other with no `---`, and use escapes that YAML lacks.
        Err(error) => json_stream(text).ok_or_else(|| {
            let cause = error.render();
            let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
            Error::new(file, error.location().map(|location| location.line()), cause)
        }),
    }
}

fn json_stream(text: &str) -> Option<Vec<Document>> {
    serde_json::Deserializer::from_str(text)
        .into_iter()
        .collect::<Result<_, _>>()
        .ok()
        .map(|values: Vec<Value>| values.into_iter().map(Document::without_lines).collect())
}

struct Document(Value, Lines);

impl Document {
    fn located(spanned: Spanned<Self>) -> Self {
        let Self(value, lines) = spanned.value;
        Self(value, Lines { line: spanned.referenced.line(), ..lines })
    }

    fn without_lines(value: Value) -> Self {
        // Lists are walked together with their lines.
        let blanks =
            |list: &Value| Lines { line: 0, fields: vec![Default::default(); list.as_array().map_or(0, Vec::len)] };
        let mut lines = blanks(&value);
        lines.fields.push(("items".into(), blanks(&value["items"])));
        Self(value, lines)
    }
}

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(DocumentVisitor)
    }
}

struct DocumentVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Document, E> {
            Ok(Document(value.into(), Lines::default()))
        }
    )*};
}

impl<'de> Visitor<'de> for DocumentVisitor {
    type Value = Document;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Document, E> {
        Ok(Document(Value::Null, Lines::default()))
    }

    fn visit_none<E: serde::de::Error>(self) -> Result<Document, E> {
        self.visit_unit()
    }

    fn visit_bytes<E: serde::de::Error>(self, _: &[u8]) -> Result<Document, E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Document, A::Error> {
        let (mut items, mut lines) = (Vec::new(), Lines::default());
        while let Some(Document(item, inner)) = access.next_element()?.map(Document::located) {
            lines.fields.push((items.len().to_string(), inner));
            items.push(item);
        }
        Ok(Document(items.into(), lines))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Document, A::Error> {
        let (mut map, mut lines) = (Map::new(), Lines::default());
        while let Some(key) = access.next_key::<Spanned<Document>>()? {
            let Document(value, inner) = access.next_value()?;
            let name = json::scalar(&key.value.0).unwrap_or_default();
            lines.fields.push((name.clone(), Lines { line: key.referenced.line(), ..inner }));
            map.insert(name, value);
        }
        Ok(Document(map.into(), lines))
    }
}

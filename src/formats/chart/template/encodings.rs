//! YAML, JSON and base64.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value as Json;

use super::text::quoted;
use super::value::{DOUBT, Heap, MARKS, Value};

/// Reading YAML costs about this many times what copying does.
const READING_COST: usize = 16;
/// With aliases a short text may stand for many nodes.
const ALIAS_COST: usize = 250_000;

pub(super) fn call(heap: &mut Heap, function: &str, arguments: &[Value]) -> Option<Value> {
    let [value] = arguments else { return None };
    let text = match (function, value) {
        (_, Value::Opaque(_)) => return None,
        ("b64enc", _) => STANDARD.encode(value.known()?),
        ("b64dec", _) => String::from_utf8(STANDARD.decode(value.known()?).ok()?).ok()?,
        ("toJson" | "toRawJson", _) => heap.json(value)?.to_string(),
        ("toPrettyJson", _) => format!("{:#}", heap.json(value)?),
        ("toYaml" | "toYamlPretty", _) => {
            let json = heap.json(value)?;
            heap.spend_bytes(indenting(&json, 0))?;
            yaml(&json)
        }
        ("fromYaml" | "fromJson", Value::Text(text)) => {
            return read(heap, text, Json::Object(Default::default()));
        }
        ("fromYamlArray" | "fromJsonArray", Value::Text(text)) => {
            return read(heap, text, Json::Array(Vec::new()));
        }
        _ => return None,
    };
    Some(heap.text(&text))
}

fn read(heap: &mut Heap, text: &str, empty: Json) -> Option<Value> {
    heap.spend_bytes(text.len() * READING_COST)?;
    if text.contains(DOUBT) {
        return None;
    }
    let json = waitknot_object::read_values(text, "")
        .ok()
        .or_else(|| heap.spend(ALIAS_COST).and(None))?
        .into_iter()
        .next();
    let json = json.unwrap_or_else(|| empty.clone());
    (json.is_object() == empty.is_object() && json.is_array() == empty.is_array())
        .then(|| heap.load(&json))
}

/// The bytes of margin that writing it as YAML makes. Each level indents all that is within it anew.
fn indenting(json: &Json, depth: usize) -> usize {
    let lines = |text: &str| text.matches('\n').count().saturating_mul(depth * depth);
    match json {
        Json::Array(items) => {
            items.iter().map(|item| indenting(item, depth + 1)).fold(0, usize::saturating_add)
        }
        Json::Object(fields) => {
            (fields.iter().flat_map(|(key, value)| [lines(key), indenting(value, depth + 1)]))
                .fold(0, usize::saturating_add)
        }
        other => other.as_str().map_or(0, lines),
    }
}

/// Block style, as Helm writes it, since charts indent the result and search it.
fn yaml(json: &Json) -> String {
    let indented = |text: String| text.replace('\n', "\n  ");
    match json {
        Json::Array(items) if !items.is_empty() => items
            .iter()
            .map(|item| format!("- {}", indented(yaml(item))))
            .collect::<Vec<_>>()
            .join("\n"),
        Json::Object(fields) if !fields.is_empty() => {
            let field = |(key, value): (&String, &Json)| match value {
                Json::Array(items) if !items.is_empty() => {
                    format!("{}:\n{}", scalar(key), yaml(value))
                }
                Json::Object(inner) if !inner.is_empty() => {
                    format!("{}:\n  {}", scalar(key), indented(yaml(value)))
                }
                _ => format!("{}: {}", scalar(key), indented(yaml(value))),
            };
            fields.iter().map(field).collect::<Vec<_>>().join("\n")
        }
        Json::String(text) => scalar(text),
        other => other.to_string(),
    }
}

/// Text in values is often a template that `tpl` runs later, so its double quotes must not be escaped.
fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let is_safe = |letter: char| {
        letter.is_ascii_alphanumeric() || "-_./".contains(letter) || MARKS.contains(&letter)
    };
    let is_plain = text.starts_with(|first: char| {
        first.is_ascii_alphabetic() || first == '/' || MARKS.contains(&first)
    }) && text.chars().all(is_safe)
        && !KEYWORDS.iter().any(|keyword| text.eq_ignore_ascii_case(keyword));
    let is_block =
        text.contains('\n') && !text.starts_with(char::is_whitespace) && !text.ends_with("\n\n");
    if is_plain {
        text.to_owned()
    } else if is_block {
        let (header, body) = text.strip_suffix('\n').map_or(("|-", text), |body| ("|", body));
        format!("{header}\n{body}")
    } else if text.contains(char::is_control) {
        quoted(text.to_owned())
    } else {
        format!("'{}'", text.replace('\'', "''"))
    }
}

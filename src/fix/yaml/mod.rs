//! Objects in YAML and JSON files.

mod splice;
mod style;
pub(super) mod tree;

use serde_json::Value;
use waitknot_object::{Json, json, read_objects, read_values};

use super::document::Document;
use super::files::field_of;
use super::text::{self, Span};
use crate::report::{Action, value_at};
use style::has_entries;
use tree::{Node, Shape};

const UNPROVEN: &str = "the edited text would not read back as the edited object";

/// Each object of a file, those in lists too.
pub(super) fn documents(text: &str) -> Option<Vec<Document>> {
    let roots = tree::parse(text)?;
    let mut pending: Vec<(&Node, bool)> = roots.iter().rev().map(|root| (root, false)).collect();
    let mut documents = Vec::new();
    while let Some((node, is_listed)) = pending.pop() {
        let kind = node.get("kind").and_then(Node::scalar);
        let items = node
            .get("items")
            .filter(|_| kind.is_some_and(|kind| kind.ends_with("List")))
            .unwrap_or(node);
        if items.shape == Shape::List {
            pending.extend(items.children.iter().rev().map(|item| (item, true)));
        } else if let Some((key, metadata)) = node.position("metadata").map(|at| node.entry(at)) {
            let name =
                |key| metadata.get(key).and_then(Node::scalar).unwrap_or_default().to_owned();
            let (span, padding) = extent(text, node);
            let mut document = Document::new(text, span, padding, key.line);
            (document.kind, document.namespace, document.name) =
                (kind.map(str::to_owned), name("namespace"), name("name"));
            if node.get("sops").is_some() {
                document.refusal = Some("SOPS has encrypted it, and would refuse it after an edit");
            } else if is_listed
                && node.descendants().any(|inner| inner.is_shared || inner.shape == Shape::Alias)
            {
                document.refusal = Some("it may share YAML anchors with other objects of its list");
            }
            documents.push(document);
        }
    }
    documents.is_sorted_by(|a, b| a.span.end <= b.span.start).then_some(documents)
}

/// An object's part of the file, and the blanks that put its first line in the right column.
fn extent(text: &str, node: &Node) -> (Span, String) {
    let start = node.span.start;
    if node.is_flow {
        let blanks = text[..start].len() - text[..start].trim_end_matches([' ', '\t']).len();
        let is_first = text[..start - blanks].ends_with('\n');
        return (
            node.span.clone(),
            if is_first { text[start - blanks..start].to_owned() } else { String::new() },
        );
    }
    // Blank lines can belong to a block of text.
    let end = text::line_end(text, node.span.end);
    let blank: usize = text[end..]
        .split_inclusive('\n')
        .take_while(|line| line.trim().is_empty())
        .map(str::len)
        .sum();
    (start..end + blank, " ".repeat(text::lead(text, start).len()))
}

/// Makes the edit in the text of the object that was `built` from it, and proves the result by reading it back.
pub(super) fn edit(
    text: &str,
    built: &Value,
    field: &str,
    action: &Action,
) -> Result<String, String> {
    let (mut source, root) =
        read(text).zip(tree::parse(text).and_then(|mut roots| roots.pop())).ok_or(UNPROVEN)?;
    let mut keys = json::keys(field);
    if !comes_from(&source, built, &keys, action) {
        return Err(format!(
            "{field} is not as this file has it: an overlay's patch or a variable has a part in it"
        ));
    }
    let mut path = splice::descend(&root, &keys)?;
    let is_there = path.len() > keys.len();
    let edited = match action {
        Action::Set { value } => splice::set(text, &path, &keys, value)?,
        Action::Replace { old, new } if is_there => {
            splice::replace(text, path[keys.len()], old, new)
        }
        Action::Remove if is_there => {
            // An emptied list or map goes too, but in a patch an empty list is what overrides the base's.
            let may_be_a_patch =
                built.entries("spec").any(|(key, _)| source["spec"].get(key).is_none());
            while let [.., _, outer, container, _] = path[..]
                && container.len() == 1
                && outer.shape == Shape::Map
                && !(may_be_a_patch && container.shape == Shape::List)
            {
                path.pop();
                keys.pop();
            }
            splice::remove(text, &path, &keys)?
        }
        _ => return Err(UNPROVEN.to_owned()),
    };
    action.apply(&mut source, &field_of(&keys));
    if read(&edited) == Some(source) { Ok(edited) } else { Err(UNPROVEN.to_owned()) }
}

/// Whether the files differ in just the objects whose new texts these are, and as those say.
pub(super) fn differ_only_by(old: &str, new: &str, edited: &[&str]) -> bool {
    let (Ok(old), Ok(new)) = (read_objects(old, ""), read_objects(new, "")) else { return false };
    // The items of a typed list get these from the list.
    let body = |mut object: Value| {
        object
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|key, _| key != "apiVersion" && key != "kind"));
        object
    };
    let differing = old.iter().zip(&new).filter(|(old, new)| old.json() != new.json());
    old.len() == new.len()
        && differing
            .map(|(_, new)| Some(body(new.json().clone())))
            .eq(edited.iter().map(|text| read(text).map(body)))
}

fn read(text: &str) -> Option<Value> {
    <[Value; 1]>::try_from(read_values(text, "").ok()?).ok().map(|[value]| value)
}

/// Whether nothing between the file and the analysis has changed the field, or the way to it.
fn comes_from(source: &Value, built: &Value, keys: &[&str], action: &Action) -> bool {
    (1..=keys.len()).all(|depth| {
        let at = |root| value_at(root, &keys[..depth]).unwrap_or(&Value::Null);
        let (source, built) = (at(source), at(built));
        let names = |list: &'_ Value| -> Vec<Value> {
            list.as_array().into_iter().flatten().map(|item| item["name"].clone()).collect()
        };
        match (keys.len() - depth, action) {
            _ if source == built || (is_blank(source) && is_blank(built)) => true,
            (0, Action::Replace { old, .. }) => {
                source.as_str().is_some_and(|text| text.contains(old))
            }
            (0, _) => false,
            (1, Action::Set { .. } | Action::Remove) if built.is_array() => false,
            _ if built.is_array() => names(source) == names(built),
            // Kustomize adds to annotations, and never replaces them.
            _ => !is_blank(source) || keys[depth - 1] == "annotations",
        }
    })
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(is_blank),
        Value::Array(_) => !has_entries(value),
        other => other.is_null(),
    }
}

#[cfg(test)]
mod tests;

//! Sets, removes or rewrites one field in the text of one object.

use serde_json::{Value, json};

use super::style::{Style, has_entries};
use super::tree::{Node, Shape};
use crate::fix::text::{self, Span, splice};
use crate::report::Action;

const SHARED: &str = "other fields may share this one, through a YAML anchor, alias or merge key";
const UNFIT: &str = "the field is not written as expected";

/// The nodes from the root along the keys, as far as they are there.
pub(super) fn descend<'n>(root: &'n Node, keys: &[&str]) -> Result<Vec<&'n Node>, &'static str> {
    let mut path = vec![root];
    for key in keys {
        let parent = path[path.len() - 1];
        match parent.get(key) {
            Some(child) => path.push(child),
            None if parent.get("<<").is_some() => return Err(SHARED),
            None => break,
        }
    }
    let is_shared = |node: &&Node| node.is_shared || node.shape == Shape::Alias;
    if path.iter().any(is_shared) { Err(SHARED) } else { Ok(path) }
}

pub(super) fn set(
    text: &str,
    path: &[&Node],
    keys: &[&str],
    value: &Value,
) -> Result<String, &'static str> {
    let (style, node, missing) =
        (Style::of(text, path[0]), path[path.len() - 1], &keys[path.len() - 1..]);
    let nest = |inner, key: &&str| {
        if key.parse::<usize>().is_ok() { json!([inner]) } else { json!({*key: inner}) }
    };
    let value = missing.iter().rev().fold(value.clone(), nest);
    let Some(parent) = path.iter().rev().nth(1).filter(|_| node.scalar().is_some()) else {
        return if missing.is_empty() { Err(UNFIT) } else { Ok(add(text, node, &value, &style)) };
    };
    Ok(match (node.span.is_empty(), has_entries(&value) && !parent.is_flow) {
        (true, true) => {
            let indent = column(text, parent.span.start) + style.step_for(&value);
            text::insert_lines(text, node.span.end, &indent, &style.block(&value))
        }
        (true, false) => splice(text, node.span.clone(), &format!(" {}", style.flow(&value))),
        (false, _) => {
            splice(text, node.span.clone(), &style.in_place_of(&text[node.span.clone()], &value))
        }
    })
}

/// Adds the entries of `value` after those of a list or a map.
fn add(text: &str, container: &Node, value: &Value, style: &Style) -> String {
    let Some(last) = container.len().checked_sub(1) else {
        let inside = container.span.start + 1;
        return splice(text, inside..inside, &style.flow_entries(value));
    };
    let span = entry_span(text, container, last);
    if container.is_flow {
        return text::append_listed(
            text,
            &span,
            &style.flow_entries(value),
            style.flow_lines(value),
        );
    }
    let lines = match &value[0] {
        item if container.shape == Shape::List && container.entry(last).1.is_flow => {
            vec![format!("- {}", style.flow(item))]
        }
        _ => style.block(value),
    };
    text::insert_lines(text, span.end, &column(text, span.start), &lines)
}

/// Removes the last node of the path from the one before it.
pub(super) fn remove(text: &str, path: &[&Node], keys: &[&str]) -> Result<String, &'static str> {
    let [.., container, removed] = path else { return Err(UNFIT) };
    if removed.descendants().any(|node| node.is_shared) {
        return Err(SHARED);
    }
    let position = keys.last().and_then(|key| container.position(key)).ok_or(UNFIT)?;
    let span = entry_span(text, container, position);
    if container.is_flow {
        let spans: Vec<Span> =
            (0..container.len()).map(|at| entry_span(text, container, at)).collect();
        return Ok(text::remove_listed(text, &spans, position));
    }
    let empty = if container.shape == Shape::List { "[]" } else { "{}" };
    Ok(match (text::starts_its_line(text, span.start), container.len(), path, keys) {
        (true, 1, [.., outer, _, _], [.., key, _]) if outer.shape == Shape::Map => {
            let key = outer.entry(outer.position(key).ok_or(UNFIT)?).0;
            let colon = text::next_token(text, key.span.end) + 1;
            splice(&text::remove_lines(text, span), colon..colon, &format!(" {empty}"))
        }
        (_, 1, ..) => splice(text, span, empty),
        (true, ..) => text::remove_lines(text, span),
        // It shares the line of a dash, which the next entry moves up to.
        (false, entries, ..) if position + 1 < entries => {
            splice(text, span.start..entry_span(text, container, position + 1).start, "")
        }
        (false, ..) => return Err(UNFIT),
    })
}

pub(super) fn replace(text: &str, node: &Node, old: &str, new: &str) -> String {
    splice(text, node.span.clone(), &Action::replace_whole(&text[node.span.clone()], old, new))
}

/// From the key, or the dash, to the end of the value.
fn entry_span(text: &str, container: &Node, position: usize) -> Span {
    let (key, value) = container.entry(position);
    if container.is_flow || container.shape == Shape::Map {
        return key.span.start..value.span.end;
    }
    let mut end = key.span.start;
    loop {
        let (start, line) = (text::line_start(text, end), text::lead(text, end));
        if line.trim_start().starts_with('-') || start == 0 {
            return start + text::indentation(text, end).len()..value.span.end;
        }
        end = start - 1;
    }
}

/// As many spaces as reach `at` on its line.
fn column(text: &str, at: usize) -> String {
    " ".repeat(text::lead(text, at).chars().count())
}

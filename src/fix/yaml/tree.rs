//! Where each node of a YAML or JSON text stands.

use std::collections::HashSet;

use granit_parser::{Event, Parser, ScalarStyle, StructureStyle};

use crate::fix::text::{Span, next_token};

pub(in crate::fix) struct Node {
    /// Without its anchor and tag. Empty for a value that is left out.
    pub span: Span,
    pub line: u64,
    pub shape: Shape,
    pub is_flow: bool,
    /// A map's keys and values alternate.
    pub children: Vec<Node>,
    /// An alias repeats it elsewhere.
    pub is_shared: bool,
    anchor: usize,
}

#[derive(PartialEq)]
pub(in crate::fix) enum Shape {
    Scalar(String),
    Alias,
    List,
    Map,
}

impl Node {
    pub fn scalar(&self) -> Option<&str> {
        if let Shape::Scalar(text) = &self.shape { Some(text) } else { None }
    }

    /// How many entries a list or a map has.
    pub fn len(&self) -> usize {
        if self.shape == Shape::Map { self.children.len() / 2 } else { self.children.len() }
    }

    /// The position of the entry with this key or index. Of a repeated key the last counts.
    pub fn position(&self, key: &str) -> Option<usize> {
        match self.shape {
            Shape::Map => (0..self.len()).rfind(|&at| self.children[2 * at].scalar() == Some(key)),
            _ => key.parse().ok().filter(|&index| index < self.len()),
        }
    }

    /// The key, which an item of a list is for itself, and the value.
    pub fn entry(&self, position: usize) -> (&Node, &Node) {
        match self.shape {
            Shape::Map => (&self.children[2 * position], &self.children[2 * position + 1]),
            _ => (&self.children[position], &self.children[position]),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        Some(self.entry(self.position(key)?).1)
    }

    /// Itself and all that is in it, in the order of the text.
    pub fn descendants(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|node| pending.extend(node.children.iter().rev()))
        })
    }
}

/// The root of each document.
pub(in crate::fix) fn parse(text: &str) -> Option<Vec<Node>> {
    let options = granit_parser::options! { strict_indentation: false };
    let (mut roots, mut open, mut aliased) = (Vec::new(), Vec::<Node>::new(), HashSet::new());
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, marks) = event.ok()?;
        let (start, end) = (marks.start.byte_offset()?, marks.end.byte_offset()?);
        let node = |shape, span, is_flow, anchor| Node {
            span,
            line: marks.start.line() as u64,
            shape,
            is_flow,
            children: Vec::new(),
            is_shared: false,
            anchor,
        };
        let mut done = match event {
            Event::Scalar { value, style, anchor_id, .. } => {
                let written = text.get(start..end)?.trim_end();
                let is_left_out = value.is_empty() || (value == "~" && written != "~");
                let length = if is_left_out && matches!(style, ScalarStyle::Plain { .. }) {
                    0
                } else {
                    written.len()
                };
                node(Shape::Scalar(value.into_owned()), start..start + length, false, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                aliased.insert(anchor_id);
                node(Shape::Alias, start..end, false, 0)
            }
            Event::SequenceStart { style, anchor_id, .. }
            | Event::MappingStart { style, anchor_id, .. } => {
                let shape = if matches!(event, Event::SequenceStart { .. }) {
                    Shape::List
                } else {
                    Shape::Map
                };
                open.push(node(shape, start..start, style == StructureStyle::Flow, anchor_id));
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let mut closed = open.pop()?;
                if closed.is_flow && text[closed.span.start..].starts_with(['[', '{']) {
                    closed.span.end = start + 1;
                } else {
                    closed.span =
                        closed.children.first()?.span.start..closed.children.last()?.span.end;
                }
                closed
            }
            _ => continue,
        };
        let Some(parent) = open.last_mut() else {
            roots.push(done);
            continue;
        };
        if done.span.is_empty() {
            let place = place_of_nothing(text, parent).unwrap_or(done.span.start);
            done.span = place..place;
        }
        parent.children.push(done);
    }
    let mut pending: Vec<&mut Node> =
        if aliased.is_empty() { Vec::new() } else { roots.iter_mut().collect() };
    while let Some(node) = pending.pop() {
        node.is_shared = aliased.contains(&node.anchor);
        pending.extend(&mut node.children);
    }
    Some(roots)
}

/// The parser puts a value that is left out at the next token. It belongs after its colon or its dash.
fn place_of_nothing(text: &str, parent: &Node) -> Option<usize> {
    let from = parent.children.last().map_or(parent.span.start, |last| last.span.end);
    let next = next_token(text, from);
    match parent.shape {
        Shape::Map if parent.children.len().is_multiple_of(2) => None,
        _ if text[next..].starts_with(if parent.shape == Shape::Map { ':' } else { '-' }) => {
            Some(next + 1)
        }
        _ => Some(from),
    }
}

//! Writes new values the way their document writes the old ones.

use serde_json::Value;

use super::tree::{Node, Shape};
use crate::fix::json_in_ascii;
use crate::fix::text::{indentation, lead, starts_its_line};

/// YAML 1.1, which Kubernetes reads, takes these for something other than text.
const KEYWORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];

pub(super) struct Style {
    is_json: bool,
    /// One level of indentation.
    step: String,
    /// How much deeper than its key a list's dashes stand.
    list_step: String,
}

impl Style {
    pub fn of(text: &str, root: &Node) -> Self {
        let is_json = root.is_flow
            && root.children.first().is_some_and(|key| text[key.span.start..].starts_with('"'));
        let step_into = |shape: Shape| {
            let maps = root.descendants().filter(|node| node.shape == Shape::Map);
            let entries = maps.flat_map(|map| (0..map.len()).map(|at| map.entry(at)));
            entries
                .filter(|(key, value)| {
                    value.shape == shape && starts_its_line(text, key.span.start)
                })
                .find_map(|(key, value)| {
                    let first = value.children.first().filter(|first| first.line > key.line)?;
                    let is_laid_out = is_json || !value.is_flow;
                    let deeper = indentation(text, first.span.start)
                        .strip_prefix(lead(text, key.span.start));
                    deeper.filter(|_| is_laid_out).map(str::to_owned)
                })
        };
        let step = step_into(Shape::Map).unwrap_or_else(|| "  ".to_owned());
        Self { is_json, list_step: step_into(Shape::List).unwrap_or_else(|| step.clone()), step }
    }

    pub fn step_for(&self, value: &Value) -> &str {
        if value.is_array() { &self.list_step } else { &self.step }
    }

    /// On one line.
    pub fn flow(&self, value: &Value) -> String {
        match value {
            Value::Array(_) => format!("[{}]", self.flow_entries(value)),
            Value::Object(_) => format!("{{{}}}", self.flow_entries(value)),
            Value::String(text) if !self.is_json && is_plain(text) => text.clone(),
            other => json_in_ascii(other),
        }
    }

    /// What stands between the brackets.
    pub fn flow_entries(&self, value: &Value) -> String {
        let entries: Vec<String> =
            entries(value).map(|(key, inner)| self.key(key) + &self.flow(inner)).collect();
        entries.join(", ")
    }

    /// What stands between the brackets, where each entry has lines of its own.
    pub fn flow_lines(&self, value: &Value) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for (key, inner) in entries(value) {
            lines.last_mut().into_iter().for_each(|earlier| earlier.push(','));
            if self.is_json && has_entries(inner) {
                let (open, close) = if inner.is_array() { ("[", "]") } else { ("{", "}") };
                lines.push(self.key(key) + open);
                lines.extend(
                    self.flow_lines(inner).iter().map(|line| format!("{}{line}", self.step)),
                );
                lines.push(close.to_owned());
            } else {
                lines.push(self.key(key) + &self.flow(inner));
            }
        }
        lines
    }

    /// The entries of a list or a map, in block style.
    pub fn block(&self, value: &Value) -> Vec<String> {
        let mut lines = Vec::new();
        for (key, inner) in entries(value) {
            match (key, has_entries(inner)) {
                (Some(_), false) => lines.push(self.key(key) + &self.flow(inner)),
                (Some(_), true) => {
                    lines.push(self.key(key).trim_end().to_owned());
                    lines.extend(
                        self.block(inner)
                            .iter()
                            .map(|line| format!("{}{line}", self.step_for(inner))),
                    );
                }
                (None, false) => lines.push(format!("- {}", self.flow(inner))),
                (None, true) => {
                    let marks = ["- "].into_iter().chain(std::iter::repeat("  "));
                    lines.extend(
                        marks.zip(self.block(inner)).map(|(mark, line)| format!("{mark}{line}")),
                    );
                }
            }
        }
        lines
    }

    /// A value in the quotes of the one that it replaces.
    pub fn in_place_of(&self, old: &str, value: &Value) -> String {
        match (old.chars().next(), value) {
            (Some('"'), Value::String(_)) => json_in_ascii(value),
            (Some('\''), Value::String(text)) if text.chars().all(|c| matches!(c, ' '..='~')) => {
                format!("'{}'", text.replace('\'', "''"))
            }
            _ => self.flow(value),
        }
    }

    fn key(&self, key: Option<&str>) -> String {
        key.map(|key| self.flow(&key.into()) + ": ").unwrap_or_default()
    }
}

pub(super) fn has_entries(value: &Value) -> bool {
    entries(value).next().is_some()
}

fn entries(value: &Value) -> impl Iterator<Item = (Option<&str>, &Value)> {
    let fields =
        value.as_object().into_iter().flatten().map(|(key, inner)| (Some(key.as_str()), inner));
    fields.chain(value.as_array().into_iter().flatten().map(|item| (None, item)))
}

fn is_plain(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-._/=".contains(c))
        && !KEYWORDS.iter().any(|keyword| text.eq_ignore_ascii_case(keyword))
}

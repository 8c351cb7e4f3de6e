//! The secret lines of a Terraform file.

use hcl_edit::Span as _;
use hcl_edit::parser::parse_body;
use hcl_edit::structure::{Body, Structure};

use super::{Secrecy, words};
use crate::fix::text::Span;

/// The arguments and blocks that hold a Secret's content, a release's values or a whole manifest.
const CONTENT: [&str; 10] = [
    "data",
    "binary_data",
    "values",
    "set",
    "set_list",
    "set_sensitive",
    "config",
    "default",
    "manifest",
    "yaml_body",
];

pub(super) fn lines(text: &str) -> Vec<Secrecy> {
    let count = text.split_inclusive('\n').count();
    let Ok(body) = parse_body(text) else { return vec![Secrecy::Secret; count] };
    let mut spans = Vec::new();
    add_secrets(&body, &mut spans);

    let (mut lines, mut start) = (Vec::with_capacity(count), 0);
    let mut spans = spans.into_iter().peekable();
    for line in text.split_inclusive('\n') {
        while spans.next_if(|span| span.end <= start).is_some() {}
        start += line.len();
        let is_structure = line.trim_end().ends_with('{')
            || line.chars().all(|c| c.is_whitespace() || "]}".contains(c));
        lines.push(match spans.peek() {
            Some(span) if span.start < start && !is_opening(line) => Secrecy::Secret,
            _ if is_structure => Secrecy::Public,
            _ => Secrecy::Private,
        });
    }
    lines
}

/// Such as `values = [` or `set {`, which holds no value yet.
fn is_opening(line: &str) -> bool {
    let (name, rest) = line.trim().split_once([' ', '=']).unwrap_or_default();
    CONTENT.contains(&name) && rest.chars().all(|c| " =[{".contains(c))
}

/// In the order of the text.
fn add_secrets(body: &Body, spans: &mut Vec<Span>) {
    let is_secret = |name: &str| CONTENT.contains(&name) || words::names_a_secret(name);
    for structure in body {
        match structure {
            Structure::Attribute(attribute) if is_secret(&attribute.key) => {
                spans.extend(attribute.span())
            }
            Structure::Attribute(_) => {}
            Structure::Block(block) if is_secret(&block.ident) => spans.extend(block.span()),
            Structure::Block(block) => add_secrets(&block.body, spans),
        }
    }
}

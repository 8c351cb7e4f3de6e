//! Terraform's own arguments and blocks, such as `depends_on` and `wait`.

use hcl_edit::Span as _;
use hcl_edit::expr::Expression;
use hcl_edit::parser::parse_body;
use hcl_edit::structure::{Attribute, Block, Body};
use serde_json::Value;
use waitknot_object::{Json, Object, json, kinds};

use super::document::Document;
use super::text::{self, Span, splice};
use crate::report::Action;

const UNPROVEN: &str = "the edited text would not read back as the edited block";
const BY_HAND: &str =
    "of Terraform's source, only depends_on and the arguments that wait are rewritten";

/// An error says why an object that was written in this file is not edited there.
pub(super) fn ensure_editable(object: &Object, file: &str, is_hcl: bool) -> Result<(), String> {
    match (kinds::is_block(object.id.kind()), is_hcl) {
        (true, false) => Err(format!("{file} is a plan; check the module that it was made from")),
        (false, true) => Err(format!(
            "Terraform builds {object} from {file}, and manifests there are not rewritten"
        )),
        _ if file.split('/').any(|folder| folder == ".terraform") => {
            Err(format!("{file} belongs to a module that Terraform downloads"))
        }
        _ => Ok(()),
    }
}

/// Each top-level block of a file.
pub(super) fn documents(text: &str) -> Option<Vec<Document>> {
    let (mut line, mut counted) = (1, 0);
    let document = |block: &Block| {
        let span = block.span()?;
        line += text[counted..span.start].matches('\n').count() as u64;
        counted = span.start;
        Some(Document::new(text, span, String::new(), line))
    };
    parse_body(text).ok()?.blocks().map(document).collect()
}

/// Makes the edit in the text of one block and in its syntax tree, and proves that the two agree.
pub(super) fn edit(
    text: &str,
    built: &Value,
    field: &str,
    action: &Action,
) -> Result<String, String> {
    let mut block = read(text).ok_or(UNPROVEN)?;
    let edited = match (action, &json::keys(field)[..]) {
        (Action::Remove, ["depends_on", index]) => {
            remove_dependency(text, &mut block.body, index, built.items("depends_on").len())
        }
        (Action::Remove, [name]) => {
            let span = block
                .body
                .remove_blocks(name)
                .pop()
                .and_then(|nested| nested.span())
                .ok_or(BY_HAND)?;
            Some(remove_paragraph(text, span))
        }
        (Action::Set { value: Value::Bool(value) }, [name]) => match block
            .body
            .get_attribute_mut(name)
        {
            Some(mut old) if old.value.is_bool() => {
                let span = old.value.span();
                *old.value_mut() = Expression::from(*value);
                span.map(|span| splice(text, span, &value.to_string()))
            }
            Some(_) => return Err(format!("{name} is an expression, which may be meant to vary")),
            None => add_argument(text, &mut block.body, name, *value),
        },
        _ => return Err(BY_HAND.to_owned()),
    };
    Ok(edited
        .filter(|edited| read(edited).is_some_and(|read| read.body == block.body))
        .ok_or(UNPROVEN)?)
}

pub(super) fn is_valid(text: &str) -> bool {
    documents(text).is_some()
}

fn read(text: &str) -> Option<Block> {
    parse_body(text).ok()?.into_blocks().next()
}

fn remove_dependency(text: &str, body: &mut Body, index: &str, expected: usize) -> Option<String> {
    let attribute = body.get_attribute("depends_on")?;
    let entries: Vec<Span> =
        attribute.value.as_array()?.iter().map(|entry| entry.span()).collect::<Option<_>>()?;
    let index =
        index.parse().ok().filter(|&index| index < entries.len() && entries.len() == expected)?;
    if entries.len() == 1 {
        return Some(remove_paragraph(text, body.remove_attribute("depends_on")?.span()?));
    }
    body.get_attribute_mut("depends_on")?.value_mut().as_array_mut()?.remove(index);
    Some(text::remove_listed(text, &entries, index))
}

/// Also removes the blank line above, if it set nothing else apart.
fn remove_paragraph(text: &str, span: Span) -> String {
    let start = text::line_start(text, span.start);
    let above = text::line_start(text, start.saturating_sub(1));
    let below = text[text::line_end(text, span.end)..].lines().next().unwrap_or_default();
    let stands_apart = text[above..start].trim().is_empty() && ["", "}"].contains(&below.trim());
    text::remove_lines(text, if stands_apart { above..span.end } else { span })
}

/// In a paragraph of its own, where `terraform fmt` has nothing to align it with.
fn add_argument(text: &str, body: &mut Body, name: &str, value: bool) -> Option<String> {
    let (first, last) = (body.iter().next()?.span()?, body.iter().last()?.span()?);
    body.push(Attribute::new(hcl_edit::Ident::try_new(name).ok()?, value));
    let line = format!("{}{name} = {value}", text::indentation(text, first.start));
    Some(text::insert_lines(text, last.end, "", &[String::new(), line]))
}

//! Takes secret literals out of HCL, however deep in an expression. References stay, because they order the apply.

use std::collections::BTreeSet;
use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::expr::{Expression, FuncCall, Object, ObjectKey, TraversalOperator};
use hcl_edit::structure::{Attribute, Block, Body};
use hcl_edit::template::{Directive, Element, Template};
use hcl_edit::visit::{self, Visit};

use super::lines::{self, SECRET_DATA};
use crate::formats::hcl::source::is_sensitive;
use crate::text::without_logins;

const META_ARGUMENTS: [&str; 5] = ["count", "for_each", "depends_on", "provider", "alias"];
const SENSITIVE_SETTINGS: [&str; 2] = ["set_sensitive", "set_wo"];
/// What says which secret is meant, rather than what it holds.
const NAMING_ARGUMENTS: [&str; 6] = ["name", "namespace", "type", "metadata", "path", "secret_id"];
const SECRET_ENDINGS: [&str; 7] =
    ["password", "passwd", "token", "privatekey", "secretaccesskey", "clientsecret", "apikey"];

pub(super) fn names_a_secret(name: &str) -> bool {
    let name = name.to_lowercase().replace(['_', '-'], "");
    SECRET_ENDINGS.iter().any(|end| name.ends_with(end))
}

/// The text that `body` was parsed from, without its secrets. `sensitive` names the sensitive variables.
pub(super) fn redacted(text: &str, body: &Body, sensitive: &BTreeSet<&str>) -> String {
    let mut redactor = Redactor { text, sensitive, is_secret: false, edits: Vec::new() };
    for attribute in body.attributes() {
        redactor
            .within(sensitive.contains(attribute.key.as_str()), |this| this.visit_attr(attribute));
    }
    body.blocks().for_each(|block| redactor.top_block(block));
    redactor.edits.sort_by_key(|(span, _)| span.start);
    let (mut clean, mut done) = (String::new(), 0);
    for (span, new) in redactor.edits {
        clean.push_str(text.get(done..span.start).unwrap_or_default());
        clean.push_str(&new);
        done = span.end;
    }
    clean + text.get(done..).unwrap_or_default()
}

struct Redactor<'a> {
    text: &'a str,
    sensitive: &'a BTreeSet<&'a str>,
    /// The literals of what is being visited are secret.
    is_secret: bool,
    edits: Vec<(Range<usize>, String)>,
}

impl Redactor<'_> {
    fn top_block(&mut self, block: &Block) {
        let label = block.labels.first().map_or("", |label| label.as_str());
        let sensitive = self.sensitive;
        let is_marked = is_sensitive(&block.body);
        self.body(&block.body, |name| match block.ident.as_str() {
            "provider" => !META_ARGUMENTS.contains(&name),
            // What a resource waits for depends on its provider's version.
            "terraform" => name != "required_providers",
            "variable" => name == "default" && (is_marked || names_a_secret(label)),
            "output" => name == "value" && is_marked,
            "module" => sensitive.contains(name),
            "resource" if label.contains("_secret") => {
                !META_ARGUMENTS.contains(&name) && !NAMING_ARGUMENTS.contains(&name)
            }
            _ => false,
        });
    }

    /// `is_secret` chooses among its attributes and blocks by name.
    fn body(&mut self, body: &Body, is_secret: impl Fn(&str) -> bool) {
        for attribute in body.attributes() {
            self.within(is_secret(attribute.key.as_str()), |this| this.visit_attr(attribute));
        }
        for block in body.blocks() {
            self.within(is_secret(block.ident.as_str()), |this| this.visit_block(block));
        }
    }

    fn within(&mut self, is_secret: bool, visit: impl FnOnce(&mut Self)) {
        let before = self.is_secret;
        self.is_secret |= is_secret;
        visit(self);
        self.is_secret = before;
    }

    /// A list of `{name, value}`. If it is not written out, nothing tells the names from the values.
    fn settings(&mut self, list: &Expression) {
        let Some(items) = list.as_array() else {
            return self.within(true, |this| this.visit_expr(list));
        };
        for item in items {
            match item.as_object() {
                Some(setting) => self.fields(setting, |key| key != "name" && key != "type"),
                None => self.within(true, |this| this.visit_expr(item)),
            }
        }
    }

    fn fields(&mut self, object: &Object, is_secret: impl Fn(&str) -> bool) {
        for (key, value) in object {
            let key = name_of(key);
            self.within(is_secret(key) || names_a_secret(key), |this| {
                this.visit_expr(value.expr())
            });
        }
    }

    /// Puts `sensitive([...])` of the expressions in a text in its place, on the same lines.
    fn hide(&mut self, whole: Range<usize>, template: Option<&Template>) {
        let mut inner = Vec::new();
        template.into_iter().for_each(|template| expressions(template, &mut inner));
        let (mut from, mut opening) = (whole.start, "sensitive([");
        let text = self.text;
        let breaks = |span: Range<usize>| {
            "\n".repeat(text.get(span).unwrap_or_default().matches('\n').count())
        };
        for (expression, span) in inner.into_iter().filter_map(|found| Some((found, found.span()?)))
        {
            self.edits.push((from..span.start, format!("{opening}{}", breaks(from..span.start))));
            self.within(true, |this| this.visit_expr(expression));
            (from, opening) = (span.end, ",");
        }
        self.edits.push((from..whole.end, format!("{opening}{}])", breaks(from..whole.end))));
    }
}

impl Visit for Redactor<'_> {
    fn visit_attr(&mut self, attribute: &Attribute) {
        let name = attribute.key.as_str();
        let address = attribute.value.as_str().zip(attribute.value.span());
        match address.filter(|(address, _)| {
            name == "source" && !self.is_secret && without_logins(address) != *address
        }) {
            Some((address, span)) => {
                self.edits.push((span, Expression::from(without_logins(address)).to_string()))
            }
            None if SENSITIVE_SETTINGS.contains(&name) => self.settings(&attribute.value),
            None => self.within(names_a_secret(name), |this| this.visit_expr(&attribute.value)),
        }
    }

    fn visit_block(&mut self, block: &Block) {
        let is_setting = |name: &str| SENSITIVE_SETTINGS.contains(&name);
        let is_dynamic = block.labels.first().is_some_and(|label| is_setting(label.as_str()));
        self.body(&block.body, |name| {
            is_dynamic || (is_setting(block.ident.as_str()) && name == "value")
        });
    }

    fn visit_object(&mut self, object: &Object) {
        let is_secret = object
            .iter()
            .any(|(key, value)| name_of(key) == "kind" && value.expr().as_str() == Some("Secret"));
        self.fields(object, |key| is_secret && SECRET_DATA.contains(&key));
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        self.within(call.name.name.as_str() == "sensitive", |this| {
            visit::visit_func_call(this, call)
        });
    }

    /// An index says which instance is referred to.
    fn visit_traversal_operator(&mut self, _: &TraversalOperator) {}

    fn visit_expr(&mut self, expression: &Expression) {
        let Some(span) = expression.span() else { return visit::visit_expr(self, expression) };
        let template = match expression {
            Expression::String(_) => None,
            Expression::Number(_) if self.is_secret => None,
            Expression::StringTemplate(template) => Some(&**template),
            Expression::HeredocTemplate(heredoc) => Some(&heredoc.template),
            _ => return visit::visit_expr(self, expression),
        };
        let written = self.text.get(span.clone()).unwrap_or_default();
        match lines::without_secret_data(written) {
            Some(clean) if !self.is_secret && clean == written => {
                visit::visit_expr(self, expression)
            }
            Some(clean) if !self.is_secret && is_same_heredoc(&clean, written) => {
                self.edits.push((span, clean))
            }
            _ => self.hide(span, template),
        }
    }
}

/// Whether it still parses, and ends where it did.
fn is_same_heredoc(clean: &str, written: &str) -> bool {
    clean.lines().next_back() == written.lines().next_back() && clean.parse::<Expression>().is_ok()
}

fn name_of(key: &ObjectKey) -> &str {
    match key {
        ObjectKey::Ident(name) => name.as_str(),
        ObjectKey::Expression(name) => name.as_str().unwrap_or_default(),
    }
}

/// In the order in which they are written.
fn expressions<'t>(template: &'t Template, found: &mut Vec<&'t Expression>) {
    for element in template {
        match element {
            Element::Literal(_) => {}
            Element::Interpolation(interpolation) => found.push(&interpolation.expr),
            Element::Directive(directive) => match &**directive {
                Directive::If(choice) => {
                    found.push(&choice.if_expr.cond_expr);
                    expressions(&choice.if_expr.template, found);
                    choice.else_expr.iter().for_each(|other| expressions(&other.template, found));
                }
                Directive::For(each) => {
                    found.push(&each.for_expr.collection_expr);
                    expressions(&each.for_expr.template, found);
                }
            },
        }
    }
}

//! Evaluates expressions as far as they are known. `None` is a failure, such as `try` catches.

use std::rc::Rc;

use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Expression, ForExpr, Object, ObjectKey, Traversal, TraversalOperator,
    UnaryOperator,
};
use hcl_edit::template::{Directive, Element, Template};
use hcl_edit::{Decorated, Ident};
use serde_json::{Map, Value};
use waitknot_object::json::scalar;

use super::scope::{Context, Evaluator};
use super::value::{
    self, OPEN, as_bool, as_number, holds_unknown, is_unknown, known_text, unknown,
};

/// Locals, variables and outputs may chain without end. Past this depth a value is unknown.
const MAX_DEPTH: usize = 150;

type Operators<'e> = &'e [Decorated<TraversalOperator>];

impl Evaluator<'_> {
    pub fn deeper(&mut self, work: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Value> {
        if self.depth >= MAX_DEPTH || !self.spend(1) {
            return Some(self.fresh());
        }
        self.depth += 1;
        let value = work(self);
        self.depth -= 1;
        value
    }

    pub fn evaluate(&mut self, expression: &Expression, context: &mut Context) -> Option<Value> {
        self.deeper(|this| match expression {
            Expression::Null(_) => Some(Value::Null),
            Expression::Bool(truth) => Some((*truth.value()).into()),
            Expression::Number(number) => number.value().as_f64().map(value::number),
            Expression::String(text) => Some(this.copy(&text.as_str().into())),
            Expression::Array(items) => {
                Some(items.iter().map(|item| this.evaluate(item, context)).collect::<Option<_>>()?)
            }
            Expression::Object(object) => this.object(object, context),
            Expression::StringTemplate(template) => match template.as_single_element() {
                Some(Element::Interpolation(only)) => this.evaluate(&only.expr, context),
                _ => this.render(template, context),
            },
            Expression::HeredocTemplate(heredoc) => this.render(&heredoc.template, context),
            Expression::Parenthesis(inner) => this.evaluate(inner.inner(), context),
            Expression::Variable(name) => this.named(name.as_str(), &[], context),
            Expression::Traversal(traversal) => this.traversal(traversal, context),
            Expression::Conditional(choice) => {
                match as_bool(&this.evaluate(&choice.cond_expr, context)?) {
                    Some(true) => this.evaluate(&choice.true_expr, context),
                    Some(false) => this.evaluate(&choice.false_expr, context),
                    None => Some(this.fresh()),
                }
            }
            Expression::UnaryOp(unary) => {
                let operand = this.evaluate(&unary.expr, context)?;
                let result = match unary.operator.value() {
                    UnaryOperator::Not => as_bool(&operand).map(|truth| (!truth).into()),
                    UnaryOperator::Neg => as_number(&operand).map(|number| value::number(-number)),
                };
                Some(result.unwrap_or_else(|| this.fresh()))
            }
            Expression::BinaryOp(binary) => this.binary(binary, context),
            Expression::FuncCall(call) => this.call(call, context),
            Expression::ForExpr(comprehension) => this.comprehension(comprehension, context),
        })
    }

    fn object(&mut self, object: &Object, context: &mut Context) -> Option<Value> {
        let mut fields = Map::new();
        for (key, value) in object {
            let key = match key {
                ObjectKey::Ident(name) => name.as_str().to_owned(),
                ObjectKey::Expression(key) => scalar(&self.evaluate(key, context)?)?,
            };
            fields.insert(key, self.evaluate(value.expr(), context)?);
        }
        Some(fields.into())
    }

    fn binary(&mut self, binary: &BinaryOp, context: &mut Context) -> Option<Value> {
        use BinaryOperator::*;
        let operator = *binary.operator.value();
        let left = self.evaluate(&binary.lhs_expr, context)?;
        let decisive = matches!(operator, And | Or).then_some(operator == Or);
        if decisive.is_some() && as_bool(&left) == decisive {
            return Some(decisive.into());
        }
        let right = self.evaluate(&binary.rhs_expr, context)?;
        let numbers = as_number(&left).zip(as_number(&right));
        let result = match operator {
            And | Or => as_bool(&right)
                .filter(|&truth| Some(truth) == decisive || as_bool(&left).is_some())
                .map(Value::from),
            Eq | NotEq => equal(&left, &right).map(|equal| (equal == (operator == Eq)).into()),
            Less => numbers.map(|(a, b)| (a < b).into()),
            LessEq => numbers.map(|(a, b)| (a <= b).into()),
            Greater => numbers.map(|(a, b)| (a > b).into()),
            GreaterEq => numbers.map(|(a, b)| (a >= b).into()),
            Plus => numbers.map(|(a, b)| value::number(a + b)),
            Minus => numbers.map(|(a, b)| value::number(a - b)),
            Mul => numbers.map(|(a, b)| value::number(a * b)),
            Div => numbers.map(|(a, b)| value::number(a / b)),
            Mod => numbers.map(|(a, b)| value::number(a % b)),
        };
        Some(result.filter(|value| !value.is_null()).unwrap_or_else(|| self.fresh()))
    }

    fn comprehension(&mut self, source: &ForExpr, context: &mut Context) -> Option<Value> {
        let intro = &source.intro;
        let Some(entries) = value::entries(self.evaluate(&intro.collection_expr, context)?) else {
            return Some(self.fresh());
        };
        let (mut items, mut fields) = (Vec::new(), Map::new());
        if !self.spend(entries.len().saturating_mul(context.names.len())) {
            return Some(self.fresh());
        }
        for entry in entries {
            let context =
                &mut with_loop_variables(context, intro.key_var.as_ref(), &intro.value_var, entry);
            if let Some(condition) = &source.cond {
                match as_bool(&self.evaluate(&condition.expr, context)?) {
                    Some(true) => {}
                    Some(false) => continue,
                    None => return Some(self.fresh()),
                }
            }
            let value = self.evaluate(&source.value_expr, context)?;
            let Some(key) = &source.key_expr else {
                items.push(value);
                continue;
            };
            let key = scalar(&self.evaluate(key, context)?)?;
            if source.grouping {
                fields
                    .entry(key)
                    .or_insert_with(|| Value::Array(Vec::new()))
                    .as_array_mut()?
                    .push(value);
            } else {
                fields.insert(key, value);
            }
        }
        Some(if source.key_expr.is_some() { fields.into() } else { items.into() })
    }

    pub fn render(&mut self, template: &Template, context: &mut Context) -> Option<Value> {
        self.render_between(template, (false, false), context)
    }

    /// `strip` says whether the directives around the template take the space at its start and at its end.
    fn render_between(
        &mut self,
        template: &Template,
        strip: (bool, bool),
        context: &mut Context,
    ) -> Option<Value> {
        self.deeper(|this| {
            let mut text = String::new();
            for (position, element) in template.iter().enumerate() {
                let part = match element {
                    Element::Literal(literal) => {
                        let before =
                            position.checked_sub(1).and_then(|before| template.get(before));
                        let strips_start = before.map_or(strip.0, |before| strips(before).1);
                        let strips_end =
                            template.get(position + 1).map_or(strip.1, |after| strips(after).0);
                        this.copy(&stripped(literal, strips_start, strips_end).into())
                    }
                    Element::Interpolation(interpolation) => {
                        this.evaluate(&interpolation.expr, context)?
                    }
                    Element::Directive(directive) => match this.directive(directive, context)? {
                        Some(part) => part.into(),
                        // Whole lines may come or go, so not even the shape of the rest can be trusted.
                        None => return Some(this.fresh()),
                    },
                };
                text.push_str(&scalar(&part)?);
            }
            Some(text.into())
        })
    }

    /// The inner `None` is unknown.
    fn directive(
        &mut self,
        directive: &Directive,
        context: &mut Context,
    ) -> Option<Option<String>> {
        let mut text = String::new();
        match directive {
            Directive::If(choice) => {
                let (then, otherwise, end) =
                    (&choice.if_expr, &choice.else_expr, choice.endif_expr.strip);
                let branch = match (as_bool(&self.evaluate(&then.cond_expr, context)?), otherwise) {
                    (None, _) => return Some(None),
                    (Some(true), _) => Some((
                        &then.template,
                        then.strip,
                        otherwise.as_ref().map_or(end, |next| next.strip),
                    )),
                    (Some(false), otherwise) => {
                        otherwise.as_ref().map(|branch| (&branch.template, branch.strip, end))
                    }
                };
                if let Some((template, open, close)) = branch {
                    text = scalar(&self.render_between(
                        template,
                        (open.strip_end(), close.strip_start()),
                        context,
                    )?)?;
                }
            }
            Directive::For(repeat) => {
                let head = &repeat.for_expr;
                let strip = (head.strip.strip_end(), repeat.endfor_expr.strip.strip_start());
                let Some(entries) = value::entries(self.evaluate(&head.collection_expr, context)?)
                else {
                    return Some(None);
                };
                if !self.spend(entries.len().saturating_mul(context.names.len())) {
                    return Some(None);
                }
                for entry in entries {
                    let context = &mut with_loop_variables(
                        context,
                        head.key_var.as_ref(),
                        &head.value_var,
                        entry,
                    );
                    text.push_str(&scalar(&self.render_between(
                        &head.template,
                        strip,
                        context,
                    )?)?);
                }
            }
        }
        Some(Some(text))
    }

    fn traversal(&mut self, traversal: &Traversal, context: &mut Context) -> Option<Value> {
        match traversal.expr.as_variable() {
            Some(root) => self.named(root.as_str(), &traversal.operators, context),
            None => {
                let start = self.evaluate(&traversal.expr, context)?;
                self.walk(&start, &traversal.operators, context)
            }
        }
    }

    fn named(
        &mut self,
        root: &str,
        operators: Operators<'_>,
        context: &mut Context,
    ) -> Option<Value> {
        let attribute = |position: usize| match operators.get(position)?.value() {
            TraversalOperator::GetAttr(name) => Some(name.as_str()),
            _ => None,
        };
        self.search(context.names.len());
        let scope = context.scope.clone();
        let bound =
            context.names.iter().rfind(|(name, _)| name == root).map(|(_, value)| value.clone());
        let (start, used) = match (bound, root, attribute(0), attribute(1)) {
            (Some(value), ..) => (value, 0),
            (_, "var", Some(name), _) => (self.variable(&scope, name), 1),
            (_, "local", Some(name), _) => (self.local(&scope, name), 1),
            (_, "path", Some("module"), _) => {
                (Rc::new(self.path_to(&scope.module.source.folder).into()), 1)
            }
            (_, "path", Some(_), _) => (Rc::new(".".into()), 1),
            (_, "data" | "ephemeral", Some(kind), Some(name)) => {
                (Rc::new(self.block(&scope, &format!("{root}.{kind}.{name}"))), 2)
            }
            (_, "self" | "each" | "count", ..) | (_, _, None, _) => return Some(self.fresh()),
            (_, _, Some(name), _) => (Rc::new(self.block(&scope, &format!("{root}.{name}"))), 1),
        };
        self.walk(&start, &operators[used..], context)
    }

    /// A module's folder as seen from the root module's, which is where Terraform runs.
    fn path_to(&self, folder: &str) -> String {
        let parts =
            |path| str::split(path, '/').filter(|part| !part.is_empty()).collect::<Vec<_>>();
        let (from, to) = (parts(&self.root), parts(folder));
        let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        let way: Vec<&str> =
            from[shared..].iter().map(|_| "..").chain(to[shared..].iter().copied()).collect();
        if way.is_empty() { ".".to_owned() } else { way.join("/") }
    }

    fn walk(
        &mut self,
        from: &Value,
        operators: Operators<'_>,
        context: &mut Context,
    ) -> Option<Value> {
        let Some((first, rest)) = operators.split_first() else { return Some(self.copy(from)) };
        self.deeper(|this| {
            let key = match first.value() {
                TraversalOperator::GetAttr(name) => name.as_str().to_owned(),
                TraversalOperator::LegacyIndex(index) => index.value().to_string(),
                TraversalOperator::Index(key) => match known_text(&this.evaluate(key, context)?) {
                    Some(key) => key,
                    None => return Some(this.fresh()),
                },
                TraversalOperator::FullSplat(_) => return this.splat(from, rest, context),
                // The older splat takes only the attributes that follow it.
                TraversalOperator::AttrSplat(_) => {
                    let taken = rest
                        .iter()
                        .take_while(|next| !matches!(next.value(), TraversalOperator::Index(_)))
                        .count();
                    let each = this.splat(from, &rest[..taken], context)?;
                    return this.walk(&each, &rest[taken..], context);
                }
            };
            match from {
                Value::Array(items) => {
                    this.walk(items.get(key.parse::<usize>().ok()?)?, rest, context)
                }
                Value::Object(fields) => {
                    match (fields.get(&key), fields.get(OPEN).and_then(Value::as_str)) {
                        (Some(found), _) => this.walk(found, rest, context),
                        (None, Some(label)) => {
                            this.walk(&unknown(&format!("{label}.{key}")), rest, context)
                        }
                        (None, None) => (!this.search(fields.len()) || !value::is_closed(fields))
                            .then(|| this.fresh()),
                    }
                }
                other => {
                    let found = this.within_unknown(value::label_of(other)?, &key);
                    this.walk(&found, rest, context)
                }
            }
        })
    }

    fn splat(
        &mut self,
        from: &Value,
        operators: Operators<'_>,
        context: &mut Context,
    ) -> Option<Value> {
        let items = match from {
            Value::Array(items) => items.as_slice(),
            Value::Null => &[],
            _ if is_unknown(from) => return Some(self.fresh()),
            single => std::slice::from_ref(single),
        };
        items.iter().map(|item| self.walk(item, operators, context)).collect()
    }
}

/// `None` if that is unknown.
pub(crate) fn equal(left: &Value, right: &Value) -> Option<bool> {
    let is_surely_set = |value: &Value| !value.is_null() && value::label_of(value).is_none();
    if (left.is_null() && is_surely_set(right)) || (right.is_null() && is_surely_set(left)) {
        return Some(false);
    }
    (!holds_unknown(left) && !holds_unknown(right)).then(|| left == right)
}

fn with_loop_variables(
    outer: &Context,
    key_name: Option<&Decorated<Ident>>,
    value_name: &Decorated<Ident>,
    (key, value): (Value, Value),
) -> Context {
    let own = key_name.map(|name| (name, key)).into_iter().chain([(value_name, value)]);
    let own = own.map(|(name, value)| (name.as_str().to_owned(), Rc::new(value)));
    Context { scope: outer.scope.clone(), names: outer.names.iter().cloned().chain(own).collect() }
}

/// Whether an element has `~` at its start, and at its end.
fn strips(element: &Element) -> (bool, bool) {
    let (open, close) = match element {
        Element::Literal(_) => return (false, false),
        Element::Interpolation(interpolation) => (interpolation.strip, interpolation.strip),
        Element::Directive(directive) => match &**directive {
            Directive::If(choice) => (choice.if_expr.strip, choice.endif_expr.strip),
            Directive::For(repeat) => (repeat.for_expr.strip, repeat.endfor_expr.strip),
        },
    };
    (open.strip_start(), close.strip_end())
}

/// In a template of several lines, `~` strips no further than the line next to it.
fn stripped(mut text: &str, at_start: bool, at_end: bool) -> &str {
    if at_start {
        let line = text.split_inclusive('\n').next().unwrap_or_default();
        text = &text[line.len() - line.trim_start().len()..];
    }
    if at_end {
        let line = text.split_inclusive('\n').next_back().unwrap_or_default();
        text = &text[..text.len() - (line.len() - line.trim_end().len())];
    }
    text
}

//! Twin blocks that share out the entries of a module's input by one of their attributes.
//!
//! A module has such twins so that its caller can choose which order an entry is created in.

use hcl_edit::expr::{BinaryOperator, Expression, UnaryOperator};

use super::order::static_names;
use crate::formats::hcl::scope::Scope;
use crate::formats::hcl::source::Declaration;

/// How the caller moves an instance of a block to its twin.
#[derive(Clone)]
pub(super) struct Switch {
    pub twin: String,
    /// Such as `before_compute = true`.
    pub setting: String,
    /// Such as `the addons of module.eks`.
    pub input: String,
    /// Of the module's call.
    pub file: String,
    pub line: u64,
}

/// `for_each = {for k, v in var.INPUT : k => v if v.ATTRIBUTE}`, or with `!`.
#[derive(PartialEq)]
struct Filter<'e> {
    input: &'e str,
    attribute: &'e str,
    value: bool,
}

pub(super) fn of(scope: &Scope, name: &str, block: &Declaration) -> Option<Switch> {
    let (call, (kind, _)) = (scope.caller.as_ref()?, name.split_once('.')?);
    filters(block).into_iter().find_map(|own| {
        let wanted = Filter { value: !own.value, ..own };
        let alike = scope.module.source.blocks.range(format!("{kind}.")..format!("{kind}/"));
        let (twin, _) = alike.into_iter().find(|(_, other)| filters(other).contains(&wanted))?;
        let caller = call.declaration();
        Some(Switch {
            twin: format!("{}{twin}", scope.prefix),
            setting: format!("{} = {}", wanted.attribute, wanted.value),
            input: format!("the {} of {}", wanted.input, call.address),
            file: caller.file.name.clone(),
            line: caller.file.line(caller.body.get_attribute(wanted.input)?),
        })
    })
}

fn filters(block: &Declaration) -> Vec<Filter<'_>> {
    let (mut pending, mut filters) = (Vec::from_iter(block.get("for_each")), Vec::new());
    while let Some(expression) = pending.pop() {
        match expression {
            Expression::Parenthesis(inner) => pending.push(inner.inner()),
            Expression::Conditional(choice) => {
                pending.extend([&choice.true_expr, &choice.false_expr])
            }
            Expression::ForExpr(each) => {
                let ["var", input] = static_names(&each.intro.collection_expr)[..] else {
                    continue;
                };
                let demands = each.cond.iter().flat_map(|cond| demands(&cond.expr));
                filters.extend(demands.filter_map(|(demand, value)| {
                    let attribute = attribute_of(each.intro.value_var.as_str(), demand)?;
                    Some(Filter { input, attribute, value })
                }));
            }
            _ => {}
        }
    }
    filters
}

/// The parts of a condition that must each have a value for it to hold.
fn demands(condition: &Expression) -> Vec<(&Expression, bool)> {
    let (mut pending, mut demands) = (vec![condition], Vec::new());
    while let Some(expression) = pending.pop() {
        match expression {
            Expression::BinaryOp(both) if *both.operator.value() == BinaryOperator::And => {
                pending.extend([&both.lhs_expr, &both.rhs_expr]);
            }
            Expression::UnaryOp(not) if *not.operator.value() == UnaryOperator::Not => {
                demands.push((&not.expr, false));
            }
            other => demands.push((other, true)),
        }
    }
    demands
}

/// `entry.NAME`, `try(entry.NAME, ...)` or `lookup(entry, "NAME", ...)`.
fn attribute_of<'e>(entry: &str, expression: &'e Expression) -> Option<&'e str> {
    let names = match expression.as_func_call() {
        None => static_names(expression),
        Some(call) if call.name.name.as_str() == "try" => static_names(call.args.get(0)?),
        Some(call) if call.name.name.as_str() == "lookup" => {
            [static_names(call.args.get(0)?), vec![call.args.get(1)?.as_str()?]].concat()
        }
        Some(_) => return None,
    };
    let [holder, attribute] = names[..] else { return None };
    (holder == entry).then_some(attribute)
}

//! References, and the blocks that they lead to once variables, locals and outputs are followed.

use std::collections::{BTreeSet, HashMap, HashSet};

use hcl_edit::expr::{Expression, Traversal, TraversalOperator};
use hcl_edit::structure::Body;
use hcl_edit::visit::{self, Visit};

/// How many references may be followed in all. Past it, order is lost, which only hides findings.
const BUDGET: usize = 3_000_000;

/// Something that can be referred to, by its full address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Symbol {
    /// A resource, a data source or a whole module call, with all of its instances.
    Block(String),
    /// A variable, a local or a provider's configuration. It only passes order on.
    Value(String),
    /// A module call, and one of its outputs.
    Output(String, String),
}

impl Symbol {
    /// What the dotted `names` mean in the module instance whose addresses start with `prefix`.
    pub fn named(prefix: &str, names: &[&str]) -> Option<Self> {
        Some(match names {
            [root @ ("var" | "local"), name, ..] => Self::Value(format!("{prefix}{root}.{name}")),
            ["module", call, output, ..] => {
                Self::Output(format!("{prefix}module.{call}"), (*output).to_owned())
            }
            [mode @ ("data" | "ephemeral"), kind, name, ..] => {
                Self::Block(format!("{prefix}{mode}.{kind}.{name}"))
            }
            ["each" | "count" | "path" | "self" | "terraform", ..] => return None,
            [kind, name, ..] => Self::Block(format!("{prefix}{kind}.{name}")),
            _ => return None,
        })
    }
}

/// The names that a traversal starts with, as far as Terraform can follow it without evaluating anything.
pub(super) fn static_names(expression: &Expression) -> Vec<&str> {
    match expression {
        Expression::Variable(name) => vec![name.as_str()],
        Expression::Traversal(traversal) => names_of(traversal),
        _ => Vec::new(),
    }
}

fn names_of(traversal: &Traversal) -> Vec<&str> {
    let Some(root) = traversal.expr.as_variable() else { return Vec::new() };
    let mut names = vec![root.as_str()];
    for operator in &traversal.operators {
        match operator.value() {
            TraversalOperator::GetAttr(name) => names.push(name.as_str()),
            TraversalOperator::LegacyIndex(_)
            | TraversalOperator::Index(Expression::Number(_) | Expression::String(_)) => {}
            _ => break,
        }
    }
    names
}

struct Collector<'p> {
    prefix: &'p str,
    found: Vec<Symbol>,
}

impl Visit for Collector<'_> {
    fn visit_traversal(&mut self, traversal: &Traversal) {
        self.found.extend(Symbol::named(self.prefix, &names_of(traversal)));
        visit::visit_traversal(self, traversal);
    }
}

/// Every reference counts, even one in a branch that is not taken.
pub(super) fn in_expression(prefix: &str, expression: &Expression) -> Vec<Symbol> {
    let mut collector = Collector { prefix, found: Vec::new() };
    collector.visit_expr(expression);
    collector.found
}

pub(super) fn in_body(prefix: &str, body: &Body) -> Vec<Symbol> {
    let mut collector = Collector { prefix, found: Vec::new() };
    collector.visit_body(body);
    collector.found
}

/// What each variable, local and output refers to.
#[derive(Default)]
pub(super) struct Order {
    links: HashMap<Symbol, Vec<Symbol>>,
    followed: std::cell::Cell<usize>,
}

/// Where some references end.
#[derive(Default)]
pub(super) struct Ends<'o> {
    pub blocks: BTreeSet<&'o str>,
    /// The module calls whose outputs are on the way. An output waits for its own sources, not for its whole module.
    pub outputs_of: BTreeSet<&'o str>,
}

impl Order {
    pub fn link(&mut self, from: Symbol, to: Vec<Symbol>) {
        self.links.entry(from).or_default().extend(to);
    }

    pub fn is_exhausted(&self) -> bool {
        self.followed.get() > BUDGET
    }

    pub fn follow<'o>(&'o self, references: &'o [Symbol]) -> Ends<'o> {
        let (mut ends, mut seen) = (Ends::default(), HashSet::new());
        let mut pending: Vec<&Symbol> = references.iter().collect();
        while !self.is_exhausted()
            && let Some(symbol) = pending.pop()
        {
            self.followed.set(self.followed.get() + 1);
            if !seen.insert(symbol) {
                continue;
            }
            match symbol {
                Symbol::Block(address) => drop(ends.blocks.insert(address)),
                Symbol::Output(call, _) => drop(ends.outputs_of.insert(call)),
                Symbol::Value(_) => {}
            }
            pending.extend(self.links.get(symbol).into_iter().flatten());
        }
        ends
    }
}

//! A tree of modules, to its blocks and their order.

use std::collections::BTreeSet;
use std::rc::Rc;

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Body, Structure};
use serde_json::{Map, Value};

use super::block::{Block, Reference, Role};
use super::order::{self, Order, Symbol, static_names};
use super::{manifest, switches};
use crate::diagnostic::{Gap, GapKind};
use crate::formats::hcl::scope::{Evaluator, Instance, Scope, block_name};
use crate::formats::hcl::source::{Declaration, File};
use crate::formats::hcl::value;

/// Arguments that are Terraform's own, not the provider's or the module's.
const META: [&str; 9] = [
    "count",
    "for_each",
    "depends_on",
    "provider",
    "providers",
    "lifecycle",
    "provisioner",
    "connection",
    "source",
];

pub(super) fn read(evaluator: &mut Evaluator<'_>, root: Rc<Scope>) -> (Vec<Block>, Order) {
    let (mut blocks, mut order, mut instances) = (Vec::new(), Order::default(), Vec::new());
    let imported: BTreeSet<String> =
        root.module.source.imported.iter().map(|to| static_names(to).join(".")).collect();
    let mut scopes = vec![(root, false)];
    while !evaluator.is_crowded()
        && let Some((scope, is_uncertain)) = scopes.pop()
    {
        link_values(&scope, &mut order);
        for (name, declaration) in &scope.module.source.blocks {
            let mut block = describe(&scope, name, declaration);
            block.is_uncertain = is_uncertain;
            block.exists = imported.contains(&block.address);
            let (mut repeated, own) = (Vec::new(), evaluator.instances_of(&scope, name));
            // `lifecycle.enabled` can leave a block with no instance, or with an uncertain one, as a count can.
            let is_single = matches!(&own[..], [only] if only.address == block.address);
            for instance in own {
                let is_uncertain = is_uncertain || instance.is_uncertain;
                if instance.is_uncertain && matters(&block) {
                    evaluator.gaps.insert(Gap::new(
                        GapKind::Unresolved,
                        format!("the count or for_each of {} is not known", block.address),
                    ));
                }
                if let Some(called) = instance.called() {
                    scopes.push((called, is_uncertain));
                } else if instance.address == block.address {
                    instances.push((blocks.len(), instance));
                } else {
                    repeated.push(Block { is_uncertain, ..block.instance(&instance.address) });
                    instances.push((blocks.len() + repeated.len(), instance));
                }
            }
            let is_repeated = !is_single
                || ["count", "for_each"].iter().any(|name| declaration.get(name).is_some());
            blocks.push(if is_repeated { block.into_group() } else { block });
            blocks.extend(repeated);
        }
    }

    // Files are opened only for what becomes a manifest or a release, and those get the budget first.
    let (applying, others): (Vec<_>, Vec<_>) =
        instances.into_iter().partition(|(at, _)| applies(&blocks[*at]));
    for (at, instance) in applying {
        evaluate(evaluator, &instance, &mut blocks[at]);
    }
    evaluator.files = None;
    for (at, instance) in others {
        evaluate(evaluator, &instance, &mut blocks[at]);
    }
    (blocks, order)
}

fn applies(block: &Block) -> bool {
    block.resource_type().is_some_and(manifest::reaches_a_cluster) || !block.provisioners.is_empty()
}

/// Whether not knowing its instances is worth a gap.
fn matters(block: &Block) -> bool {
    applies(block)
        || matches!(block.role, Role::Module { .. })
        || block.resource_type().is_some_and(|kind| kind.starts_with("juju_"))
}

fn link_values(scope: &Rc<Scope>, order: &mut Order) {
    let (source, prefix) = (&scope.module.source, &scope.prefix);
    for (name, expression) in &source.locals {
        order.link(
            Symbol::Value(format!("{prefix}local.{name}")),
            order::in_expression(prefix, expression),
        );
    }
    for (name, provider) in &source.providers {
        order.link(
            Symbol::Value(format!("{prefix}provider.{name}")),
            order::in_body(prefix, &provider.body),
        );
    }
    let Some(call) = &scope.caller else { return };
    for input in call.declaration().body.attributes() {
        let variable = Symbol::Value(format!("{prefix}var.{}", input.key.as_str()));
        order.link(variable, order::in_expression(&call.scope.prefix, &input.value));
    }
    for (name, output) in &source.outputs {
        order.link(
            Symbol::Output(call_address(call), name.clone()),
            order::in_body(prefix, &output.body),
        );
    }
}

fn call_address(call: &Instance) -> String {
    format!("{}{}", call.scope.prefix, call.block)
}

/// All that a block says without evaluating anything.
fn describe(scope: &Rc<Scope>, name: &str, declaration: &Declaration) -> Block {
    let (prefix, file) = (&scope.prefix, &declaration.file);
    let (role, kind) = match name.split('.').collect::<Vec<_>>()[..] {
        ["module", _] => {
            let source = declaration
                .get("source")
                .and_then(Expression::as_str)
                .unwrap_or_default()
                .to_owned();
            (
                Role::Module {
                    unread: (!scope.module.children.contains_key(name)).then_some(source),
                },
                None,
            )
        }
        ["data" | "ephemeral", kind, _] => (Role::Data, Some(kind)),
        [kind, ..] => (Role::Resource(Some(kind.to_owned())), Some(kind)),
        [] => (Role::Data, None),
    };
    let mut block = Block::new(format!("{prefix}{name}"), role, &file.name);
    block.within = scope.caller.as_deref().map(call_address);
    block.switch = switches::of(scope, name, declaration);
    block.ignored = declaration.ignored.clone();
    block.lines.insert(String::new(), declaration.line);
    record_lines(&declaration.body, "", file, &mut block);

    for structure in &declaration.body {
        let (field, symbols) = match structure {
            Structure::Attribute(attribute) => {
                (attribute.key.as_str(), order::in_expression(prefix, &attribute.value))
            }
            Structure::Block(nested) => (block_name(nested), order::in_body(prefix, &nested.body)),
        };
        let reference = Reference { field: field.to_owned(), symbols };
        match (field, &block.role) {
            ("depends_on" | "provider" | "providers", _) => {}
            ("count" | "for_each", _) | (_, Role::Resource(_) | Role::Data) => {
                block.references.push(reference)
            }
            (_, Role::Module { unread: Some(_) }) => block.inputs.push(reference),
            // An input delays only what uses its variable.
            (_, Role::Module { unread: None }) => {}
        }
    }
    for (index, entry) in declaration
        .get("depends_on")
        .and_then(Expression::as_array)
        .into_iter()
        .flatten()
        .enumerate()
    {
        block.lines.insert(format!("depends_on[{index}]"), file.line(entry));
        block.depends_on.push(Reference {
            field: static_names(entry).join("."),
            symbols: order::in_expression(prefix, entry),
        });
    }
    block.provisioners = declaration.body.get_blocks("provisioner").map(|_| None).collect();

    if let Some(kind) = kind {
        let written = declaration.get("provider").map(|provider| static_names(provider).join("."));
        let (owner, provider) = provider(
            scope,
            written.unwrap_or_else(|| kind.split('_').next().unwrap_or(kind).to_owned()),
        );
        block.provider = required(scope, kind.split('_').next().unwrap_or(kind));
        block.cluster =
            format!("{}{}", owner.prefix, provider.split_once('.').map_or("", |(_, alias)| alias));
        let symbols = vec![Symbol::Value(format!("{}provider.{provider}", owner.prefix))];
        block.references.push(Reference { field: "provider".to_owned(), symbols });
    }
    block
}

/// The source and the version constraint of a provider, from the nearest modules that give them.
fn required(scope: &Rc<Scope>, provider: &str) -> [Option<String>; 2] {
    ["source", "version"].map(|key| {
        let mut scopes =
            std::iter::successors(Some(scope), |scope| Some(&scope.caller.as_ref()?.scope));
        scopes.find_map(|scope| {
            let mut fields = scope.module.source.required.get(provider)?.as_object()?.iter();
            let (_, value) = fields
                .find(|(name, _)| name.as_ident().is_some_and(|name| name.as_str() == key))?;
            value.expr().as_str().map(str::to_owned)
        })
    })
}

/// The module that configures a provider, and the provider's name there.
fn provider(mut scope: &Rc<Scope>, mut name: String) -> (&Rc<Scope>, String) {
    while let Some(call) = &scope.caller {
        // A block with nothing but an alias only declares that the provider is passed in.
        let configures =
            |found: &Declaration| found.body.len() > usize::from(found.get("alias").is_some());
        if scope.module.source.providers.get(&name).is_some_and(configures) {
            break;
        }
        let passed = call
            .declaration()
            .get("providers")
            .and_then(Expression::as_object)
            .into_iter()
            .flatten();
        let mut renamed = passed.filter(|(inner, _)| match inner {
            ObjectKey::Ident(inner) => inner.as_str() == name,
            ObjectKey::Expression(inner) => static_names(inner).join(".") == name,
        });
        name =
            renamed.next().map_or(name.clone(), |(_, outer)| static_names(outer.expr()).join("."));
        scope = &call.scope;
    }
    (scope, name)
}

/// Nested blocks are numbered as they are in values, such as `spec[0].volume[1]`.
fn record_lines(body: &Body, path: &str, file: &File, block: &mut Block) {
    for attribute in body.attributes() {
        record_expression(
            &attribute.value,
            format!("{path}{}", attribute.key.as_str()),
            file.line(attribute),
            file,
            block,
        );
    }
    let mut counts = std::collections::BTreeMap::<&str, usize>::new();
    for nested in body.blocks() {
        let (name, line) = (block_name(nested), file.line(nested));
        let count = counts.entry(name).or_default();
        let field = format!("{path}{name}[{count}]");
        *count += 1;
        block.lines.entry(format!("{path}{name}")).or_insert(line);
        record_lines(&nested.body, &format!("{field}."), file, block);
        block.lines.insert(field, line);
    }
}

fn record_expression(
    expression: &Expression,
    path: String,
    line: u64,
    file: &File,
    block: &mut Block,
) {
    for (index, item) in expression.as_array().into_iter().flatten().enumerate() {
        record_expression(item, format!("{path}[{index}]"), file.line(item), file, block);
    }
    for (key, value) in expression.as_object().into_iter().flatten() {
        if let Some(key) =
            key.as_ident().map(|key| key.as_str()).or_else(|| key.as_expr()?.as_str())
        {
            record_expression(
                value.expr(),
                format!("{path}.{key}"),
                file.line(value.expr()),
                file,
                block,
            );
        }
    }
    block.lines.insert(path, line);
}

fn evaluate(evaluator: &mut Evaluator<'_>, instance: &Instance, block: &mut Block) {
    if matches!(block.role, Role::Data) {
        return;
    }
    let body = &instance.declaration().body;
    let names = body
        .attributes()
        .map(|attribute| attribute.key.as_str())
        .chain(body.blocks().map(block_name));
    let mut arguments = Map::new();
    for name in names.filter(|name| !META.contains(name)).collect::<BTreeSet<_>>() {
        let value = evaluator.argument(instance, name);
        arguments.insert(name.to_owned(), evaluator.copy(&value));
    }
    block.arguments = arguments.into();
    block.provisioners = body
        .get_blocks("provisioner")
        .map(|found| command(evaluator, instance, &found.body))
        .collect();
}

/// What a provisioner runs, if it runs on creation and its failure fails the resource.
fn command(evaluator: &mut Evaluator<'_>, instance: &Instance, body: &Body) -> Option<String> {
    let keyword = |name| body.get_attribute(name).map(|found| static_names(&found.value).join("."));
    if keyword("when").is_some_and(|when| when != "create")
        || keyword("on_failure").is_some_and(|then| then != "fail")
    {
        return None;
    }
    let written = body.get_attribute("command").or_else(|| body.get_attribute("inline"))?;
    script(&evaluator.evaluate(&written.value, &mut instance.context())?)
}

/// A `command`, or the lines of an `inline`.
pub(super) fn script(value: &Value) -> Option<String> {
    match value {
        Value::Array(lines) => {
            Some(lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n"))
        }
        unknown if value::label_of(unknown).is_some() => None,
        one => one.as_str().map(str::to_owned),
    }
}

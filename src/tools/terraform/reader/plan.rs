//! A plan from `terraform show -json`: order from its configuration, and values from its changes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use waitknot_object::Json;

use super::block::{Block, Reference, Role};
use super::configuration::script;
use super::manifest::is_repeated_block;
use super::order::{Order, Symbol};
use crate::diagnostic::{Gap, GapKind};
use crate::formats::hcl::value::{label_of, unknown};

pub(super) struct Reader<'p> {
    file: &'p str,
    providers: &'p Value,
    /// The instances that the apply leaves in place or creates, by the address of their block.
    changes: BTreeMap<String, Vec<&'p Value>>,
    /// The instances of each module call.
    modules: BTreeMap<String, BTreeSet<String>>,
    pub blocks: Vec<Block>,
    pub order: Order,
    pub gaps: BTreeSet<Gap>,
}

pub(super) fn read<'p>(plan: &'p Value, file: &'p str) -> Reader<'p> {
    let mut reader = Reader {
        file,
        providers: plan.at("configuration.provider_config"),
        changes: BTreeMap::new(),
        modules: BTreeMap::new(),
        blocks: Vec::new(),
        order: Order::default(),
        gaps: BTreeSet::new(),
    };
    for change in
        plan.items("resource_changes").iter().filter(|change| change.at("change.after").is_object())
    {
        let Some(address) = change.text("address") else { continue };
        reader.changes.entry(unindexed(address).to_owned()).or_default().push(change);
        let module = change.text("module_address").unwrap_or_default();
        let mut end = 0;
        for (position, step) in steps(module).into_iter().enumerate() {
            end += step.len() + usize::from(position > 0);
            if position % 2 == 1 {
                reader
                    .modules
                    .entry(unindexed(&module[..end]).to_owned())
                    .or_default()
                    .insert(module[..end].to_owned());
            }
        }
    }
    for (key, provider) in plan.entries("configuration.provider_config") {
        let prefix =
            provider.text("module_address").map(|module| format!("{module}.")).unwrap_or_default();
        let symbols = reader.symbols(&prefix, &provider["expressions"]);
        reader.order.link(Symbol::Value(format!("provider.{key}")), symbols);
    }
    reader.module(plan.at("configuration.root_module"), "", None);
    reader
}

impl Reader<'_> {
    fn module(&mut self, module: &Value, prefix: &str, call: Option<&str>) {
        for resource in module.items("resources") {
            self.resource(resource, prefix, call);
        }
        for (name, output) in module.entries("outputs") {
            let Some(call) = call else { break };
            let mut symbols = self.symbols(prefix, &output["expression"]);
            symbols.extend(depends_on(output, prefix).into_iter().flat_map(|entry| entry.symbols));
            self.order.link(Symbol::Output(call.to_owned(), name.clone()), symbols);
        }
        for (name, inner) in module.entries("module_calls") {
            let address = format!("{prefix}module.{name}");
            let block =
                self.block(inner, address.clone(), Role::Module { unread: None }, prefix, call);
            self.blocks.push(block);
            // A module without resources has no changes, but its outputs still pass order on.
            let is_repeated = is_repeated(inner);
            let unlisted = || (!is_repeated).then(|| address.clone()).into_iter().collect();
            for instance in self.modules.remove(&address).unwrap_or_else(unlisted) {
                for (input, expression) in inner.entries("expressions") {
                    let symbols = self.symbols(prefix, expression);
                    self.order.link(Symbol::Value(format!("{instance}.var.{input}")), symbols);
                }
                self.module(&inner["module"], &format!("{instance}."), Some(&address));
            }
        }
    }

    /// What resources and module calls have in common.
    fn block(
        &mut self,
        written: &Value,
        address: String,
        role: Role,
        prefix: &str,
        call: Option<&str>,
    ) -> Block {
        let mut block = Block::new(address, role, self.file);
        block.is_from_plan = true;
        block.within = call.map(str::to_owned);
        block.depends_on = depends_on(written, prefix);
        for field in ["count", "for_each"] {
            let symbols = self.symbols(prefix, &written[format!("{field}_expression")]);
            block.references.push(Reference { field: field.to_owned(), symbols });
        }
        block
    }

    fn resource(&mut self, resource: &Value, prefix: &str, call: Option<&str>) {
        let Some(name) = resource.text("address") else { return };
        let kind = resource.text("type").map(str::to_owned);
        let role = if resource["mode"] == "managed" { Role::Resource(kind) } else { Role::Data };
        let mut block = self.block(resource, format!("{prefix}{name}"), role, prefix, call);
        let provisioners = [("provisioner", &resource["provisioners"])];
        for (field, expression) in resource
            .entries("expressions")
            .map(|(field, found)| (field.as_str(), found))
            .chain(provisioners)
        {
            block.references.push(Reference {
                field: field.to_owned(),
                symbols: self.symbols(prefix, expression),
            });
        }
        let key = resource.text("provider_config_key").unwrap_or_default();
        block.references.push(Reference {
            field: "provider".into(),
            symbols: vec![Symbol::Value(format!("provider.{key}"))],
        });
        let provider = &self.providers[key];
        let module = if provider["expressions"].is_object() {
            provider.text("module_address")
        } else {
            None
        };
        block.cluster =
            module.into_iter().chain(provider.text("alias")).collect::<Vec<_>>().join(".");

        for provisioner in resource.items("provisioners") {
            let written = ["command", "inline"].map(|name| &provisioner["expressions"][name]);
            let command =
                written.iter().find_map(|expression| script(&expression["constant_value"]));
            if command.is_none() && written.iter().any(|expression| !expression.is_null()) {
                self.gaps.insert(Gap::new(
                    GapKind::NotInInput,
                    format!(
                        "a plan does not hold the command that {} runs: check the folder",
                        block.address
                    ),
                ));
            }
            block.provisioners.push(command);
        }

        let changes = self.changes.remove(&block.address).unwrap_or_default();
        let planned = |mut block: Block, change: &Value| {
            block.arguments = masked(change, &block.address);
            unset_computed(&mut block.arguments, &[&resource["expressions"]]);
            block.exists = !change
                .strings("change.actions")
                .any(|action| action == "create" || action == "read");
            block
        };
        match changes[..] {
            [only] if !is_repeated(resource) => self.blocks.push(planned(block, only)),
            _ => {
                let instance = |change: &&Value| {
                    planned(block.instance(change.text("address").unwrap_or_default()), change)
                };
                self.blocks.extend(
                    changes
                        .iter()
                        .filter(|change| change["address"] != *block.address)
                        .map(instance),
                );
                self.blocks.push(block.into_group());
            }
        }
    }

    /// The references in an expression, or in the expressions of nested blocks.
    fn symbols(&mut self, prefix: &str, expression: &Value) -> Vec<Symbol> {
        let (mut symbols, mut pending) = (Vec::new(), vec![expression]);
        while let Some(next) = pending.pop() {
            let references: Vec<Vec<&str>> = next.strings("references").map(names).collect();
            for (position, reference) in references.iter().enumerate() {
                // `module.m.out` is followed by `module.m`, though only that output is waited for.
                let is_prefix = matches!(reference[..], ["module", _])
                    && position > 0
                    && references[position - 1].starts_with(reference);
                if reference.first() == Some(&"local") {
                    self.gaps.insert(Gap::new(
                        GapKind::NotInInput,
                        "a plan does not show the order that passes through locals: check the folder",
                    ));
                }
                if !is_prefix {
                    symbols.extend(Symbol::named(prefix, reference));
                }
            }
            pending.extend(next.as_array().into_iter().flatten());
            pending.extend(
                next.as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(key, _)| *key != "constant_value")
                    .map(|(_, inner)| inner),
            );
        }
        symbols
    }
}

fn is_repeated(written: &Value) -> bool {
    !written["count_expression"].is_null() || !written["for_each_expression"].is_null()
}

fn depends_on(written: &Value, prefix: &str) -> Vec<Reference> {
    let entry = |text: &str| Reference {
        field: text.to_owned(),
        symbols: Symbol::named(prefix, &names(text)).into_iter().collect(),
    };
    written.strings("depends_on").map(entry).collect()
}

/// An address, split at the dots that are not in a key.
fn steps(address: &str) -> Vec<&str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let steps = address.split(move |c| {
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        c == '.' && !is_quoted
    });
    steps.collect()
}

fn names(address: &str) -> Vec<&str> {
    steps(address).into_iter().map(|step| step.split('[').next().unwrap_or_default()).collect()
}

/// An instance's address without its own key.
fn unindexed(address: &str) -> &str {
    let last = steps(address).pop().unwrap_or_default();
    &address[..address.len() - last.len() + last.find('[').unwrap_or(last.len())]
}

/// A change's values, with those that are sensitive or not yet known made unknown.
pub(super) fn masked(change: &Value, address: &str) -> Value {
    let mut values = change.at("change.after").clone();
    for marks in ["change.after_unknown", "change.after_sensitive"] {
        mask(&mut values, change.at(marks), address);
    }
    values
}

fn mask(value: &mut Value, marks: &Value, address: &str) {
    match (marks, value) {
        (Value::Bool(true), value) => *value = unknown(address),
        (Value::Array(marks), Value::Array(items)) => {
            for (index, (item, marks)) in items.iter_mut().zip(marks).enumerate() {
                mask(item, marks, &format!("{address}.{index}"));
            }
        }
        (Value::Object(marks), Value::Object(fields)) => {
            for (key, marks) in marks {
                if marks == true || fields.contains_key(key) {
                    mask(
                        fields.entry(key).or_insert(Value::Null),
                        marks,
                        &format!("{address}.{key}"),
                    );
                }
            }
        }
        _ => {}
    }
}

/// What the provider will compute is unknown in a plan, but what matters is that the configuration does not set it.
/// `written` holds the expressions of all blocks of this name. Those of dynamic blocks are not in a plan.
fn unset_computed(body: &mut Value, written: &[&Value]) {
    if written.is_empty() {
        return;
    }
    let Some(fields) = body.as_object_mut() else { return };
    fields.retain(|name, value| {
        label_of(value).is_none()
            || is_repeated_block(name)
            || written.iter().any(|block| !block[name].is_null())
    });
    for (name, value) in fields {
        let nested: Vec<&Value> =
            written.iter().filter_map(|block| block[name].as_array()).flatten().collect();
        if let Some(blocks) = value.as_array_mut().filter(|blocks| blocks.len() == nested.len()) {
            blocks.iter_mut().for_each(|block| unset_computed(block, &nested));
        }
    }
}

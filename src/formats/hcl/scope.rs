//! Module instances, and the values that names have in them. Each value is worked out when it is first asked for.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};
use serde_json::{Map, Value, json};

use super::source::{Declaration, Module};
use super::value::{self, OPEN, known_text, unknown};
use super::{Files, variables};
use crate::diagnostic::Gap;

/// How much evaluating may cost in all, in expressions and copied values. Past it, everything is unknown.
const FUEL: usize = 3_000_000;
const MAX_INSTANCES: usize = 20_000;
/// How much source there may be, if that of each block and module is written out for each of its instances.
const MAX_EXPANDED_BYTES: usize = 32 << 20;
/// A key is part of every address below it.
const MAX_KEY_BYTES: usize = 1024;
/// Passing over this many names costs as much as one expression.
const NAMES_PER_STEP: usize = 16;
/// Arguments that providers mark as sensitive. No wait depends on them.
const SECRET_ARGUMENTS: [&str; 5] =
    ["data", "binary_data", "data_wo", "binary_data_wo", "repository_password"];

/// One instance of a module.
pub(crate) struct Scope {
    pub module: Rc<Module>,
    /// What its addresses start with, such as `module.a[0].`.
    pub prefix: String,
    pub caller: Option<Rc<Instance>>,
}

/// One instance of a resource, a data source or a module call.
pub(crate) struct Instance {
    pub scope: Rc<Scope>,
    /// The address of its block in the module.
    pub block: String,
    pub address: String,
    key: Option<String>,
    /// `count` or `each`.
    repetition: Option<(String, Rc<Value>)>,
    /// Its count is unknown, so it may not be there at all.
    pub is_uncertain: bool,
}

/// Where an expression is evaluated.
pub(crate) struct Context {
    pub scope: Rc<Scope>,
    /// Loop variables and the like, innermost last.
    pub names: Vec<(String, Rc<Value>)>,
}

impl Context {
    pub fn of(scope: &Rc<Scope>) -> Self {
        Self { scope: scope.clone(), names: Vec::new() }
    }
}

impl Instance {
    pub fn declaration(&self) -> &Declaration {
        &self.scope.module.source.blocks[&self.block]
    }

    pub fn context(&self) -> Context {
        Context { scope: self.scope.clone(), names: self.repetition.iter().cloned().collect() }
    }

    /// The module instance that it calls, if that was read.
    pub fn called(self: &Rc<Self>) -> Option<Rc<Scope>> {
        let module = self.scope.module.children.get(&self.block)?.clone();
        Some(Rc::new(Scope {
            module,
            prefix: format!("{}.", self.address),
            caller: Some(self.clone()),
        }))
    }
}

pub(crate) struct Evaluator<'f> {
    /// `None` once only arguments that never need a file are left.
    pub files: Option<&'f dyn Files>,
    pub root: String,
    pub gaps: BTreeSet<Gap>,
    pub depth: usize,
    pub has_left_out_instances: bool,
    given: BTreeMap<String, Value>,
    values: HashMap<String, Rc<Value>>,
    expansions: HashMap<String, Vec<Rc<Instance>>>,
    /// An instance is passed around as an unknown value with its label, so that only what is used is evaluated.
    instances: HashMap<String, Rc<Instance>>,
    expanded_bytes: usize,
    spent: usize,
    unknowns: usize,
}

impl<'f> Evaluator<'f> {
    pub fn new(files: &'f dyn Files, root: &str, given: BTreeMap<String, Value>) -> Self {
        Self {
            files: Some(files),
            root: root.to_owned(),
            gaps: BTreeSet::new(),
            depth: 0,
            has_left_out_instances: false,
            given,
            values: HashMap::new(),
            expansions: HashMap::new(),
            instances: HashMap::new(),
            expanded_bytes: 0,
            spent: 0,
            unknowns: 0,
        }
    }

    /// An unknown value that is equal to no other.
    pub fn fresh(&mut self) -> Value {
        self.unknowns += 1;
        unknown(&format!("unknown.{}", self.unknowns))
    }

    pub fn is_exhausted(&self) -> bool {
        self.spent > FUEL
    }

    /// Whether there was that much left.
    pub fn spend(&mut self, cost: usize) -> bool {
        self.spent = self.spent.saturating_add(cost);
        !self.is_exhausted()
    }

    /// Pays for a search through this many names.
    pub fn search(&mut self, names: usize) -> bool {
        self.spend(names / NAMES_PER_STEP)
    }

    /// Pays for one pass over a value, and says whether it may be kept.
    pub fn affords(&mut self, value: &Value) -> bool {
        !self.is_exhausted() && {
            let (cost, is_shallow) = value::weight(value);
            self.spend(cost) && is_shallow
        }
    }

    pub fn copy(&mut self, value: &Value) -> Value {
        if self.affords(value) { value.clone() } else { self.fresh() }
    }

    /// A value that fails, or that depends on itself, is unknown.
    fn remembered(
        &mut self,
        address: String,
        work_out: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Rc<Value> {
        if let Some(value) = self.values.get(&address) {
            return value.clone();
        }
        let pending = Rc::new(unknown(&address));
        self.values.insert(address.clone(), pending.clone());
        let is_nameless = |value: &Value| {
            value::label_of(value).is_some_and(|label| label.starts_with("unknown."))
        };
        let value = work_out(self).filter(|value| !is_nameless(value)).map_or(pending, Rc::new);
        self.values.insert(address, value.clone());
        value
    }

    pub fn local(&mut self, scope: &Rc<Scope>, name: &str) -> Rc<Value> {
        self.remembered(format!("{}local.{name}", scope.prefix), |this| {
            this.evaluate(scope.module.source.locals.get(name)?, &mut Context::of(scope))
        })
    }

    /// A sensitive variable is never evaluated, so its value cannot reach any output.
    pub fn variable(&mut self, scope: &Rc<Scope>, name: &str) -> Rc<Value> {
        self.remembered(format!("{}var.{name}", scope.prefix), |this| {
            let declaration =
                scope.module.source.variables.get(name).filter(|found| !found.is_sensitive())?;
            let given = match &scope.caller {
                Some(call) if !this.search(call.declaration().body.len()) => return None,
                Some(call) => {
                    call.declaration().get(name).map(|_| Value::clone(&this.argument(call, name)))
                }
                None => this.given.remove(name),
            };
            let takes_null =
                declaration.get("nullable").and_then(Expression::as_bool) != Some(false);
            let mut context = Context::of(scope);
            let value = match given.filter(|value| takes_null || !value.is_null()) {
                Some(value) => value,
                None => this.evaluate(declaration.get("default")?, &mut context)?,
            };
            Some(match declaration.get("type") {
                Some(constraint) => variables::convert(this, value, constraint, &mut context),
                None => value,
            })
        })
    }

    /// A block as its references see it: one instance, or a list or a map of them.
    pub fn block(&mut self, scope: &Rc<Scope>, block: &str) -> Value {
        let instances = self.instances_of(scope, block);
        let declaration = scope.module.source.blocks.get(block);
        let has = |name| declaration.is_some_and(|found| found.get(name).is_some());
        self.search(declaration.map_or(0, |found| found.body.len()));
        let handle = |instance: &Rc<Instance>| unknown(&instance.address);
        if !self.spend(instances.len()) || instances.iter().any(|instance| instance.is_uncertain) {
            unknown(&format!("{}{block}", scope.prefix))
        } else if has("count") {
            instances.iter().map(handle).collect()
        } else if has("for_each") {
            Value::Object(
                instances.iter().filter_map(|one| Some((one.key.clone()?, handle(one)))).collect(),
            )
        } else {
            unknown(&format!("{}{block}", scope.prefix))
        }
    }

    /// An attribute or element of the unknown value that has this label.
    pub fn within_unknown(&mut self, label: &str, key: &str) -> Rc<Value> {
        let Some(instance) = self.instances.get(label).cloned() else {
            return Rc::new(unknown(&format!("{label}.{key}")));
        };
        if !instance.block.starts_with("module.") {
            return self.attribute(&instance, key);
        }
        self.remembered(format!("{}.output.{key}", instance.address), |this| {
            let Some(scope) = instance.called() else {
                return Some(unknown(&format!("{label}.{key}")));
            };
            let output =
                scope.module.source.outputs.get(key).filter(|output| !output.is_sensitive())?;
            this.evaluate(output.get("value")?, &mut Context::of(&scope))
        })
    }

    /// What is not set, the provider may compute.
    fn attribute(&mut self, instance: &Instance, name: &str) -> Rc<Value> {
        let is_named_by_id = ["kubernetes_namespace", "kubernetes_storage_class"]
            .iter()
            .any(|kind| instance.block.starts_with(kind));
        let value = match name {
            "id" if is_named_by_id => {
                Rc::new(self.argument(instance, "metadata")[0]["name"].clone())
            }
            "output" if instance.block.starts_with("terraform_data.") => {
                self.argument(instance, "input")
            }
            _ => self.argument(instance, name),
        };
        if value.is_null() {
            Rc::new(unknown(&format!("{}.{name}", instance.address)))
        } else {
            value
        }
    }

    /// An attribute's value, or the list of the nested blocks of that name.
    pub fn argument(&mut self, instance: &Instance, name: &str) -> Rc<Value> {
        let address = format!("{}.{name}", instance.address);
        self.remembered(address.clone(), |this| {
            if SECRET_ARGUMENTS.contains(&name) && !instance.block.starts_with("module.") {
                return None;
            }
            let declaration =
                Some(instance.declaration()).filter(|found| this.search(found.body.len()))?;
            match declaration.get(name) {
                Some(expression) => this.evaluate(expression, &mut instance.context()),
                None => {
                    let is_there = declaration.body.blocks().any(|block| block_name(block) == name);
                    is_there.then(|| {
                        this.nested_blocks(
                            &declaration.body,
                            name,
                            &address,
                            &mut instance.context(),
                        )
                    })?
                }
            }
        })
    }

    /// `None` if it is unknown how many there are.
    fn nested_blocks(
        &mut self,
        body: &Body,
        name: &str,
        address: &str,
        context: &mut Context,
    ) -> Option<Value> {
        let mut found = self.search(body.len()).then(Vec::new)?;
        for block in body.blocks().filter(|block| block_name(block) == name) {
            if !block.has_ident("dynamic") {
                found.push(self.body(&block.body, &format!("{address}.{}", found.len()), context));
                continue;
            }
            let collection =
                self.evaluate(&block.body.get_attribute("for_each")?.value, context)?;
            let iterator =
                block.body.get_attribute("iterator").and_then(|given| given.value.as_variable());
            let content = block.body.get_blocks("content").next()?;
            for (key, value) in value::entries(collection)? {
                let each = Rc::new(json!({"key": key, "value": value}));
                context
                    .names
                    .push((iterator.map_or(name, |given| given.as_str()).to_owned(), each));
                found.push(self.body(
                    &content.body,
                    &format!("{address}.{}", found.len()),
                    context,
                ));
                context.names.pop();
            }
        }
        Some(found.into())
    }

    fn body(&mut self, body: &Body, address: &str, context: &mut Context) -> Value {
        let value = self.deeper(|this| {
            let mut fields = Map::from_iter([(OPEN.to_owned(), value::label(address).into())]);
            for attribute in body.attributes() {
                let name = attribute.key.as_str();
                let value =
                    this.evaluate(&attribute.value, context).unwrap_or_else(|| this.fresh());
                fields.extend((!value.is_null()).then(|| (name.to_owned(), value)));
            }
            for name in body.blocks().map(block_name).collect::<BTreeSet<_>>() {
                let blocks = this.nested_blocks(body, name, &format!("{address}.{name}"), context);
                fields.insert(name.to_owned(), blocks.unwrap_or_else(|| this.fresh()));
            }
            Some(fields.into())
        });
        value.unwrap_or_default()
    }

    pub fn instances_of(&mut self, scope: &Rc<Scope>, block: &str) -> Vec<Rc<Instance>> {
        let address = format!("{}{block}", scope.prefix);
        let Some(declaration) = scope.module.source.blocks.get(block) else { return Vec::new() };
        if let Some(known) = self.expansions.get(&address) {
            return known.clone();
        }
        let instance = |suffix: &str, key, repetition: Option<(&str, Value)>, is_uncertain| {
            let repetition = repetition.map(|(name, value)| (name.to_owned(), Rc::new(value)));
            let (scope, block, address) =
                (scope.clone(), block.to_owned(), format!("{address}{suffix}"));
            Rc::new(Instance { scope, block, address, key, repetition, is_uncertain })
        };
        let uncertain = vec![instance("[*]", None, None, true)];
        self.expansions.insert(address.clone(), uncertain.clone());

        let bytes = 1
            + declaration.bytes
            + scope.module.children.get(block).map_or(0, |called| called.source.bytes);
        let room = (MAX_INSTANCES.saturating_sub(self.instances.len()))
            .min(MAX_EXPANDED_BYTES.saturating_sub(self.expanded_bytes) / bytes);
        let mut wanted = 0;
        let mut fits = |count: usize| {
            wanted = count;
            count <= room
        };
        let mut evaluate = |expression| self.evaluate(expression, &mut Context::of(scope));
        let instances: Option<Vec<_>> =
            match (declaration.get("count"), declaration.get("for_each")) {
                (Some(count), _) => evaluate(count)
                    .as_ref()
                    .and_then(value::as_index)
                    .filter(|&count| fits(count))
                    .map(|count| {
                        let nth = |index| {
                            instance(
                                &format!("[{index}]"),
                                None,
                                Some(("count", json!({"index": index}))),
                                false,
                            )
                        };
                        (0..count).map(nth).collect()
                    }),
                (_, Some(each)) => {
                    evaluate(each).and_then(keyed).filter(|keyed| fits(keyed.len())).map(|keyed| {
                        let one = |(key, value): (String, Value)| {
                            let each = json!({"key": key, "value": value});
                            instance(&format!("[{key:?}]"), Some(key), Some(("each", each)), false)
                        };
                        keyed.into_iter().map(one).collect()
                    })
                }
                _ => {
                    let lifecycle = declaration.body.get_blocks("lifecycle").next();
                    let is_enabled = match lifecycle
                        .and_then(|found| found.body.get_attribute("enabled"))
                    {
                        Some(enabled) => evaluate(&enabled.value).and_then(|value| value.as_bool()),
                        None => Some(true),
                    };
                    is_enabled.map(|is_enabled| {
                        Vec::from_iter(is_enabled.then(|| instance("", None, None, false)))
                    })
                }
            };
        self.has_left_out_instances |= wanted > room;
        let instances = instances.unwrap_or(uncertain);
        self.expanded_bytes = self.expanded_bytes.saturating_add(instances.len() * bytes);
        self.instances.extend(
            instances.iter().map(|instance| (value::label(&instance.address), instance.clone())),
        );
        self.expansions.insert(address, instances.clone());
        instances
    }

    /// Whether modules that multiply each other have made more instances than can be looked at.
    pub fn is_crowded(&self) -> bool {
        self.instances.len() > MAX_INSTANCES || self.expanded_bytes > MAX_EXPANDED_BYTES
    }
}

/// The instances of a `for_each`: a map's entries, or a set's strings.
fn keyed(collection: Value) -> Option<BTreeMap<String, Value>> {
    let is_set = collection.is_array();
    let entry = |(key, value): (Value, Value)| {
        Some((
            known_text(if is_set { &value } else { &key })
                .filter(|key| key.len() <= MAX_KEY_BYTES)?,
            value,
        ))
    };
    value::entries(collection)?.into_iter().map(entry).collect()
}

/// The name under which a nested block's content is found. For a dynamic block that is its label.
pub(crate) fn block_name(block: &Block) -> &str {
    match block.labels.first() {
        Some(label) if block.has_ident("dynamic") => label.as_str(),
        _ => block.ident.as_str(),
    }
}

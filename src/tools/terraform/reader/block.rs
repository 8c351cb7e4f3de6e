//! Terraform's blocks, from source or from a plan, and the stand-in objects that carry them into the analysis.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};
use waitknot_object::{Id, Object};

use super::order::{Order, Symbol};
use super::switches::Switch;
use super::{manifest, release};
use crate::diagnostic::Gap;
use crate::formats::hcl::value;
use crate::input::Install;
use crate::tools::terraform::{DATA, HELM_RELEASE, MODULE, PLAN, RESOURCE};

#[derive(Clone)]
pub(super) enum Role {
    /// With its type, unless it only groups the instances of a `count` or `for_each`.
    Resource(Option<String>),
    Data,
    /// `unread` is the source of a module that could not be read.
    Module {
        unread: Option<String>,
    },
}

#[derive(Clone)]
pub(super) struct Reference {
    /// The argument that it is in. In `depends_on`, the entry as it is written.
    pub field: String,
    pub symbols: Vec<Symbol>,
}

#[derive(Clone)]
pub(super) struct Block {
    pub address: String,
    pub role: Role,
    /// The module call or the repeated block that it is part of.
    pub within: Option<String>,
    pub file: String,
    pub lines: BTreeMap<String, u64>,
    pub ignored: Option<String>,
    pub depends_on: Vec<Reference>,
    pub references: Vec<Reference>,
    /// Those of an unread module's arguments.
    pub inputs: Vec<Reference>,
    /// Nested blocks are lists of objects, as in a plan.
    pub arguments: Value,
    /// The command of each, if it is known and can hold the resource up.
    pub provisioners: Vec<Option<String>>,
    /// A plan does not show a provisioner's `when` and `on_failure`.
    pub is_from_plan: bool,
    /// Tells its provider's configuration from the default one, for which it is empty.
    pub cluster: String,
    /// Its provider's source and version constraint, as far as they are written.
    pub provider: [Option<String>; 2],
    pub is_uncertain: bool,
    /// The plan does not create it.
    pub exists: bool,
    pub switch: Option<Switch>,
}

impl Block {
    pub fn new(address: String, role: Role, file: &str) -> Self {
        Self {
            address,
            role,
            within: None,
            file: file.to_owned(),
            lines: BTreeMap::new(),
            ignored: None,
            depends_on: Vec::new(),
            references: Vec::new(),
            inputs: Vec::new(),
            arguments: Value::Null,
            provisioners: Vec::new(),
            is_from_plan: false,
            cluster: String::new(),
            provider: [None, None],
            is_uncertain: false,
            exists: false,
            switch: None,
        }
    }

    pub fn resource_type(&self) -> Option<&str> {
        if let Role::Resource(kind) = &self.role { kind.as_deref() } else { None }
    }

    /// One of its instances. The order stays with the block, since Terraform orders blocks and not instances.
    pub fn instance(&self, address: &str) -> Self {
        let within = Some(self.address.clone());
        let provider = self
            .references
            .iter()
            .filter(|reference| reference.field == "provider")
            .cloned()
            .collect();
        Self {
            address: address.to_owned(),
            within,
            depends_on: Vec::new(),
            references: provider,
            ..self.clone()
        }
    }

    /// What is left of it once its instances stand for themselves.
    pub fn into_group(self) -> Self {
        let role = if let Role::Resource(_) = self.role { Role::Resource(None) } else { self.role };
        Self { role, inputs: Vec::new(), provisioners: Vec::new(), ..self }
    }
}

/// One run of `terraform apply`.
pub(super) struct Apply<'a> {
    /// Its folder or its plan's file.
    pub name: &'a str,
    /// It has clusters of its own, whatever else is in the input.
    pub is_apart: bool,
    /// The plan has been made already.
    pub is_planned: bool,
    pub blocks: Vec<Block>,
    pub order: Order,
}

impl Apply<'_> {
    pub fn add_to(&self, install: &mut Install) {
        // Addresses are unique only within one root module.
        let is_first = || !install.objects.iter().any(|object| object.is(PLAN));
        let qualifier =
            if !self.is_apart && is_first() { String::new() } else { format!("{}:", self.name) };
        let names = Names {
            qualifier,
            known: self.blocks.iter().map(|block| block.address.as_str()).collect(),
        };

        let mut plan = Object::stand_in(Id::new(PLAN, "", &names.of("terraform plan")), json!({}));
        if self.is_planned
            && self.blocks.iter().any(|block| block.resource_type() == Some(manifest::PLANNED))
        {
            mark_as_done(&mut plan);
        }
        for block in &self.blocks {
            let mut gaps = Vec::new();
            let stand_in = self.stand_in(block, &names, plan.name(), &mut gaps);
            install.extend(
                manifest::of(block, &mut gaps).map(|manifest| manifest.applied_by(&stand_in)),
            );
            install.extend([stand_in]);
            gaps.into_iter().for_each(|gap| install.add_gap(gap));
        }
        install.extend([plan]);
        if self.order.is_exhausted() {
            install.add_gap(Gap::limit(format!(
                "{} has too many references to follow them all",
                self.name
            )));
        }
    }

    fn stand_in(
        &self,
        block: &Block,
        names: &Names<'_>,
        plan: &str,
        gaps: &mut Vec<Gap>,
    ) -> Object {
        let ends = |references: &[Reference]| -> Vec<Value> {
            let all = references.iter().map(|reference| {
                let ends = self.order.follow(&reference.symbols);
                json!({"field": reference.field, "blocks": names.all(ends.blocks), "outputsOf": names.all(ends.outputs_of)})
            });
            all.collect()
        };
        let (kind, source) = match &block.role {
            Role::Resource(_) => (RESOURCE, None),
            Role::Data => (DATA, None),
            Role::Module { unread } => (MODULE, unread.as_deref()),
        };
        let reaches_a_cluster = block.resource_type().is_some_and(manifest::reaches_a_cluster);
        let cluster = format!(
            "{}{}",
            if self.is_apart { &names.qualifier } else { "" },
            if reaches_a_cluster { &block.cluster } else { "" }
        );
        let spec = json!({
            "type": block.resource_type(),
            "source": source,
            "label": value::label(&block.address),
            "plan": plan,
            "within": block.within.as_deref().map(|within| names.of(within)),
            "cluster": Some(cluster).filter(|cluster| !cluster.is_empty()),
            "provider": {"source": block.provider[0], "version": block.provider[1]},
            "uncertain": block.is_uncertain,
            "references": ends(&block.references),
            "inputs": ends(&block.inputs),
            "commands": block.provisioners,
            "fromPlan": block.is_from_plan,
            "arguments": if reaches_a_cluster { &Value::Null } else { &block.arguments },
        });
        let mut object = Object::stand_in(Id::new(kind, "", &names.of(&block.address)), spec);

        // What a fix may change is where Terraform has it, so that findings name the field as it is written.
        let json = object.json_mut();
        json["depends_on"] = ends(&block.depends_on).into();
        for (name, value) in block
            .arguments
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| name.starts_with("wait"))
        {
            json[name] = value.clone();
        }
        if block.resource_type() == Some(HELM_RELEASE) {
            release::describe(block, json, gaps);
        }
        if let Some(Switch { twin, setting, input, file, line }) = &block.switch {
            let twin = names.of(twin);
            json["spec"]["switch"] = json!({"twin": twin, "setting": setting, "input": input, "file": file, "line": line});
        }
        if let Some(rules) = &block.ignored {
            json["metadata"] = json!({"annotations": {"waitknot.dev/ignore": rules}});
        }
        if block.exists {
            mark_as_done(&mut object);
        }
        let is_top = |field: &str| !field.contains('.');
        let lines = block
            .lines
            .iter()
            .filter(|(field, _)| is_top(field))
            .map(|(field, line)| (field.as_str(), *line));
        object.written_in(&block.file, lines)
    }
}

fn mark_as_done(object: &mut Object) {
    object.json_mut()["status"] = json!({"conditions": [{"type": "Ready", "status": "True"}]});
    object.stored = true;
}

struct Names<'a> {
    qualifier: String,
    known: HashSet<&'a str>,
}

impl Names<'_> {
    fn of(&self, address: &str) -> String {
        format!("{}{address}", self.qualifier)
    }

    /// Loop variables look like references, but lead to no block.
    fn all<'s>(&self, addresses: impl IntoIterator<Item = &'s str>) -> Vec<String> {
        addresses
            .into_iter()
            .filter(|address| self.known.contains(address))
            .map(|address| self.of(address))
            .collect()
    }
}

//! Terraform's order, and what its providers wait for.
//!
//! A block is `Started` when Terraform gets to it, `Applied` when what it stands for exists, and `Ready` when
//! Terraform goes on to the blocks that follow it.

mod cloud;
pub(crate) mod cuts;
pub(crate) mod juju;
mod kubernetes;
mod provisioners;
pub(crate) mod reader;
mod release;
mod tool;

use serde_json::Value;
use waitknot_object::kinds::{self, Kind};
use waitknot_object::{FieldPath, Json, Object};

use crate::graph::MilestoneIndex;
use crate::model::{
    Cause, LOCAL, Model, ObjectIndex, Relation, Scope, Step, ToolCause, View, Wait,
};

pub use reader::{add_juju_status, add_plan, add_roots, is_plan};
pub(super) use tool::Terraform;

pub use crate::formats::hcl::Files;
pub use crate::formats::hcl::paths::is_module_file;

/// The API group of the objects that stand for Terraform's blocks.
pub(crate) const GROUP: &str = kinds::TERRAFORM_GROUP;
pub(crate) const RESOURCE: Kind = (GROUP, "Resource");
pub(crate) const DATA: Kind = (GROUP, "DataSource");
pub(crate) const MODULE: Kind = (GROUP, "Module");
/// Comes before every block of its root module.
pub(crate) const PLAN: Kind = (GROUP, "Plan");
pub(crate) const JUJU_STATUS: Kind = (GROUP, "JujuStatus");

pub(crate) const HELM_RELEASE: &str = "helm_release";
pub(crate) const KUBERNETES_MANIFEST: &str = "kubernetes_manifest";
pub(crate) const KUBECTL_MANIFEST: &str = "kubectl_manifest";

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reason {
    /// The entry at this index of `depends_on`.
    DependsOn(usize),
    Refers,
    /// Its provider is configured from the other.
    Configured,
    /// It is in a module, which has not started.
    Within,
    /// A module is done when all that it holds is.
    Holds,
    AfterPlan,
    /// A provider waits for an object to be in this state, unless the origin's field switches that off.
    Provider(&'static str),
    /// A provisioner waits for the other to be in this state.
    Provisioner(&'static str),
    /// An application is blocked without an integration on this endpoint.
    Unrelated(String),
    /// A coordinator cannot be healthy before its worker exists.
    LacksWorker,
}

impl ToolCause for Reason {
    fn arrow(&self) -> Option<(Relation, &'static str)> {
        Some(match self {
            Self::DependsOn(_) => (Relation::Order, "depends_on"),
            Self::Within => (Relation::Member, "part of"),
            Self::AfterPlan => (Relation::Member, "follows"),
            Self::Holds | Self::Provider(_) => (Relation::Awaits, "awaits"),
            Self::Refers => (Relation::Need, "refers to"),
            Self::Configured => (Relation::Need, "configured from"),
            Self::Provisioner(_) => (Relation::Need, "blocks on"),
            // Terraform does not wait for a charm to be unblocked.
            Self::Unrelated(_) | Self::LacksWorker => return None,
        })
    }

    fn sentence(&self, waiter: &str, other: &str) -> String {
        match self {
            Self::DependsOn(_) => format!("{waiter} depends on {other}"),
            Self::Refers => format!("{waiter} refers to {other}, and so comes after it"),
            Self::Configured => format!("the provider of {waiter} is configured from {other}"),
            Self::Within => format!("{waiter} starts no earlier than {other}"),
            Self::Holds => format!("{waiter} is complete once {other} is"),
            Self::AfterPlan => format!("{waiter} is applied only after {other} has succeeded"),
            Self::Provider(state) => format!("{waiter} waits until {other} {state}"),
            Self::Provisioner(state) => {
                format!("the provisioner of {waiter} waits until {other} {state}")
            }
            Self::Unrelated(endpoint) => {
                format!("{waiter} is blocked until {other} gives it a {endpoint} relation")
            }
            Self::LacksWorker => format!("{waiter} is blocked until it has its worker {other}"),
        }
    }
}

pub(crate) fn resource_type(block: &Object) -> Option<&str> {
    if block.is(RESOURCE) { block.text("spec.type") } else { None }
}

pub(crate) fn resources_of_type<'v>(
    view: &'v View,
    wanted: &'v str,
) -> impl Iterator<Item = ObjectIndex> + 'v {
    view.of_kind(RESOURCE).filter(move |&block| resource_type(&view[block]) == Some(wanted))
}

/// A block whose count is unknown may not be there. It waits for nothing, and can only meet the waits of others.
fn is_certain(block: &Object) -> bool {
    !block.flag("spec.uncertain")
}

fn find(view: &View, address: &str) -> Option<ObjectIndex> {
    [RESOURCE, MODULE, DATA, PLAN]
        .into_iter()
        .find_map(|kind| view.named(LOCAL, kind, "", address).pop())
}

/// The module call or the repeated block that a block is part of.
pub(crate) fn parent(view: &View, block: ObjectIndex) -> Option<ObjectIndex> {
    find(view, view[block].text("spec.within")?)
}

/// A switch's value, or `default` if it is not set. `None` if it is unknown.
fn switch(value: &Value, default: bool) -> Option<bool> {
    if value.is_null() {
        Some(default)
    } else {
        value.as_bool().or_else(|| value.as_str()?.parse().ok())
    }
}

fn add(model: &mut Model<'_>) {
    let view = model.view;
    let blocks: Vec<ObjectIndex> =
        [DATA, MODULE, RESOURCE].into_iter().flat_map(|kind| view.of_kind(kind)).collect();
    if blocks.is_empty() {
        return;
    }
    for &block in &blocks {
        let [started, applied, ready] =
            [Step::Started, Step::Applied, Step::Ready].map(|step| model.node(block, step));
        model.follows(applied, started, Scope::INSTALL);
        model.follows(ready, applied, Scope::INSTALL);
        if is_certain(&view[block]) {
            add_order(model, block);
        }
        match resource_type(&view[block]) {
            Some(HELM_RELEASE) => release::add(model, block),
            _ => kubernetes::add(model, block),
        }
    }
    // These ask the graph what comes before what.
    cloud::add(model, &blocks);
    let applications = juju::applications(model);
    provisioners::add(model, &blocks, &applications);
    juju::add(model, &applications);
}

fn add_order(model: &mut Model<'_>, block: ObjectIndex) {
    let view = model.view;
    let object = &view[block];
    let [started, applied, ready] =
        [Step::Started, Step::Applied, Step::Ready].map(|step| model.node(block, step));
    let because = |reason| Wait::structural(Cause::own(reason));

    match parent(view, block) {
        Some(parent) => {
            // An instance and its block are one thing to whoever reads the chain.
            let is_instance = object.name().strip_prefix(view[parent].name()).is_some_and(|key| {
                key.starts_with('[') && key.ends_with(']') && !key.contains("].")
            });
            let link = |reason| {
                if is_instance {
                    Wait::structural(Cause::Sequence)
                } else {
                    because(reason).at(block, "")
                }
            };
            model.wait_for(started, &[parent], Step::Started, link(Reason::Within));
            let complete = model.node(parent, Step::Ready);
            model.wait(complete, vec![ready], link(Reason::Holds));
        }
        None => model.wait_for(
            started,
            plan_of(view, block).as_slice(),
            Step::Ready,
            because(Reason::AfterPlan).at(block, ""),
        ),
    }
    for (index, entry) in object.items("depends_on").iter().enumerate() {
        let wait = Wait::declared(Cause::own(Reason::DependsOn(index)))
            .at(block, FieldPath::item("depends_on", index))
            .cut_by(cuts::drop_depends_on);
        follow(model, started, entry, &wait);
    }
    // What an unread module does with an input is unknown, so the input does not hold up its start.
    for (waiter, list) in [(started, "spec.references"), (applied, "spec.inputs")] {
        for reference in object.items(list) {
            let field = reference.text("field").unwrap_or_default();
            let wait = if field == "provider" {
                because(Reason::Configured)
            } else {
                because(Reason::Refers).cut_by(cuts::write_out)
            };
            follow(model, waiter, reference, &wait.at(block, FieldPath::parse(field)));
        }
    }
}

fn plan_of(view: &View, block: ObjectIndex) -> Option<ObjectIndex> {
    find(view, view[block].text("spec.plan")?)
}

fn follow(model: &mut Model<'_>, waiter: MilestoneIndex, reference: &Value, wait: &Wait) {
    let view = model.view;
    for target in reference.strings("blocks").filter_map(|address| find(view, address)) {
        model.wait_for(waiter, &[target], Step::Ready, wait.clone());
    }
    for call in reference.strings("outputsOf").filter_map(|address| find(view, address)) {
        // A charm's module holds one application, and its outputs name that.
        let step = if juju::charm_of(model, call).is_some() { Step::Ready } else { Step::Started };
        model.wait_for(waiter, &[call], step, wait.clone());
    }
}

/// Tells whether `later` comes after `earlier` is created, by Terraform's order alone.
pub(crate) fn comes_after<'m>(
    model: &'m Model<'_>,
    later: MilestoneIndex,
) -> impl Fn(ObjectIndex) -> bool + 'm {
    let is_order = |wait: &Wait| match wait.cause.as_own() {
        Some(reason) => matches!(
            reason,
            Reason::DependsOn(_)
                | Reason::Refers
                | Reason::Configured
                | Reason::Within
                | Reason::Holds
        ),
        None => wait.cause == Cause::Sequence,
    };
    let upstream = model.graph.upstream(later, is_order);
    move |earlier| {
        model.find(earlier, Step::Applied).is_some_and(|applied| upstream.contains(&applied))
    }
}

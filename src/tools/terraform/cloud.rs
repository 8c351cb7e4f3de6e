//! What the catalog says of other providers' resources: clusters, their nodes and their add-ons.

use std::collections::{BTreeSet, HashMap};

use waitknot_object::Json;

use super::{MODULE, comes_after, is_certain, resource_type};
use crate::catalog::entry::Resource;
use crate::catalog::{self, Need};
use crate::diagnostic::{Evidence, GapKind};
use crate::model::{Cause, Certainty, ClusterIndex, Model, ObjectIndex, Purpose, Step, View, Wait};

/// What a cluster may come with.
const BASICS: [Need; 3] = [Need::Nodes, Need::Cni, Need::Dns];

pub(super) fn add(model: &mut Model<'_>, blocks: &[ObjectIndex]) {
    let view = model.view;
    let facts: Vec<&Resource> =
        model.catalog.entries().flat_map(|entry| &entry.resources).collect();
    let mut by_plan: HashMap<_, Vec<ObjectIndex>> = HashMap::new();
    for &block in blocks {
        by_plan.entry(view[block].text("spec.plan")).or_default().push(block);
    }
    for own in view.of_kind(super::PLAN).filter_map(|plan| by_plan.get(&Some(view[plan].name()))) {
        add_apply(model, own, &facts);
    }
}

fn add_apply(model: &mut Model<'_>, blocks: &[ObjectIndex], facts: &[&Resource]) {
    let view = model.view;
    let clients: Vec<ObjectIndex> =
        blocks.iter().copied().filter(|&block| reaches_a_cluster(view, block)).collect();
    let targets: BTreeSet<ClusterIndex> =
        clients.iter().map(|&client| view.target(client)).collect();
    let cluster_types: BTreeSet<&str> =
        facts.iter().filter_map(|fact| fact.cluster.as_deref()).collect();
    let is_cluster = |&block: &ObjectIndex| {
        view[block].is(super::RESOURCE)
            && resource_type(&view[block]).is_some_and(|kind| cluster_types.contains(kind))
    };
    let created: Vec<ObjectIndex> = blocks.iter().copied().filter(is_cluster).collect();

    // With several clusters it is unknown which resource belongs to which.
    let only = created
        .first()
        .copied()
        .filter(|&only| created.len() == 1 && targets.len() < 2 && is_certain(&view[only]));
    let target_of = |block| match targets.first() {
        Some(&only) if targets.len() == 1 => only,
        _ => view.target(block),
    };
    for &block in blocks {
        for fact in facts.iter().filter(|fact| resource_type(&view[block]) == Some(&fact.r#type)) {
            if fact.cluster.is_none()
                || fact.cluster.as_deref() == only.and_then(|only| resource_type(&view[only]))
            {
                add_resource(model, block, fact, target_of(block));
            } else if !fact.needs.is_empty() {
                model.gap(GapKind::Unresolved, || {
                    format!("it is not known what the cluster of {} comes with", view[block])
                });
            }
        }
    }

    let Some(cluster) = only else {
        // Whatever makes a cluster that the catalog does not know may give it all of these.
        let is_made_here =
            |&client: &ObjectIndex| !created.is_empty() || provider_refers(view, client);
        for client in clients.into_iter().filter(is_made_here) {
            BASICS.into_iter().for_each(|need| model.take_as_given(view.target(client), need));
        }
        return;
    };
    let is_unread =
        |&block: &ObjectIndex| view[block].is(MODULE) && view[block].text("spec.source").is_some();
    for module in blocks.iter().copied().filter(is_unread) {
        let (started, ready) = (model.node(module, Step::Started), model.node(module, Step::Ready));
        if !is_certain(&view[module]) || comes_after(model, ready)(cluster) {
            BASICS.into_iter().for_each(|need| {
                model.provide(started, target_of(cluster), need, Certainty::Possible)
            });
        }
    }
}

fn reaches_a_cluster(view: &View, block: ObjectIndex) -> bool {
    !view.members(block).is_empty() || resource_type(&view[block]) == Some(super::HELM_RELEASE)
}

fn provider_refers(view: &View, block: ObjectIndex) -> bool {
    let mut providers = view[block]
        .items("spec.references")
        .iter()
        .filter(|reference| reference["field"] == "provider");
    providers.any(|provider| {
        !provider.items("blocks").is_empty() || !provider.items("outputsOf").is_empty()
    })
}

fn add_resource(model: &mut Model<'_>, block: ObjectIndex, fact: &Resource, cluster: ClusterIndex) {
    let object = &model.view[block];
    // A nested block is a list of one, and an unknown value hides all that is below it.
    let argument = |path: &str| {
        path.split('.').try_fold(object.at("spec.arguments"), |value, key| {
            let value = if value.is_array() { &value[0] } else { value };
            (!value.is_string()).then(|| &value[key])
        })
    };
    let holds = catalog::holds(&fact.when, &fact.unless, argument);
    if holds == Some(false) {
        return;
    }
    let is_sure = holds == Some(true) && is_certain(object);
    let (applied, ready) = (model.node(block, Step::Applied), model.node(block, Step::Ready));
    for need in &fact.provides {
        model.provide(
            applied,
            cluster,
            need.clone(),
            if is_sure { Certainty::Sure(Evidence::Catalog) } else { Certainty::Possible },
        );
    }
    for need in &fact.may_provide {
        model.provide(applied, cluster, need.clone(), Certainty::Possible);
    }
    if !is_sure {
        return;
    }
    for need in &fact.needs {
        model.need(
            ready,
            cluster,
            need.clone(),
            Wait::new(Cause::Needs(Purpose::BeReady), Evidence::Catalog).at(block, ""),
        );
    }
}

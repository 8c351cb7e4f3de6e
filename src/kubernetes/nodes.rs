//! Which nodes a pod can run on, and what has to happen before there is one.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use waitknot_object::pod::Pod;
use waitknot_object::selector::{Labels, Others};
use waitknot_object::{Json, Object, kinds};

use super::cuts;
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::graph::MilestoneIndex;
use crate::model::{Cause, ClusterIndex, Cut, Model, ObjectIndex, Purpose, Scope, View, Wait};

/// Nodes carry it until there is a pod network.
pub(crate) const NOT_READY: &str = "node.kubernetes.io/not-ready";
/// Nodes that rely on a cloud controller carry it until that has looked them up.
pub(crate) const UNINITIALIZED: &str = "node.cloudprovider.kubernetes.io/uninitialized";
pub(crate) const HOSTNAME: &str = "kubernetes.io/hostname";
pub(crate) const IF_NODES_ARE_TAINTED: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "it holds if nodes register with that taint, as they do under a cloud controller",
);
const NO_PODS_PASSES: &Doubt = &Doubt::new(
    DoubtKind::Runtime,
    "a DaemonSet that fits no node has no pods, and so looks ready",
);
const AFFINITY: &str =
    "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";

pub(super) fn add(
    model: &mut Model<'_>,
    running: MilestoneIndex,
    workload: ObjectIndex,
    pod: Pod<'_>,
    scope: Scope,
) {
    let view = model.view;
    let cluster = view.cluster(workload);
    let passes = pod.workload.is(kinds::DAEMON_SET).then_some(NO_PODS_PASSES);
    let needs = |purpose, field: &str| {
        Wait::structural(Cause::Needs(purpose)).at(workload, pod.field(field))
    };
    let placed = |field| needs(Purpose::Schedule, field).doubted(passes).cut_by(cuts::tolerate);

    let is_placed_early = pod.tolerates(NOT_READY, None, "NoSchedule");
    if !pod.host_network() {
        let wait = needs(Purpose::Start, "hostNetwork").during(scope).doubted(if is_placed_early {
            None
        } else {
            passes
        });
        model.need(running, cluster, Need::Cni, wait);
    } else if !is_placed_early {
        model.need(running, cluster, Need::Cni, placed("tolerations"));
    }
    model.need(running, cluster, Need::Nodes, placed("containers"));

    let on_all = taints_on_all(model, cluster, pod);
    for &key in on_all.iter().filter(|&&key| key != NOT_READY) {
        model.need(running, cluster, Need::Taint(key.to_owned()), placed("tolerations"));
    }
    if !on_all.contains(UNINITIALIZED) && !pod.tolerates(UNINITIALIZED, Some("true"), "NoSchedule")
    {
        let wait = placed("tolerations").during(if all(view, cluster).len() > 0 {
            Scope::REBUILD
        } else {
            Scope::INSTALL
        });
        model.need(
            running,
            cluster,
            Need::Taint(UNINITIALIZED.to_owned()),
            wait.doubted(Some(IF_NODES_ARE_TAINTED)),
        );
    }
    for (key, field, cut) in required_labels(pod) {
        let is_there = view.has_node_with(cluster, key);
        let wait = placed(field).cut_by(cut).during(if is_there {
            Scope::REBUILD
        } else {
            Scope::INSTALL
        });
        model.need(running, cluster, Need::NodeLabel(key.to_owned()), wait);
    }
}

fn all(view: &View, cluster: ClusterIndex) -> impl ExactSizeIterator<Item = &Object> {
    view.in_namespace(cluster, kinds::NODE, "").map(|node| &view[node])
}

/// The keys of the taints that keep the pod off every node.
fn taints_on_all<'a>(
    model: &mut Model<'a>,
    cluster: ClusterIndex,
    pod: Pod<'_>,
) -> BTreeSet<&'a str> {
    let view = model.view;
    let samples = model.taint_samples.entry(cluster).or_insert_with(|| {
        let fields = |taint: &'a Value| ["key", "value", "effect"].map(|field| taint.text(field));
        let mut seen = BTreeSet::new();
        all(view, cluster)
            .filter(|node| {
                seen.insert(Vec::from_iter(node.items("spec.taints").iter().map(fields)))
            })
            .collect()
    });
    let mut on_all: BTreeSet<&str> =
        samples.first().into_iter().flat_map(|node| blocking_taints(node, pod)).collect();
    on_all.retain(|key| {
        samples
            .iter()
            .all(|node| view.affords(1) && blocking_taints(node, pod).any(|own| own == *key))
    });
    on_all
}

/// The nodes that the pod may be placed on. They end early when there are too many to look at.
pub(super) fn eligible<'v>(
    view: &'v View,
    cluster: ClusterIndex,
    pod: Pod<'v>,
) -> impl Iterator<Item = &'v Object> {
    /// Looking at a node counts as this many comparisons.
    const COST: usize = 2;
    all(view, cluster).take_while(|_| view.affords(COST)).filter(move |node| is_eligible(node, pod))
}

/// The keys of the taints that keep the pod off a node.
fn blocking_taints<'n>(node: &'n Object, pod: Pod<'_>) -> impl Iterator<Item = &'n str> {
    node.items("spec.taints").iter().filter_map(move |taint| {
        let (key, effect) = (taint.text("key")?, taint.text("effect")?);
        let is_tolerated =
            pod.tolerates(key, Some(taint["value"].as_str().unwrap_or_default()), effect);
        (effect != "PreferNoSchedule" && !is_tolerated).then_some(key)
    })
}

/// The keys of the labels that a node must have, each with the field that says so and its cut.
fn required_labels<'p>(pod: Pod<'p>) -> impl Iterator<Item = (&'p str, &'static str, Cut)> {
    let demands = |term: &'p Value| {
        let is_demand =
            |expression: &&Value| matches!(expression.text("operator"), Some("In" | "Exists"));
        term.items("matchExpressions")
            .iter()
            .filter(is_demand)
            .filter_map(|expression| expression.text("key"))
    };
    let terms = pod.spec.items(AFFINITY);
    let of_every_term = terms
        .iter()
        .take(1)
        .flat_map(demands)
        .filter(move |key| terms.iter().all(|term| demands(term).any(|other| other == *key)));
    pod.spec
        .entries("nodeSelector")
        .map(|(key, _)| (key.as_str(), "nodeSelector", cuts::drop_node_selector as Cut))
        .chain(of_every_term.map(|key| (key, "affinity", cuts::drop_node_affinity as Cut)))
}

/// Whether the scheduler may place the pod on this node, leaving room and other pods aside. Unknown counts as yes.
fn is_eligible(node: &Object, pod: Pod<'_>) -> bool {
    let labels = Labels::new(node.at("metadata.labels"), Others::Absent);
    let meets = |term: &Value| {
        labels.selected_by(&json!({"matchExpressions": term["matchExpressions"]})) != Some(false)
    };
    let terms = pod.spec.items(AFFINITY);
    // A node that is cordoned or not ready today will be back.
    blocking_taints(node, pod).all(|key| key.starts_with("node.kubernetes.io/"))
        && labels.have(&pod.spec["nodeSelector"]) != Some(false)
        && pod.spec.text("nodeName").is_none_or(|name| name == node.name())
        && (terms.is_empty() || terms.iter().any(meets))
}

/// Whether the pod always lands on one and the same node.
pub(super) fn is_pinned(pod: Pod<'_>) -> bool {
    let joins_others = |term: &Value| term["topologyKey"] == HOSTNAME;
    pod.spec.text("nodeName").is_some()
        || required_labels(pod).any(|(key, ..)| key == HOSTNAME)
        || pod
            .spec
            .items("affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution")
            .iter()
            .any(joins_others)
}

//! A rolling update that may take no pod down, whose new pod needs what the old one holds.

use std::collections::BTreeSet;

use serde_json::Value;
use waitknot_object::pod::Pod;
use waitknot_object::{FieldPath, Json, kinds};

use super::readiness::max_unavailable;
use super::{claims, nodes};
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::model::{Cause, Exclusive, Model, ObjectIndex, Scope, Step, View, Wait};

const DEPENDS_ON_PLACEMENT: &Doubt = &Doubt::new(
    DoubtKind::Runtime,
    "it sticks when the new pod is placed on another node than the old",
);
pub(crate) const ANTI_AFFINITY: &str =
    "affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution";

/// Runs once every provider is known, because an autoscaler opens the standoff over nodes.
pub(crate) fn add(model: &mut Model<'_>) {
    let view = model.view;
    for deployment in view.of_kind(kinds::DEPLOYMENT) {
        let object = &view[deployment];
        let is_rolling =
            object.at("spec.strategy.type") != "Recreate" && max_unavailable(object) == 0;
        let Some(pod) = Pod::of(object).filter(|pod| is_rolling && pod.replicas() > 0) else {
            continue;
        };
        if view.facts.request.is_some() && !view.is_requested(deployment) {
            continue;
        }
        let holds =
            held_volume(model, deployment, pod).or_else(|| held_node(model, deployment, pod));
        // It rests on a count of nodes, which may have been cut short.
        if !view.is_exhaustive() {
            return;
        }
        let Some(holds) = holds else { continue };
        let (replaced, retired) =
            (model.node(deployment, Step::Replaced), model.node(deployment, Step::Retired));
        model.wait(replaced, vec![retired], holds.during(Scope::RESTART));
        model.wait(
            retired,
            vec![replaced],
            Wait::structural(Cause::KeepsOldPod)
                .at(deployment, "spec.strategy")
                .during(Scope::RESTART),
        );
    }
}

fn held_volume(model: &Model<'_>, deployment: ObjectIndex, pod: Pod<'_>) -> Option<Wait> {
    let view = model.view;
    let cluster = view.cluster(deployment);
    pod.needed_to_start().into_iter().filter(|reference| reference.kind == kinds::CLAIM).find_map(
        |reference| {
            let claim = *view
                .named(cluster, kinds::CLAIM, pod.workload.namespace(), reference.name)
                .first()?;
            let holds = |is_likely| {
                Wait::structural(Cause::Holds(Exclusive::Volume { is_likely }))
                    .at(deployment, &reference.field)
                    .involving(claim)
            };
            let spec = view[claim].at("spec");
            match spec.strings("accessModes").collect::<Vec<_>>()[..] {
                ["ReadWriteOncePod"] => Some(holds(true)),
                // Several replicas that share one already live on one node.
                ["ReadWriteOnce"] if pod.replicas() == 1 && !nodes::is_pinned(pod) => {
                    let eligible = nodes::eligible(view, cluster, pod).take(2).count();
                    (eligible != 1 && !is_node_local(view, claim))
                        .then(|| holds(eligible > 1).doubted(Some(DEPENDS_ON_PLACEMENT)))
                }
                _ => None,
            }
        },
    )
}

/// A volume on one node's disk draws every pod that mounts it to that node.
fn is_node_local(view: &View, claim: ObjectIndex) -> bool {
    let (cluster, spec) = (view.cluster(claim), view[claim].at("spec"));
    let provisioner = claims::class_of(view, cluster, &view[claim])
        .and_then(|class| view[class].text("provisioner"));
    let says_so = |name: &str| {
        ["no-provisioner", "local", "hostpath", "lvm", "zfs"]
            .iter()
            .any(|word| name.to_lowercase().contains(word))
    };
    let is_tied = |&volume: &ObjectIndex| {
        let terms = view[volume].items("spec.nodeAffinity.required.nodeSelectorTerms");
        terms
            .iter()
            .flat_map(|term| term.items("matchExpressions"))
            .any(|expression| expression["key"] == nodes::HOSTNAME)
    };
    provisioner.or(spec.text("storageClassName")).is_some_and(says_so)
        || view
            .named(cluster, kinds::VOLUME, "", spec.text("volumeName").unwrap_or_default())
            .iter()
            .any(is_tied)
}

fn held_node(model: &Model<'_>, deployment: ObjectIndex, pod: Pod<'_>) -> Option<Wait> {
    let view = model.view;
    let cluster = view.cluster(deployment);
    let eligible = || nodes::eligible(view, cluster, pod);
    let replicas = usize::try_from(pod.replicas()).unwrap_or(usize::MAX);
    let is_full = |places: usize| (1..=replicas).contains(&places);
    let holds = |what, field: FieldPath| Wait::structural(Cause::Holds(what)).at(deployment, field);

    let by_port = pod.containers().find_map(|container| {
        let port = |port: &Value| {
            port.int("hostPort").or(port.int("containerPort").filter(|_| pod.host_network()))
        };
        let port = container.json.items("ports").iter().filter_map(port).find(|&port| port > 0)?;
        is_full(eligible().take(replicas.saturating_add(1)).count())
            .then(|| holds(Exclusive::HostPort(port), container.field.join("ports")))
    });
    let by_affinity = || {
        pod.spec.items(ANTI_AFFINITY).iter().filter(|term| repels_itself(term, pod)).find_map(
            |term| {
                let key = term.text("topologyKey")?;
                let mut domains = BTreeSet::new();
                for node in eligible() {
                    // A node without the label is in no domain, and takes any number of pods.
                    domains.insert(node.label(key)?);
                    if domains.len() > replicas {
                        return None;
                    }
                }
                let places = domains.len();
                is_full(places).then(|| holds(Exclusive::Place(places), pod.field(ANTI_AFFINITY)))
            },
        )
    };
    let grows = || {
        model.is_given(cluster, &Need::SpareNodes)
            || !model.providers_of(cluster, &Need::SpareNodes).is_empty()
    };
    let held = by_port.or_else(by_affinity)?;
    (!grows() && view.autoscaler(deployment).is_none()).then_some(held)
}

/// `matchLabelKeys` limits a term to one revision's pods.
fn repels_itself(term: &Value, pod: Pod<'_>) -> bool {
    let namespaces = term.items("namespaces");
    term["labelSelector"].is_object()
        && term.items("matchLabelKeys").is_empty()
        && (namespaces.is_empty()
            || namespaces.iter().any(|namespace| namespace == pod.workload.namespace()))
        && pod.labels().selected_by(&term["labelSelector"]) == Some(true)
}

//! Pods that are not ready until they have found their peers.

use waitknot_object::pod::{Container, Pod};
use waitknot_object::{Json, kinds};

use super::annotations::NEEDS;
use crate::catalog::entry::Quorum;
use crate::diagnostic::Evidence;
use crate::kubernetes::services;
use crate::model::domains::ServiceHost;
use crate::model::{Cause, Model, ObjectIndex, Scope, Step, Wait};

/// What a probe means is inside the program, so this takes the catalog's word or an annotation.
/// A first install often gets by on one member's bootstrap; it is the start from a full stop that sticks.
pub(super) fn add(model: &mut Model<'_>, workload: ObjectIndex, pod: Pod<'_>) {
    let object = pod.workload;
    if pod.replicas() < 2 {
        return;
    }
    let by_catalog = pod.containers().filter(|container| container.is_main).find_map(|container| {
        peers(&container, model.catalog.image(container.image())?.1.quorum.as_ref()?)
    });
    let is_declared = object.annotation_list(NEEDS).any(|word| word == "quorum");
    let (peers, evidence) = match by_catalog {
        Some(peers) => (peers, Evidence::Catalog),
        None if is_declared => {
            (object.text("spec.serviceName").unwrap_or_default().to_owned(), Evidence::Declared)
        }
        None => return,
    };
    let ready = model.node(workload, Step::Ready);
    if object.is(kinds::STATEFUL_SET) && object.at("spec.podManagementPolicy") != "Parallel" {
        let wait =
            Wait::new(Cause::StartsInOrder, evidence).at(workload, "spec.podManagementPolicy");
        model.wait(ready, vec![ready], wait.during(Scope::RESTART));
    }

    let view = model.view;
    let find =
        |namespace, name| view.named(view.cluster(workload), kinds::SERVICE, namespace, name);
    let hosts = peers
        .split([',', ' '])
        .filter_map(|address| address.rsplit("://").next()?.split(':').next())
        .filter(|host| !host.is_empty());
    let named: Vec<Vec<ObjectIndex>> = (hosts.map(|host| {
        let as_service = ServiceHost::parse(host, object.namespace())
            .map(|host| find(host.namespace, host.service))
            .unwrap_or_default();
        let as_pod = || {
            host.split('.')
                .nth(1)
                .map(|service| find(object.namespace(), service))
                .unwrap_or_default()
        };
        if as_service.is_empty() { as_pod() } else { as_service }
    }))
    .collect();
    // An address outside the input may be a peer that is always there.
    if named.iter().all(|services| !services.is_empty()) {
        let wait = Wait::new(Cause::FindsPeers, evidence)
            .at(workload, pod.field("containers"))
            .during(Scope::RESTART);
        services::wait_for_endpoints(model, ready, &named.concat(), wait);
    }
}

/// The addresses that a container is told to join, if its readiness depends on them.
fn peers(container: &Container<'_>, quorum: &Quorum) -> Option<String> {
    let probe = &container.json["readinessProbe"];
    if probe.is_null() || !probe.to_string().contains(&quorum.probe) {
        return None;
    }
    let line = container.command_line();
    quorum.peers.iter().find_map(|name| {
        let by_flag = || {
            line.split_once(name.as_str())?
                .1
                .trim_start_matches(['=', ' ', '"'])
                .split_whitespace()
                .next()
        };
        container.env(name).map(|(_, value)| value).or_else(by_flag).map(str::to_owned)
    })
}

//! Services, and what they serve.

use crate::catalog::Need;
use crate::graph::Node;
use crate::object::pod::Pod;
use crate::object::{Json, kinds};
use crate::waits::model::Model;
use crate::waits::view::{Cluster, Obj, View};
use crate::waits::wait::{Cause, Purpose, Scope, Step, Wait};

pub(super) fn add(model: &mut Model<'_>, position: Obj) {
    let view = model.view;
    let (object, cluster) = (&view[position], view.cluster(position));
    if let (Some(namespace), Some(name)) = (object.text("spec.service.namespace"), object.text("spec.service.name")) {
        let ready = model.node(position, Step::Ready);
        let services = view.named(cluster, kinds::SERVICE, namespace, name);
        let wait = Wait::structural(Cause::ServedBy).at(position, "spec.service").during(Scope::ALWAYS);
        wait_for_endpoints(model, ready, &services, wait);
    }
    if object.at("spec.type") == "LoadBalancer" {
        let addressed = model.node(position, Step::Addressed);
        let wait = Wait::structural(Cause::Needs(Purpose::BeReady)).at(position, "spec.type");
        model.need(addressed, cluster, Need::LoadBalancer, wait);
    }
}

/// `waiter` waits until one of `services` has an endpoint.
pub(super) fn wait_for_endpoints(model: &mut Model<'_>, waiter: Node, services: &[Obj], wait: Wait) {
    let view = model.view;
    for &service in services {
        // Matching pods costs a pass over the namespace, so it is done only for Services that something waits for.
        if model.find(service, Step::Ready).is_none() {
            let ready = model.node(service, Step::Ready);
            let step = if view[service].flag("spec.publishNotReadyAddresses") { Step::Running } else { Step::Ready };
            let wait = Wait::structural(Cause::ServedBy).at(service, "spec.selector").during(Scope::ALWAYS);
            model.wait_for(ready, &backends(view, service), step, wait);
        }
    }
    model.wait_for(waiter, services, Step::Ready, wait);
}

/// The workloads in view whose pods a Service may select.
pub(crate) fn backends(view: &View, service: Obj) -> Vec<Obj> {
    let selector = view[service].at("spec.selector");
    if selector.as_object().is_none_or(serde_json::Map::is_empty) {
        return Vec::new();
    }
    let selected = |pod: &Pod<'_>| pod.replicas() > 0 && !pod.runs_once() && pod.labels().have(selector) != Some(false);
    pods_in(view, view.cluster(service), view[service].namespace())
        .filter(|(_, pod)| selected(pod))
        .map(|(found, _)| found)
        .collect()
}

/// Every workload of a namespace, with its pod.
pub(crate) fn pods_in<'v>(
    view: &'v View,
    cluster: Cluster,
    namespace: &'v str,
) -> impl Iterator<Item = (Obj, Pod<'v>)> {
    [kinds::DEPLOYMENT, kinds::STATEFUL_SET, kinds::DAEMON_SET, kinds::JOB, kinds::CRON_JOB, kinds::POD]
        .into_iter()
        .flat_map(move |kind| view.in_namespace(cluster, kind, namespace))
        .filter_map(|workload| Some((workload, Pod::of(&view[workload])?)))
}

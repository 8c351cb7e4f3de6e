//! Services, and what they serve.

use waitknot_object::pod::Pod;
use waitknot_object::selector::demanded_pairs;
use waitknot_object::{FieldPath, Id, Json, Object, kinds};

use super::live;
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::graph::MilestoneIndex;
use crate::model::{Cause, LOCAL, Model, ObjectIndex, Purpose, Scope, Step, View, Wait};

const MAY_BE_ADOPTED: &Doubt = &Doubt::new(
    DoubtKind::Runtime,
    "a controller may give an Ingress its address without the class",
);
const MAY_HAVE_OTHER_PODS: &Doubt = &Doubt::new(
    DoubtKind::Unread,
    "pods that no Deployment, StatefulSet or DaemonSet runs may still back the Service",
);
const MAY_BE_PARTIAL: &Doubt = &Doubt::new(
    DoubtKind::Unread,
    "the input looks like a whole cluster's Services, but may not be",
);

pub(super) fn add(model: &mut Model<'_>, service: ObjectIndex) {
    let object = &model.view[service];
    if object.at("spec.type") == "LoadBalancer" && object.text("spec.loadBalancerClass").is_none() {
        let addressed = model.node(service, Step::Addressed);
        let wait = Wait::structural(Cause::Needs(Purpose::BeReady)).at(service, "spec.type");
        model.need(addressed, model.view.cluster(service), Need::LoadBalancer, wait);
    }
}

pub(super) fn add_ingress(model: &mut Model<'_>, ingress: ObjectIndex) {
    let view = model.view;
    let name = view[ingress].text("spec.ingressClassName").unwrap_or_default();
    let classes = view.named(view.cluster(ingress), kinds::INGRESS_CLASS, "", name);
    let wait =
        Wait::structural(Cause::Needs(Purpose::BeReady)).at(ingress, "spec.ingressClassName");
    let addressed = model.node(ingress, Step::Addressed);
    model.wait_for(addressed, &classes, Step::Exists, wait.doubted(Some(MAY_BE_ADOPTED)));
}

/// An APIService, or a CRD with a conversion webhook: the API server calls the Service in `field` for it.
pub(super) fn add_extension(model: &mut Model<'_>, extension: ObjectIndex, field: &'static str) {
    let reference = model.view[extension].at(field);
    if let (Some(namespace), Some(name)) = (reference.text("namespace"), reference.text("name")) {
        let ready = model.node(extension, Step::Ready);
        is_served_by(model, ready, extension, &field.into(), (namespace, name));
    }
}

/// `waiter` waits for the Service that `field` of `client` names. Returns the Services in view.
pub(super) fn is_served_by(
    model: &mut Model<'_>,
    waiter: MilestoneIndex,
    client: ObjectIndex,
    field: &FieldPath,
    (namespace, name): (&str, &str),
) -> Vec<ObjectIndex> {
    let view = model.view;
    let services = view.named(view.cluster(client), kinds::SERVICE, namespace, name);
    wait_for_endpoints(
        model,
        waiter,
        &services,
        Wait::structural(Cause::ServedBy).at(client, field).during(Scope::ALWAYS),
    );

    if view.cluster(client) == LOCAL && live::is_done(view, client, Step::Exists) {
        let gone =
            Wait::structural(Cause::BackendGone(Id::new(kinds::SERVICE, namespace, name).into()))
                .at(client, field);
        if let Some(gone) = if_gone(view, &services, gone) {
            model.wait(waiter, Vec::new(), gone.during(Scope::LIVE));
        }
    }
    services
}

/// The wait, with its doubts, if the view shows that there is no Service or nothing behind it.
fn if_gone(view: &View, services: &[ObjectIndex], wait: Wait) -> Option<Wait> {
    let is_dump = view.is_dump();
    match *services {
        [] if view.facts.lists(kinds::SERVICE) => Some(wait),
        [] if is_dump => Some(wait.doubted(Some(MAY_BE_PARTIAL))),
        [service] if view[service].entries("spec.selector").next().is_some() => {
            let is_listed = [kinds::DEPLOYMENT, kinds::STATEFUL_SET, kinds::DAEMON_SET]
                .into_iter()
                .all(|kind| view.facts.lists(kind));
            let shows_workloads = is_dump
                && view.facts.listed.is_empty()
                && [kinds::DEPLOYMENT, kinds::NODE]
                    .iter()
                    .any(|&kind| view.of_kind(kind).len() > 0);
            let is_empty = (is_listed || shows_workloads)
                && backends(view, service).is_empty()
                && view.is_exhaustive();
            is_empty.then(|| wait.involving(service).doubted(Some(MAY_HAVE_OTHER_PODS)))
        }
        _ => None,
    }
}

/// `waiter` waits until one of `services` has an endpoint.
pub(crate) fn wait_for_endpoints(
    model: &mut Model<'_>,
    waiter: MilestoneIndex,
    services: &[ObjectIndex],
    wait: Wait,
) {
    let view = model.view;
    for &service in services {
        // Pods are matched only for the Services that something waits for.
        if model.find(service, Step::Ready).is_none() {
            let ready = model.node(service, Step::Ready);
            let step = if view[service].flag("spec.publishNotReadyAddresses") {
                Step::Running
            } else {
                Step::Ready
            };
            let wait = Wait::structural(Cause::ServedBy)
                .at(service, "spec.selector")
                .during(Scope::ALWAYS);
            model.wait_for(ready, &backends(view, service), step, wait);
        }
    }
    model.wait_for(waiter, services, Step::Ready, wait);
}

pub(super) fn selects_nothing(view: &View, service: ObjectIndex) -> bool {
    let has_selector = view[service].entries("spec.selector").next().is_some();
    has_selector
        && backends(view, service).iter().all(|&backend| !view[backend].stored)
        && view.is_exhaustive()
}

/// The workloads in view whose pods a Service may select.
pub(crate) fn backends(view: &View, service: ObjectIndex) -> Vec<ObjectIndex> {
    let selector = view[service].at("spec.selector");
    if selector.as_object().is_none_or(serde_json::Map::is_empty) {
        return Vec::new();
    }
    let pods = view.pods_that_may_meet(
        (view.cluster(service), view[service].namespace()),
        demanded_pairs(selector),
    );
    pods.into_iter()
        .filter(|&(_, pod)| may_select(&view[service], pod))
        .map(|(found, _)| found)
        .collect()
}

pub(super) fn may_select(service: &Object, pod: Pod<'_>) -> bool {
    service.namespace() == pod.workload.namespace()
        && service.entries("spec.selector").next().is_some()
        && pod.replicas() > 0
        && !pod.runs_once()
        && pod.labels().have(service.at("spec.selector")) != Some(false)
}

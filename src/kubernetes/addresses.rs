//! URLs and images whose host is served by the cluster itself.

use std::collections::HashMap;

use waitknot_object::pod::Pod;
use waitknot_object::{FieldPath, Json, Object, kinds};

use super::services;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::graph::MilestoneIndex;
use crate::model::domains::ServiceHost;
use crate::model::{Cause, ClusterIndex, Model, ObjectIndex, Scope, View, Wait};

const MAY_BE_SERVED_ELSEWHERE: &Doubt = &Doubt::new(
    DoubtKind::Runtime,
    "a mirror, a cache or another server under that name may be there first",
);

/// The Services behind each host name of an Ingress or a route.
struct Hosts(HashMap<(ClusterIndex, String), Vec<ObjectIndex>>);

impl Hosts {
    fn of(view: &View) -> Self {
        let mut hosts: HashMap<_, Vec<_>> = HashMap::new();
        for at in view.of_kind(kinds::INGRESS).chain(view.of_kind(kinds::HTTP_ROUTE)) {
            for (host, service) in routes(&view[at]) {
                let services =
                    view.named(view.cluster(at), kinds::SERVICE, view[at].namespace(), service);
                hosts.entry((view.cluster(at), host.to_owned())).or_default().extend(services);
            }
        }
        Self(hosts)
    }
}

fn routes(object: &Object) -> Vec<(&str, &str)> {
    let mut routes = Vec::new();
    for rule in object.items("spec.rules") {
        let hosts = rule.text("host").into_iter().chain(object.strings("spec.hostnames"));
        let paths =
            rule.items("http.paths").iter().filter_map(|path| path.text("backend.service.name"));
        let services: Vec<&str> = paths
            .chain(rule.items("backendRefs").iter().filter_map(|one| one.text("name")))
            .collect();
        routes.extend(hosts.flat_map(|host| services.iter().map(move |&service| (host, service))));
    }
    routes
}

fn host_of(address: &str) -> &str {
    let authority = address
        .split_once("://")
        .map_or(address, |(_, rest)| rest)
        .split('/')
        .next()
        .unwrap_or_default();
    authority.rsplit('@').next().unwrap_or_default().split(':').next().unwrap_or_default()
}

/// `waiter` waits for whatever in the cluster serves the address in this field of `user`.
pub(crate) fn add(
    model: &mut Model<'_>,
    waiter: MilestoneIndex,
    user: ObjectIndex,
    field: FieldPath,
    address: &str,
) {
    let view = model.view;
    let (cluster, host) = (view.cluster(user), host_of(address));
    // A request's neighbourhood does not follow addresses.
    if view.facts.request.is_some() {
        return;
    }
    let services =
        match ServiceHost::parse(host, view[user].namespace()).filter(|_| host.contains(".svc")) {
            Some(named) => view.named(cluster, kinds::SERVICE, named.namespace, named.service),
            None => model
                .remember(|| Hosts::of(view))
                .0
                .get(&(cluster, host.to_owned()))
                .cloned()
                .unwrap_or_default(),
        };
    let wait = Wait::structural(Cause::Source).at(user, field).during(Scope::STARTUP);
    services::wait_for_endpoints(
        model,
        waiter,
        &services,
        wait.doubted(Some(MAY_BE_SERVED_ELSEWHERE)),
    );
}

/// A pod cannot start until the registry of its images answers.
pub(super) fn add_images(
    model: &mut Model<'_>,
    running: MilestoneIndex,
    workload: ObjectIndex,
    pod: Pod<'_>,
) {
    for container in
        pod.containers().filter(|container| container.json["imagePullPolicy"] != "Never")
    {
        if container.image().split_once('/').is_some_and(|(registry, _)| registry.contains('.')) {
            add(model, running, workload, container.field.join("image"), container.image());
        }
    }
}

//! Connections that something waits for, and that NetworkPolicies block.

use serde_json::{Value, json};
use waitknot_object::json::is_unresolved;
use waitknot_object::pod::Pod;
use waitknot_object::selector::{Labels, Others};
use waitknot_object::{Json, Object, kinds};

use super::services;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::graph::MilestoneIndex;
use crate::model::{Cause, Connection, Model, ObjectIndex, Peer, Scope, View, Wait};

const MAY_NOT_BE_ENFORCED: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "not every network plugin enforces NetworkPolicies, and a policy that is not in view may allow it",
);

/// One end of a connection.
struct End<'e> {
    namespace: &'e str,
    labels: Labels,
    /// It is no pod, such as the API server.
    is_outside: bool,
}

/// A port of the server's pod, by its number and its name. `None` is unknown.
#[derive(Clone, Copy)]
struct Port<'p> {
    number: Option<i64>,
    name: Option<&'p str>,
    protocol: &'p str,
}

/// Runs on the otherwise complete graph, because a policy holds only once it exists.
pub(crate) fn add(model: &mut Model<'_>) {
    let view = model.view;
    // A network plugin's own policies can allow what these do not.
    let is_other_policy = |object: &Object| {
        object.kind().ends_with("NetworkPolicy") && !object.is(kinds::NETWORK_POLICY)
    };
    if view.of_kind(kinds::NETWORK_POLICY).len() == 0
        || view.all().any(|object| is_other_policy(&view[object]))
    {
        return;
    }
    for Connection { waiter, client, server, origin } in std::mem::take(&mut model.connections) {
        let Some((policy, to)) = blocker(view, origin.0, client, server) else { continue };
        let blocked = model.object_of(waiter).unwrap_or(origin.0);
        // What has to connect only once gets by if the policy comes later.
        let runs_once = Pod::of(&view[blocked]).is_some_and(|pod| pod.runs_once());
        let scope = match (client.is_some() && model.comes_after(policy, blocked), runs_once) {
            (true, true) => continue,
            (true, false) => Scope::RESTART,
            (false, _) => Scope::INSTALL,
        };
        let wait = Wait::structural(Cause::Blocked { to }).at(origin.0, origin.1).involving(policy);
        model.wait(waiter, Vec::new(), wait.during(scope).doubted(Some(MAY_NOT_BE_ENFORCED)));
    }
}

/// `waiter` is not reached unless the client can connect. Without a client, the API server connects.
pub(crate) fn connects(
    model: &mut Model<'_>,
    waiter: MilestoneIndex,
    client: Option<ObjectIndex>,
    server: Peer,
    wait: &Wait,
) {
    if model.view.of_kind(kinds::NETWORK_POLICY).len() > 0 {
        model.connections.extend(wait.origin.clone().map(|origin| Connection {
            waiter,
            client,
            server,
            origin,
        }));
    }
}

/// A policy that isolates one end with nothing to allow the connection, and a name for the server.
fn blocker(
    view: &View,
    user: ObjectIndex,
    client: Option<ObjectIndex>,
    server: Peer,
) -> Option<(ObjectIndex, String)> {
    let policies = Policies { view, user };
    let from = match client {
        Some(client) => end_of(Pod::of(&view[client])?)?,
        // Where the control plane is hosted, it calls through an agent in this namespace.
        None => End {
            namespace: "kube-system",
            labels: Labels { others: Others::Unknown, ..Labels::default() },
            is_outside: true,
        },
    };
    match server {
        Peer::Dns => {
            let labels = Labels::new(&json!({"k8s-app": "kube-dns"}), Others::Unknown);
            let to = End { namespace: "kube-system", labels, is_outside: false };
            // OpenShift's DNS pods listen on 5353, in a namespace of their own.
            let elsewhere = End {
                namespace: "openshift-dns",
                labels: Labels { others: Others::Unknown, ..Labels::default() },
                is_outside: false,
            };
            let port = |number| [Port { number: Some(number), name: None, protocol: "UDP" }];
            policies.isolating("Egress", &from, &elsewhere, &port(5353))?;
            Some((policies.isolating("Egress", &from, &to, &port(53))?, "cluster DNS".to_owned()))
        }
        Peer::Service(service, port) => {
            let blocks = |&backend: &ObjectIndex| {
                let pod = Pod::of(&view[backend])?;
                let (to, ports) = (end_of(pod)?, ports_of(&view[service], port, pod));
                let leaving = if from.is_outside {
                    None
                } else {
                    policies.isolating("Egress", &from, &to, &ports)
                };
                leaving
                    .or_else(|| policies.isolating("Ingress", &to, &from, &ports))
                    .filter(|_| !ports.is_empty())
            };
            let all: Option<Vec<ObjectIndex>> =
                services::backends(view, service).iter().map(blocks).collect();
            Some((*all?.first()?, view[service].to_string()))
        }
    }
}

/// Policies do not apply to the host's network.
fn end_of(pod: Pod<'_>) -> Option<End<'_>> {
    (!pod.host_network()).then(|| End {
        namespace: pod.workload.namespace(),
        labels: pod.labels(),
        is_outside: false,
    })
}

/// Policies are matched against the pod's port, and not the Service's.
fn ports_of<'p>(service: &'p Object, wanted: Option<i64>, pod: Pod<'p>) -> Vec<Port<'p>> {
    let behind = |port: &'p Value| {
        let target =
            Some(&port["targetPort"]).filter(|target| !target.is_null()).unwrap_or(&port["port"]);
        let mut declared = pod.containers().flat_map(|container| container.json.items("ports"));
        let own = declared
            .find(|own| own["name"] == *target || own["containerPort"] == *target)
            .unwrap_or(&Value::Null);
        Port {
            number: target.as_i64().or(own.int("containerPort")),
            name: Some(target.as_str().or(own.text("name")).unwrap_or_default()),
            protocol: port.text("protocol").unwrap_or("TCP"),
        }
    };
    service
        .items("spec.ports")
        .iter()
        .filter(|port| wanted.is_none_or(|wanted| port["port"] == wanted))
        .map(behind)
        .collect()
}

struct Policies<'v> {
    view: &'v View,
    /// An object of the cluster in question.
    user: ObjectIndex,
}

impl Policies<'_> {
    /// The first policy that isolates `own` in this direction, unless any may let it talk to `other`.
    fn isolating(
        &self,
        direction: &str,
        own: &End<'_>,
        other: &End<'_>,
        ports: &[Port<'_>],
    ) -> Option<ObjectIndex> {
        let view = self.view;
        let cluster = view.cluster(self.user);
        let all = view.in_namespace(cluster, kinds::NETWORK_POLICY, own.namespace);
        if !view.affords(all.len())
            || !view
                .unread_installers(cluster, own.namespace)
                .iter()
                .all(|&unread| view[unread].stored)
        {
            return None;
        }
        let (rules, peers) =
            if direction == "Egress" { ("spec.egress", "to") } else { ("spec.ingress", "from") };
        let mut isolating = None;
        for policy in all {
            let has_direction = match view[policy].items("spec.policyTypes") {
                [] => direction == "Ingress" || !view[policy].items(rules).is_empty(),
                types => types.iter().any(|listed| listed == direction),
            };
            let selects = own.labels.selected_by(view[policy].at("spec.podSelector"));
            if !has_direction || selects == Some(false) {
                continue;
            }
            let may_allow = |rule: &Value| {
                (rule.items(peers).is_empty()
                    || rule
                        .items(peers)
                        .iter()
                        .any(|peer| self.may_match(peer, own.namespace, other)))
                    && (rule.items("ports").is_empty()
                        || rule
                            .items("ports")
                            .iter()
                            .any(|allowed| ports.iter().any(|&port| may_be(allowed, port))))
            };
            if view[policy].items(rules).iter().any(may_allow) {
                return None;
            }
            isolating = isolating.or(selects.map(|_| policy));
        }
        isolating
    }

    fn may_match(&self, peer: &Value, own_namespace: &str, other: &End<'_>) -> bool {
        let in_namespace = match &peer["namespaceSelector"] {
            Value::Null => other.namespace == own_namespace,
            selector => {
                self.view
                    .namespace_labels(self.view.cluster(self.user), other.namespace)
                    .selected_by(selector)
                    != Some(false)
            }
        };
        // Nothing says which addresses pods have.
        peer["ipBlock"].is_object()
            || (in_namespace && other.labels.selected_by(&peer["podSelector"]) != Some(false))
    }
}

fn may_be(allowed: &Value, port: Port<'_>) -> bool {
    allowed.text("protocol").unwrap_or("TCP") == port.protocol
        && match (&allowed["port"], allowed.int("port")) {
            (_, Some(first)) => port.number.is_none_or(|number| {
                (first..=allowed.int("endPort").unwrap_or(first)).contains(&number)
            }),
            (Value::String(name), _) => {
                is_unresolved(name) || port.name.is_none_or(|own| own == name)
            }
            _ => true,
        }
}

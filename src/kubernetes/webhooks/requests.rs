//! The writes to the API server that an install and its pods make, as admission sees them.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use serde_json::Value;
use waitknot_object::pod::Pod;
use waitknot_object::selector::{Demand, Labels, NAME_LABEL, Others, demands};
use waitknot_object::{Json, kinds};

use super::matching::Attributes;
use crate::graph::MilestoneIndex;
use crate::kubernetes::status;
use crate::model::index::{Index, key};
use crate::model::{ClusterIndex, Model, ObjectIndex, Step, View, Write};

/// What the control plane writes before a pod serves: words for it, its group, resource, namespace and operation.
/// Without a namespace, it is in the pod's.
const CONTROL_PLANE: [(&str, &str, &str, Option<&str>, &str); 4] = [
    ("the scheduler's Lease, for", "coordination.k8s.io", "leases", Some("kube-system"), "UPDATE"),
    (
        "the Lease of a node, for",
        "coordination.k8s.io",
        "leases",
        Some("kube-node-lease"),
        "UPDATE",
    ),
    ("a new Node, for", "", "nodes", Some(""), "CREATE"),
    ("the EndpointSlices of", "discovery.k8s.io", "endpointslices", None, "UPDATE"),
];

pub(super) struct Request {
    /// The milestone that is not reached while the request is refused.
    pub holds: MilestoneIndex,
    pub subject: ObjectIndex,
    pub cluster: ClusterIndex,
    pub write: Write,
    pub attributes: Attributes,
}

/// What requests are found by.
#[derive(Hash)]
enum Mark<'a> {
    Any,
    Group(&'a str),
    Resource(&'a str),
    Label(&'a str, &'a str),
    NamespaceLabel(&'a str, &'a str),
    /// No selector of namespaces turns it away, or it is a Namespace and has the labels itself.
    NoNamespace,
}

pub(super) struct Requests {
    all: Vec<Request>,
    index: Index<usize>,
}

impl Requests {
    pub fn of(model: &Model<'_>) -> Self {
        let all = all(model);
        let entries =
            all.iter().enumerate().flat_map(|(position, Request { cluster, attributes, .. })| {
                let own =
                    attributes.labels.known.iter().map(|(label, value)| Mark::Label(label, value));
                let around = attributes.namespace_labels.known.iter();
                [Mark::Any, Mark::Group(&attributes.group), Mark::Resource(&attributes.resource)]
                    .into_iter()
                    .chain(attributes.namespace.is_empty().then_some(Mark::NoNamespace))
                    .chain(own)
                    .chain(around.map(|(label, value)| Mark::NamespaceLabel(label, value)))
                    .map(move |mark| (key((*cluster, mark)), position))
            });
        Self { index: entries.collect(), all }
    }

    /// Among these are all the requests that a webhook is surely called for.
    pub fn near(&self, cluster: ClusterIndex, webhook: &Value) -> Vec<&Request> {
        let here = |mark: Mark<'_>| key((cluster, mark));
        let listed =
            |field| webhook.items("rules").iter().flat_map(move |rule| rule.strings(field));
        let groups = listed("apiGroups")
            .map(|group| if group == "*" { Mark::Any } else { Mark::Group(group) });
        let resources =
            listed("resources").map(|listed| match listed.split('/').next().unwrap_or_default() {
                "*" => Mark::Any,
                resource => Mark::Resource(resource),
            });
        let by_labels = demands(&webhook["objectSelector"]).map(|Demand { label, values }| {
            values.iter().map(|value| here(Mark::Label(label, value))).collect()
        });
        let by_namespace =
            demands(&webhook["namespaceSelector"]).map(|Demand { label, values }| {
                values
                    .iter()
                    .map(|value| Mark::NamespaceLabel(label, value))
                    .chain([Mark::NoNamespace])
                    .map(here)
                    .collect()
            });
        let by_rules = [groups.map(here).collect(), resources.map(here).collect()];
        let found = self.index.narrowest(by_rules.into_iter().chain(by_labels).chain(by_namespace));
        found.into_iter().map(|position| &self.all[position]).collect()
    }
}

fn all(model: &Model<'_>) -> Vec<Request> {
    let view = model.view;
    let mut requests = Vec::new();
    let mut namespaces = BTreeMap::new();
    let backends: HashSet<MilestoneIndex> =
        model.webhooks.iter().flat_map(|hook| hook.backends.iter().copied()).collect();
    let mut note = |holds, subject, cluster, write, mut attributes: Attributes| {
        let labels = namespaces.entry((cluster, attributes.namespace.clone()));
        attributes.namespace_labels = labels
            .or_insert_with(|| Rc::new(view.namespace_labels(cluster, &attributes.namespace)))
            .clone();
        requests.push(Request { holds, subject, cluster, write, attributes });
    };
    for subject in view.all() {
        let (object, cluster) = (&view[subject], view.cluster(subject));
        let mut note = |holds, write, attributes| note(holds, subject, cluster, write, attributes);
        if let Some(&holds) = model.submitted_at.get(&subject) {
            note(holds, Write::Object, creation(view, subject));
        }
        if let Some(finalized) =
            model.find(subject, Step::Retired).filter(|_| status::is_terminating(object))
        {
            note(
                finalized,
                Write::Object,
                Attributes { operation: "UPDATE", ..creation(view, subject) },
            );
        }
        let (Some(pod), Some(created), Some(running)) = (
            Pod::of(object),
            model.find(subject, Step::PodsCreated),
            model.find(subject, Step::Running),
        ) else {
            continue;
        };
        let core = |resource, labels| built_in(resource, object.namespace(), labels);
        if !object.is(kinds::POD) {
            note(
                created,
                Write::Pod,
                Attributes {
                    object: Some(object.clone()),
                    is_from_template: true,
                    ..core("pods", pod.labels())
                },
            );
        }
        if pod.spec.text("nodeName").is_none() {
            note(
                running,
                Write::Binding,
                Attributes { subresource: "binding", ..core("pods", Labels::default()) },
            );
        }
        if let Some(ready) =
            model.find(subject, Step::Ready).filter(|ready| backends.contains(ready))
        {
            for (what, group, resource, namespace, operation) in CONTROL_PLANE {
                let place = namespace.unwrap_or(object.namespace());
                let labels = Labels { others: Others::Unknown, ..Labels::default() };
                note(
                    ready,
                    Write::ControlPlane(what),
                    Attributes {
                        group: group.into(),
                        operation,
                        ..built_in(resource, place, labels)
                    },
                );
            }
        }
        if let Some(ready) = model.find(subject, Step::Ready)
            && elects_a_leader(pod)
        {
            let lease = core("leases", Labels::default());
            note(
                ready,
                Write::Lease,
                Attributes { group: "coordination.k8s.io".into(), operation: "UPDATE", ..lease },
            );
        }
    }
    for &(release, service) in &model.unseen_services {
        let (Some(holds), Some(namespace)) =
            (model.find(release, Step::Applied), view.target_namespace(release))
        else {
            continue;
        };
        let labels = Labels { known: service.labels.clone(), others: Others::Unknown };
        note(
            holds,
            release,
            view.target(release),
            Write::Service,
            built_in("services", namespace, labels),
        );
    }
    requests
}

fn elects_a_leader(pod: Pod<'_>) -> bool {
    let is_on = |word: &str| {
        let (flag, value) = word.split_once('=').unwrap_or((word, "true"));
        value == "true"
            && matches!(flag, "--leader-elect" | "--leader-election" | "--enable-leader-election")
    };
    pod.containers().any(|container| container.command_line().split(' ').any(is_on))
}

fn built_in(resource: &str, namespace: &str, labels: Labels) -> Attributes {
    Attributes {
        operation: "CREATE",
        version: "v1".into(),
        other_versions: Some(Vec::new()),
        resource: resource.into(),
        namespace: namespace.into(),
        labels,
        ..Attributes::default()
    }
}

/// The request that creates an object, with the labels that its installer stamps on it.
fn creation(view: &View, position: ObjectIndex) -> Attributes {
    let object = &view[position];
    let mut labels = Labels::new(object.at("metadata.labels"), Others::Absent);
    if object.is(kinds::NAMESPACE) {
        labels = labels.with(NAME_LABEL, object.name());
    }
    if let Some(installer) = view.installer(position)
        && let Some(kind) = view.installer_kind(installer)
    {
        labels.known.extend(kind.labels(object, &view[installer]));
    }

    let is_built_in = kinds::is_built_in(object.group());
    let crd = (!is_built_in)
        .then(|| view.crds_of(object.id.kind()).next())
        .flatten()
        .map(|crd| &view[crd]);
    let other_versions = match crd {
        Some(crd) => {
            let served = crd.items("spec.versions").iter().filter(|version| version.flag("served"));
            Some(served.filter_map(|version| version.text("name")).map(str::to_owned).collect())
        }
        None if object.is(kinds::AUTOSCALER) => Some(vec!["v1".into(), "v2".into()]),
        None => is_built_in.then(Vec::new),
    };
    let resource = crd
        .and_then(|crd| crd.text("spec.names.plural"))
        .map_or_else(|| kinds::plural(object.kind()), str::to_owned);
    Attributes {
        group: object.group().into(),
        version: object
            .text("apiVersion")
            .and_then(|version| version.rsplit('/').next())
            .unwrap_or_default()
            .into(),
        other_versions,
        object: Some(object.clone()),
        ..built_in(&resource, object.namespace(), labels)
    }
}

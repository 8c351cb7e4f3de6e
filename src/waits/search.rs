//! The ways to look for objects other than by their full name. Each index is made when it is first asked.

use std::cell::OnceCell;

use serde_json::Value;

use super::index::{Index, Key, key};
use super::terraform;
use super::view::{Cluster, Obj, View, target_namespace};
use crate::object::json::is_unresolved;
use crate::object::kinds::{self, Kind};
use crate::object::pod::Pod;
use crate::object::selector::{self, Demand};
use crate::object::{Id, Json, Object};

#[derive(Default)]
pub(super) struct Indexes {
    names: OnceCell<Index>,
    pods: OnceCell<Index>,
    mounts: OnceCell<Index>,
    scalers: OnceCell<Index>,
    crds: OnceCell<Index>,
    volumes: OnceCell<Index>,
    nodes: OnceCell<Index>,
    charts: OnceCell<Index>,
    unread: OnceCell<Index>,
    texts: OnceCell<Index>,
}

/// What pods are found by.
#[derive(Hash)]
enum Mark<'a> {
    Any,
    Label(&'a str, &'a str),
    /// The label's value holds a variable, and may turn out to be anything.
    Unresolved(&'a str),
}

impl View {
    /// The objects of a kind and name in any namespace and cluster.
    pub fn namesakes<'v>(&'v self, kind: Kind<'_>, name: &'v str) -> impl Iterator<Item = Obj> + use<'v> {
        let entry = |at: Obj| (key((self[at].id.kind(), self[at].name())), at);
        let index = self.indexes.names.get_or_init(|| self.all().map(entry).collect());
        let of_kind = self.of_kind(kind);
        index.find(key((kind, name))).filter(move |at| of_kind.contains(at) && self[*at].name() == name)
    }

    /// The objects that had this id in the input, where it may have lacked its namespace.
    pub fn given_as<'v>(&'v self, id: &'v Id) -> impl Iterator<Item = Obj> + use<'v> {
        let is_placed_alike = move |at: &Obj| id.namespace.is_empty() || self[*at].namespace() == id.namespace;
        self.namesakes(id.kind(), &id.name).filter(is_placed_alike)
    }

    /// Among these are the workloads of a namespace whose pods may meet the demands. Empty if they are too many.
    pub(super) fn pods_that_may_meet<'d>(
        &self,
        (cluster, namespace): (Cluster, &str),
        demands: impl Iterator<Item = Demand<'d>>,
    ) -> Vec<(Obj, Pod<'_>)> {
        let index = self.indexes.pods.get_or_init(|| {
            self.pod_index(|pod, place| {
                let labels = pod.labels().known;
                let marks = labels.iter().map(|(label, value)| match is_unresolved(value) {
                    true => Mark::Unresolved(label),
                    false => Mark::Label(label, value),
                });
                marks.chain([Mark::Any]).map(|mark| key((place, mark))).collect()
            })
        });
        let here = |mark: Mark<'_>| key(((cluster, namespace), mark));
        let is_decided = |demand: &Demand<'_>| {
            !selector::is_added_to_pods(demand.label) && !demand.values.iter().any(|value| is_unresolved(value))
        };
        let conditions = demands.filter(is_decided).map(|Demand { label, values }| {
            values.iter().map(|value| Mark::Label(label, value)).chain([Mark::Unresolved(label)]).map(here).collect()
        });
        let found = self.is_exhaustive().then(|| index.narrowest(conditions.chain([vec![here(Mark::Any)]])));
        self.pods_among(found.unwrap_or_default(), (cluster, namespace))
    }

    /// Among these are the workloads that mount a claim, by its name or through a template.
    pub(super) fn pods_that_may_mount(&self, claim: Obj) -> Vec<(Obj, Pod<'_>)> {
        let index = self.indexes.mounts.get_or_init(|| {
            self.pod_index(|pod, place| {
                let volumes = pod.spec.items("volumes").iter();
                let named = volumes.filter_map(|volume| volume.text("persistentVolumeClaim.claimName"));
                named
                    .map(|name| key((place, name)))
                    .chain(pod.claim_prefixes().map(|name| key((place, name))))
                    .collect()
            })
        });
        let (place, name) = ((self.cluster(claim), self[claim].namespace()), self[claim].name());
        let starts = name.match_indices('-').map(|(dash, _)| &name[..=dash]).chain([name]);
        self.pods_among(index.find_any(starts.map(|start| key((place, start)))), place)
    }

    fn pod_index(&self, keys: impl Fn(Pod<'_>, (Cluster, &str)) -> Vec<Key>) -> Index {
        let pods = self.all().filter_map(|at| Some((at, Pod::of(&self[at])?)));
        pods.flat_map(|(at, pod)| keys(pod, (self.cluster(at), self[at].namespace())).into_iter().map(move |k| (k, at)))
            .collect()
    }

    fn pods_among(&self, found: Vec<Obj>, place: (Cluster, &str)) -> Vec<(Obj, Pod<'_>)> {
        if !self.affords(found.len()) {
            return Vec::new();
        }
        let there = found.into_iter().filter(|&at| (self.cluster(at), self[at].namespace()) == place);
        there.filter_map(|at| Some((at, Pod::of(&self[at])?))).collect()
    }

    /// A HorizontalPodAutoscaler, or a custom resource that sets a workload's replicas as one does.
    pub(super) fn autoscaler(&self, workload: Obj) -> Option<&Object> {
        fn aim(scaler: &Object) -> Option<(&str, &str)> {
            Some((scaler.namespace(), scaler.text("spec.scaleTargetRef.name")?))
        }
        let index =
            self.indexes.scalers.get_or_init(|| self.all().filter_map(|at| Some((key(aim(&self[at])?), at))).collect());
        let target = &self[workload];
        let wanted = (target.namespace(), target.name());
        index.find(key(wanted)).map(|at| &self[at]).find(|scaler| {
            aim(scaler) == Some(wanted)
                && scaler.text("spec.scaleTargetRef.kind").is_none_or(|kind| kind == target.kind())
        })
    }

    /// The definitions of a kind, in any cluster.
    pub(super) fn crds_of<'v>(&'v self, kind: Kind<'v>) -> impl Iterator<Item = Obj> + 'v {
        let index = self.indexes.crds.get_or_init(|| {
            self.of_kind(kinds::CRD).filter_map(|at| Some((key(self[at].defined_kind()?), at))).collect()
        });
        index.find(key(kind)).filter(move |&at| self[at].defined_kind() == Some(kind))
    }

    pub(super) fn has_volume_of(&self, cluster: Cluster, class: &str) -> bool {
        let place = |at: Obj| (self.cluster(at), self[at].text("spec.storageClassName"));
        let index =
            self.indexes.volumes.get_or_init(|| self.of_kind(kinds::VOLUME).map(|at| (key(place(at)), at)).collect());
        index.find(key((cluster, Some(class)))).any(|at| place(at) == (cluster, Some(class)))
    }

    pub(super) fn has_node_with(&self, cluster: Cluster, label: &str) -> bool {
        let labels =
            |at: Obj| self[at].entries("metadata.labels").map(move |(label, _)| (key((self.cluster(at), label)), at));
        let index = self.indexes.nodes.get_or_init(|| self.of_kind(kinds::NODE).flat_map(labels).collect());
        index.find(key((cluster, label))).any(|at| self.cluster(at) == cluster && self[at].label(label).is_some())
    }

    pub(super) fn releases_of<'v>(&'v self, chart: &'v str) -> impl Iterator<Item = &'v Object> {
        let name = move |at: Obj| self[at].text("spec.chart.spec.chart");
        let all = || self.of_kind(kinds::HELM_RELEASE).filter_map(|at| Some((key(name(at)?), at))).collect();
        let index = self.indexes.charts.get_or_init(all);
        index.find(key(chart)).filter(move |&at| name(at) == Some(chart)).map(|at| &self[at])
    }

    /// The installers whose objects are not in view, and may be in this namespace.
    pub(super) fn unread_installers(&self, cluster: Cluster, namespace: &str) -> Vec<Obj> {
        let aim = |at: Obj| (self.target(at), target_namespace(&self[at]));
        let index = self.indexes.unread.get_or_init(|| {
            let installers = [kinds::HELM_RELEASE, kinds::KUSTOMIZATION, kinds::APPLICATION, kinds::HELM_RUN];
            let by_terraform = terraform::resources_of_type(self, terraform::HELM_RELEASE);
            let all = installers.into_iter().flat_map(|kind| self.of_kind(kind)).chain(by_terraform);
            all.filter(|&at| self.members(at).is_empty()).map(|at| (key(aim(at)), at)).collect()
        });
        let aims = [(cluster, None), (cluster, Some(namespace))];
        index.find_any(aims.map(key)).into_iter().filter(|&at| aims.contains(&aim(at))).collect()
    }

    /// The custom resources of a namespace that have this string anywhere in their spec.
    pub(super) fn custom_resources_naming(&self, namespace: &str, name: &str) -> Vec<Obj> {
        let index = self.indexes.texts.get_or_init(|| {
            let is_custom =
                |&at: &Obj| !kinds::is_built_in(self[at].group()) && !kinds::is_installer(self[at].id.kind());
            let keys = |at: Obj| texts(self[at].at("spec")).map(move |text| (key((self[at].namespace(), text)), at));
            self.all().filter(is_custom).flat_map(keys).collect()
        });
        let names_it = |&at: &Obj| self[at].namespace() == namespace && texts(self[at].at("spec")).any(|t| t == name);
        index.find(key((namespace, name))).filter(names_it).collect()
    }
}

/// Every string in a value, however deep.
pub(super) fn texts(root: &Value) -> impl Iterator<Item = &str> {
    let mut pending = vec![root];
    std::iter::from_fn(move || {
        loop {
            match pending.pop()? {
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values()),
                Value::String(text) => return Some(text.as_str()),
                _ => {}
            }
        }
    })
}

//! The ways to look for objects other than by their full name. Each index is made when it is first asked.

use std::cell::OnceCell;

use serde_json::Value;
use waitknot_object::json::is_unresolved;
use waitknot_object::kinds::{self, Kind};
use waitknot_object::pod::Pod;
use waitknot_object::selector::{self, Demand, Labels, NAME_LABEL, Others};
use waitknot_object::{Id, Json, Object};

use super::index::{Index, Key, key};
use super::{ClusterIndex, LOCAL, ObjectIndex, View};

#[derive(Default)]
pub(crate) struct Indexes {
    names: OnceCell<Index<ObjectIndex>>,
    pods: OnceCell<Index<ObjectIndex>>,
    mounts: OnceCell<Index<ObjectIndex>>,
    scalers: OnceCell<Index<ObjectIndex>>,
    crds: OnceCell<Index<ObjectIndex>>,
    volumes: OnceCell<Index<ObjectIndex>>,
    reserved: OnceCell<Index<ObjectIndex>>,
    nodes: OnceCell<Index<ObjectIndex>>,
    charts: OnceCell<Index<ObjectIndex>>,
    unread: OnceCell<Index<ObjectIndex>>,
    texts: OnceCell<Index<ObjectIndex>>,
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
    pub fn namesakes<'v>(
        &'v self,
        kind: Kind<'v>,
        name: &'v str,
    ) -> impl Iterator<Item = ObjectIndex> + use<'v> {
        let entry = |at: ObjectIndex| (key((self[at].id.kind(), self[at].name())), at);
        let index = self.indexes.names.get_or_init(|| self.all().map(entry).collect());

        index
            .find(key((kind, name)))
            .filter(move |&at| self[at].is(kind) && self[at].name() == name)
    }

    /// The objects that had this id in the input, where it may have lacked its namespace.
    pub fn given_as<'v>(&'v self, id: &'v Id) -> impl Iterator<Item = ObjectIndex> + use<'v> {
        let is_placed_alike = move |at: &ObjectIndex| {
            id.namespace.is_empty() || self[*at].namespace() == id.namespace
        };
        self.namesakes(id.kind(), &id.name).filter(is_placed_alike)
    }

    /// Among these are the workloads of a namespace whose pods may meet the demands. Empty if they are too many.
    pub fn pods_that_may_meet<'d>(
        &self,
        (cluster, namespace): (ClusterIndex, &str),
        demands: impl Iterator<Item = Demand<'d>>,
    ) -> Vec<(ObjectIndex, Pod<'_>)> {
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
            !selector::is_added_to_pods(demand.label)
                && !demand.values.iter().any(|value| is_unresolved(value))
        };
        let conditions = demands.filter(is_decided).map(|Demand { label, values }| {
            values
                .iter()
                .map(|value| Mark::Label(label, value))
                .chain([Mark::Unresolved(label)])
                .map(here)
                .collect()
        });
        let found = self
            .is_exhaustive()
            .then(|| index.narrowest(conditions.chain([vec![here(Mark::Any)]])));
        self.pods_among(found.unwrap_or_default(), (cluster, namespace))
    }

    /// Among these are the workloads that mount a claim, by its name or through a template.
    pub fn pods_that_may_mount(&self, claim: ObjectIndex) -> Vec<(ObjectIndex, Pod<'_>)> {
        let index = self.indexes.mounts.get_or_init(|| {
            self.pod_index(|pod, place| {
                let volumes = pod.spec.items("volumes").iter();
                let named =
                    volumes.filter_map(|volume| volume.text("persistentVolumeClaim.claimName"));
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

    fn pod_index(
        &self,
        keys: impl Fn(Pod<'_>, (ClusterIndex, &str)) -> Vec<Key>,
    ) -> Index<ObjectIndex> {
        let pods = self
            .all()
            .filter(|&at| self.workload_of(at).is_none())
            .filter_map(|at| Some((at, Pod::of(&self[at])?)));
        pods.flat_map(|(at, pod)| {
            keys(pod, (self.cluster(at), self[at].namespace())).into_iter().map(move |k| (k, at))
        })
        .collect()
    }

    fn pods_among(
        &self,
        found: Vec<ObjectIndex>,
        place: (ClusterIndex, &str),
    ) -> Vec<(ObjectIndex, Pod<'_>)> {
        if !self.affords(found.len()) {
            return Vec::new();
        }
        let there =
            found.into_iter().filter(|&at| (self.cluster(at), self[at].namespace()) == place);
        there.filter_map(|at| Some((at, Pod::of(&self[at])?))).collect()
    }

    /// The workload in view that a pod is a replica of. It stands for the pod in all but its status.
    pub fn workload_of(&self, pod: ObjectIndex) -> Option<ObjectIndex> {
        let object = &self[pod];
        let owner = if object.is(kinds::POD) {
            object.items("metadata.ownerReferences").first()?
        } else {
            return None;
        };
        let (kind, name) = match (
            (kinds::group_of(owner.text("apiVersion")?), owner.text("kind")?),
            owner.text("name")?,
        ) {
            (("apps", "ReplicaSet"), name) => (kinds::DEPLOYMENT, name.rsplit_once('-')?.0),
            other => other,
        };
        let found = self.named(self.cluster(pod), kind, object.namespace(), name).into_iter();
        found
            .filter(|&workload| Pod::of(&self[workload]).is_some() && workload != pod)
            .max_by_key(|&at| self[at].stored)
    }

    /// Whether every object of the kind in a live cluster is in view. A dump of Services that has the API server's own is
    /// taken to be whole, and so is any other kind that such a dump has.
    pub fn shows_all(&self, kind: Kind<'_>) -> bool {
        self.facts.lists(kind)
            || (self.is_dump() && self.facts.listed.is_empty() && self.of_kind(kind).len() > 0)
    }

    pub fn is_dump(&self) -> bool {
        self.is_live
            && self.facts.request.is_none()
            && !self.named(LOCAL, kinds::SERVICE, "default", "kubernetes").is_empty()
    }

    pub fn namespace_labels(&self, cluster: ClusterIndex, namespace: &str) -> Labels {
        let labels = match self.named(cluster, kinds::NAMESPACE, "", namespace)[..] {
            [only] => Labels::new(self[only].at("metadata.labels"), Others::Absent),
            _ => Labels { others: Others::Unknown, ..Labels::default() },
        };
        labels.with(NAME_LABEL, namespace)
    }

    /// A HorizontalPodAutoscaler, or a custom resource that sets a workload's replicas as one does.
    pub fn autoscaler(&self, workload: ObjectIndex) -> Option<&Object> {
        fn aim(scaler: &Object) -> Option<(&str, &str)> {
            Some((scaler.namespace(), scaler.text("spec.scaleTargetRef.name")?))
        }
        let index = self
            .indexes
            .scalers
            .get_or_init(|| self.all().filter_map(|at| Some((key(aim(&self[at])?), at))).collect());
        let target = &self[workload];
        let wanted = (target.namespace(), target.name());
        index.find(key(wanted)).map(|at| &self[at]).find(|scaler| {
            aim(scaler) == Some(wanted)
                && scaler.text("spec.scaleTargetRef.kind").is_none_or(|kind| kind == target.kind())
        })
    }

    /// The definitions of a kind, in any cluster.
    pub fn crds_of<'v>(&'v self, kind: Kind<'v>) -> impl Iterator<Item = ObjectIndex> + 'v {
        let index = self.indexes.crds.get_or_init(|| {
            self.of_kind(kinds::CRD)
                .filter_map(|at| Some((key(self[at].defined_kind()?), at)))
                .collect()
        });
        index.find(key(kind)).filter(move |&at| self[at].defined_kind() == Some(kind))
    }

    pub fn has_volume_of(&self, cluster: ClusterIndex, class: &str) -> bool {
        let place = |at: ObjectIndex| (self.cluster(at), self[at].text("spec.storageClassName"));
        let index = self
            .indexes
            .volumes
            .get_or_init(|| self.of_kind(kinds::VOLUME).map(|at| (key(place(at)), at)).collect());
        index.find(key((cluster, Some(class)))).any(|at| place(at) == (cluster, Some(class)))
    }

    /// Whether a volume is reserved for a claim, and so binds to it at once.
    pub fn has_volume_for(&self, claim: ObjectIndex) -> bool {
        let reserved_for = |at: ObjectIndex| {
            (
                self.cluster(at),
                self[at].text("spec.claimRef.namespace"),
                self[at].text("spec.claimRef.name"),
            )
        };
        let all = || self.of_kind(kinds::VOLUME).map(|at| (key(reserved_for(at)), at)).collect();
        let wanted = (self.cluster(claim), Some(self[claim].namespace()), Some(self[claim].name()));
        self.indexes
            .reserved
            .get_or_init(all)
            .find(key(wanted))
            .any(|at| reserved_for(at) == wanted)
    }

    pub fn has_node_with(&self, cluster: ClusterIndex, label: &str) -> bool {
        let labels = |at: ObjectIndex| {
            self[at]
                .entries("metadata.labels")
                .map(move |(label, _)| (key((self.cluster(at), label)), at))
        };
        let index =
            self.indexes.nodes.get_or_init(|| self.of_kind(kinds::NODE).flat_map(labels).collect());
        index
            .find(key((cluster, label)))
            .any(|at| self.cluster(at) == cluster && self[at].label(label).is_some())
    }

    /// The versions that installers ask for of a chart, each `None` if that is the latest.
    pub fn versions_of<'v>(&'v self, chart: &'v str) -> impl Iterator<Item = Option<&'v str>> {
        let chart_of = move |at: ObjectIndex| self.installer_kind(at)?.chart(&self[at]);
        let all = || self.all().filter_map(|at| Some((key(chart_of(at)?.name), at))).collect();
        let found = self.indexes.charts.get_or_init(all).find(key(chart)).filter_map(chart_of);
        found.filter(move |found| found.name == chart).map(|found| found.version)
    }

    /// The installers whose objects are not in view, and may be in this namespace.
    pub fn unread_installers(&self, cluster: ClusterIndex, namespace: &str) -> Vec<ObjectIndex> {
        let aim = |at: ObjectIndex| (self.target(at), self.target_namespace(at));
        let index = self.indexes.unread.get_or_init(|| {
            let all = self
                .all()
                .filter(|&at| self.profile(at).is_some_and(|profile| profile.may_be_unread));
            let is_unread = |&at: &ObjectIndex| {
                let members = self.members(at);
                members.is_empty()
                    || members.iter().any(|&one| kinds::is_package(self[one].id.kind()))
            };
            all.filter(is_unread).map(|at| (key(aim(at)), at)).collect()
        });
        let aims = [(cluster, None), (cluster, Some(namespace))];
        index.find_any(aims.map(key)).into_iter().filter(|&at| aims.contains(&aim(at))).collect()
    }

    /// The object of the same kind that a name which matches nothing was most likely meant to be.
    pub fn nearest(
        &self,
        cluster: ClusterIndex,
        wanted: &Id,
        but: ObjectIndex,
    ) -> Option<ObjectIndex> {
        const MOST_COMPARED: usize = 2_000;
        let is_candidate = |&at: &ObjectIndex| at != but && self.cluster(at) == cluster;
        let namesake = self.namesakes(wanted.kind(), &wanted.name).find(is_candidate);
        // The policy has only the objects around a request in view.
        let all = self.of_kind(wanted.kind());
        if namesake.is_some() || all.len() > MOST_COMPARED || self.facts.request.is_some() {
            return namesake;
        }
        let rank = |at: ObjectIndex| {
            let likeness = crate::text::likeness(&wanted.name, self[at].name())?;
            Some((self[at].namespace() == wanted.namespace, likeness, std::cmp::Reverse(at)))
        };
        all.filter(is_candidate).filter_map(rank).max().map(|(.., found)| found.0)
    }

    /// The custom resources of a namespace that have this string anywhere in their spec.
    pub fn custom_resources_naming(&self, namespace: &str, name: &str) -> Vec<ObjectIndex> {
        let index = self.indexes.texts.get_or_init(|| {
            let is_custom = |&at: &ObjectIndex| {
                !kinds::is_built_in(self[at].group()) && !kinds::is_installer(self[at].id.kind())
            };
            let keys = |at: ObjectIndex| {
                texts(self[at].at("spec")).map(move |text| (key((self[at].namespace(), text)), at))
            };
            self.all().filter(is_custom).flat_map(keys).collect()
        });
        let names_it = |&at: &ObjectIndex| {
            self[at].namespace() == namespace && texts(self[at].at("spec")).any(|t| t == name)
        };
        index.find(key((namespace, name))).filter(names_it).collect()
    }
}

/// Every string in a value, however deep.
pub(crate) fn texts(root: &Value) -> impl Iterator<Item = &str> {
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

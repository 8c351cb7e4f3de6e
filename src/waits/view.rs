//! An install's objects in a canonical order, each with its namespace, its installer and its cluster.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{Index, Range};
use std::sync::Arc;

use super::search::Indexes;
use super::{argocd, flux, helm, ownership, terraform};
use crate::catalog::Catalog;
use crate::install::{Facts, Install};
use crate::object::kinds::{self, Kind};
use crate::object::{Id, Json, Object};
use crate::sort::sort_by_key;

/// An object's position in the view.
pub(crate) type Obj = usize;
pub(crate) type Cluster = usize;
/// The cluster that the input is applied to.
pub(crate) const LOCAL: Cluster = 0;
/// Installers nest a few levels deep. This ends the walk when they own each other.
const MAX_NESTING: usize = 32;
/// Selectors and webhooks can each match everything, and a policy has a deadline.
const ADMISSION_COMPARISONS: usize = 1_000_000;
const COMPARISONS: usize = 50_000_000;
/// Each request that a webhook is called for becomes a wait, and those take memory.
const ADMISSION_CALLS: usize = 100_000;
const CALLS: usize = 2_000_000;

pub(crate) struct View {
    pub objects: Vec<Object>,
    pub facts: Facts,
    /// Some object exists in a cluster now.
    pub is_live: bool,
    pub(super) indexes: Indexes,
    installers: Vec<Option<Obj>>,
    members: Vec<Vec<Obj>>,
    targets: Vec<Cluster>,
    /// The objects in order of their cluster.
    by_cluster: Vec<Obj>,
    /// How many more pairs may be compared. `None` once something was left out for want of them.
    comparisons: Cell<Option<usize>>,
}

impl View {
    pub fn new(install: &Install, catalog: &Catalog<'_>) -> Self {
        let mut objects = install.objects.clone();
        sort(&mut objects);
        ownership::assign(&mut objects, &install.facts);
        place_in_namespaces(&mut objects, &install.facts, catalog);
        drop_bystanders(&mut objects);
        sort(&mut objects);
        objects.dedup_by(|a, b| a.id == b.id && a.installer == b.installer && a.json == b.json);

        let installers = installer_positions(&objects);
        let mut members = vec![Vec::new(); objects.len()];
        for (member, installer) in installers.iter().enumerate() {
            if let Some(installer) = installer {
                members[*installer].push(member);
            }
        }
        let comparisons =
            Cell::new(Some(if install.facts.request.is_some() { ADMISSION_COMPARISONS } else { COMPARISONS }));
        let is_live = install.facts.request.is_some() || objects.iter().any(|object| object.stored);
        let mut view = Self {
            objects,
            facts: install.facts.clone(),
            is_live,
            indexes: Indexes::default(),
            installers,
            members,
            targets: Vec::new(),
            by_cluster: Vec::new(),
            comparisons,
        };
        view.targets = view.number_clusters();
        let mut by_cluster = Vec::from_iter(view.all());
        sort_by_key(&mut by_cluster, |&object| view.cluster(object));
        view.by_cluster = by_cluster;
        view
    }

    pub fn all(&self) -> Range<Obj> {
        0..self.objects.len()
    }

    pub fn of_kind(&self, kind: Kind<'_>) -> Range<Obj> {
        equal_range(&self.objects, |object| object.id.kind().cmp(&kind))
    }

    pub fn in_namespace(
        &self,
        cluster: Cluster,
        kind: Kind<'_>,
        namespace: &str,
    ) -> impl ExactSizeIterator<Item = Obj> + use<'_> {
        self.in_cluster(cluster, |id| (id.kind(), id.namespace.as_str()).cmp(&(kind, namespace))).iter().copied()
    }

    /// Several installers may apply an object of the same name.
    pub fn named(&self, cluster: Cluster, kind: Kind<'_>, namespace: &str, name: &str) -> Vec<Obj> {
        self.in_cluster(cluster, |id| (id.kind(), &*id.namespace, &*id.name).cmp(&(kind, namespace, name))).to_vec()
    }

    fn in_cluster(&self, cluster: Cluster, compare: impl Fn(&Id) -> Ordering) -> &[Obj] {
        let compare = |&object: &Obj| self.cluster(object).cmp(&cluster).then_with(|| compare(&self[object].id));
        &self.by_cluster[equal_range(&self.by_cluster, compare)]
    }

    pub fn installer(&self, object: Obj) -> Option<Obj> {
        self.installers[object]
    }

    /// The installer of an object, that installer's, and so on.
    pub fn ancestors(&self, object: Obj) -> impl Iterator<Item = Obj> {
        std::iter::successors(self.installer(object), |&installer| self.installer(installer)).take(MAX_NESTING)
    }

    /// An installer that applies itself was first applied by hand, along with what it needs.
    pub fn is_bootstrapped(&self, installer: Obj) -> bool {
        self.ancestors(installer).any(|ancestor| ancestor == installer)
    }

    pub fn members(&self, installer: Obj) -> &[Obj] {
        &self.members[installer]
    }

    /// The cluster that holds the object.
    pub fn cluster(&self, object: Obj) -> Cluster {
        self.installer(object).map_or(LOCAL, |installer| self.targets[installer])
    }

    /// The cluster that an installer applies its objects to.
    pub fn target(&self, installer: Obj) -> Cluster {
        self.targets[installer]
    }

    /// Whether the object is one that the admission request brings.
    pub fn is_requested(&self, object: Obj) -> bool {
        self.facts.request.as_ref().is_some_and(|request| request.contains(&self[object].id))
    }

    /// Whether this many pairs may still be compared. What is not compared is unknown, and so met.
    pub fn affords(&self, pairs: usize) -> bool {
        self.comparisons.update(|left| left?.checked_sub(pairs));
        self.is_exhaustive()
    }

    /// The same for this many calls of webhooks in all.
    pub fn affords_calls(&self, calls: usize) -> bool {
        if calls > if self.facts.request.is_some() { ADMISSION_CALLS } else { CALLS } {
            self.comparisons.set(None);
        }
        self.is_exhaustive()
    }

    pub fn is_exhaustive(&self) -> bool {
        self.comparisons.get().is_some()
    }

    fn number_clusters(&self) -> Vec<Cluster> {
        let mut numbers = BTreeMap::from([(Vec::new(), LOCAL)]);
        let number = |object| {
            let hops = [object].into_iter().chain(self.ancestors(object));
            let mut route: Vec<String> = hops.filter_map(|hop| remote_cluster(&self[hop])).collect();
            route.dedup();
            let next = numbers.len();
            *numbers.entry(route).or_insert(next)
        };
        self.all().map(number).collect()
    }
}

impl Index<Obj> for View {
    type Output = Object;

    fn index(&self, object: Obj) -> &Object {
        &self.objects[object]
    }
}

fn equal_range<T>(sorted: &[T], compare: impl Fn(&T) -> Ordering) -> Range<usize> {
    let start = sorted.partition_point(|item| compare(item).is_lt());
    let rest = &sorted[start..];
    // Most ranges hold one object or none, so the end is looked for nearby first.
    let mut reach = 1;
    while rest.get(reach).is_some_and(|item| compare(item).is_eq()) {
        reach *= 2;
    }
    start..start + rest[..reach.min(rest.len())].partition_point(|item| compare(item).is_eq())
}

/// What tells the cluster that an installer reaches out to from others.
fn remote_cluster(installer: &Object) -> Option<String> {
    match installer.id.kind() {
        kinds::HELM_RELEASE | kinds::KUSTOMIZATION => {
            flux::kube_config(installer).map(|(kind, name)| Id::new(kind, installer.namespace(), name).to_string())
        }
        kinds::APPLICATION => argocd::remote_cluster(installer),
        (terraform::GROUP, _) => installer.text("spec.cluster").map(str::to_owned),
        _ => None,
    }
}

/// The namespace that an installer gives to objects that name none.
pub(crate) fn target_namespace(installer: &Object) -> Option<&str> {
    match installer.id.kind() {
        kinds::HELM_RELEASE => installer.text("spec.targetNamespace").or(Some(installer.namespace())),
        kinds::APPLICATION => installer.text("spec.destination.namespace"),
        kinds::KUSTOMIZATION | (terraform::GROUP, _) => installer.text("spec.targetNamespace"),
        _ => Some(installer.namespace()),
    }
    .filter(|namespace| !namespace.is_empty())
}

/// Objects with the same name are ordered by content, so that the order of the input never shows.
fn sort(objects: &mut [Object]) {
    objects.sort_by(|a, b| {
        (&a.id, &a.installer).cmp(&(&b.id, &b.installer)).then_with(|| a.json.to_text().cmp(&b.json.to_text()))
    });
}

fn installer_positions(objects: &[Object]) -> Vec<Option<Obj>> {
    let wanted: HashSet<&Id> = objects.iter().filter_map(|object| object.installer.as_deref()).collect();
    let candidates = objects.iter().enumerate().rev().filter(|(_, object)| wanted.contains(&*object.id));
    let positions: HashMap<&Id, Obj> = candidates.map(|(position, object)| (&*object.id, position)).collect();
    objects.iter().map(|object| positions.get(object.installer.as_deref()?).copied()).collect()
}

fn place_in_namespaces(objects: &mut [Object], facts: &Facts, catalog: &Catalog<'_>) {
    let cluster_wide: HashSet<Kind<'_>> = (objects.iter())
        .filter(|crd| crd.is(kinds::CRD) && crd.at("spec.scope") == "Cluster")
        .filter_map(Object::defined_kind)
        .chain(
            catalog
                .entries()
                .flat_map(|entry| &entry.kinds)
                .filter(|k| k.cluster_scoped)
                .map(|k| (&*k.group, &*k.kind)),
        )
        .collect();
    let installers = installer_positions(objects);
    let namespace = |position: Obj| {
        let object = &objects[position];
        match object.namespace() {
            _ if kinds::is_cluster_scoped(object.id.kind()) || cluster_wide.contains(&object.id.kind()) => "",
            "" if !matches!(object.id.kind(), kinds::HELM_RUN | kinds::ARGO_SYNC | (terraform::GROUP, _)) => {
                let ancestors = std::iter::successors(installers[position], |&installer| installers[installer]);
                let inherited = ancestors.take(MAX_NESTING).find_map(|installer| target_namespace(&objects[installer]));
                inherited.or(facts.namespace.as_deref()).unwrap_or("default")
            }
            own => own,
        }
    };
    let ids: Vec<Arc<Id>> = (objects.iter().enumerate())
        .map(|(position, object)| match namespace(position) {
            same if same == object.namespace() => object.id.clone(),
            other => Arc::new(Id::new(object.id.kind(), other, object.name())),
        })
        .collect();
    for (position, object) in objects.iter_mut().enumerate() {
        object.id = ids[position].clone();
        object.installer = installers[position].map(|installer| ids[installer].clone());
    }
}

/// Test and delete hooks are rendered with a release, but are no part of installing it.
fn drop_bystanders(objects: &mut Vec<Object>) {
    let installers = installer_positions(objects);
    let takes_part = |(object, installer): (&Object, Option<Obj>)| match installer.map(|found| &objects[found]) {
        Some(release) if helm::is_release(release) => helm::takes_part(object, release),
        Some(sync) if argocd::is_sync(sync) => argocd::phase(object).is_some(),
        _ => true,
    };
    let mut verdicts = objects.iter().zip(installers).map(takes_part).collect::<Vec<_>>().into_iter();
    objects.retain_mut(|object| {
        if verdicts.next() == Some(true) {
            return true;
        }
        object.installer = None;
        object.stored
    });
}

//! An install's objects in a canonical order, each with its namespace, its installer and its cluster.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::{Index, Range};
use std::sync::Arc;

use super::{argocd, flux, helm, ownership, terraform};
use crate::catalog::Catalog;
use crate::install::{Facts, Install};
use crate::object::kinds::{self, Kind};
use crate::object::{Id, Json, Object};

/// An object's position in the view.
pub(crate) type Obj = usize;
pub(crate) type Cluster = usize;
/// The cluster that the input is applied to.
pub(crate) const LOCAL: Cluster = 0;
/// Installers nest a few levels deep. This ends the walk when they own each other.
const MAX_NESTING: usize = 32;
/// Matching selectors and webhooks against objects grows with the square of a cluster, and a policy has a deadline.
const ADMISSION_COMPARISONS: usize = 1_000_000;
const COMPARISONS: usize = 100_000_000;

pub(crate) struct View {
    pub objects: Vec<Object>,
    pub facts: Facts,
    /// Some object exists in a cluster now.
    pub is_live: bool,
    /// The objects that set a workload's replicas.
    pub scalers: Vec<Obj>,
    installers: Vec<Option<Obj>>,
    members: Vec<Vec<Obj>>,
    targets: Vec<Cluster>,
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
        let scalers = (0..objects.len()).filter(|&at| objects[at].at("spec.scaleTargetRef").is_object()).collect();
        let comparisons =
            Cell::new(Some(if install.facts.request.is_some() { ADMISSION_COMPARISONS } else { COMPARISONS }));
        let is_live = install.facts.request.is_some() || objects.iter().any(|object| object.stored);
        let mut view = Self {
            objects,
            facts: install.facts.clone(),
            is_live,
            scalers,
            installers,
            members,
            targets: Vec::new(),
            comparisons,
        };
        view.targets = view.number_clusters();
        view
    }

    pub fn all(&self) -> Range<Obj> {
        0..self.objects.len()
    }

    pub fn of_kind(&self, kind: Kind<'_>) -> Range<Obj> {
        self.range(|id| id.kind().cmp(&kind))
    }

    pub fn in_namespace(
        &self,
        cluster: Cluster,
        kind: Kind<'_>,
        namespace: &str,
    ) -> impl Iterator<Item = Obj> + use<'_> {
        self.range(|id| (id.kind(), id.namespace.as_str()).cmp(&(kind, namespace)))
            .filter(move |&found| self.cluster(found) == cluster)
    }

    /// Several installers may apply an object of the same name.
    pub fn named(&self, cluster: Cluster, kind: Kind<'_>, namespace: &str, name: &str) -> Vec<Obj> {
        let range = self.range(|id| (id.kind(), &*id.namespace, &*id.name).cmp(&(kind, namespace, name)));
        range.filter(|&found| self.cluster(found) == cluster).collect()
    }

    fn range(&self, compare: impl Fn(&Id) -> std::cmp::Ordering) -> Range<Obj> {
        let start = self.objects.partition_point(|object| compare(&object.id).is_lt());
        start..start + self.objects[start..].partition_point(|object| compare(&object.id).is_eq())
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
        (&a.id, &a.installer).cmp(&(&b.id, &b.installer)).then_with(|| a.json.to_string().cmp(&b.json.to_string()))
    });
}

fn installer_positions(objects: &[Object]) -> Vec<Option<Obj>> {
    let wanted: BTreeSet<&Id> = objects.iter().filter_map(|object| object.installer.as_deref()).collect();
    let candidates = objects.iter().enumerate().rev().filter(|(_, object)| wanted.contains(&*object.id));
    let positions: HashMap<&Id, Obj> = candidates.map(|(position, object)| (&*object.id, position)).collect();
    objects.iter().map(|object| positions.get(object.installer.as_deref()?).copied()).collect()
}

fn place_in_namespaces(objects: &mut [Object], facts: &Facts, catalog: &Catalog<'_>) {
    let cluster_wide: BTreeSet<Kind<'_>> = (objects.iter())
        .filter(|crd| crd.is(kinds::CRD) && crd.at("spec.scope") == "Cluster")
        .filter_map(|crd| Some((crd.text("spec.group")?, crd.text("spec.names.kind")?)))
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

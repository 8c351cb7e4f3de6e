//! An install's objects in a canonical order, each with its namespace, its installer and its cluster.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{Index, Range};
use std::sync::Arc;

use index_vec::{IndexSlice, IndexVec, index_vec};
use serde_json::Value;
use waitknot_object::kinds::{self, Kind};
use waitknot_object::{Id, Json, Object};

use super::search::Indexes;
use super::{Behaviour, InstallerKind, Profile, Tools, ownership};
use crate::catalog::Catalog;
use crate::input::{Facts, Install};

index_vec::define_index_type! {
    /// An object's position in the view.
    pub(crate) struct ObjectIndex = u32;
    DEFAULT = ObjectIndex::from_raw_unchecked(0);
}

index_vec::define_index_type! {
    pub(crate) struct ClusterIndex = u32;
}

type ByObject<T> = IndexVec<ObjectIndex, T>;
type Objects = IndexSlice<ObjectIndex, [Object]>;

/// The cluster that the input is applied to.
pub(crate) const LOCAL: ClusterIndex = ClusterIndex::from_raw_unchecked(0);
/// Installers nest a few levels deep. This ends the walk when they own each other.
const MAX_NESTING: usize = 32;
/// Selectors and webhooks can each match everything, and a policy has a deadline.
const ADMISSION_COMPARISONS: usize = 1_000_000;
const COMPARISONS: usize = 50_000_000;
/// Each request that a webhook is called for becomes a wait, and those take memory.
const ADMISSION_CALLS: usize = 100_000;
const CALLS: usize = 2_000_000;

pub(crate) struct View {
    pub objects: ByObject<Object>,
    pub tools: Tools,
    pub facts: Facts,
    /// Some object exists in a cluster now.
    pub is_live: bool,
    /// The hooks that are no part of an install, each with its installer.
    pub bystanders: Vec<(ObjectIndex, Object)>,
    pub(crate) indexes: Indexes,
    installers: ByObject<Option<ObjectIndex>>,
    members: ByObject<Vec<ObjectIndex>>,
    targets: ByObject<ClusterIndex>,
    /// The objects in order of their cluster.
    by_cluster: Vec<ObjectIndex>,
    /// How many more pairs may be compared. `None` once something was left out for want of them.
    comparisons: Cell<Option<usize>>,
}

impl View {
    pub fn new(install: &Install, catalog: &Catalog<'_>, tools: Tools) -> Self {
        let mut objects = install.objects.clone();
        sort(&mut objects);
        ownership::assign(&mut objects, &install.facts, tools);
        let mut objects = ByObject::from_vec(objects);
        place_in_namespaces(&mut objects, &install.facts, catalog, tools);
        let bystanders = take_bystanders(&mut objects, tools);
        sort(&mut objects.raw);
        objects
            .raw
            .dedup_by(|a, b| a.id == b.id && a.installer == b.installer && a.has_same_content(b));

        let installers = installer_positions(&objects);
        let mut members = index_vec![Vec::new(); objects.len()];
        for (member, installer) in installers.iter_enumerated() {
            if let Some(installer) = installer {
                members[*installer].push(member);
            }
        }
        let comparisons = Cell::new(Some(if install.facts.request.is_some() {
            ADMISSION_COMPARISONS
        } else {
            COMPARISONS
        }));
        let is_live = install.facts.request.is_some() || objects.iter().any(|object| object.stored);
        let mut view = Self {
            objects,
            tools,
            facts: install.facts.clone(),
            is_live,
            bystanders: Vec::new(),
            indexes: Indexes::default(),
            installers,
            members,
            targets: ByObject::new(),
            by_cluster: Vec::new(),
            comparisons,
        };
        view.targets = view.number_clusters();
        let mut by_cluster = Vec::from_iter(view.all());
        by_cluster.sort_by_cached_key(|&object| view.cluster(object));
        view.by_cluster = by_cluster;
        let with_installer =
            |hook: Object| Some((view.given_as(hook.installer.as_deref()?).next()?, hook.clone()));
        view.bystanders = bystanders.into_iter().filter_map(with_installer).collect();
        view
    }

    pub fn all(&self) -> impl ExactSizeIterator<Item = ObjectIndex> + Clone + use<> {
        (0..self.objects.len()).map(ObjectIndex::new)
    }

    pub fn of_kind(
        &self,
        kind: Kind<'_>,
    ) -> impl ExactSizeIterator<Item = ObjectIndex> + Clone + use<> {
        equal_range(&self.objects.raw, |object| object.id.kind().cmp(&kind)).map(ObjectIndex::new)
    }

    pub fn in_namespace(
        &self,
        cluster: ClusterIndex,
        kind: Kind<'_>,
        namespace: &str,
    ) -> impl ExactSizeIterator<Item = ObjectIndex> + use<'_> {
        self.in_cluster(cluster, |id| (id.kind(), id.namespace.as_str()).cmp(&(kind, namespace)))
            .iter()
            .copied()
    }

    /// Several installers may apply an object of the same name.
    pub fn named(
        &self,
        cluster: ClusterIndex,
        kind: Kind<'_>,
        namespace: &str,
        name: &str,
    ) -> Vec<ObjectIndex> {
        self.in_cluster(cluster, |id| {
            (id.kind(), &*id.namespace, &*id.name).cmp(&(kind, namespace, name))
        })
        .to_vec()
    }

    fn in_cluster(
        &self,
        cluster: ClusterIndex,
        compare: impl Fn(&Id) -> Ordering,
    ) -> &[ObjectIndex] {
        let compare = |&object: &ObjectIndex| {
            self.cluster(object).cmp(&cluster).then_with(|| compare(&self[object].id))
        };
        &self.by_cluster[equal_range(&self.by_cluster, compare)]
    }

    pub fn installer(&self, object: ObjectIndex) -> Option<ObjectIndex> {
        self.installers[object]
    }

    /// The installer of an object, that installer's, and so on.
    pub fn ancestors(&self, object: ObjectIndex) -> impl Iterator<Item = ObjectIndex> {
        std::iter::successors(self.installer(object), |&installer| self.installer(installer))
            .take(MAX_NESTING)
    }

    /// An installer that applies itself was first applied by hand, along with what it needs.
    pub fn is_bootstrapped(&self, installer: ObjectIndex) -> bool {
        self.ancestors(installer).any(|ancestor| ancestor == installer)
    }

    pub fn members(&self, installer: ObjectIndex) -> &[ObjectIndex] {
        &self.members[installer]
    }

    /// How an object installs others, if it does.
    pub fn installer_kind(&self, installer: ObjectIndex) -> Option<&'static dyn InstallerKind> {
        self.tools.installer_kind(&self[installer])
    }

    pub fn profile(&self, installer: ObjectIndex) -> Option<&'static Profile> {
        Some(self.installer_kind(installer)?.profile())
    }

    /// The default for an object that installs nothing.
    pub fn behaviour(&self, installer: ObjectIndex) -> Behaviour {
        self.installer_kind(installer)
            .map(|kind| kind.behaviour(&self[installer]))
            .unwrap_or_default()
    }

    pub fn has_unmodelled_field(&self, installer: ObjectIndex) -> bool {
        fn is_set(value: &Value, path: &str) -> bool {
            let (key, rest) = path.split_once('.').unwrap_or((path, ""));
            match value {
                Value::Array(items) => items.iter().any(|item| is_set(item, path)),
                _ if path.is_empty() => !value.is_null() && value != false,
                _ => is_set(&value[key], rest),
            }
        }
        let has = |field: &&str| {
            let (top, rest) = field.split_once('.').unwrap_or((field, ""));
            is_set(self[installer].at(&format!("spec.{top}")), rest)
        };
        self.profile(installer).is_some_and(|profile| profile.unmodelled.iter().any(has))
    }

    pub fn is_release(&self, object: ObjectIndex) -> bool {
        self.profile(object).is_some_and(|profile| profile.is_release)
    }

    pub fn target_namespace(&self, installer: ObjectIndex) -> Option<&str> {
        self.tools.target_namespace(&self[installer])
    }

    /// The cluster that holds the object.
    pub fn cluster(&self, object: ObjectIndex) -> ClusterIndex {
        self.installer(object).map_or(LOCAL, |installer| self.targets[installer])
    }

    /// The cluster that an installer applies its objects to.
    pub fn target(&self, installer: ObjectIndex) -> ClusterIndex {
        self.targets[installer]
    }

    /// Whether the object is one that the admission request brings.
    pub fn is_requested(&self, object: ObjectIndex) -> bool {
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

    fn number_clusters(&self) -> ByObject<ClusterIndex> {
        let mut numbers = BTreeMap::from([(Vec::new(), LOCAL)]);
        let number = |object| {
            let hops = [object].into_iter().chain(self.ancestors(object));
            let mut route: Vec<String> = hops
                .filter_map(|hop| self.installer_kind(hop)?.remote_cluster(&self[hop]))
                .collect();
            route.dedup();
            let next = ClusterIndex::new(numbers.len());
            *numbers.entry(route).or_insert(next)
        };
        self.all().map(number).collect()
    }
}

impl Index<ObjectIndex> for View {
    type Output = Object;

    fn index(&self, object: ObjectIndex) -> &Object {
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

/// Objects with the same name are ordered by content, so that the order of the input never shows.
fn sort(objects: &mut [Object]) {
    objects.sort_by(|a, b| {
        (&a.id, &a.installer)
            .cmp(&(&b.id, &b.installer))
            .then_with(|| a.to_text().cmp(&b.to_text()))
    });
}

fn installer_positions(objects: &Objects) -> ByObject<Option<ObjectIndex>> {
    let wanted: HashSet<&Id> =
        objects.iter().filter_map(|object| object.installer.as_deref()).collect();
    let candidates =
        objects.iter_enumerated().rev().filter(|(_, object)| wanted.contains(&*object.id));
    let positions: HashMap<&Id, ObjectIndex> =
        candidates.map(|(position, object)| (&*object.id, position)).collect();
    objects.iter().map(|object| positions.get(object.installer.as_deref()?).copied()).collect()
}

fn place_in_namespaces(objects: &mut Objects, facts: &Facts, catalog: &Catalog<'_>, tools: Tools) {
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
    let namespace = |position: ObjectIndex| {
        let object = &objects[position];
        match object.namespace() {
            _ if kinds::is_cluster_scoped(object.id.kind())
                || cluster_wide.contains(&object.id.kind()) =>
            {
                ""
            }
            "" if matches!(
                kinds::role(object.id.kind()),
                kinds::Role::Plain | kinds::Role::Installer
            ) =>
            {
                let ancestors =
                    std::iter::successors(installers[position], |&installer| installers[installer]);
                let inherited = ancestors
                    .take(MAX_NESTING)
                    .find_map(|installer| tools.target_namespace(&objects[installer]));
                inherited.or(facts.namespace.as_deref()).unwrap_or("default")
            }
            own => own,
        }
    };
    let ids: ByObject<Arc<Id>> = (objects.iter_enumerated())
        .map(|(position, object)| match namespace(position) {
            same if same == object.namespace() => object.id.clone(),
            other => Arc::new(Id::new(object.id.kind(), other, object.name())),
        })
        .collect();
    for (position, object) in objects.iter_mut_enumerated() {
        object.id = ids[position].clone();
        object.installer = installers[position].map(|installer| ids[installer].clone());
    }
}

/// Test and delete hooks are rendered with a release, but are no part of installing it.
fn take_bystanders(objects: &mut ByObject<Object>, tools: Tools) -> Vec<Object> {
    let installers = installer_positions(objects);
    let takes_part = |(object, installer): (&Object, Option<ObjectIndex>)| {
        installer.map(|found| &objects[found]).is_none_or(|installer| {
            tools.installer_kind(installer).is_none_or(|kind| kind.takes_part(object, installer))
        })
    };
    let mut verdicts =
        objects.iter().zip(installers).map(takes_part).collect::<Vec<_>>().into_iter();
    let mut bystanders = Vec::new();
    objects.raw.retain_mut(|object| {
        if verdicts.next() == Some(true) {
            return true;
        }
        bystanders.push(object.clone());
        object.installer = None;
        object.stored
    });
    bystanders
}

//! The one wait graph of an install, in the terms of no one tool, and the means by which each tool adds to it.

mod cause;
mod connection;
pub(crate) mod cuts;
pub(crate) mod domains;
pub(crate) mod failure;
mod fix;
pub(crate) mod index;
mod link;
pub(crate) mod names;
mod ownership;
pub(crate) mod search;
mod tool;
mod view;
mod wait;
mod webhook;

use std::any::{Any, TypeId};
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use index_vec::IndexVec;
use waitknot_object::json::is_unresolved;
use waitknot_object::pod::Pod;
use waitknot_object::{Object, kinds};

use crate::catalog::{Catalog, Component, Entry, Need};
use crate::diagnostic::{Doubt, DoubtKind, Evidence, Gap, GapKind};
use crate::graph::{Graph, MilestoneIndex, Solution};
use crate::settings::Settings;

pub(crate) use cause::{
    Cause, Covered, Exclusive, Named, Purpose, Refusal, Relation, Stage, ToolCause, Violation,
};
pub(crate) use connection::{Connection, Peer};
pub(crate) use cuts::{Cut, Site};
pub(crate) use failure::{Failure, Remedy, Trouble};
pub(crate) use fix::{DraftEdit, DraftFix};
pub(crate) use link::Link;
pub(crate) use tool::{
    Advice, Behaviour, ChartName, Goal, InstallerKind, Marks, Profile, Recorded, Records, Timing,
    Tool, Tools,
};
pub(crate) use view::{ClusterIndex, LOCAL, ObjectIndex, View};
pub(crate) use wait::{Milestone, Scope, Step, Wait};
pub(crate) use webhook::{Race, Webhook, Write};

const UNMODELLED: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "an installer has a field that changes what it applies, and that is not modelled",
);

pub(crate) struct Model<'a> {
    pub view: &'a View,
    pub settings: &'a Settings,
    pub catalog: &'a Catalog<'a>,
    pub graph: Graph<Wait>,
    pub milestones: IndexVec<MilestoneIndex, Milestone>,
    /// For each milestone, whether it is reached in the cluster as it is.
    pub done: IndexVec<MilestoneIndex, bool>,
    pub gaps: BTreeSet<Gap>,
    /// The workloads that the catalog says the releases hold.
    pub parts: Vec<&'a Component>,
    /// Those that fail closed.
    pub webhooks: Vec<Webhook<'a>>,
    pub races: Vec<Race>,
    pub connections: Vec<Connection>,
    /// What status shows to be wrong, even where that is too young to count.
    pub observed: HashMap<ObjectIndex, Failure>,
    /// The cluster's domains, if they are known.
    pub domains: domains::Domains<'a>,
    /// The milestone that fails when an object is refused, where that is not the object's own.
    pub submitted_at: HashMap<ObjectIndex, MilestoneIndex>,
    /// The Services that the catalog says the releases create.
    pub unseen_services: Vec<(ObjectIndex, &'a crate::catalog::entry::Service)>,
    /// The releases that take over a chart which was installed beforehand, and so is up already.
    pub adopters: BTreeSet<ObjectIndex>,
    /// Of each cluster, one node for each set of taints that its nodes have.
    pub taint_samples: BTreeMap<ClusterIndex, Vec<&'a Object>>,
    known_servers: OnceCell<Vec<ObjectIndex>>,
    remembered: RefCell<HashMap<TypeId, Rc<dyn Any>>>,
    /// The installers with a field that changes what they do, and that is not modelled.
    partly_modelled: BTreeSet<ObjectIndex>,
    nodes: HashMap<(ObjectIndex, Step), MilestoneIndex>,
    /// Each waiter, with the number of what it needs.
    needs: Vec<(MilestoneIndex, usize, Wait)>,
    needed: HashMap<(ClusterIndex, Need), usize>,
    providers: BTreeMap<(ClusterIndex, Need), Vec<(MilestoneIndex, Certainty)>>,
    /// What is there before anything is installed.
    given: BTreeSet<(ClusterIndex, Need)>,
}

/// How sure it is that a provider provides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    Sure(Evidence),
    /// If it is the only provider, a wait for it is unproven.
    Likely,
    /// It can meet a wait for other providers, but never makes one.
    Possible,
}

impl<'a> Model<'a> {
    pub fn new(view: &'a View, settings: &'a Settings, catalog: &'a Catalog<'a>) -> Self {
        let preinstalled = (view.facts.preinstalled.iter())
            .flat_map(|chart| catalog.chart(chart).into_iter().chain(catalog.learned(chart)));
        Self {
            view,
            settings,
            catalog,
            graph: Graph::default(),
            milestones: IndexVec::new(),
            done: IndexVec::new(),
            gaps: view.facts.gaps.iter().cloned().collect(),
            parts: Vec::new(),
            webhooks: Vec::new(),
            races: Vec::new(),
            connections: Vec::new(),
            observed: HashMap::new(),
            domains: domains::Domains::of(view, settings),
            submitted_at: HashMap::new(),
            unseen_services: Vec::new(),
            adopters: BTreeSet::new(),
            taint_samples: BTreeMap::new(),
            known_servers: OnceCell::new(),
            remembered: RefCell::default(),
            partly_modelled: view
                .all()
                .filter(|&object| view.has_unmodelled_field(object))
                .collect(),
            nodes: HashMap::new(),
            needs: Vec::new(),
            needed: HashMap::new(),
            providers: BTreeMap::new(),
            given: preinstalled.flat_map(all_of).map(|need| (LOCAL, need)).collect(),
        }
    }

    /// Frees the graph, which trying fixes builds anew.
    pub fn into_gaps(self) -> BTreeSet<Gap> {
        self.gaps
    }

    pub fn node(&mut self, object: ObjectIndex, step: Step) -> MilestoneIndex {
        let next = self.milestones.next_idx();
        let node = *self.nodes.entry((object, step)).or_insert(next);
        if node != next {
            return node;
        }
        self.add_milestone(Milestone::Of(object, step));
        if step != Step::Exists {
            let exists = self.node(object, Step::Exists);
            self.wait(node, vec![exists], Wait::structural(Cause::Sequence).during(Scope::ALWAYS));
        }
        node
    }

    pub fn nodes(&mut self, objects: &[ObjectIndex], step: Step) -> Vec<MilestoneIndex> {
        objects.iter().map(|&object| self.node(object, step)).collect()
    }

    fn add_milestone(&mut self, milestone: Milestone) -> MilestoneIndex {
        self.milestones.push(milestone);
        self.graph.add_node()
    }

    pub fn find(&self, object: ObjectIndex, step: Step) -> Option<MilestoneIndex> {
        self.nodes.get(&(object, step)).copied()
    }

    pub fn object_of(&self, node: MilestoneIndex) -> Option<ObjectIndex> {
        match self.milestones[node] {
            Milestone::Of(object, _) => Some(object),
            Milestone::Has(..) => None,
        }
    }

    /// The Deployments of a cluster that run an image of the catalog's.
    pub fn known_servers(
        &self,
        cluster: ClusterIndex,
    ) -> impl Iterator<Item = (ObjectIndex, Pod<'a>)> {
        let view = self.view;
        let is_known = |pod: Pod<'_>| {
            pod.containers().any(|container| self.catalog.image(container.image()).is_some())
        };
        let all = self.known_servers.get_or_init(|| {
            view.of_kind(kinds::DEPLOYMENT)
                .filter(|&server| Pod::of(&view[server]).is_some_and(is_known))
                .collect()
        });
        let here = all.iter().filter(move |&&server| view.cluster(server) == cluster);
        here.filter_map(move |&server| Some((server, Pod::of(&view[server])?)))
    }

    /// What a tool works out once for the whole input, known by its type.
    pub fn remember<T: Any>(&self, work_out: impl FnOnce() -> T) -> Rc<T> {
        let known = self.remembered.borrow().get(&TypeId::of::<T>()).cloned();
        known.and_then(|known| known.downcast().ok()).unwrap_or_else(|| {
            let new = Rc::new(work_out());
            self.remembered.borrow_mut().insert(TypeId::of::<T>(), new.clone());
            new
        })
    }

    /// Where in its installer's run an object is created.
    pub fn stage_of(&self, object: ObjectIndex) -> Option<Stage> {
        self.graph.waits_of(self.find(object, Step::Exists)?).find_map(|wait| {
            match wait.why.cause {
                Cause::AppliedIn(stage) => Some(stage),
                _ => None,
            }
        })
    }

    /// Whether an install creates `later` only once it has created `earlier`.
    pub fn comes_after(&self, later: ObjectIndex, earlier: ObjectIndex) -> bool {
        let (Some(exists), false) = (self.find(later, Step::Exists), self.view[later].stored)
        else {
            return false;
        };
        let before = self.graph.upstream(exists, |wait| wait.scope.covers(Scope::REBUILD));
        // With too many to compare, the later one counts as not there.
        !self.view.affords(before.len())
            || self.find(earlier, Step::Exists).is_some_and(|node| before.contains(&node))
    }

    /// `waiter` waits for any one of `providers`; with none, for ever.
    pub fn wait(&mut self, waiter: MilestoneIndex, providers: Vec<MilestoneIndex>, mut wait: Wait) {
        let installer = match wait.cause {
            Cause::Awaits(_) | Cause::Creates | Cause::Needs(Purpose::Apply(_)) => {
                self.object_of(waiter)
            }
            Cause::AppliedIn(_) => providers.first().and_then(|&gate| self.object_of(gate)),
            _ => None,
        };
        if installer.is_some_and(|installer| self.partly_modelled.contains(&installer)) {
            wait = wait.doubted(Some(UNMODELLED));
        }
        self.graph.add_wait(waiter, providers, wait);
    }

    /// `waiter` waits for any one of `objects` to reach `step`. With none in view, that is unknown and so met.
    pub fn wait_for(
        &mut self,
        waiter: MilestoneIndex,
        objects: &[ObjectIndex],
        step: Step,
        wait: Wait,
    ) {
        if !objects.is_empty() {
            let providers = self.nodes(objects, step);
            self.wait(waiter, providers, wait);
        }
    }

    pub fn follows(&mut self, later: MilestoneIndex, earlier: MilestoneIndex, scope: Scope) {
        self.wait(later, vec![earlier], Wait::structural(Cause::Sequence).during(scope));
    }

    /// A new gate of an installer, which opens after `earlier`.
    pub fn gate(&mut self, installer: ObjectIndex, earlier: MilestoneIndex) -> MilestoneIndex {
        let gate = self.node(installer, Step::Gate(self.milestones.len()));
        self.follows(gate, earlier, Scope::INSTALL);
        gate
    }

    /// `waiter` waits for whatever turns out to provide `need`.
    pub fn need(&mut self, waiter: MilestoneIndex, cluster: ClusterIndex, need: Need, wait: Wait) {
        let next = self.needed.len();
        self.needs.push((waiter, *self.needed.entry((cluster, need)).or_insert(next), wait));
    }

    pub fn provide(
        &mut self,
        provider: MilestoneIndex,
        cluster: ClusterIndex,
        need: Need,
        certainty: Certainty,
    ) {
        self.providers.entry((cluster, need)).or_default().push((provider, certainty));
    }

    pub fn take_as_given(&mut self, cluster: ClusterIndex, need: Need) {
        self.given.insert((cluster, need));
    }

    pub fn gap(&mut self, kind: GapKind, message: impl FnOnce() -> String) {
        // Admission replies say nothing of ordinary gaps.
        if self.view.facts.request.is_none() {
            self.gaps.insert(Gap::new(kind, message()));
        }
    }

    /// Whether `need` is there before anything is installed. Settings speak of every cluster in the input.
    pub fn is_given(&self, cluster: ClusterIndex, need: &Need) -> bool {
        let found = if cluster == LOCAL { &self.view.facts.provided[..] } else { &[] };
        self.settings.provided.iter().chain(found).any(|given| given.covers(need))
            || self.given.contains(&(cluster, need.clone()))
            || match need {
                Need::Crd { group, .. } => {
                    self.view.facts.hides(kinds::CRD)
                        || self
                            .given
                            .contains(&(cluster, Need::Crd { group: group.clone(), kind: None }))
                }
                Need::Object(id) => self.view.facts.hides(id.kind()),
                _ => false,
            }
    }

    pub fn providers_of(
        &self,
        cluster: ClusterIndex,
        need: &Need,
    ) -> Vec<(MilestoneIndex, Certainty)> {
        let of = |need: Need| self.providers.get(&(cluster, need)).into_iter().flatten().copied();
        match need {
            Need::Crd { group, kind: Some(_) } => {
                of(Need::Crd { group: group.clone(), kind: None }).chain(of(need.clone())).collect()
            }
            _ => (self.providers.range((cluster, need.clone())..))
                .take_while(|((found_in, offered), _)| *found_in == cluster && need.covers(offered))
                .flat_map(|(_, providers)| providers.iter().copied())
                .collect(),
        }
    }

    /// Joins each need to its providers, once all of them are known.
    pub fn resolve_needs(&mut self) {
        let mut needed = vec![(LOCAL, Need::Cni); self.needed.len()];
        self.needed.drain().for_each(|(need, number)| needed[number] = need);
        let shared: Vec<Option<MilestoneIndex>> =
            needed.iter().map(|(cluster, need)| self.shared(*cluster, need)).collect();
        for (waiter, number, wait) in std::mem::take(&mut self.needs) {
            if let Some(shared) = shared[number] {
                self.wait(waiter, vec![shared], wait);
            }
        }
    }

    fn shared(&mut self, cluster: ClusterIndex, need: &Need) -> Option<MilestoneIndex> {
        if self.is_given(cluster, need) {
            return None;
        }
        let providers = self.providers_of(cluster, need);
        let wait = match providers.iter().map(|&(_, certainty)| certainty).min() {
            Some(Certainty::Sure(evidence)) => Wait::new(Cause::ProvidedBy, evidence),
            Some(Certainty::Likely) => Wait::new(Cause::ProvidedBy, Evidence::Inferred),
            Some(Certainty::Possible) | None => {
                self.note_absence(need);
                return None;
            }
        };
        let scope = if need.is_stored() { Scope::INSTALL } else { Scope::ALWAYS };
        let shared = self.add_milestone(Milestone::Has(cluster, need.clone()));
        let providers: BTreeSet<MilestoneIndex> =
            providers.into_iter().map(|(provider, _)| provider).collect();
        self.wait(shared, providers.into_iter().collect(), wait.during(scope));
        Some(shared)
    }

    fn note_absence(&mut self, need: &Need) {
        match need {
            Need::Object(id) if is_unresolved(&id.name) => {
                self.gap(GapKind::Unresolved, || format!("the name of {id} is not resolved"))
            }
            Need::Object(id)
                if !id.is_any(&[kinds::SECRET, kinds::CONFIG_MAP, kinds::SERVICE_ACCOUNT]) => {}
            Need::Object(_) | Need::Crd { .. } => {
                self.gap(GapKind::NotInInput, || format!("nothing in view creates {need}"))
            }
            _ => {}
        }
    }

    /// Solves from one starting point, with all waits or with the proven ones alone.
    pub fn solve(&self, scope: Scope, proven_only: bool) -> Solution<'_, Wait> {
        self.graph.solve(
            |wait| wait.scope.covers(scope) && (!proven_only || wait.is_proven()),
            |node| (scope == Scope::LIVE && self.done[node]).then_some(true),
        )
    }
}

/// All that the catalog says a piece of software can bring, whatever its values.
pub(crate) fn all_of(entry: &Entry) -> impl Iterator<Item = Need> {
    let crds = entry.crds.iter().map(|crds| Need::Crd { group: crds.group.clone(), kind: None });
    crds.chain(entry.components.iter().flat_map(|component| component.provides.iter().cloned()))
}

//! The one wait graph of an install, and the means by which each tool adds to it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::kubernetes::webhooks::{Race, Webhook};
use super::view::{Cluster, LOCAL, Obj, View};
use super::wait::{Cause, Milestone, Scope, Stage, Step, Wait};
use crate::catalog::{Catalog, Component, Entry, Need};
use crate::diagnostic::{Gap, GapKind};
use crate::graph::{Graph, Node, Solution};
use crate::object::json::is_unresolved;
use crate::object::pod::Pod;
use crate::object::{Object, kinds};
use crate::{Evidence, Settings};

pub(crate) struct Model<'a> {
    pub view: &'a View,
    pub settings: &'a Settings,
    pub catalog: &'a Catalog<'a>,
    pub graph: Graph<Wait>,
    pub milestones: Vec<Milestone>,
    /// For each milestone, whether it is reached in the cluster as it is.
    pub done: Vec<bool>,
    pub gaps: BTreeSet<Gap>,
    /// The workloads that the catalog says the releases hold.
    pub parts: Vec<&'a Component>,
    /// Those that fail closed.
    pub webhooks: Vec<Webhook<'a>>,
    pub races: Vec<Race>,
    /// The cluster's domains, if they are known.
    pub domains: super::kubernetes::domains::Domains<'a>,
    /// The milestone that fails when an object is refused, where that is not the object's own.
    pub(super) submitted_at: HashMap<Obj, Node>,
    /// The Services that the catalog says the releases create.
    pub(super) unseen_services: Vec<(Obj, &'a crate::catalog::entry::Service)>,
    /// The releases that take over a chart which was installed beforehand, and so is up already.
    pub(super) adopters: BTreeSet<Obj>,
    /// Of each cluster, one node for each set of taints that its nodes have.
    pub(super) taint_samples: BTreeMap<Cluster, Vec<&'a Object>>,
    known_servers: OnceCell<Vec<Obj>>,
    nodes: HashMap<(Obj, Step), Node>,
    /// Each waiter, with the number of what it needs.
    needs: Vec<(Node, usize, Wait)>,
    needed: HashMap<(Cluster, Need), usize>,
    providers: BTreeMap<(Cluster, Need), Vec<(Node, Certainty)>>,
    /// What is there before anything is installed.
    given: BTreeSet<(Cluster, Need)>,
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
    pub(super) fn new(view: &'a View, settings: &'a Settings, catalog: &'a Catalog<'a>) -> Self {
        let preinstalled = view.facts.preinstalled.iter().filter_map(|chart| catalog.chart(chart));
        Self {
            view,
            settings,
            catalog,
            graph: Graph::default(),
            milestones: Vec::new(),
            done: Vec::new(),
            gaps: view.facts.gaps.iter().cloned().collect(),
            parts: Vec::new(),
            webhooks: Vec::new(),
            races: Vec::new(),
            domains: super::kubernetes::domains::Domains::of(view, settings),
            submitted_at: HashMap::new(),
            unseen_services: Vec::new(),
            adopters: BTreeSet::new(),
            taint_samples: BTreeMap::new(),
            known_servers: OnceCell::new(),
            nodes: HashMap::new(),
            needs: Vec::new(),
            needed: HashMap::new(),
            providers: BTreeMap::new(),
            given: preinstalled.flat_map(all_of).map(|need| (LOCAL, need)).collect(),
        }
    }

    pub(super) fn node(&mut self, object: Obj, step: Step) -> Node {
        let next = self.milestones.len();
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

    pub(super) fn nodes(&mut self, objects: &[Obj], step: Step) -> Vec<Node> {
        objects.iter().map(|&object| self.node(object, step)).collect()
    }

    fn add_milestone(&mut self, milestone: Milestone) -> Node {
        self.milestones.push(milestone);
        self.graph.add_node()
    }

    pub fn find(&self, object: Obj, step: Step) -> Option<Node> {
        self.nodes.get(&(object, step)).copied()
    }

    pub fn object_of(&self, node: Node) -> Option<Obj> {
        match self.milestones[node] {
            Milestone::Of(object, _) => Some(object),
            Milestone::Has(..) => None,
        }
    }

    /// The Deployments of a cluster that run an image of the catalog's.
    pub(super) fn known_servers(&self, cluster: Cluster) -> impl Iterator<Item = (Obj, Pod<'a>)> {
        let view = self.view;
        let is_known = |pod: Pod<'_>| pod.containers().any(|container| self.catalog.image(container.image()).is_some());
        let all = self.known_servers.get_or_init(|| {
            view.of_kind(kinds::DEPLOYMENT).filter(|&server| Pod::of(&view[server]).is_some_and(is_known)).collect()
        });
        let here = all.iter().filter(move |&&server| view.cluster(server) == cluster);
        here.filter_map(move |&server| Some((server, Pod::of(&view[server])?)))
    }

    /// Where in its installer's run an object is created.
    pub fn stage_of(&self, object: Obj) -> Option<Stage> {
        self.graph.waits_of(self.find(object, Step::Exists)?).find_map(|wait| match wait.why.cause {
            Cause::AppliedIn(stage) => Some(stage),
            _ => None,
        })
    }

    /// `waiter` waits for any one of `providers`; with none, for ever.
    pub(super) fn wait(&mut self, waiter: Node, providers: Vec<Node>, wait: Wait) {
        self.graph.add_wait(waiter, providers, wait);
    }

    /// `waiter` waits for any one of `objects` to reach `step`. With none in view, that is unknown and so met.
    pub(super) fn wait_for(&mut self, waiter: Node, objects: &[Obj], step: Step, wait: Wait) {
        if !objects.is_empty() {
            let providers = self.nodes(objects, step);
            self.wait(waiter, providers, wait);
        }
    }

    pub(super) fn follows(&mut self, later: Node, earlier: Node, scope: Scope) {
        self.wait(later, vec![earlier], Wait::structural(Cause::Sequence).during(scope));
    }

    /// A new gate of an installer, which opens after `earlier`.
    pub(super) fn gate(&mut self, installer: Obj, earlier: Node) -> Node {
        let gate = self.node(installer, Step::Gate(self.milestones.len()));
        self.follows(gate, earlier, Scope::INSTALL);
        gate
    }

    /// `waiter` waits for whatever turns out to provide `need`.
    pub(super) fn need(&mut self, waiter: Node, cluster: Cluster, need: Need, wait: Wait) {
        let next = self.needed.len();
        self.needs.push((waiter, *self.needed.entry((cluster, need)).or_insert(next), wait));
    }

    pub(super) fn provide(&mut self, provider: Node, cluster: Cluster, need: Need, certainty: Certainty) {
        self.providers.entry((cluster, need)).or_default().push((provider, certainty));
    }

    pub(super) fn take_as_given(&mut self, cluster: Cluster, need: Need) {
        self.given.insert((cluster, need));
    }

    pub(super) fn gap(&mut self, kind: GapKind, message: impl FnOnce() -> String) {
        // Admission replies say nothing of ordinary gaps.
        if self.view.facts.request.is_none() {
            self.gaps.insert(Gap::new(kind, message()));
        }
    }

    /// Whether `need` is there before anything is installed. Settings speak of every cluster in the input.
    pub(super) fn is_given(&self, cluster: Cluster, need: &Need) -> bool {
        let found = self.view.facts.provided.iter().filter(|_| cluster == LOCAL);
        self.settings.provided.iter().chain(found).any(|given| given.covers(need))
            || self.given.contains(&(cluster, need.clone()))
            || match need {
                Need::Crd { group, .. } => {
                    self.view.facts.hides(kinds::CRD)
                        || self.given.contains(&(cluster, Need::Crd { group: group.clone(), kind: None }))
                }
                Need::Object(id) => self.view.facts.hides(id.kind()),
                _ => false,
            }
    }

    pub(super) fn providers_of(&self, cluster: Cluster, need: &Need) -> Vec<(Node, Certainty)> {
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
    pub(super) fn resolve_needs(&mut self) {
        let mut needed = vec![(LOCAL, Need::Cni); self.needed.len()];
        self.needed.drain().for_each(|(need, number)| needed[number] = need);
        let shared: Vec<Option<Node>> = needed.iter().map(|(cluster, need)| self.shared(*cluster, need)).collect();
        for (waiter, number, wait) in std::mem::take(&mut self.needs) {
            if let Some(shared) = shared[number] {
                self.wait(waiter, vec![shared], wait);
            }
        }
    }

    fn shared(&mut self, cluster: Cluster, need: &Need) -> Option<Node> {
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
        let providers: BTreeSet<Node> = providers.into_iter().map(|(provider, _)| provider).collect();
        self.wait(shared, providers.into_iter().collect(), wait.during(scope));
        Some(shared)
    }

    fn note_absence(&mut self, need: &Need) {
        match need {
            Need::Object(id) if is_unresolved(&id.name) => {
                self.gap(GapKind::Unresolved, || format!("the name of {id} is not resolved"))
            }
            Need::Object(id) if !id.is_any(&[kinds::SECRET, kinds::CONFIG_MAP, kinds::SERVICE_ACCOUNT]) => {}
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
pub(super) fn all_of(entry: &Entry) -> impl Iterator<Item = Need> {
    let crds = entry.crds.iter().map(|crds| Need::Crd { group: crds.group.clone(), kind: None });
    crds.chain(entry.components.iter().flat_map(|component| component.provides.iter().cloned()))
}

//! A knot as rules see it: a chain of waits between objects.

use std::collections::BTreeSet;

use crate::catalog::Need;
use crate::graph::{self, Node, Solution};
use crate::object::kinds;
use crate::waits::{Cause, Milestone, Model, Obj, Purpose, Scope, Wait};

/// One wait of a chain. A need and the provider that the chain follows are one link.
#[derive(Clone, Copy)]
pub(super) struct Link<'m> {
    pub waiter: Node,
    pub wait: &'m Wait,
    /// `None` for a wait that nothing can meet.
    pub provider: Option<Node>,
    pub need: Option<Shared<'m>>,
}

#[derive(Clone, Copy)]
pub(super) struct Shared<'m> {
    pub need: &'m Need,
    pub edge: &'m graph::Edge<Wait>,
}

pub(super) struct Knot<'m> {
    pub model: &'m Model<'m>,
    pub solution: &'m Solution<'m, Wait>,
    pub scope: Scope,
    /// Every wait in it is proven.
    pub proven: bool,
    pub nodes: Vec<Node>,
    /// Never empty.
    pub chain: Vec<Link<'m>>,
    pub members: BTreeSet<Obj>,
}

impl<'m> Link<'m> {
    /// Joins each wait for a need to the wait for its provider, and leaves out the steps within one object.
    pub fn along(model: &'m Model<'m>, waits: &[(graph::WaitId, Option<Node>)]) -> Vec<Self> {
        let mut links = Vec::new();
        for (position, &(id, provider)) in waits.iter().enumerate() {
            let edge = model.graph.wait(id);
            let link = Self { waiter: edge.waiter, wait: &edge.why, provider, need: None };
            match (&edge.why.cause, provider.map(|provider| &model.milestones[provider])) {
                (Cause::Sequence | Cause::ProvidedBy, _) => {}
                (_, Some(Milestone::Has(_, need))) => {
                    let (next, provider) = waits[(position + 1) % waits.len()];
                    links.push(Self { provider, need: Some(Shared { need, edge: model.graph.wait(next) }), ..link });
                }
                _ => links.push(link),
            }
        }
        links
    }

    pub fn cause(&self) -> &'m Cause {
        &self.wait.cause
    }

    /// A chain reads best from the wait that someone is most likely to change.
    fn rank(&self) -> u8 {
        match self.cause() {
            Cause::Webhook(..) => 0,
            Cause::Needs(Purpose::Apply(_)) => 1,
            Cause::DependsOn => 2,
            Cause::Needs(_) | Cause::Blocks | Cause::Mentions | Cause::Source => 3,
            _ => 4,
        }
    }
}

impl<'m> Knot<'m> {
    /// `None` for a knot that the admission request has no part in.
    pub fn new(
        model: &'m Model<'m>,
        solution: &'m Solution<'m, Wait>,
        found: &graph::Knot,
        scope: Scope,
        proven: bool,
    ) -> Option<Self> {
        let view = model.view;
        let is_requested = |node| model.object_of(node).is_some_and(|object| view.is_requested(object));
        let (nodes, waits) = match found {
            graph::Knot::Loop(nodes) => {
                let chain = solution.shortest_chain(nodes, is_requested);
                (nodes.clone(), chain.into_iter().map(|(id, provider)| (id, Some(provider))).collect())
            }
            graph::Knot::DeadEnd(id) => (vec![model.graph.wait(*id).waiter], vec![(*id, None)]),
        };
        let mut chain = Link::along(model, &waits);
        let first = (0..chain.len()).min_by_key(|&at| (chain[at].rank(), model.object_of(chain[at].waiter)))?;
        chain.rotate_left(first);

        let involved = chain
            .iter()
            .flat_map(|link| link.wait.involves.into_iter().chain(link.wait.origin.as_ref().map(|at| at.0)));
        let members: BTreeSet<Obj> = nodes.iter().filter_map(|&node| model.object_of(node)).chain(involved).collect();
        let matters = view.facts.request.is_none() || members.iter().any(|&member| view.is_requested(member));
        matters.then_some(Self { model, solution, scope, proven, nodes, chain, members })
    }

    pub fn is_loop(&self) -> bool {
        self.chain[0].provider.is_some()
    }

    /// The wait that nothing can meet, and the object that has it.
    pub fn dead_end(&self) -> Option<(Link<'m>, Obj)> {
        Some((self.chain[0], self.model.object_of(self.chain[0].waiter)?)).filter(|_| !self.is_loop())
    }

    pub fn link(&self, wanted: impl Fn(&Cause) -> bool) -> Option<Link<'m>> {
        self.chain.iter().copied().find(|link| wanted(link.cause()))
    }

    /// The objects that the chain passes, each once.
    pub fn objects(&self) -> Vec<Obj> {
        let mut seen = BTreeSet::new();
        let waiters = self.chain.iter().filter_map(|link| self.model.object_of(link.waiter));
        waiters.filter(|&object| seen.insert(object)).collect()
    }

    /// The other objects that are stuck behind it.
    pub fn fallout(&self) -> BTreeSet<Obj> {
        let stuck = self.solution.fallout(&self.nodes).into_iter().filter_map(|node| self.model.object_of(node));
        stuck.filter(|object| !self.members.contains(object)).collect()
    }

    /// How many releases are in its fallout, or if none is, how many objects; and the noun for them.
    pub fn held_up(&self, fallout: BTreeSet<Obj>) -> (usize, &'static str) {
        let view = self.model.view;
        // Stand-ins that nobody wrote are not counted, and nor is what its installer already accounts for.
        let is_own = |object: Obj| {
            let is_accounted_for =
                |installer: Obj| self.members.contains(&installer) || view[installer].group() == kinds::TERRAFORM_GROUP;
            match view[object].id.kind() {
                kinds::HELM_RUN | kinds::ARGO_SYNC | (kinds::TERRAFORM_GROUP, "Module" | "Plan") => true,
                kind => !kinds::is_installer(kind) && view.installer(object).is_some_and(is_accounted_for),
            }
        };
        let fallout: Vec<Obj> = fallout.into_iter().filter(|&object| !is_own(object)).collect();
        let count = |wanted: fn(kinds::Kind<'_>) -> bool| {
            fallout.iter().filter(|&&object| wanted(view[object].id.kind())).count()
        };
        match (count(kinds::is_installer), count(|kind| kind == kinds::HELM_RELEASE)) {
            (0, _) => (fallout.len(), "object"),
            (installers, releases) if installers == releases => (releases, "release"),
            (installers, _) => (installers, "install"),
        }
    }
}

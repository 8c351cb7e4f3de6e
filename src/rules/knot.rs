//! A knot as rules see it: a chain of waits between objects.

use std::collections::BTreeSet;

use waitknot_object::kinds;

use crate::graph::{self, MilestoneIndex, Solution};
use crate::model::{Cause, Link, Model, ObjectIndex, Scope, Wait};

pub(crate) struct Knot<'m> {
    pub model: &'m Model<'m>,
    pub solution: &'m Solution<'m, Wait>,
    pub scope: Scope,
    /// Every wait in it is proven.
    pub proven: bool,
    pub nodes: Vec<MilestoneIndex>,
    /// Never empty.
    pub chain: Vec<Link<'m>>,
    pub members: BTreeSet<ObjectIndex>,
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
        let is_requested =
            |node| model.object_of(node).is_some_and(|object| view.is_requested(object));
        let (nodes, waits) = match found {
            graph::Knot::Loop(nodes) => {
                // A loop that was written out is the plainest, whatever else the knot holds.
                let is_written =
                    |wait: &Wait| matches!(wait.cause, Cause::DependsOn | Cause::Sequence);
                let mut chain = solution.shortest_chain(nodes, is_requested, &is_written);
                if chain.is_empty() {
                    chain = solution.shortest_chain(nodes, is_requested, &|_| true);
                }
                (
                    nodes.clone(),
                    chain.into_iter().map(|(id, provider)| (id, Some(provider))).collect(),
                )
            }
            graph::Knot::DeadEnd(id) => (vec![model.graph.wait(*id).waiter], vec![(*id, None)]),
        };
        let mut chain = Link::along(model, &waits);
        let first = (0..chain.len())
            .min_by_key(|&at| (chain[at].rank(), model.object_of(chain[at].waiter)))?;
        chain.rotate_left(first);

        let involved = chain.iter().flat_map(|link| {
            link.wait.involves.into_iter().chain(link.wait.origin.as_ref().map(|at| at.0))
        });
        let members: BTreeSet<ObjectIndex> =
            nodes.iter().filter_map(|&node| model.object_of(node)).chain(involved).collect();
        let matters =
            view.facts.request.is_none() || members.iter().any(|&member| view.is_requested(member));
        matters.then_some(Self { model, solution, scope, proven, nodes, chain, members })
    }

    pub fn is_loop(&self) -> bool {
        self.chain[0].provider.is_some()
    }

    /// The wait that nothing can meet, and the object that has it.
    pub fn dead_end(&self) -> Option<(Link<'m>, ObjectIndex)> {
        if self.is_loop() {
            return None;
        }
        Some((self.chain[0], self.model.object_of(self.chain[0].waiter)?))
    }

    pub fn link(&self, wanted: impl Fn(&Cause) -> bool) -> Option<Link<'m>> {
        self.chain.iter().copied().find(|link| wanted(link.cause()))
    }

    /// The objects that the chain passes, each once.
    pub fn objects(&self) -> Vec<ObjectIndex> {
        let mut seen = BTreeSet::new();
        let waiters = self.chain.iter().filter_map(|link| self.model.object_of(link.waiter));
        waiters.filter(|&object| seen.insert(object)).collect()
    }

    /// The other objects that are stuck behind it.
    pub fn fallout(&self) -> BTreeSet<ObjectIndex> {
        let stuck = self
            .solution
            .fallout(&self.nodes)
            .into_iter()
            .filter_map(|node| self.model.object_of(node));
        stuck.filter(|object| !self.members.contains(object)).collect()
    }

    /// How many releases are in its fallout, or if none is, how many objects; and the noun for them.
    pub fn held_up(&self, fallout: BTreeSet<ObjectIndex>) -> (usize, &'static str) {
        let view = self.model.view;
        // Stand-ins that nobody wrote are not counted, and nor is what its installer already accounts for.
        let is_own = |object: ObjectIndex| {
            let is_accounted_for = |installer: ObjectIndex| {
                self.members.contains(&installer) || kinds::is_block(view[installer].id.kind())
            };
            match kinds::role(view[object].id.kind()) {
                kinds::Role::Run | kinds::Role::Group => true,
                kinds::Role::Installer => false,
                kinds::Role::Plain | kinds::Role::Block => {
                    view.installer(object).is_some_and(is_accounted_for)
                }
            }
        };
        let fallout: Vec<ObjectIndex> =
            fallout.into_iter().filter(|&object| !is_own(object)).collect();
        let installers =
            fallout.iter().filter(|&&object| kinds::is_installer(view[object].id.kind())).count();
        match (installers, fallout.iter().filter(|&&object| view.is_release(object)).count()) {
            (0, _) => (fallout.len(), "object"),
            (installers, releases) if installers == releases => (releases, "release"),
            (installers, _) => (installers, "install"),
        }
    }
}

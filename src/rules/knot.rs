//! A knot as rules see it: a chain of waits between objects.

use std::collections::BTreeSet;

use waitknot_object::kinds;

use crate::catalog::Need;
use crate::graph::{self, MilestoneIndex, Solution, WaitIndex};
use crate::model::{Cause, Link, Milestone, Model, ObjectIndex, Scope, Wait};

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
    /// Usually one. A loop that was written out is a knot of its own, whatever else holds its members together, since
    /// cutting another wait would leave it. There is none that the admission request has no part in.
    pub fn all_in(
        model: &'m Model<'m>,
        solution: &'m Solution<'m, Wait>,
        found: &graph::Knot,
        scope: Scope,
        proven: bool,
    ) -> Vec<Self> {
        let new = |nodes: &[MilestoneIndex], waits: Vec<_>| {
            Self::new(model, solution, nodes, &waits, scope, proven)
        };
        let nodes = match found {
            graph::Knot::Loop(nodes) => nodes,
            graph::Knot::DeadEnd(id) => {
                return Vec::from_iter(new(&[model.graph.wait(*id).waiter], vec![(*id, None)]));
            }
        };
        let is_requested =
            |node| model.object_of(node).is_some_and(|object| model.view.is_requested(object));
        let along = |chain: Vec<(_, _)>| {
            chain.into_iter().map(|(id, provider)| (id, Some(provider))).collect()
        };
        let is_written = |wait: &Wait| matches!(wait.cause, Cause::DependsOn | Cause::Sequence);
        let written = solution.loops_among(nodes, &is_written);
        // A request is excused by what was stuck before it, so there a loop has all the members of its knot.
        let is_admission = model.view.facts.request.is_some();
        let mut knots: Vec<Self> = (written.iter())
            .filter_map(|own| {
                let members = if is_admission { nodes } else { own };
                new(members, along(solution.shortest_chain(own, is_requested, &is_written)))
            })
            .collect();
        let is_crd = |node: MilestoneIndex| {
            matches!(model.milestones[node], Milestone::Has(_, Need::Crd { .. }))
        };
        if knots.is_empty() {
            knots
                .extend(new(nodes, along(solution.shortest_chain(nodes, is_requested, &|_| true))));
        } else if !is_admission && nodes.iter().any(|&node| is_crd(node)) {
            // It shows which way the dependency was meant to go.
            knots.extend(new(nodes, along(solution.shortest_chain(nodes, is_crd, &|_| true))));
        }
        knots
    }

    fn new(
        model: &'m Model<'m>,
        solution: &'m Solution<'m, Wait>,
        nodes: &[MilestoneIndex],
        waits: &[(WaitIndex, Option<MilestoneIndex>)],
        scope: Scope,
        proven: bool,
    ) -> Option<Self> {
        let (view, nodes) = (model.view, nodes.to_vec());
        let mut chain = Link::along(model, waits);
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

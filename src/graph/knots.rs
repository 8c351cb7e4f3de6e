//! Separates the causes of being stuck from their fallout.

use std::collections::{BTreeSet, HashMap, VecDeque};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{MilestoneIndex, Solution, WaitIndex};

/// Bounds the search for the shortest chain, which is quadratic if every member is tried as its start.
const CHAIN_SEARCH_BUDGET: usize = 100_000;
/// Thousands of knots may each hold up the same thousands of milestones. All together may follow this many waits,
/// and those that come after only a few each.
pub(super) const FALLOUT_STEPS: usize = 1_000_000;
const LEAST_FALLOUT_STEPS: usize = 64;

/// A set of milestones that would stay stuck even if all the others were reached.
#[derive(Debug, PartialEq)]
pub(crate) enum Knot {
    /// Its members, in ascending order.
    Loop(Vec<MilestoneIndex>),
    /// A wait that nothing can meet.
    DeadEnd(WaitIndex),
}

/// A wait, and the provider that a chain follows.
pub(crate) type Link = (WaitIndex, MilestoneIndex);

impl<W> Solution<'_, W> {
    pub fn knots(&self) -> Vec<Knot> {
        let stuck: Vec<MilestoneIndex> =
            self.reached.indices().filter(|&node| !self.reached[node]).collect();
        let dead_ends: Vec<WaitIndex> = (stuck.iter().flat_map(|&node| self.unmet_waits(node)))
            .filter(|&id| self.graph.wait(id).providers.is_empty())
            .collect();

        // A component may hang together only through waits that a provider outside it could meet. Those are
        // another knot's fallout, so each component is split again on its own until it no longer falls apart.
        let mut loops = Vec::new();
        let mut candidates = vec![stuck];
        while let Some(group) = candidates.pop() {
            for component in self.cyclic_components(&group, &|_| true) {
                if component.len() == group.len() {
                    loops.push(component)
                } else {
                    candidates.push(component)
                }
            }
        }
        loops.sort();
        loops.into_iter().map(Knot::Loop).chain(dead_ends.into_iter().map(Knot::DeadEnd)).collect()
    }

    /// The loops among the sorted `members` that hold together by the waits that it `follows` alone.
    pub fn loops_among(
        &self,
        members: &[MilestoneIndex],
        follows: &dyn Fn(&W) -> bool,
    ) -> Vec<Vec<MilestoneIndex>> {
        let mut loops = self.cyclic_components(members, follows);
        loops.sort();
        loops
    }

    /// The unmet waits of `node` whose providers are all in the sorted `group`.
    fn links_within(
        &self,
        node: MilestoneIndex,
        group: &[MilestoneIndex],
    ) -> impl Iterator<Item = Link> {
        (self.unmet_waits(node).map(|id| (id, &self.graph.wait(id).providers)))
            .filter(|(_, providers)| {
                providers.iter().all(|provider| group.binary_search(provider).is_ok())
            })
            .flat_map(|(id, providers)| providers.iter().map(move |&provider| (id, provider)))
    }

    fn cyclic_components(
        &self,
        group: &[MilestoneIndex],
        follows: &dyn Fn(&W) -> bool,
    ) -> Vec<Vec<MilestoneIndex>> {
        let mut graph = DiGraph::<MilestoneIndex, ()>::with_capacity(group.len(), group.len());
        for &node in group {
            graph.add_node(node);
        }
        for (from, &node) in group.iter().enumerate() {
            for to in self
                .links_within(node, group)
                .filter(|&(id, _)| follows(&self.graph.wait(id).why))
                .filter_map(|(_, provider)| group.binary_search(&provider).ok())
            {
                graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
            }
        }
        // Kosaraju's, because petgraph's Tarjan recurses.
        (kosaraju_scc(&graph).into_iter())
            .filter(|component| {
                component.len() > 1 || graph.contains_edge(component[0], component[0])
            })
            .map(|component| {
                let mut nodes: Vec<MilestoneIndex> =
                    component.into_iter().map(|index| graph[index]).collect();
                nodes.sort_unstable();
                nodes
            })
            .collect()
    }

    /// The shortest loop among `members` of waits that it `follows`, through a `preferred` member if there is any.
    pub fn shortest_chain(
        &self,
        members: &[MilestoneIndex],
        preferred: impl Fn(MilestoneIndex) -> bool,
        follows: &impl Fn(&W) -> bool,
    ) -> Vec<Link> {
        let any_preferred = members.iter().any(|&node| preferred(node));
        (members.iter().filter(|&&node| !any_preferred || preferred(node)))
            .take((CHAIN_SEARCH_BUDGET / members.len().max(1)).max(1))
            .filter_map(|&start| self.loop_through(start, members, follows))
            .min_by_key(Vec::len)
            .unwrap_or_default()
    }

    fn loop_through(
        &self,
        start: MilestoneIndex,
        members: &[MilestoneIndex],
        follows: &impl Fn(&W) -> bool,
    ) -> Option<Vec<Link>> {
        let mut arrived_by: HashMap<MilestoneIndex, WaitIndex> = HashMap::new();
        let mut queue = VecDeque::from([start]);
        while !arrived_by.contains_key(&start) {
            let links = self.links_within(queue.pop_front()?, members);
            for (id, provider) in links.filter(|&(id, _)| follows(&self.graph.wait(id).why)) {
                arrived_by.entry(provider).or_insert_with(|| {
                    queue.push_back(provider);
                    id
                });
            }
        }
        let mut chain = Vec::new();
        let mut node = start;
        while chain.is_empty() || node != start {
            let id = *arrived_by.get(&node)?;
            chain.push((id, node));
            node = self.graph.wait(id).waiter;
        }
        chain.reverse();
        Some(chain)
    }

    /// The stuck milestones that wait, however indirectly, for any of `roots`; only some of them once very many
    /// have been counted.
    pub fn fallout(&self, roots: &[MilestoneIndex]) -> BTreeSet<MilestoneIndex> {
        let mut steps = self.fallout_steps.get() + LEAST_FALLOUT_STEPS;
        let mut seen = BTreeSet::new();
        let mut fresh = roots.to_vec();
        while let Some(node) = fresh.pop() {
            let waits = &self.graph.met_by[node];
            let waits = &waits[..waits.len().min(steps)];
            steps -= waits.len();
            let waiters =
                waits.iter().filter(|&&id| self.unmet[id]).map(|&id| self.graph.wait(id).waiter);
            fresh.extend(waiters.filter(|&waiter| seen.insert(waiter)));
        }
        self.fallout_steps.update(|left| left.min(steps));
        seen
    }
}

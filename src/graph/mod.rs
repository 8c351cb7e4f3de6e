//! Milestones, waits and the solver. Nothing here knows any tool.

mod held_back;
mod knots;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::collections::HashSet;

use index_vec::IndexVec;

pub(crate) use knots::Knot;

index_vec::define_index_type! {
    /// A milestone. It is reached when all of its waits are met.
    pub(crate) struct MilestoneIndex = u32;
}

index_vec::define_index_type! {
    pub(crate) struct WaitIndex = u32;
}

/// A wait, which any one of its providers meets. With no provider it is never met.
#[derive(Debug)]
pub(crate) struct Edge<W> {
    pub waiter: MilestoneIndex,
    pub providers: Vec<MilestoneIndex>,
    pub why: W,
}

#[derive(Debug)]
pub(crate) struct Graph<W> {
    waits: IndexVec<WaitIndex, Edge<W>>,
    waits_of: IndexVec<MilestoneIndex, Vec<WaitIndex>>,
    met_by: IndexVec<MilestoneIndex, Vec<WaitIndex>>,
}

impl<W> Default for Graph<W> {
    fn default() -> Self {
        Self { waits: IndexVec::new(), waits_of: IndexVec::new(), met_by: IndexVec::new() }
    }
}

impl<W> Graph<W> {
    pub fn add_node(&mut self) -> MilestoneIndex {
        self.waits_of.push(Vec::new());
        self.met_by.push(Vec::new())
    }

    pub fn add_wait(
        &mut self,
        waiter: MilestoneIndex,
        providers: Vec<MilestoneIndex>,
        why: W,
    ) -> WaitIndex {
        let id = self.waits.next_idx();
        self.waits_of[waiter].push(id);
        for &provider in &providers {
            self.met_by[provider].push(id);
        }
        self.waits.push(Edge { waiter, providers, why });
        id
    }

    pub fn wait_count(&self) -> usize {
        self.waits.len()
    }

    pub fn wait(&self, id: WaitIndex) -> &Edge<W> {
        &self.waits[id]
    }

    pub fn wait_ids(&self, node: MilestoneIndex) -> impl Iterator<Item = WaitIndex> {
        self.waits_of[node].iter().copied()
    }

    pub fn waits_of(&self, node: MilestoneIndex) -> impl Iterator<Item = &Edge<W>> {
        self.wait_ids(node).map(|id| self.wait(id))
    }

    /// What can be reached when only the waits that `apply` count, and `given` settles some milestones either way.
    /// Linear in the graph, and without recursion.
    pub fn solve(
        &self,
        applies: impl Fn(&W) -> bool,
        given: impl Fn(MilestoneIndex) -> Option<bool>,
    ) -> Solution<'_, W> {
        let nodes = || self.waits_of.indices();
        let mut unmet: IndexVec<WaitIndex, bool> = self
            .waits
            .iter()
            .map(|wait| applies(&wait.why) && given(wait.waiter).is_none())
            .collect();
        let mut open: IndexVec<MilestoneIndex, usize> = self
            .waits_of
            .iter()
            .map(|waits| waits.iter().filter(|&&id| unmet[id]).count())
            .collect();
        let mut reached: IndexVec<MilestoneIndex, bool> =
            nodes().map(|node| given(node).unwrap_or(open[node] == 0)).collect();
        let mut fresh: Vec<MilestoneIndex> = nodes().filter(|&node| reached[node]).collect();

        while let Some(node) = fresh.pop() {
            for &id in &self.met_by[node] {
                if std::mem::take(&mut unmet[id]) {
                    let waiter = self.waits[id].waiter;
                    open[waiter] -= 1;
                    if open[waiter] == 0 {
                        reached[waiter] = true;
                        fresh.push(waiter);
                    }
                }
            }
        }
        Solution {
            graph: self,
            reached,
            unmet,
            fallout_steps: Cell::new(knots::FALLOUT_STEPS + self.waits.len()),
        }
    }

    /// The milestones that `node` waits for, however indirectly and whichever provider is used.
    pub fn upstream(
        &self,
        node: MilestoneIndex,
        applies: impl Fn(&W) -> bool,
    ) -> HashSet<MilestoneIndex> {
        let mut seen = HashSet::new();
        let mut fresh = vec![node];
        while let Some(node) = fresh.pop() {
            let providers = self
                .waits_of(node)
                .filter(|wait| applies(&wait.why))
                .flat_map(|wait| &wait.providers);
            fresh.extend(providers.filter(|&&provider| seen.insert(provider)));
        }
        seen
    }
}

/// The outcome of solving a graph from one starting point.
pub(crate) struct Solution<'g, W> {
    graph: &'g Graph<W>,
    reached: IndexVec<MilestoneIndex, bool>,
    unmet: IndexVec<WaitIndex, bool>,
    /// How many more waits may be followed to count fallout.
    fallout_steps: Cell<usize>,
}

impl<W> Solution<'_, W> {
    pub fn reached(&self, node: MilestoneIndex) -> bool {
        self.reached[node]
    }

    pub fn unmet_waits(&self, node: MilestoneIndex) -> impl Iterator<Item = WaitIndex> {
        self.graph.wait_ids(node).filter(|&id| self.unmet[id])
    }
}

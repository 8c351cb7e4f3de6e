//! Milestones, waits and the solver. Nothing here knows any tool.

mod hindrance;
mod knots;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::collections::HashSet;

pub(crate) use knots::Knot;

/// A milestone. It is reached when all of its waits are met.
pub(crate) type Node = usize;
pub(crate) type WaitId = usize;

/// A wait, which any one of its providers meets. With no provider it is never met.
#[derive(Debug)]
pub(crate) struct Edge<W> {
    pub waiter: Node,
    pub providers: Vec<Node>,
    pub why: W,
}

#[derive(Debug)]
pub(crate) struct Graph<W> {
    waits: Vec<Edge<W>>,
    waits_of: Vec<Vec<WaitId>>,
    met_by: Vec<Vec<WaitId>>,
}

impl<W> Default for Graph<W> {
    fn default() -> Self {
        Self { waits: Vec::new(), waits_of: Vec::new(), met_by: Vec::new() }
    }
}

impl<W> Graph<W> {
    pub fn add_node(&mut self) -> Node {
        self.waits_of.push(Vec::new());
        self.met_by.push(Vec::new());
        self.waits_of.len() - 1
    }

    pub fn add_wait(&mut self, waiter: Node, providers: Vec<Node>, why: W) -> WaitId {
        let id = self.waits.len();
        self.waits_of[waiter].push(id);
        for &provider in &providers {
            self.met_by[provider].push(id);
        }
        self.waits.push(Edge { waiter, providers, why });
        id
    }

    pub fn wait(&self, id: WaitId) -> &Edge<W> {
        &self.waits[id]
    }

    pub fn wait_ids(&self, node: Node) -> impl Iterator<Item = WaitId> {
        self.waits_of[node].iter().copied()
    }

    pub fn waits_of(&self, node: Node) -> impl Iterator<Item = &Edge<W>> {
        self.wait_ids(node).map(|id| self.wait(id))
    }

    /// What can be reached when only the waits that `apply` count, and `given` settles some milestones either way.
    /// Linear in the graph, and without recursion.
    pub fn solve(&self, applies: impl Fn(&W) -> bool, given: impl Fn(Node) -> Option<bool>) -> Solution<'_, W> {
        let nodes = self.waits_of.len();
        let mut unmet: Vec<bool> =
            self.waits.iter().map(|wait| applies(&wait.why) && given(wait.waiter).is_none()).collect();
        let mut open: Vec<usize> =
            self.waits_of.iter().map(|waits| waits.iter().filter(|&&id| unmet[id]).count()).collect();
        let mut reached: Vec<bool> = (0..nodes).map(|node| given(node).unwrap_or(open[node] == 0)).collect();
        let mut fresh: Vec<Node> = (0..nodes).filter(|&node| reached[node]).collect();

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
        Solution { graph: self, reached, unmet, fallout_steps: Cell::new(knots::FALLOUT_STEPS + self.waits.len()) }
    }

    /// The milestones that `node` waits for, however indirectly and whichever provider is used.
    pub fn upstream(&self, node: Node, applies: impl Fn(&W) -> bool) -> HashSet<Node> {
        let mut seen = HashSet::new();
        let mut fresh = vec![node];
        while let Some(node) = fresh.pop() {
            let providers = self.waits_of(node).filter(|wait| applies(&wait.why)).flat_map(|wait| &wait.providers);
            fresh.extend(providers.filter(|&&provider| seen.insert(provider)));
        }
        seen
    }
}

/// The outcome of solving a graph from one starting point.
pub(crate) struct Solution<'g, W> {
    graph: &'g Graph<W>,
    reached: Vec<bool>,
    unmet: Vec<bool>,
    /// How many more waits may be followed to count fallout.
    fallout_steps: Cell<usize>,
}

impl<W> Solution<'_, W> {
    pub fn reached(&self, node: Node) -> bool {
        self.reached[node]
    }

    pub fn unmet_waits(&self, node: Node) -> impl Iterator<Item = WaitId> {
        self.graph.wait_ids(node).filter(|&id| self.unmet[id])
    }
}

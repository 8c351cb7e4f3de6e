//! What is lost when some milestones are held back.

use std::collections::{HashMap, HashSet};

use super::{MilestoneIndex, Solution, WaitIndex};

impl<W> Solution<'_, W> {
    /// The reached milestones that would not be if `held` were not, and how many waits it took to find them.
    /// Only what lies behind `held` is solved again. The solution must have come from `applies`, with nothing given.
    pub fn lost_without(
        &self,
        held: &[MilestoneIndex],
        applies: impl Fn(&W) -> bool,
    ) -> (HashSet<MilestoneIndex>, usize) {
        let graph = self.graph;
        let held: HashSet<MilestoneIndex> =
            held.iter().copied().filter(|&node| self.reached[node]).collect();
        let (mut lost, mut steps) = (held.clone(), 0);

        // Take all that waits for them for lost, and count the providers that each such wait has left.
        let mut providers_left: HashMap<WaitIndex, usize> = HashMap::new();
        let mut open: HashMap<MilestoneIndex, usize> = HashMap::new();
        let mut fresh = Vec::from_iter(held.iter().copied());
        while let Some(node) = fresh.pop() {
            steps += graph.met_by[node].len();
            for &id in &graph.met_by[node] {
                let wait = graph.wait(id);
                if !applies(&wait.why) || !self.reached[wait.waiter] || held.contains(&wait.waiter)
                {
                    continue;
                }
                let left = providers_left.entry(id).or_insert_with(|| {
                    steps += wait.providers.len();
                    wait.providers.iter().filter(|&&provider| self.reached[provider]).count()
                });
                *left -= 1;
                fresh.extend(lost.insert(wait.waiter).then_some(wait.waiter));
                *open.entry(wait.waiter).or_default() += usize::from(*left == 0);
            }
        }

        // Then give back what other providers still lead to.
        fresh.extend(open.iter().filter(|(_, waits)| **waits == 0).map(|(&node, _)| node));
        while let Some(node) = fresh.pop() {
            lost.remove(&node);
            for id in &graph.met_by[node] {
                if providers_left.remove(id) == Some(0) {
                    let waiter = graph.wait(*id).waiter;
                    let waits = open.entry(waiter).and_modify(|waits| *waits -= 1).or_default();
                    fresh.extend((*waits == 0).then_some(waiter));
                }
            }
        }
        (lost, steps)
    }
}

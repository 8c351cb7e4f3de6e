use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Graph, Knot, MilestoneIndex};

const NODES: usize = 12;

fn indexes(nodes: &[usize]) -> Vec<MilestoneIndex> {
    nodes.iter().copied().map(MilestoneIndex::new).collect()
}

type Waits = Vec<(usize, Vec<usize>)>;

fn graph(nodes: usize, waits: &Waits) -> Graph<()> {
    let mut graph = Graph::default();
    for _ in 0..nodes {
        graph.add_node();
    }
    for (waiter, providers) in waits {
        graph.add_wait(MilestoneIndex::new(*waiter), indexes(providers), ());
    }
    graph
}

/// Sweeps over all milestones until nothing changes.
fn simulate(waits: &Waits, given: impl Fn(MilestoneIndex) -> Option<bool>) -> Vec<bool> {
    let mut reached = vec![false; NODES];
    for _ in 0..=NODES {
        for node in 0..NODES {
            let mut own = waits.iter().filter(|(waiter, _)| *waiter == node);
            reached[node] = given(node.into())
                .unwrap_or_else(|| own.all(|(_, any)| any.iter().any(|&p| reached[p])));
        }
    }
    reached
}

fn waits() -> impl Strategy<Value = Waits> {
    let providers = prop_oneof![1 => Just(vec![]), 12 => vec(0..NODES, 1..3)];
    vec((0..NODES, providers), 0..24)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn the_solver_agrees_with_a_naive_simulator(
        waits in waits(),
        given in vec(proptest::option::weighted(0.15, any::<bool>()), NODES),
    ) {
        let graph = graph(NODES, &waits);
        let solution = graph.solve(|()| true, |node| given[node.index()]);
        let reached: Vec<bool> = (0..NODES).map(|node| solution.reached(node.into())).collect();
        prop_assert_eq!(reached, simulate(&waits, |node| given[node.index()]));
    }

    #[test]
    fn holding_back_loses_what_solving_again_would(waits in waits(), held in vec(0..NODES, 0..3)) {
        let graph = graph(NODES, &waits);
        let solution = graph.solve(|()| true, |_| None);
        let held = indexes(&held);
        let (lost, _) = solution.lost_without(&held, |()| true);
        let again = simulate(&waits, |node| held.contains(&node).then_some(false));
        let expected = (0..NODES).map(MilestoneIndex::new).filter(|&node| solution.reached(node) && !again[node.index()]);
        prop_assert_eq!(lost, expected.collect());
    }

    #[test]
    fn each_knot_sticks_on_its_own_and_together_they_explain_everything(waits in waits()) {
        let graph = graph(NODES, &waits);
        let solution = graph.solve(|()| true, |_| None);
        let mut roots = Vec::new();
        for knot in solution.knots() {
            match knot {
                Knot::DeadEnd(id) => roots.push(graph.wait(id).waiter),
                Knot::Loop(members) => {
                    let alone = simulate(&waits, |node| (!members.contains(&node)).then_some(true));
                    prop_assert!(members.iter().all(|&member| !alone[member.index()]));
                    let chain = solution.shortest_chain(&members, |_| false, &|_| true);
                    prop_assert!(!chain.is_empty());
                    for (position, &(id, provider)) in chain.iter().enumerate() {
                        prop_assert!(graph.wait(id).providers.contains(&provider));
                        prop_assert_eq!(graph.wait(chain[(position + 1) % chain.len()].0).waiter, provider);
                    }
                    roots.extend(members);
                }
            }
        }
        prop_assert!(simulate(&waits, |node| roots.contains(&node).then_some(true)).iter().all(|&reached| reached));
        let fallout = solution.fallout(&roots);
        for node in (0..NODES).map(MilestoneIndex::new) {
            prop_assert_eq!(!solution.reached(node), roots.contains(&node) || fallout.contains(&node));
        }
    }
}

#[test]
fn a_loop_that_another_provider_would_open_is_fallout() {
    let graph = graph(4, &vec![(0, vec![1]), (1, vec![0]), (2, vec![3, 0]), (3, vec![2])]);
    assert_eq!(graph.solve(|()| true, |_| None).knots(), [Knot::Loop(indexes(&[0, 1]))]);
}

#[test]
fn a_loop_behind_another_is_a_knot_of_its_own() {
    let graph =
        graph(4, &vec![(0, vec![1]), (1, vec![0]), (2, vec![3]), (2, vec![0]), (3, vec![2])]);
    assert_eq!(
        graph.solve(|()| true, |_| None).knots(),
        [Knot::Loop(indexes(&[0, 1])), Knot::Loop(indexes(&[2, 3]))]
    );
}

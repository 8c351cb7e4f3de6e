//! Takes out what the rest of the picture already says.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use petgraph::acyclic::Acyclic;
use petgraph::data::Build;
use petgraph::graph::DiGraph;

use super::narrow;
use super::outline::{Card, NEEDS_NETWORK, Outline, Role, Tone};
use crate::model::Relation;

/// The search for a way around one arrow gives up after following this many others.
const MOST_DETOUR_STEPS: usize = 256;
const FEWEST_STACKED: usize = 3;

/// An installer that awaits what it applies would look like a loop, so the two arrows become one.
/// What exists already does not wait to be applied, so there the installer's wait is the one that stays.
pub(super) fn join_pairs(outline: &mut Outline) {
    const MEMBER: Role = Role::Other(Relation::Member);
    const AWAITS: Role = Role::Other(Relation::Awaits);
    let Outline { cards, arrows } = outline;
    arrows.retain(|arrow| arrow.role != MEMBER || !cards[arrow.from].exists);
    let ends_of = |role| -> HashSet<(usize, usize)> {
        arrows
            .iter()
            .filter(|arrow| arrow.role == role)
            .map(|arrow| (arrow.from, arrow.to))
            .collect()
    };
    let (members, awaits) = (ends_of(MEMBER), ends_of(AWAITS));
    arrows.retain(|arrow| arrow.role != AWAITS || !members.contains(&(arrow.to, arrow.from)));
    for arrow in arrows.iter_mut().filter(|arrow| arrow.sort == "applied by") {
        if awaits.contains(&(arrow.to, arrow.from)) {
            arrow.sort = "applied and awaited by";
            arrow.labels = vec![arrow.sort.to_owned()];
        }
    }
}

/// Drops each arrow that a path of others implies, unless it is in a chain or someone wrote it down as an order.
pub(super) fn drop_implied(outline: &mut Outline) {
    let arrows = &outline.arrows;
    let mut leaving = vec![Vec::new(); outline.cards.len()];
    arrows.iter().enumerate().for_each(|(at, arrow)| leaving[arrow.from].push(at));
    let mut kept = vec![true; arrows.len()];
    let mut seen_for = vec![usize::MAX; outline.cards.len()];
    for (at, arrow) in
        arrows.iter().enumerate().filter(|(_, arrow)| arrow.role > Role::Other(Relation::Order))
    {
        let mut queue: VecDeque<usize> =
            leaving[arrow.from].iter().copied().take(MOST_DETOUR_STEPS).collect();
        seen_for[arrow.from] = at;
        for _ in 0..MOST_DETOUR_STEPS {
            let Some(other) = queue.pop_front() else { break };
            let reached = arrows[other].to;
            if other == at || !kept[other] || std::mem::replace(&mut seen_for[reached], at) == at {
                continue;
            }
            if reached == arrow.to {
                kept[at] = false;
                break;
            }
            queue.extend(leaving[reached].iter().take(MOST_DETOUR_STEPS - queue.len()));
        }
    }
    let mut kept = kept.into_iter();
    outline.arrows.retain(|_| kept.next() == Some(true));
}

/// A card stands for all parts of an install, so two that are not stuck can wait for each other. That would look like a
/// knot. The arrow that closes such a loop gets a card of its own, for the part that it waits for.
pub(super) fn open_false_loops(outline: &mut Outline) {
    let Outline { cards, arrows } = outline;
    let is_plain = |card: usize| cards[card].tone == Tone::Plain;
    let mut plain: Vec<_> =
        arrows.iter_mut().filter(|one| is_plain(one.from) && is_plain(one.to)).collect();
    // The network comes up before all else, so it is the likeliest to be such a part.
    plain.sort_by_key(|arrow| (arrow.role, arrow.sort == NEEDS_NETWORK));
    let mut graph = Acyclic::<DiGraph<(), ()>>::new();
    let nodes: Vec<_> = cards.iter().map(|_| graph.add_node(())).collect();
    let mut parts = HashMap::new();
    for arrow in plain {
        if graph.try_add_edge(nodes[arrow.from], nodes[arrow.to], ()).is_err() {
            arrow.to = *parts.entry(arrow.to).or_insert_with(|| {
                let whole = cards[arrow.to].clone();
                cards.push(Card { kind: format!("another part of {}", whole.kind), ..whole });
                cards.len() - 1
            });
        }
    }
}

/// Cards with the same arrows become one card that lists them.
pub(super) fn stack_twins(outline: &mut Outline) {
    let mut touching = vec![Vec::new(); outline.cards.len()];
    for arrow in &outline.arrows {
        touching[arrow.from].push((true, arrow.to, arrow.sort));
        touching[arrow.to].push((false, arrow.from, arrow.sort));
    }
    let mut twins: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (at, (card, mut arrows)) in outline.cards.iter().zip(touching).enumerate() {
        if !card.is_focus && !card.tone.is_knot() {
            arrows.sort_unstable();
            twins.entry((card.tone, arrows)).or_default().push(at);
        }
    }
    let mut shown_by: Vec<usize> = (0..outline.cards.len()).collect();
    for group in twins.into_values().filter(|group| group.len() >= FEWEST_STACKED) {
        outline.cards[group[0]] =
            stack(&group.iter().map(|&card| &outline.cards[card]).collect::<Vec<_>>());
        group.iter().for_each(|&card| shown_by[card] = group[0]);
    }

    let mut labels = HashMap::new();
    for arrow in &outline.arrows {
        let shared = labels
            .entry((shown_by[arrow.from], shown_by[arrow.to]))
            .or_insert_with(|| arrow.labels.clone());
        if *shared != arrow.labels {
            *shared = vec![arrow.sort.to_owned()];
        }
    }
    for arrow in &mut outline.arrows {
        arrow.labels = labels.remove(&(arrow.from, arrow.to)).unwrap_or_default();
    }
    narrow::retain(
        outline,
        &shown_by.iter().enumerate().map(|(card, &by)| card == by).collect::<Vec<_>>(),
    );
}

fn stack(cards: &[&Card]) -> Card {
    let first = cards[0];
    let is_one_kind = cards.iter().all(|card| card.kind == first.kind);
    let is_one_namespace = cards.iter().all(|card| card.namespace == first.namespace);
    let entry = |card: &&Card| {
        let kind = if is_one_kind { String::new() } else { format!("{} ", card.kind) };
        let is_placed = !is_one_namespace && !card.namespace.is_empty();
        if is_placed {
            format!("{kind}{}/{}", card.namespace, card.name)
        } else {
            format!("{kind}{}", card.name)
        }
    };
    let mut stacked: Vec<String> = cards.iter().map(entry).collect();
    stacked.sort_unstable();
    Card {
        kind: format!(
            "{} \u{d7} {}",
            cards.len(),
            if is_one_kind { &first.kind } else { "object" }
        ),
        namespace: if is_one_namespace { first.namespace.clone() } else { String::new() },
        stacked,
        tone: first.tone,
        ..Card::default()
    }
}

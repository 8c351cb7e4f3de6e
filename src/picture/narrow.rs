//! Chooses the cards to show.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use super::outline::{Arrow, Outline, Tone};

/// More arrows than this to a box cannot be followed by eye.
const ARROWS_PER_BOX: usize = 3;

/// Keeps the cards marked in `kept`, and the arrows between them.
pub(super) fn retain(outline: &mut Outline, kept: &[bool]) {
    let places: Vec<usize> = kept
        .iter()
        .scan(0, |next, &is_kept| Some(std::mem::replace(next, *next + usize::from(is_kept))))
        .collect();
    outline.arrows.retain(|arrow| kept[arrow.from] && kept[arrow.to]);
    for arrow in &mut outline.arrows {
        (arrow.from, arrow.to) = (places[arrow.from], places[arrow.to]);
    }
    let mut kept = kept.iter();
    outline.cards.retain(|_| kept.next() == Some(&true));
}

/// For each card, the cards that `ends` pairs it with.
fn neighbours<const N: usize>(
    outline: &Outline,
    ends: fn(&Arrow) -> [(usize, usize); N],
) -> Vec<Vec<usize>> {
    let mut neighbours = vec![Vec::new(); outline.cards.len()];
    outline.arrows.iter().flat_map(ends).for_each(|(card, other)| neighbours[card].push(other));
    neighbours
}

/// What the focus waits for and what waits for it, within `depth` waits, and the whole of each knot among them.
pub(super) fn to_focus(outline: &mut Outline, depth: usize) {
    let focus: Vec<bool> = outline.cards.iter().map(|card| card.is_focus).collect();
    let mut kept = focus.clone();
    let awaited = neighbours(outline, |arrow| [(arrow.from, arrow.to)]);
    let waiting = neighbours(outline, |arrow| [(arrow.to, arrow.from)]);
    for next in [awaited, waiting] {
        let mut seen = focus.clone();
        let mut queue: VecDeque<_> =
            (0..focus.len()).filter(|&card| focus[card]).map(|card| (card, 0)).collect();
        while let Some((card, distance)) = queue.pop_front() {
            kept[card] = true;
            let fresh = next[card]
                .iter()
                .filter(|&&other| distance < depth && !std::mem::replace(&mut seen[other], true));
            queue.extend(fresh.map(|&other| (other, distance + 1)));
        }
    }
    let reached = outline.cards.iter().zip(&kept).filter(|(_, is_kept)| **is_kept);
    let findings: BTreeSet<usize> =
        reached.flat_map(|(card, _)| card.findings.iter().copied()).collect();
    for (card, is_kept) in outline.cards.iter().zip(&mut kept) {
        *is_kept |= !card.findings.is_disjoint(&findings);
    }
    retain(outline, &kept);
}

/// Keeps the knots and their fallout. Returns how many cards that leaves out.
pub(super) fn to_knots(outline: &mut Outline) -> usize {
    let kept: Vec<bool> = outline.cards.iter().map(|card| card.tone > Tone::Plain).collect();
    retain(outline, &kept);
    kept.len() - outline.cards.len()
}

/// Keeps the knots alone. Returns how many objects that leaves out.
pub(super) fn drop_fallout(outline: &mut Outline) -> usize {
    keep_only(outline, &Vec::from_iter(outline.cards.iter().map(|card| card.tone.is_knot())))
}

/// Keeps the cards nearest to the focus and the knots, or else to what is most waited for.
/// Returns how many objects that leaves out.
pub(super) fn to_size(outline: &mut Outline, most_boxes: usize) -> usize {
    let cards = &outline.cards;
    let most_arrows = most_boxes.saturating_mul(ARROWS_PER_BOX);
    let near = neighbours(outline, |arrow| [(arrow.from, arrow.to), (arrow.to, arrow.from)]);
    // The cards of chains come first in the outline, worst finding first.
    let (mut central, mut others): (Vec<usize>, Vec<usize>) =
        (0..cards.len()).partition(|&card| cards[card].is_focus || cards[card].tone.is_knot());
    central.sort_by_key(|&card| !cards[card].is_focus);
    others.sort_by_key(|&card| Reverse(near[card].len()));

    let (mut queue, mut others) = (VecDeque::from(central), others.into_iter());
    let (mut kept, mut boxes, mut arrows) = (vec![false; cards.len()], 0, 0);
    while let Some(card) = queue.pop_front().or_else(|| others.next()) {
        if kept[card] {
            continue;
        }
        (boxes, arrows) =
            (boxes + 1, arrows + near[card].iter().filter(|&&other| kept[other]).count());
        if boxes > most_boxes || arrows > most_arrows {
            break;
        }
        kept[card] = true;
        queue.extend(&near[card]);
    }
    keep_only(outline, &kept)
}

fn keep_only(outline: &mut Outline, kept: &[bool]) -> usize {
    let dropped = outline.cards.iter().zip(kept).filter(|(_, is_kept)| !**is_kept);
    let left_out = dropped.map(|(card, _)| card.stacked.len().max(1)).sum();
    retain(outline, kept);
    left_out
}

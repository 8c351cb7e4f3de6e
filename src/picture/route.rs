//! Arrows as curves. They run straight through a rank and bend only between two, so none passes behind a card.

use std::collections::{BTreeMap, HashMap};

use dugong::Point;

use super::layout::{Layout, Size};
use super::outline::Arrow;

const PORT_SPACING: f64 = 22.0;
const CORNER: f64 = 10.0;

pub(super) struct Route {
    pub start: Point,
    /// Cubic curves: two controls and an end.
    pub curves: Vec<[Point; 3]>,
    /// A triangle.
    pub head: [Point; 3],
}

/// A place or an extent, along the order of the ranks and across it.
#[derive(Clone, Copy)]
struct Spot {
    along: f64,
    across: f64,
}

pub(super) fn all(layout: &Layout, cards: &[Size], arrows: &[(&Arrow, Size)]) -> Vec<Route> {
    let turned = |x: f64, y: f64| if layout.is_upright { (y, x) } else { (x, y) };
    let spot = |x: f64, y: f64| Spot { along: turned(x, y).0, across: turned(x, y).1 };
    let point =
        |along: f64, across: f64| Point { x: turned(along, across).0, y: turned(along, across).1 };
    let half = |size: &Size| spot(size.width / 2.0, size.height / 2.0);

    // How far each rank reaches to either side of its middle.
    let mut reach: HashMap<i64, f64> = HashMap::new();
    let labels = layout.labels.iter().zip(arrows.iter().map(|(_, size)| size));
    for (centre, size) in layout.cards.iter().zip(cards).chain(labels) {
        let widest = reach.entry(rank(spot(centre.x, centre.y))).or_default();
        *widest = widest.max(half(size).along);
    }
    let reach = |at: Spot| reach.get(&rank(at)).copied().unwrap_or_default();

    let mut courses: Vec<Vec<Spot>> = layout
        .courses
        .iter()
        .map(|course| course.iter().map(|at| spot(at.x, at.y)).collect())
        .collect();
    spread_ends(&mut courses, arrows, &cards.iter().map(half).collect::<Vec<_>>());

    let route = |(course, (arrow, _)): (&Vec<Spot>, &(&Arrow, Size))| {
        let (first, last) = (course[0], course[course.len() - 1]);
        let way = (last.along - first.along).signum();
        let head = if arrow.tone.is_knot() { 11.0 } else { 8.0 };
        let tip = last.along - way * half(&cards[arrow.to]).along;
        let neck = tip - way * head;
        let straight = |along: f64, across: f64| [point(along, across); 3];
        let mut curves = Vec::new();
        for (at, pair) in course.windows(2).enumerate() {
            let room = if at + 2 == course.len() {
                reach(last).max((last.along - neck).abs())
            } else {
                reach(pair[1])
            };
            let (leaves, enters) =
                (pair[0].along + way * reach(pair[0]), pair[1].along - way * room);
            let middle = leaves.midpoint(enters);
            curves.push(straight(leaves, pair[0].across));
            curves.push([
                point(middle, pair[0].across),
                point(middle, pair[1].across),
                point(enters, pair[1].across),
            ]);
        }
        curves.push(straight(neck, last.across));
        Route {
            start: point(first.along + way * half(&cards[arrow.from]).along, first.across),
            curves,
            head: [
                point(tip, last.across),
                point(neck, last.across - head / 2.0),
                point(neck, last.across + head / 2.0),
            ],
        }
    };
    courses.iter().zip(arrows).map(route).collect()
}

fn rank(at: Spot) -> i64 {
    at.along.round() as i64
}

/// Gives each arrow a place of its own on the side of a card, in the order in which the arrows arrive.
fn spread_ends(courses: &mut [Vec<Spot>], arrows: &[(&Arrow, Size)], halves: &[Spot]) {
    let mut sides: BTreeMap<(usize, bool), Vec<_>> = BTreeMap::new();
    for (at, (course, (arrow, _))) in courses.iter().zip(arrows).enumerate() {
        for (card, end, next) in
            [(arrow.from, 0, 1), (arrow.to, course.len() - 1, course.len() - 2)]
        {
            let side = course[next].along > course[end].along;
            sides.entry((card, side)).or_default().push((course[next].across, at, end));
        }
    }
    for ((card, _), mut ends) in sides {
        ends.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (gaps, room) = ((ends.len() - 1) as f64, halves[card].across - CORNER);
        let spacing = PORT_SPACING.min(2.0 * room / gaps.max(1.0));
        // Each goes as near to straight as leaves room for the others.
        let mut least = -room;
        for (position, &(towards, at, end)) in ends.iter().enumerate() {
            let most = room - (gaps - position as f64) * spacing;
            let offset = (towards - courses[at][end].across).max(least).min(most);
            courses[at][end].across += offset;
            least = offset + spacing;
        }
    }
}

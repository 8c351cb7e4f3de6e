//! Places cards and labels in ranks, with dagre's algorithm.

use dugong::graphlib::{Graph, GraphOptions};
use dugong::{EdgeLabel, GraphLabel, NodeLabel, Point, RankDir, WorkControl, WorkError};

use super::outline::{Arrow, Role};

/// In the layout's own units. It ends a hopeless layout within seconds.
const MOST_WORK: usize = 200_000_000;
/// Up to this many arrows, a second order of them is tried for fewer crossings.
const FEW_ARROWS: usize = 60;
/// The shape of a page or a screen. Of the two directions, the one that is shrunk less to fit it is taken.
const PAGE: Size = Size { width: 900.0, height: 750.0 };

/// What a picture is made to fit.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Frame {
    Page,
    Phone,
}

#[derive(Clone, Copy)]
pub(super) struct Size {
    pub width: f64,
    pub height: f64,
}

pub(super) struct Layout {
    pub size: Size,
    /// Its ranks are rows, and not columns.
    pub is_upright: bool,
    /// The centre of each card.
    pub cards: Vec<Point>,
    /// The centre of each arrow's label.
    pub labels: Vec<Point>,
    /// For each arrow, where it crosses each rank, from the centre of one card to that of the other.
    pub courses: Vec<Vec<Point>>,
}

struct Budget(usize);

impl WorkControl for Budget {
    fn charge(&mut self, units: usize) -> Result<(), WorkError> {
        self.0 = self.0.checked_sub(units).ok_or(WorkError::Interrupted)?;
        Ok(())
    }
}

/// What is waited for comes first: at the top, or on the left.
pub(super) fn arrange(cards: &[Size], arrows: &[(&Arrow, Size)], frame: Frame) -> Option<Layout> {
    let best = |rankdir| {
        let first = along(rankdir, cards, arrows, false)?;
        let is_crossed = arrows.len() <= FEW_ARROWS && first.crossings() > 0;
        let second = is_crossed.then(|| along(rankdir, cards, arrows, true)).flatten();
        Some(second.filter(|second| second.crossings() < first.crossings()).unwrap_or(first))
    };
    let upright = best(RankDir::BT)?;
    let sideways =
        (frame == Frame::Page && upright.shrinking() > 1.0).then(|| best(RankDir::RL)).flatten();
    Some(sideways.filter(|sideways| sideways.shrinking() < upright.shrinking()).unwrap_or(upright))
}

fn along(
    rankdir: RankDir,
    cards: &[Size],
    arrows: &[(&Arrow, Size)],
    backwards: bool,
) -> Option<Layout> {
    let id = |card: usize| format!("n{card}");
    let is_upright = rankdir == RankDir::BT;
    // The layout names the arrows that it reverses.
    let mut graph = Graph::new(GraphOptions { multigraph: true, ..GraphOptions::default() });
    // The more arrows there are, the more room they need to fan out between two ranks.
    let ranksep = (56.0 + 2.0 * arrows.len() as f64).min(140.0);
    let nodesep = if is_upright { 28.0 } else { 14.0 };
    graph.set_graph(GraphLabel {
        rankdir,
        nodesep,
        ranksep,
        edgesep: 10.0,
        ..GraphLabel::default()
    });
    for (card, &Size { width, height }) in cards.iter().enumerate() {
        graph.set_node(id(card), NodeLabel { width, height, ..NodeLabel::default() });
    }
    for at in 0..arrows.len() {
        let (arrow, Size { width, height }) =
            arrows[if backwards { arrows.len() - 1 - at } else { at }];
        let weight = if arrow.role == Role::Chain { 8.0 } else { 1.0 };
        let label = EdgeLabel { width, height, weight, ..EdgeLabel::default() };
        graph.set_edge_with_label(id(arrow.from), id(arrow.to), label);
    }
    dugong::layout_controlled(&mut graph, &mut Budget(MOST_WORK)).ok()?;

    let centre =
        |card| graph.node(&id(card)).and_then(|node| Some(Point { x: node.x?, y: node.y? }));
    let size = Size { width: graph.graph().width, height: graph.graph().height };
    let cards: Vec<Point> = (0..cards.len()).map(centre).collect::<Option<_>>()?;
    let (mut labels, mut courses) = (Vec::new(), Vec::new());
    for (arrow, _) in arrows {
        let edge = graph.edge(&id(arrow.from), &id(arrow.to), None)?;
        let [_, bends @ .., _] = &edge.points[..] else { return None };
        labels.push(Point { x: edge.x?, y: edge.y? });
        courses.push([&[cards[arrow.from]], bends, &[cards[arrow.to]]].concat());
    }
    Some(Layout { size, is_upright, cards, labels, courses })
}

impl Layout {
    fn shrinking(&self) -> f64 {
        (self.size.width / PAGE.width).max(self.size.height / PAGE.height)
    }

    fn crossings(&self) -> usize {
        let side = |line: &[Point], at: Point| {
            (line[1].x - line[0].x) * (at.y - line[0].y)
                - (line[1].y - line[0].y) * (at.x - line[0].x)
        };
        let parts =
            |line: &[Point], other: &[Point]| side(line, other[0]) * side(line, other[1]) < 0.0;
        let lines = || self.courses.iter().flat_map(|course| course.windows(2));
        lines()
            .map(|line| lines().filter(|other| parts(line, other) && parts(other, line)).count())
            .sum()
    }
}

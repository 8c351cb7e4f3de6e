//! Tells the objects that may provide or need DNS, a CRD and the like from those that only name what they wait for.

use std::collections::HashSet;

use crate::{Card, Direction, Hasher, Kind, Note, Point, Sketch, name_of, ready};

pub struct Software<'c> {
    charts: HashSet<&'c [u8], Hasher>,
    images: HashSet<&'c [u8], Hasher>,
}

impl<'c> Software<'c> {
    /// The catalog's chart names and image repositories.
    pub fn new(charts: &[&'c str], images: &[&'c str]) -> Self {
        let set = |names: &[&'c str]| names.iter().map(|name| last_segment(name.as_bytes())).collect();
        Self { charts: set(charts), images: set(images) }
    }

    /// Whether the catalog or an annotation may speak of it.
    pub fn knows(&self, card: &Card<'_>) -> bool {
        let is_known = |note: &Note<'_>| match *note {
            Note::Annotated => true,
            Note::Chart(path) => self.charts.contains(last_segment(path)),
            Note::Image(image) => last_segment(image)
                .split(|byte| b":@".contains(byte))
                .next()
                .is_some_and(|name| self.images.contains(name)),
            _ => false,
        };
        let names = [card.key.name, card.release_name];
        card.notes.iter().any(is_known)
            || (card.key.kind == Kind::HelmRelease && names.iter().any(|name| self.charts.contains(name)))
    }

    /// The cards of a sketch that it knows, and the releases that it knows by their chart's source.
    pub fn among(&self, cards: &[&Card<'_>], sketch: &Sketch<'_>) -> Vec<Point> {
        let mut points = Vec::new();
        for (card, &(name, _)) in cards.iter().zip(&sketch.drawn).filter(|(card, _)| self.knows(card)) {
            points.push(ready(name));
            if matches!(card.key.kind, Kind::OciRepository | Kind::HelmChart) {
                points.extend(sketch.neighbours(ready(name), Direction::Downstream).map(|user| ready(name_of(user))));
            }
        }
        points
    }
}

fn last_segment(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').find(|segment| !segment.is_empty()).unwrap_or_default()
}

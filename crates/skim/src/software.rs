//! Tells the objects that may provide or need DNS, a CRD and the like from those that only name what they wait for.

use std::collections::HashSet;

use crate::{Direction, Hasher, Link, Point, RoughGraph, Summary, name_of, ready};

pub struct Software<'c> {
    charts: HashSet<&'c [u8], Hasher>,
    images: HashSet<&'c [u8], Hasher>,
}

impl<'c> Software<'c> {
    /// The catalog's chart names and image repositories.
    pub fn new(charts: &[&'c str], images: &[&'c str]) -> Self {
        let set =
            |names: &[&'c str]| names.iter().map(|name| last_segment(name.as_bytes())).collect();
        Self { charts: set(charts), images: set(images) }
    }

    /// Whether the catalog or an annotation may speak of it.
    pub fn knows(&self, summary: &Summary<'_>) -> bool {
        let is_known = |link: &Link<'_>| match *link {
            Link::Annotated => true,
            Link::Chart(path) => self.charts.contains(last_segment(path)),
            Link::Image(image) => last_segment(image)
                .split(|byte| b":@".contains(byte))
                .next()
                .is_some_and(|name| self.images.contains(name)),
            _ => false,
        };
        let names = [summary.key.name, summary.release_name];
        summary.links.iter().any(is_known)
            || (summary.key.kind.is_release()
                && names.iter().any(|name| self.charts.contains(name)))
    }

    /// The objects that it knows, and the releases that it knows by their chart's source.
    pub fn among(&self, summaries: &[&Summary<'_>], graph: &RoughGraph<'_>) -> Vec<Point> {
        let mut points = Vec::new();
        for (summary, &(name, _)) in
            summaries.iter().zip(&graph.drawn).filter(|(summary, _)| self.knows(summary))
        {
            points.push(ready(name));
            if summary.key.kind.is_chart_source() {
                points.extend(
                    graph
                        .neighbours(ready(name), Direction::Downstream)
                        .map(|user| ready(name_of(user))),
                );
            }
        }
        points
    }
}

fn last_segment(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').find(|segment| !segment.is_empty()).unwrap_or_default()
}

//! Which of the listed objects a request can be in a knot with.
//!
//! Most releases wait only for what they name, so a knot through one lies on a loop of the rough graph. Software that
//! provides or needs DNS, a CRD and the like may be waited for by anything, so a request that such software waits for
//! is judged with all of it, and with all that it waits for in turn.

use std::collections::HashSet;

use waitknot_object::pod::Pod;
use waitknot_object::{Id, Object, kinds};
use waitknot_skim::{
    Direction, Kind, Name, Point, RoughGraph, Software, Summary, applied, name_of, ready,
};

use super::change::Change;
use super::lists::{Lists, key_of};
use super::reading::{called_services, is_installer};
use crate::formats::shell::{self, Target};
use crate::model::domains::ServiceHost;
use crate::tools::TOOLS;

/// Positions in the lists.
pub(super) struct Neighbourhood {
    /// Enough to tell that there is no finding.
    pub near: Vec<usize>,
    /// Enough to tell findings exactly, with what they hold up. `None` if that takes everything.
    pub wide: Option<Vec<usize>>,
}

/// `others` are the stored objects that are not summarised.
pub(super) fn of(
    change: &Change,
    lists: &Lists<'_>,
    others: &[Object],
    software: &Software<'_>,
) -> Neighbourhood {
    let texts: Vec<_> = (change.arriving.iter().chain(&change.replaced))
        .filter_map(|object| Some((key_of(&object.id)?, object.json().to_string())))
        .collect();
    let changed: Vec<Summary<'_>> =
        texts.iter().map(|(key, text)| Summary::of(*key, text.as_bytes())).collect();
    let summaries: Vec<&Summary<'_>> = lists.summaries.iter().chain(&changed).collect();
    let graph = RoughGraph::of(&summaries);
    let requested: Vec<Point> = graph.drawn[lists.summaries.len()..]
        .iter()
        .flat_map(|&(name, _)| [applied(name), ready(name)])
        .collect();
    let known = software.among(&summaries, &graph);
    let map = Map::new(lists, &graph);

    let is_lone_installer =
        others.is_empty() && matches!(&change.arriving[..], [one] if is_installer(one));
    if is_lone_installer {
        let behind = graph.walk(requested.clone(), Direction::Downstream, &mut |_, _| {});
        if graph.common(&behind, &known).is_empty() {
            return map.of_declared_waits(&requested, behind);
        }
    }
    let near = map.awaited_by([requested, known].concat(), &change.arriving, others);
    Neighbourhood { near, wide: None }
}

/// The rough graph, joined to the lists that it was drawn from.
struct Map<'m> {
    lists: &'m Lists<'m>,
    graph: &'m RoughGraph<'m>,
    positions: Vec<Option<usize>>,
}

impl<'m> Map<'m> {
    fn new(lists: &'m Lists<'m>, graph: &'m RoughGraph<'m>) -> Self {
        let mut positions = vec![None; graph.keys.len()];
        for (position, &(name, _)) in graph.drawn[..lists.summaries.len()].iter().enumerate() {
            positions[name] = Some(position);
        }
        Self { lists, graph, positions }
    }

    /// For an installer that no known software waits for.
    fn of_declared_waits(&self, requested: &[Point], behind: Vec<Point>) -> Neighbourhood {
        let graph = self.graph;
        let ahead = graph.walk(requested.to_vec(), Direction::Upstream, &mut |_, _| {});
        let next_to = |points: &[Point]| -> Vec<Point> {
            points.iter().flat_map(|&point| graph.neighbours(point, Direction::Upstream)).collect()
        };
        let (named, looping) = (next_to(requested), graph.common(&behind, &ahead));
        let near = self.with_installers(&[&looping[..], &named[..]].concat());

        // Whether a namespace is there already depends on every object in it.
        let is_exact =
            behind.iter().all(|&point| graph.keys[name_of(point)].kind != Kind::NAMESPACE);
        // Fixes may name what the loop's members wait for, and the namesakes of a dependency that is missing.
        let wide = is_exact.then(|| {
            self.with_installers(&[behind, next_to(&looping), graph.namesakes(&named)].concat())
        });
        Neighbourhood { near, wide }
    }

    /// The objects that these points, the arriving objects and the others may wait for, however indirectly.
    fn awaited_by(
        &self,
        mut points: Vec<Point>,
        arriving: &[Object],
        others: &[Object],
    ) -> Vec<usize> {
        let graph = self.graph;
        let find = |id: Id| graph.find(key_of(&id)?);
        for object in arriving.iter().chain(others) {
            points.extend(named_by(object, true).into_iter().filter_map(find).map(ready));
            // These provide nothing, and every release has them.
            if !object.id.is_any(&[
                kinds::BUDGET,
                kinds::AUTOSCALER,
                kinds::NODE,
                kinds::NETWORK_POLICY,
            ]) {
                points.extend(TOOLS.stamped_installer(object).and_then(find).map(applied));
            }
        }
        // Services, budgets and claims choose their pods by label, so a namespace's workloads go together.
        let mut backends = graph.servers_by_namespace();
        let namespaces = arriving.iter().filter(|object| {
            Pod::of(object).is_some() || object.id.is_any(&[kinds::BUDGET, kinds::SERVICE])
        });
        let namespaces: HashSet<&str> = namespaces.map(Object::namespace).collect();
        let beside: Vec<Point> = namespaces
            .iter()
            .filter_map(|namespace| backends.get(namespace.as_bytes()))
            .flatten()
            .copied()
            .collect();

        let awaited = graph.walk(points, Direction::Upstream, &mut |point, fresh| {
            let (name, key) = (name_of(point), graph.keys[name_of(point)]);
            if point == ready(name) && key.kind.is_service() {
                fresh.extend(backends.remove(key.namespace).unwrap_or_default());
            } else if point == ready(name)
                && key.kind.is_workload()
                && let Some(workload) =
                    self.positions[name].and_then(|position| self.lists.object(position))
            {
                fresh.extend(named_by(workload, false).into_iter().filter_map(find).map(ready));
            }
        });
        self.with_installers(&[awaited, beside].concat())
    }

    /// An object's installers say which cluster it is in.
    fn with_installers(&self, points: &[Point]) -> Vec<usize> {
        let (mut is_taken, mut taken) = (vec![false; self.lists.summaries.len()], Vec::new());
        for &point in points {
            let mut next: Option<Name> = Some(name_of(point));
            while let Some(position) =
                next.and_then(|name| self.positions[name]).filter(|&at| !is_taken[at])
            {
                is_taken[position] = true;
                taken.push(position);
                next = self.graph.drawn[position].1;
            }
        }
        taken
    }
}

/// The Services and workloads that an object names. A server's environment makes no wait, but may be at fault itself.
fn named_by(object: &Object, with_environment: bool) -> Vec<Id> {
    let mut named: Vec<Id> = called_services(object)
        .map(|(namespace, name)| Id::new(kinds::SERVICE, namespace, name))
        .collect();
    let Some(pod) = Pod::of(object) else { return named };
    for container in pod.containers() {
        let counts_all = with_environment || container.is_init;
        let mentions = shell::mentions(&container, object.namespace());
        for mention in mentions.iter().filter(|mention| counts_all || !mention.in_environment) {
            named.extend(match &mention.target {
                Target::Host(host) | Target::Name(host) => {
                    ServiceHost::parse(host, object.namespace())
                        .map(|host| Id::new(kinds::SERVICE, host.namespace, host.service))
                }
                Target::Workload { kind, namespace, name } => Some(Id::new(
                    ("apps", kind),
                    namespace.as_deref().unwrap_or(object.namespace()),
                    name,
                )),
            });
        }
    }
    named
}

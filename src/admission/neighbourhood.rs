//! Which of the listed objects a request can be in a knot with.
//!
//! Most releases wait only for what they name, so a knot through one lies on a loop of the rough graph. Software that
//! provides or needs DNS, a CRD and the like may be waited for by anything, so a request that such software waits for
//! is judged with all of it, and with all that it waits for in turn.

use std::collections::{BTreeSet, HashMap};

use waitknot_object::pod::Pod;
use waitknot_object::{Id, Json, Object, kinds};
use waitknot_skim::{
    Direction, Kind, Name, Point, RoughGraph, Software, Summary, applied, name_of, ready,
};

use super::change::Change;
use super::lists::{Lists, key_of};
use super::reading::{called_services, is_installer};
use crate::formats::shell::{self, Target};
use crate::input::Crowd;
use crate::model::domains::ServiceHost;
use crate::tools::TOOLS;

/// So many installers behind a request are analysed with it. More are only counted.
const MOST_BEHIND: usize = 64;
/// For so many Services of a namespace the backends are searched. For more, all its workloads are taken.
const MOST_SEARCHED: usize = 8;

/// Positions in the lists.
#[derive(Default)]
pub(super) struct Neighbourhood {
    /// Enough to tell that there is no finding.
    pub near: Vec<usize>,
    /// Enough to tell findings exactly, with what they hold up. `None` if that takes everything.
    pub wide: Option<Vec<usize>>,
    /// What they hold up beyond that.
    pub behind: Crowd,
    /// Those of the Services and workloads that it names, listed or not.
    pub namespaces: BTreeSet<String>,
}

/// Where [`of`] is sure to lead.
pub(super) fn namespaces_named(arriving: &[Object], others: &[Object]) -> BTreeSet<String> {
    let callers =
        others.iter().flat_map(called_services).map(|(namespace, _)| namespace.to_owned());
    callers
        .chain(arriving.iter().flat_map(|one| named_by(one, true)).map(|id| id.namespace))
        .collect()
}

/// `others` are the stored objects that are not summarised. Every Service and workload of the `whole` namespaces counts.
pub(super) fn of(
    change: &Change,
    lists: &Lists<'_>,
    others: &[Object],
    whole: &BTreeSet<String>,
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
    let map = Map::new(lists, &summaries, &graph);

    let is_lone_installer =
        others.is_empty() && matches!(&change.arriving[..], [one] if is_installer(one));
    if is_lone_installer {
        let behind = graph.walk(requested.clone(), Direction::Downstream, &mut |_, _| {});
        if graph.common(&behind, &known).is_empty() {
            return map.of_declared_waits(&requested, behind);
        }
    }
    map.awaited_by([requested, known].concat(), change, others, whole)
}

/// The rough graph, joined to the lists that it was drawn from.
struct Map<'m> {
    lists: &'m Lists<'m>,
    /// Those of the lists, then those of the change.
    summaries: &'m [&'m Summary<'m>],
    graph: &'m RoughGraph<'m>,
    positions: Vec<Option<usize>>,
}

impl<'m> Map<'m> {
    fn new(
        lists: &'m Lists<'m>,
        summaries: &'m [&'m Summary<'m>],
        graph: &'m RoughGraph<'m>,
    ) -> Self {
        let mut positions = vec![None; graph.keys.len()];
        for (position, &(name, _)) in graph.drawn[..lists.summaries.len()].iter().enumerate() {
            positions[name] = Some(position);
        }
        Self { lists, summaries, graph, positions }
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
        if !is_exact {
            return Neighbourhood { near, ..Neighbourhood::default() };
        }
        // Fixes may name what the loop's members wait for, and the namesakes of a dependency that is missing.
        let around = [next_to(&looping), graph.namesakes(&named), looping].concat();
        let wide = self.with_installers(&[&around[..], &behind[..]].concat());
        // The list starts with these.
        let enough = self.with_installers(&around);
        let mut crowd = Crowd::default();
        for kind in wide[enough.len()..].iter().map(|&at| self.summaries[at].key.kind) {
            crowd.installers += usize::from(kind.is_installer());
            crowd.releases += usize::from(kind.is_release());
        }
        match crowd.installers > MOST_BEHIND {
            true => Neighbourhood { near, wide: Some(enough), behind: crowd, ..Default::default() },
            false => Neighbourhood { near, wide: Some(wide), ..Default::default() },
        }
    }

    /// The objects that these points, the arriving objects and the others may wait for, however indirectly.
    fn awaited_by(
        &self,
        mut points: Vec<Point>,
        change: &Change,
        others: &[Object],
        whole: &BTreeSet<String>,
    ) -> Neighbourhood {
        let (graph, arriving) = (self.graph, &change.arriving);
        let find = |id: Id| graph.find(key_of(&id)?);
        let mut namespaces = BTreeSet::new();
        let mut follow = |object: &Object, with_environment: bool| -> Vec<Point> {
            let named = named_by(object, with_environment);
            namespaces.extend(named.iter().map(|id| id.namespace.clone()));
            named.into_iter().filter_map(find).map(ready).collect()
        };
        for object in arriving.iter().chain(others) {
            points.extend(follow(object, true));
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
        let mut servers = graph.servers_by_namespace();
        let beside = whole.iter().filter_map(|namespace| servers.get(namespace.as_bytes()));
        let beside: Vec<Point> = beside.flatten().map(|&at| ready(graph.drawn[at].0)).collect();

        let mut searches = HashMap::new();
        let awaited = graph.walk(points, Direction::Upstream, &mut |point, fresh| {
            let (name, key) = (name_of(point), graph.keys[name_of(point)]);
            let stored = || self.positions[name].and_then(|position| self.lists.object(position));
            if point == ready(name) && key.kind.is_service() {
                let searches: &mut usize = searches.entry(key.namespace).or_default();
                *searches += 1;
                let backends = if *searches > MOST_SEARCHED {
                    servers.remove(key.namespace).unwrap_or_default()
                } else {
                    let changed = arriving.iter().chain(&change.replaced);
                    let versions =
                        changed.filter(|one| key_of(&one.id) == Some(key)).chain(stored());
                    let servers = servers.get(key.namespace).map_or(&[][..], Vec::as_slice);
                    versions.flat_map(|service| self.backends(service, servers)).collect()
                };
                fresh.extend(backends.into_iter().map(|at| ready(graph.drawn[at].0)));
            } else if point == ready(name) && key.kind.is_workload() {
                fresh.extend(stored().map(|workload| follow(workload, false)).unwrap_or_default());
            }
        });
        let near = self.with_installers(&[awaited, beside].concat());
        Neighbourhood { near, namespaces, ..Neighbourhood::default() }
    }

    /// The workloads whose text has each value of the Service's selector.
    fn backends(&self, service: &Object, servers: &[usize]) -> Vec<usize> {
        let values = service.entries("spec.selector").filter(|(_, value)| value.is_string());
        let values: Vec<String> = values.map(|(_, value)| value.to_string()).collect();
        let may_be_selected = |&at: &usize| {
            self.summaries[at].key.kind.is_workload() && self.summaries[at].has_all(&values)
        };
        servers.iter().copied().filter(may_be_selected).collect()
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

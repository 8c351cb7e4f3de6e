//! A rough graph of who may wait for whom, drawn from summaries. It errs towards more waits than there are.

use std::collections::{HashMap, HashSet};
use std::mem::replace;

use crate::{Hasher, Key, Kind, Link, Summary};

/// An object, whether or not it exists.
pub type Name = usize;
/// One of an object's two milestones.
pub type Point = usize;

/// It exists, and has applied what it holds.
pub fn applied(name: Name) -> Point {
    2 * name
}

pub fn ready(name: Name) -> Point {
    2 * name + 1
}

pub fn name_of(point: Point) -> Name {
    point / 2
}

#[derive(Clone, Copy)]
pub enum Direction {
    /// To what is waited for.
    Upstream,
    /// To what waits.
    Downstream,
}

/// One wait, in a list of those that share its waiter and a list of those that share its provider.
struct Wait {
    ends: [Point; 2],
    next: [usize; 2],
}

/// Ends a list of waits.
const END: usize = usize::MAX;

pub struct RoughGraph<'t> {
    pub keys: Vec<Key<'t>>,
    /// For each summary that was drawn, its object and that object's installer.
    pub drawn: Vec<(Name, Option<Name>)>,
    names: HashMap<Key<'t>, Name, Hasher>,
    waits: Vec<Wait>,
    first_waits: Vec<[usize; 2]>,
}

impl<'t> RoughGraph<'t> {
    pub fn of(summaries: &[&Summary<'t>]) -> Self {
        // Memory is slow to grow in a fresh instance.
        let room = summaries.len() + summaries.len() / 4;
        let mut graph = Self {
            keys: Vec::with_capacity(room),
            drawn: Vec::with_capacity(summaries.len()),
            names: HashMap::with_capacity_and_hasher(room, Hasher::default()),
            waits: Vec::with_capacity(4 * room),
            first_waits: Vec::with_capacity(2 * room),
        };
        summaries.iter().for_each(|summary| graph.draw(summary));

        let mut awaits_members: Vec<bool> =
            graph.keys.iter().map(|key| key.kind.is_release()).collect();
        summaries
            .iter()
            .zip(&graph.drawn)
            .for_each(|(summary, &(name, _))| awaits_members[name] |= summary.awaits_members);
        for (position, summary) in summaries.iter().enumerate() {
            if let (member, Some(installer)) = graph.drawn[position]
                && awaits_members[installer]
            {
                // No installer waits for a Service's endpoints.
                let awaited =
                    if summary.key.kind.is_service() { applied(member) } else { ready(member) };
                graph.wait(ready(installer), awaited);
            }
        }
        graph
    }

    fn draw(&mut self, summary: &Summary<'t>) {
        let own = self.name(summary.key);
        let installer = summary.installer().map(|installer| self.name(installer));
        self.drawn.push((own, installer));
        if let Some(installer) = installer {
            self.wait(applied(own), applied(installer));
            self.waits_for_namespace(applied(installer), summary.key.namespace);
        }
        for link in &summary.links {
            let (waiter, awaited) = match *link {
                Link::DependsOn(other) => (applied(own), Key { kind: summary.key.kind, ..other }),
                Link::Source(source) => (applied(own), source),
                Link::HealthCheck(checked) => (ready(own), checked),
                _ => continue,
            };
            let awaited = self.name(awaited.seen_from(summary.key));
            self.wait(waiter, ready(awaited));
        }
        self.waits_for_namespace(applied(own), summary.storage_namespace);
        if summary.creates_namespace {
            let created = self.name(namespace(summary.target_namespace));
            self.wait(applied(created), applied(own));
        } else {
            self.waits_for_namespace(applied(own), summary.target_namespace);
        }
    }

    fn waits_for_namespace(&mut self, waiter: Point, name: &'t [u8]) {
        if !name.is_empty() {
            let awaited = self.name(namespace(name));
            self.wait(waiter, applied(awaited));
        }
    }

    fn name(&mut self, key: Key<'t>) -> Name {
        let name = *self.names.entry(key).or_insert(self.keys.len());
        if name == self.keys.len() {
            self.keys.push(key);
            self.first_waits.extend([[END; 2]; 2]);
            self.wait(ready(name), applied(name));
        }
        name
    }

    fn wait(&mut self, waiter: Point, provider: Point) {
        let id = self.waits.len();
        let next = [
            replace(&mut self.first_waits[waiter][0], id),
            replace(&mut self.first_waits[provider][1], id),
        ];
        self.waits.push(Wait { ends: [waiter, provider], next });
    }

    pub fn find(&self, key: Key<'_>) -> Option<Name> {
        self.names.get(&key).copied()
    }

    pub fn neighbours(&self, point: Point, direction: Direction) -> impl Iterator<Item = Point> {
        let side = direction as usize;
        std::iter::successors(self.waits.get(self.first_waits[point][side]), move |wait| {
            self.waits.get(wait.next[side])
        })
        .map(move |wait| wait.ends[1 - side])
    }

    /// The objects of any kind and namespace that have the name of one of these.
    pub fn namesakes(&self, points: &[Point]) -> Vec<Point> {
        let names: HashSet<&[u8], Hasher> =
            points.iter().map(|&point| self.keys[name_of(point)].name).collect();
        (0..self.keys.len())
            .filter(|&name| names.contains(self.keys[name].name))
            .map(ready)
            .collect()
    }

    /// The Services and workloads of each namespace, by their places among the summaries.
    pub fn servers_by_namespace(&self) -> HashMap<&'t [u8], Vec<usize>, Hasher> {
        let mut servers: HashMap<_, Vec<_>, _> = HashMap::default();
        for (position, key) in self.drawn.iter().map(|&(name, _)| self.keys[name]).enumerate() {
            if key.kind.is_workload() || key.kind.is_service() {
                servers.entry(key.namespace).or_default().push(position);
            }
        }
        servers
    }

    /// The points that a walk from `fresh` comes to. `detours` may add points to go on to.
    pub fn walk(
        &self,
        mut fresh: Vec<Point>,
        direction: Direction,
        detours: &mut dyn FnMut(Point, &mut Vec<Point>),
    ) -> Vec<Point> {
        let (mut is_seen, mut seen) = (vec![false; self.first_waits.len()], Vec::new());
        while let Some(point) = fresh.pop() {
            if !replace(&mut is_seen[point], true) {
                seen.push(point);
                fresh.extend(self.neighbours(point, direction));
                detours(point, &mut fresh);
            }
        }
        seen
    }

    /// The points that are among both.
    pub fn common(&self, some: &[Point], others: &[Point]) -> Vec<Point> {
        let mut is_among = vec![false; self.first_waits.len()];
        some.iter().for_each(|&point| is_among[point] = true);
        others.iter().copied().filter(|&point| is_among[point]).collect()
    }
}

fn namespace(name: &[u8]) -> Key<'_> {
    Key { kind: Kind::NAMESPACE, namespace: &[], name }
}

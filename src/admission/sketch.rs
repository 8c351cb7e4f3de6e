//! A rough graph of who may wait for whom, drawn from cards. It errs towards more waits than there are.

use std::collections::HashMap;

use super::card::{Card, Key, Note};
use crate::object::kinds;

/// An object, whether or not it exists.
pub(super) type Name = usize;
/// One of an object's two milestones.
pub(super) type Point = usize;

/// It exists, and has applied what it holds.
pub(super) fn applied(name: Name) -> Point {
    2 * name
}

pub(super) fn ready(name: Name) -> Point {
    2 * name + 1
}

pub(super) fn name_of(point: Point) -> Name {
    point / 2
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    /// To what is waited for.
    Upstream,
    /// To what waits.
    Downstream,
}

/// One wait, in a list of those that share its waiter and a list of those that share its provider.
struct Wait {
    ends: [Point; 2],
    next: [Option<usize>; 2],
}

#[derive(Default)]
pub(super) struct Sketch<'t> {
    pub keys: Vec<Key<'t>>,
    /// For each card that was drawn, its object and that object's installer.
    pub drawn: Vec<(Name, Option<Name>)>,
    names: HashMap<Key<'t>, Name>,
    waits: Vec<Wait>,
    first_waits: Vec<[Option<usize>; 2]>,
}

impl<'t> Sketch<'t> {
    pub fn of(cards: &[&Card<'t>]) -> Self {
        let mut sketch = Self { names: HashMap::with_capacity(cards.len()), ..Self::default() };
        cards.iter().for_each(|card| sketch.draw(card));

        let mut awaits_members: Vec<bool> = sketch.keys.iter().map(|key| key.is(kinds::HELM_RELEASE)).collect();
        cards.iter().zip(&sketch.drawn).for_each(|(card, &(name, _))| awaits_members[name] |= card.waits);
        for (position, card) in cards.iter().enumerate() {
            if let (member, Some(installer)) = sketch.drawn[position]
                && awaits_members[installer]
            {
                // No installer waits for a Service's endpoints.
                let awaited = if card.key.is(kinds::SERVICE) { applied(member) } else { ready(member) };
                sketch.wait(ready(installer), awaited);
            }
        }
        sketch
    }

    fn draw(&mut self, card: &Card<'t>) {
        let own = self.name(card.key);
        let installer = card.installer().map(|installer| self.name(installer));
        self.drawn.push((own, installer));
        if let Some(installer) = installer {
            self.wait(applied(own), applied(installer));
            self.waits_for_namespace(applied(installer), card.key.namespace);
        }
        for note in &card.notes {
            let (waiter, awaited) = match *note {
                Note::DependsOn(other) => (applied(own), Key { kind: card.key.kind, ..other }),
                Note::Source(source) => (applied(own), source),
                Note::HealthCheck(checked) => (ready(own), checked),
                _ => continue,
            };
            let awaited = self.name(awaited.seen_from(card.key));
            self.wait(waiter, ready(awaited));
        }
        self.waits_for_namespace(applied(own), card.storage_namespace);
        if card.creates_namespace {
            let created = self.name(namespace(card.target_namespace));
            self.wait(applied(created), applied(own));
        } else {
            self.waits_for_namespace(applied(own), card.target_namespace);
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
            self.first_waits.extend([[None; 2]; 2]);
            self.wait(ready(name), applied(name));
        }
        name
    }

    fn wait(&mut self, waiter: Point, provider: Point) {
        let id = self.waits.len();
        let next = [self.first_waits[waiter][0].replace(id), self.first_waits[provider][1].replace(id)];
        self.waits.push(Wait { ends: [waiter, provider], next });
    }

    pub fn find(&self, key: Key<'_>) -> Option<Name> {
        self.names.get(&key).copied()
    }

    pub fn neighbours(&self, point: Point, direction: Direction) -> impl Iterator<Item = Point> {
        let side = direction as usize;
        std::iter::successors(self.first_waits[point][side], move |&id| self.waits[id].next[side])
            .map(move |id| self.waits[id].ends[1 - side])
    }

    /// For each point, whether a walk from `fresh` comes to it. `detours` may add points to go on to.
    pub fn walk(
        &self,
        mut fresh: Vec<Point>,
        direction: Direction,
        detours: &mut dyn FnMut(Point, &mut Vec<Point>),
    ) -> Vec<bool> {
        let mut seen = vec![false; self.first_waits.len()];
        while let Some(point) = fresh.pop() {
            if !std::mem::replace(&mut seen[point], true) {
                fresh.extend(self.neighbours(point, direction));
                detours(point, &mut fresh);
            }
        }
        seen
    }
}

fn namespace(name: &[u8]) -> Key<'_> {
    Key { kind: kinds::NAMESPACE.1.as_bytes(), namespace: &[], name }
}

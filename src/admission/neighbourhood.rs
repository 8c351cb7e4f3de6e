//! Which objects on the shelf a request can be in a knot with.
//!
//! Most releases wait only for what they name, so a knot through one lies on a loop of the sketch. Software that
//! provides or needs DNS, a CRD and the like may be waited for by anything, so a request that such software waits for
//! is judged with all of it, and with all that it waits for in turn.

use std::collections::{HashMap, HashSet};

use super::card::{Card, Key};
use super::change::Change;
use super::reading::{FLUX, called_services};
use super::shelf::{Shelf, Software};
use super::sketch::{Direction, Name, Point, Sketch, applied, name_of, ready};
use crate::object::pod::Pod;
use crate::object::script::{self, Target};
use crate::object::{Id, Object, kinds};
use crate::waits::kubernetes::domains::ServiceHost;
use crate::waits::ownership::stamped_installer;

/// Positions on the shelf.
pub(super) struct Neighbourhood {
    /// Enough to tell that there is no finding.
    pub near: Vec<usize>,
    /// Enough to tell findings exactly, with what they hold up. `None` if that takes everything.
    pub wide: Option<Vec<usize>>,
}

/// `others` are the stored objects that are not on the shelf.
pub(super) fn of(change: &Change, shelf: &Shelf<'_>, others: &[Object], software: &Software<'_>) -> Neighbourhood {
    let changed: Vec<&Object> =
        change.arriving.iter().chain(&change.replaced).filter(|object| Shelf::takes(object.id.kind())).collect();
    let texts: Vec<Vec<u8>> =
        changed.iter().map(|object| serde_json::to_vec(object.json()).unwrap_or_default()).collect();
    let changed: Vec<Card<'_>> = changed.iter().zip(&texts).map(|(object, text)| Card::of(object, text)).collect();
    let cards: Vec<&Card<'_>> = shelf.cards.iter().chain(&changed).collect();
    let sketch = Sketch::of(&cards);
    let requested: Vec<Point> =
        sketch.drawn[shelf.cards.len()..].iter().flat_map(|&(name, _)| [applied(name), ready(name)]).collect();
    let known = known_software(&sketch, &cards, software);
    let map = Map::new(shelf, &sketch);

    let is_lone_installer = others.is_empty() && matches!(&change.arriving[..], [one] if one.id.is_any(&FLUX));
    if is_lone_installer {
        let behind = sketch.walk(requested.clone(), Direction::Downstream, &mut |_, _| {});
        if !known.iter().any(|&point| behind[point]) {
            return map.of_declared_waits(&requested, &behind);
        }
    }
    let near = map.awaited_by([requested, known].concat(), &change.arriving, others);
    Neighbourhood { near, wide: None }
}

fn known_software(sketch: &Sketch<'_>, cards: &[&Card<'_>], software: &Software<'_>) -> Vec<Point> {
    let mut points = Vec::new();
    for (card, &(name, _)) in cards.iter().zip(&sketch.drawn).filter(|(card, _)| software.knows(card)) {
        points.push(ready(name));
        if card.key.is(kinds::OCI_REPOSITORY) || card.key.is(kinds::HELM_CHART) {
            points.extend(sketch.neighbours(ready(name), Direction::Downstream).map(|user| ready(name_of(user))));
        }
    }
    points
}

/// The sketch, joined to the shelf that it was drawn from.
struct Map<'m> {
    shelf: &'m Shelf<'m>,
    sketch: &'m Sketch<'m>,
    positions: Vec<Option<usize>>,
}

impl<'m> Map<'m> {
    fn new(shelf: &'m Shelf<'m>, sketch: &'m Sketch<'m>) -> Self {
        let mut positions = vec![None; sketch.keys.len()];
        for (position, &(name, _)) in sketch.drawn[..shelf.cards.len()].iter().enumerate() {
            positions[name] = Some(position);
        }
        Self { shelf, sketch, positions }
    }

    /// For a HelmRelease or Kustomization that no known software waits for.
    fn of_declared_waits(&self, requested: &[Point], behind: &[bool]) -> Neighbourhood {
        let sketch = self.sketch;
        let ahead = sketch.walk(requested.to_vec(), Direction::Upstream, &mut |_, _| {});
        let named = || requested.iter().flat_map(|&point| sketch.neighbours(point, Direction::Upstream));
        let on_a_loop = marked(behind).filter(|&point| ahead[point]);
        let near = self.with_installers(on_a_loop.chain(named()));

        // Whether a namespace is there already depends on every object in it.
        let is_exact = !marked(behind).any(|point| sketch.keys[name_of(point)].is(kinds::NAMESPACE));
        // A dependency that is missing may be there in another namespace or cluster, or as another kind.
        let names: HashSet<&[u8]> = named().map(|point| sketch.keys[name_of(point)].name).collect();
        let namesakes = (0..sketch.keys.len()).filter(|&name| names.contains(sketch.keys[name].name)).map(ready);
        let wide = is_exact.then(|| self.with_installers(marked(behind).chain(namesakes)));
        Neighbourhood { near, wide }
    }

    /// The objects that these points, the arriving objects and the others may wait for, however indirectly.
    fn awaited_by(&self, mut points: Vec<Point>, arriving: &[Object], others: &[Object]) -> Vec<usize> {
        let sketch = self.sketch;
        let find = |id: Id| sketch.find(Key::of(&id));
        for object in arriving.iter().chain(others) {
            points.extend(named_by(object, true).into_iter().filter_map(find).map(ready));
            // These three provide nothing, and every release has them.
            if !object.id.is_any(&[kinds::BUDGET, kinds::AUTOSCALER, kinds::NODE]) {
                points.extend(stamped_installer(object).and_then(find).map(applied));
            }
        }
        let mut backends: HashMap<&[u8], Vec<Point>> = HashMap::new();
        for (card, &(name, _)) in self.shelf.cards.iter().zip(&sketch.drawn).filter(|(card, _)| card.is_workload()) {
            backends.entry(card.key.namespace).or_default().push(ready(name));
        }
        let awaited = sketch.walk(points, Direction::Upstream, &mut |point, fresh| {
            let (name, key) = (name_of(point), sketch.keys[name_of(point)]);
            if point == ready(name) && key.is(kinds::SERVICE) {
                fresh.extend(backends.remove(key.namespace).unwrap_or_default());
            } else if let Some(position) = self.positions[name].filter(|_| point == ready(name))
                && self.shelf.cards[position].is_workload()
                && let Some(workload) = self.shelf.object(position)
            {
                fresh.extend(named_by(workload, false).into_iter().filter_map(find).map(ready));
            }
        });
        // Budgets, claims and Services choose their pods by label, within a namespace.
        let homes: HashSet<&[u8]> = (arriving.iter())
            .filter(|object| Pod::of(object).is_some() || object.id.is_any(&[kinds::BUDGET, kinds::SERVICE]))
            .map(|object| object.namespace().as_bytes())
            .collect();
        let at_home = (self.shelf.cards.iter().zip(&sketch.drawn))
            .filter(|(card, _)| {
                (card.is_workload() || card.key.is(kinds::SERVICE)) && homes.contains(card.key.namespace)
            })
            .map(|(_, &(name, _))| applied(name));
        self.with_installers(marked(&awaited).chain(at_home))
    }

    /// An object's installers say which cluster it is in.
    fn with_installers(&self, points: impl Iterator<Item = Point>) -> Vec<usize> {
        let mut is_taken = vec![false; self.shelf.cards.len()];
        for point in points {
            let mut next: Option<Name> = Some(name_of(point));
            while let Some(position) = next.and_then(|name| self.positions[name]).filter(|&at| !is_taken[at]) {
                is_taken[position] = true;
                next = self.sketch.drawn[position].1;
            }
        }
        marked(&is_taken).collect()
    }
}

fn marked(marks: &[bool]) -> impl Iterator<Item = usize> {
    (0..marks.len()).filter(|&position| marks[position])
}

/// The Services and workloads that an object names. A server's environment makes no wait, but may be at fault itself.
fn named_by(object: &Object, with_environment: bool) -> Vec<Id> {
    let mut named: Vec<Id> =
        called_services(object).map(|(namespace, name)| Id::new(kinds::SERVICE, namespace, name)).collect();
    let Some(pod) = Pod::of(object) else { return named };
    for container in pod.containers() {
        let counts_all = with_environment || container.is_init;
        let mentions = script::mentions(&container, object.namespace());
        for mention in mentions.iter().filter(|mention| counts_all || !mention.in_environment) {
            named.extend(match &mention.target {
                Target::Host(host) | Target::Name(host) => ServiceHost::parse(host, object.namespace())
                    .map(|host| Id::new(kinds::SERVICE, host.namespace, host.service)),
                Target::Workload { kind, namespace, name } => {
                    Some(Id::new(("apps", kind), namespace.as_deref().unwrap_or(object.namespace()), name))
                }
            });
        }
    }
    named
}

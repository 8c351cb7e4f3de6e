//! How long a bootstrap may take, and which of its dependencies nothing in view calls for.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;
use waitknot_object::Location;

use super::build;
use crate::graph::MilestoneIndex;
use crate::input::Install;
use crate::model::{Cause, Model, ObjectIndex, Scope, Step, View};
use crate::report::Subject;
use crate::settings::Settings;
use crate::tools::TOOLS;

/// What [`timing`] finds.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Schedule {
    /// The installers that follow each other on the longest path, the first one first.
    pub critical_path: Vec<Leg>,
    /// Dependencies of which all was read, and for which nothing shows a need.
    pub unjustified: Vec<Dependency>,
    /// How many dependencies could not be judged, since what one side installs was not read.
    pub unjudged: usize,
}

/// One installer on a path.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Leg {
    /// The installer.
    pub subject: Subject,
    /// How long one attempt may take.
    pub timeout_seconds: u64,
    /// How many attempts are counted. One that retries for ever counts as two.
    pub attempts: u32,
    /// The latest that it is ready, from the start of the bootstrap.
    pub ready_by_seconds: u64,
}

/// An entry of a `dependsOn`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Dependency {
    /// The installer that waits.
    pub subject: Subject,
    /// The one that it waits for.
    pub depends_on: Subject,
    /// Where that is written.
    #[serde(flatten)]
    pub location: Location,
}

/// The slowest way in which a bootstrap can still succeed, by its installers' timeouts, retries and intervals.
pub fn timing(install: &Install, settings: &Settings) -> Schedule {
    let catalog = settings.catalog();
    let view = View::new(install, &catalog, TOOLS);
    let model = build::model(&view, settings, &catalog);
    let mut schedule = Schedule { critical_path: critical_path(&model), ..Schedule::default() };
    let mut order = Order::of(&model);
    let is_unread = |at: &ObjectIndex| view.profile(*at).is_some() && view.members(*at).is_empty();
    let partly_unread = with_installers(&view, view.all().filter(is_unread));
    let follows_unread = order.with_dependents(partly_unread.clone());
    for waiter in view.all() {
        let dependencies: Vec<_> = declared(&model, waiter).collect();
        if dependencies.is_empty() {
            continue;
        }
        let needed = with_installers(&view, providers(&model, waiter));
        for (other, location) in dependencies {
            // What the other depends on counts too, since this entry may be all that orders it.
            if needed.contains(&other) || needed.iter().any(|&one| order.follows(other, one)) {
                continue;
            }
            if partly_unread.contains(&waiter) || follows_unread.contains(&other) {
                schedule.unjudged += 1;
            } else {
                let subject = |at: ObjectIndex| Subject::from(&*view[at].id);
                schedule.unjustified.push(Dependency {
                    subject: subject(waiter),
                    depends_on: subject(other),
                    location,
                });
            }
        }
    }
    schedule
}

/// Who comes after whom by `dependsOn`. It is walked from the end that many share, so that a long chain is walked once.
#[derive(Default)]
struct Order {
    dependents: BTreeMap<ObjectIndex, Vec<ObjectIndex>>,
    later_than: BTreeMap<ObjectIndex, BTreeSet<ObjectIndex>>,
}

impl Order {
    fn of(model: &Model<'_>) -> Self {
        let mut order = Self::default();
        for waiter in model.view.all() {
            for (other, _) in declared(model, waiter) {
                order.dependents.entry(other).or_default().push(waiter);
            }
        }
        order
    }

    fn with_dependents(&self, mut all: BTreeSet<ObjectIndex>) -> BTreeSet<ObjectIndex> {
        let mut fresh = Vec::from_iter(all.iter().copied());
        while let Some(next) = fresh.pop() {
            let dependents = self.dependents.get(&next).into_iter().flatten();
            fresh.extend(dependents.filter(|&&dependent| all.insert(dependent)));
        }
        all
    }

    fn follows(&mut self, later: ObjectIndex, earlier: ObjectIndex) -> bool {
        if !self.later_than.contains_key(&earlier) {
            let all = self.with_dependents(BTreeSet::from([earlier]));
            self.later_than.insert(earlier, all);
        }
        self.later_than[&earlier].contains(&later)
    }
}

/// These objects, and all that bring them.
fn with_installers(
    view: &View,
    objects: impl IntoIterator<Item = ObjectIndex>,
) -> BTreeSet<ObjectIndex> {
    objects.into_iter().flat_map(|object| view.ancestors(object).chain([object])).collect()
}

fn declared<'m>(
    model: &'m Model<'m>,
    installer: ObjectIndex,
) -> impl Iterator<Item = (ObjectIndex, Location)> + 'm {
    let waits = model
        .find(installer, Step::Started)
        .into_iter()
        .flat_map(|started| model.graph.waits_of(started));
    waits.filter(|wait| wait.why.cause == Cause::DependsOn).filter_map(move |wait| {
        Some((
            model.object_of(*wait.providers.first()?)?,
            model.view[installer].locate(&wait.why.origin.as_ref()?.1),
        ))
    })
}

/// An installer, and all that it brings.
fn tree(view: &View, installer: ObjectIndex) -> BTreeSet<ObjectIndex> {
    let (mut all, mut fresh) = (BTreeSet::from([installer]), vec![installer]);
    while let Some(parent) = fresh.pop() {
        fresh.extend(view.members(parent).iter().filter(|&&member| all.insert(member)));
    }
    all
}

/// The objects that an installer's own wait for, by any wait but an order that someone wrote down.
fn providers(model: &Model<'_>, installer: ObjectIndex) -> BTreeSet<ObjectIndex> {
    let own = tree(model.view, installer);
    let is_own =
        |node: &MilestoneIndex| model.object_of(*node).is_some_and(|object| own.contains(&object));
    let (mut seen, mut found) = (BTreeSet::new(), BTreeSet::new());
    let steps = [Step::Exists, Step::Ready];
    let mut fresh: Vec<MilestoneIndex> =
        own.iter().flat_map(|&at| steps.map(|step| model.find(at, step))).flatten().collect();
    while let Some(node) = fresh.pop() {
        let is_need = |cause: &Cause| !matches!(cause, Cause::DependsOn | Cause::AppliedIn(_));
        let waits = model
            .graph
            .waits_of(node)
            .filter(|wait| wait.why.scope.covers(Scope::REBUILD) && is_need(&wait.why.cause));
        for &provider in
            waits.flat_map(|wait| &wait.providers).filter(|&&provider| seen.insert(provider))
        {
            match model.object_of(provider).filter(|_| !is_own(&provider)) {
                Some(object) => _ = found.insert(object),
                None => fresh.push(provider),
            }
        }
    }
    found
}

/// When an installer starts and is ready at the latest, and the one that it comes after.
#[derive(Clone, Copy, Default)]
struct Times {
    start: Duration,
    ready: Duration,
    after: Option<ObjectIndex>,
}

fn critical_path(model: &Model<'_>) -> Vec<Leg> {
    let view = model.view;
    let timing = |at: ObjectIndex| view.installer_kind(at)?.timing(&view[at]);
    let mut times: BTreeMap<ObjectIndex, Times> = BTreeMap::new();
    let mut entered = BTreeSet::new();
    let mut stack: Vec<ObjectIndex> = view.all().filter(|&at| timing(at).is_some()).collect();
    while let Some(&installer) = stack.last() {
        let earlier: Vec<ObjectIndex> = declared(model, installer)
            .map(|(other, _)| other)
            .chain(view.installer(installer))
            .collect();
        // In a loop, the one that is entered already is left out.
        if entered.insert(installer) {
            stack.extend(earlier.iter().filter(|other| !entered.contains(other)));
            continue;
        }
        stack.pop();
        let (Some(own), false) = (timing(installer), times.contains_key(&installer)) else {
            continue;
        };
        let begins = |&other: &ObjectIndex| {
            let known = times.get(&other)?;
            Some(match view.installer(installer) == Some(other) {
                true => (known.start, known.after),
                false => (known.ready.saturating_add(own.recheck), Some(other)),
            })
        };
        let (start, after) = earlier.iter().filter_map(begins).max().unwrap_or_default();
        let takes = own
            .timeout
            .saturating_mul(own.attempts)
            .saturating_add(own.pause.saturating_mul(own.attempts - 1));
        times.insert(installer, Times { start, ready: start.saturating_add(takes), after });
    }
    let last = times.iter().max_by_key(|(_, times)| times.ready).map(|(&installer, _)| installer);
    let path = std::iter::successors(last, |installer| times[installer].after).take(times.len());
    let leg = |at: ObjectIndex| {
        let own = timing(at)?;
        let (subject, ready_by_seconds) =
            (Subject::from(&*view[at].id), times[&at].ready.as_secs());
        Some(Leg {
            subject,
            timeout_seconds: own.timeout.as_secs(),
            attempts: own.attempts,
            ready_by_seconds,
        })
    };
    let mut legs: Vec<Leg> = path.filter_map(leg).collect();
    legs.reverse();
    legs
}

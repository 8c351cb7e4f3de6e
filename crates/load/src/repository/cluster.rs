//! One cluster: what is applied by hand, and all that its installers bring, level by level.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use waitknot::{Chart, Gap, GapKind, Object};

use super::Repository;
use super::budget::Budget;
use super::build::Build;
use super::builder::{Builder, Entry};
use super::documents::is_dumped;
use super::edits::{edited, remove};
use super::tree::Tree;
use crate::tools::{self, LAYOUTS};
use std::sync::{Arc, Mutex};
use waitknot_object::kinds::Kind;
use waitknot_object::{Id, Json};

pub struct Cluster<'r> {
    pub repository: &'r Repository,
    /// The source that its entry point syncs from.
    pub own_source: Option<Id>,
    /// The top of that source.
    pub root: Option<PathBuf>,
    /// The sources that have been put together from others so far.
    pub artifacts: Mutex<HashMap<Id, Arc<Tree>>>,
    /// What is applied by hand, unless an installer applies it too.
    pub loose: Vec<Object>,
    pub built: Vec<Object>,
    pub charts: Vec<(Object, Chart)>,
    /// The files, gaps and faults of all builds.
    pub log: Build,
    /// The installers of which something is missing.
    pub unread: Vec<Object>,
    in_view: BTreeMap<Id, Object>,
}

/// An installer that is yet to be built.
struct Pending {
    installer: Object,
    builder: &'static dyn Builder,
    level: usize,
    /// Every build above it was complete. Otherwise a patch of it may be missing.
    is_as_applied: bool,
}

impl Pending {
    fn new(installer: Object, level: usize, is_as_applied: bool) -> Option<Self> {
        Some(Self { builder: tools::builder(&installer)?, installer, level, is_as_applied })
    }
}

impl<'r> Cluster<'r> {
    /// The cluster that starts from an entry point.
    pub fn at(repository: &'r Repository, entry: &Entry) -> Result<Self> {
        let first = &entry.installer;
        // What a tool makes when it is installed, it also writes into the folder that it syncs.
        let own = |object: &Object| {
            if entry.file.is_none() { object.clone().applied_by(first) } else { object.clone() }
        };
        let loose = [first].into_iter().chain(&entry.source).map(own).collect();
        let source = (entry.source_id.clone(), entry.root.clone());
        let mut cluster = Self::grow(repository, Some(source), loose)?;
        cluster.loose.extend(entry.first_secret.clone());
        Ok(cluster)
    }

    /// `own` is the source of the entry point, and its top.
    pub fn grow(
        repository: &'r Repository,
        own: Option<(Id, PathBuf)>,
        loose: Vec<Object>,
    ) -> Result<Self> {
        let mut cluster = Self::follow(repository, own.clone(), loose)?;
        // An entry point may patch itself, and is then built as patched.
        let twins = cluster.twins();
        let differs =
            |old: &Object, new: &Object| old.id != new.id || old.at("spec") != new.at("spec");
        let pairs = || cluster.loose.iter().zip(&twins);
        if pairs()
            .any(|(old, new)| tools::is_installer(old) && new.is_some_and(|new| differs(old, new)))
        {
            let patched = pairs().map(|(old, new)| new.unwrap_or(old).clone()).collect();
            let again = Self::follow(repository, own, patched)?;
            if !again.built.is_empty() {
                cluster = again;
            }
        }
        cluster.loose = (cluster.loose.iter().zip(cluster.twins()))
            .filter(|(_, twin)| twin.is_none())
            .map(|(loose, _)| loose.clone())
            .collect();
        Ok(cluster)
    }

    pub fn find(&self, key: &Id) -> Option<&Object> {
        self.in_view.get(key)
    }

    pub fn of_kind(&self, kind: Kind<'static>) -> impl Iterator<Item = &Object> {
        let from_the_first = self.in_view.range(Id::new(kind, "", "")..).map(|(_, object)| object);
        from_the_first.take_while(move |object| object.is(kind))
    }

    /// Whether every installer that others can depend on is in view.
    pub fn has_every_installer(&self) -> bool {
        let may_hide =
            |object: &Object| LAYOUTS.iter().any(|layout| layout.may_hide_installers(self, object));
        self.log.has_every_installer() && !self.objects().any(may_hide)
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.loose.iter().chain(&self.built)
    }

    /// For each loose object, the one that an installer applies from the same document, or under the same name.
    fn twins(&self) -> Vec<Option<&Object>> {
        if self.built.is_empty() {
            return vec![None; self.loose.len()];
        }
        let (mut by_place, mut by_key) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (position, built) in self.built.iter().enumerate() {
            let place = built.locate("");
            by_place
                .entry((built.kind(), built.name(), place.file, place.line))
                .or_default()
                .push(position);
            by_key.entry(Id::clone(&built.id)).or_insert(position);
        }
        let twin = |loose: &Object| {
            let place = loose.locate("");
            let named = by_key
                .get(&*loose.id)
                .filter(|_| place.line.is_none() || tools::is_installer(loose));
            let placed = place
                .line
                .and_then(|_| by_place.get(&(loose.kind(), loose.name(), place.file, place.line)));
            let found = placed.into_iter().flatten().chain(named).copied();
            found.min_by_key(|&position| {
                (self.built[position].namespace() != loose.namespace(), position)
            })
        };
        self.loose.iter().map(|loose| Some(&self.built[twin(loose)?])).collect()
    }

    fn follow(
        repository: &'r Repository,
        own: Option<(Id, PathBuf)>,
        loose: Vec<Object>,
    ) -> Result<Self> {
        let (own_source, root) = own.unzip();
        let (artifacts, built, charts, log, unread) = Default::default();
        let in_view = loose.iter().map(|object| (Id::clone(&object.id), object.clone())).collect();
        let mut cluster = Self {
            repository,
            own_source,
            root,
            artifacts,
            loose,
            built,
            charts,
            log,
            unread,
            in_view,
        };

        let mut followed = HashSet::new();
        let mut is_new =
            |object: &Object| tools::is_installer(object) && followed.insert(Id::clone(&object.id));
        // The objects of these were rendered beforehand, and given along with them.
        let labelled = LazyCell::new(|| {
            (cluster.loose.iter().flat_map(|object| object.entries("metadata.labels")))
                .filter_map(|(label, value)| label.strip_suffix("/name").zip(value.as_str()))
                .collect::<HashSet<(&str, &str)>>()
        });
        let is_open = |object: &&Object| {
            !is_dumped(object) && !labelled.contains(&(object.group(), object.name()))
        };
        let installers = cluster.loose.iter().filter(|object| tools::is_installer(object));
        let by_hand = |object: &Object| Pending::new(object.clone(), 0, true);
        let mut pending: Vec<Pending> = installers
            .filter(is_open)
            .filter(|object| is_new(object))
            .filter_map(by_hand)
            .collect();
        drop(labelled);
        let mut budget = Budget::default();
        while !pending.is_empty() {
            // What a build reads may be brought by another, so those that lack the least go first.
            let least =
                pending.iter().map(|one| one.builder.unseen_inputs(&cluster, &one.installer)).min();
            let (ready, later): (Vec<_>, _) = pending.into_iter().partition(|one| {
                Some(one.builder.unseen_inputs(&cluster, &one.installer)) == least
            });
            pending = later;
            repository.progress.add(ready.len());
            let builds =
                repository.kustomize.runs.each(&ready, |one| cluster.build(one, &budget))?;
            for (parent, mut build) in ready.iter().zip(builds) {
                build
                    .failures
                    .iter_mut()
                    .for_each(|failure| failure.is_certain &= parent.is_as_applied);
                let (level, is_as_applied) =
                    (parent.level + 1, parent.is_as_applied && build.is_complete());
                for installer in cluster.add(parent, build).into_iter().filter(&mut is_new) {
                    match budget.admit(level) {
                        Ok(()) => pending.extend(Pending::new(installer, level, is_as_applied)),
                        Err(limit) => cluster.leave_unbuilt(installer, &limit),
                    }
                }
            }
        }
        Ok(cluster)
    }

    /// There may be thousands, so one gap stands for all that are past the same limit.
    fn leave_unbuilt(&mut self, installer: Object, limit: &str) {
        let gap = past(limit);
        if !self.log.gaps.iter().rev().any(|known| known.message == gap.message) {
            self.log.gaps.push(gap);
        }
        self.unread.push(installer);
    }

    fn build(
        &self,
        Pending { installer, builder, .. }: &Pending,
        budget: &Budget,
    ) -> Result<Build> {
        if let Err(limit) = budget.has_room() {
            return Ok(Build { gaps: vec![past(&limit)], ..Build::default() });
        }
        let build = builder.build(self, installer)?;
        self.repository.progress.step(installer);
        budget.spend(&build.objects);
        Ok(build)
    }

    fn add(
        &mut self,
        Pending { installer, builder, .. }: &Pending,
        mut build: Build,
    ) -> Vec<Object> {
        if !build.is_complete() {
            self.unread.push(installer.clone());
        }
        self.charts.extend(build.charts.drain(..).map(|chart| (installer.clone(), chart)));
        let applies = builder.profile().applies;
        let own = |object: Object| {
            if applies { without_status(object).applied_by(installer) } else { object }
        };
        let objects: Vec<Object> = build.objects.drain(..).map(own).collect();
        self.in_view.extend(objects.iter().map(|object| (Id::clone(&object.id), object.clone())));
        self.built.extend(objects.iter().cloned());
        self.log.absorb(build);
        objects
    }
}

fn past(limit: &str) -> Gap {
    Gap::new(GapKind::Limit, format!("some installers were not built: {limit}"))
}

/// Manifests are often exported from a cluster, but what is in Git says nothing of the next one.
fn without_status(object: Object) -> Object {
    if object.at("status").is_null() && object.at("metadata.resourceVersion").is_null() {
        return object;
    }
    let fresh = edited(&object, |json| {
        remove(json, "status");
        remove(&mut json["metadata"], "resourceVersion");
    });
    fresh.defaulted_to(object.namespace())
}

//! One cluster: what is applied by hand, and all that its installers bring, level by level.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use waitknot::{Chart, Gap, GapKind, Object};

use super::budget::Budget;
use super::build::Build;
use super::fields::{
    APPLICATION, APPLICATION_SET, ARTIFACT_GENERATOR, Fields, HELM_RELEASE, INSTALLERS, KUSTOMIZATION, Key, edited, is,
    is_any, is_dumped, remove,
};
use super::flux::source::Artifacts;
use super::{Repository, argocd, flux};

pub struct Cluster<'r> {
    pub repository: &'r Repository,
    /// The source that its entry point syncs from.
    pub own_source: Option<Key>,
    /// The top of that source.
    pub root: Option<PathBuf>,
    pub artifacts: Artifacts,
    /// What is applied by hand, unless an installer applies it too.
    pub loose: Vec<Object>,
    pub built: Vec<Object>,
    pub charts: Vec<(Object, Chart)>,
    /// The files, gaps and faults of all builds.
    pub log: Build,
    /// The installers of which something is missing.
    pub unread: Vec<Object>,
    /// The ArtifactGenerators in view.
    pub generators: Vec<Object>,
    in_view: HashMap<Key, Object>,
}

/// An installer that is yet to be built.
struct Pending {
    installer: Object,
    level: usize,
    /// Every build above it was whole. Otherwise a patch of it may be missing.
    is_as_applied: bool,
}

impl<'r> Cluster<'r> {
    /// `own` is the source of the entry point, and its top.
    pub fn grow(repository: &'r Repository, own: Option<(Key, PathBuf)>, loose: Vec<Object>) -> Result<Self> {
        let mut cluster = Self::follow(repository, own.clone(), loose)?;
        // An entry point may patch itself, and is then built as patched.
        let twins = cluster.twins();
        let differs = |old: &Object, new: &Object| Key::of(old) != Key::of(new) || old.at("spec") != new.at("spec");
        let pairs = || cluster.loose.iter().zip(&twins);
        if pairs().any(|(old, new)| is_any(old, &INSTALLERS) && new.is_some_and(|new| differs(old, new))) {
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

    pub fn find(&self, key: &Key) -> Option<&Object> {
        self.in_view.get(key)
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.loose.iter().chain(&self.built)
    }

    /// For each loose object, the one that an installer applies from the same document, or under the same name.
    fn twins(&self) -> Vec<Option<&Object>> {
        let (mut by_place, mut by_key) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (position, built) in self.built.iter().enumerate() {
            let place = built.locate("");
            by_place.entry((built.kind(), built.name(), place.file, place.line)).or_default().push(position);
            by_key.entry(Key::of(built)).or_insert(position);
        }
        let twin = |loose: &Object| {
            let place = loose.locate("");
            let named = by_key.get(&Key::of(loose)).filter(|_| place.line.is_none() || is_any(loose, &INSTALLERS));
            let placed = place.line.and_then(|_| by_place.get(&(loose.kind(), loose.name(), place.file, place.line)));
            let found = placed.into_iter().flatten().chain(named).copied();
            found.min_by_key(|&position| (self.built[position].namespace() != loose.namespace(), position))
        };
        self.loose.iter().map(|loose| Some(&self.built[twin(loose)?])).collect()
    }

    fn follow(repository: &'r Repository, own: Option<(Key, PathBuf)>, loose: Vec<Object>) -> Result<Self> {
        let (own_source, root) = own.unzip();
        let (artifacts, built, charts, log, unread) = Default::default();
        let in_view = loose.iter().map(|object| (Key::of(object), object.clone())).collect();
        let generators = loose.iter().filter(|object| is(object, ARTIFACT_GENERATOR)).cloned().collect();
        let mut cluster =
            Self { repository, own_source, root, artifacts, loose, built, charts, log, unread, generators, in_view };

        let mut followed = HashSet::new();
        let mut is_new = |object: &Object| is_any(object, &INSTALLERS) && followed.insert(Key::of(object));
        // The objects of these were rendered beforehand, and given along with them.
        let labelled: HashSet<(&str, &str)> =
            (cluster.loose.iter().flat_map(|object| object.entries("metadata.labels")))
                .filter_map(|(label, value)| label.strip_suffix("/name").zip(value.as_str()))
                .collect();
        let is_open = |object: &&Object| !is_dumped(object) && !labelled.contains(&(object.group(), object.name()));
        let installers = cluster.loose.iter().filter(|object| is_any(object, &INSTALLERS));
        let by_hand = |object: &Object| Pending { installer: object.clone(), level: 0, is_as_applied: true };
        let mut pending: Vec<Pending> =
            installers.filter(is_open).filter(|object| is_new(object)).map(by_hand).collect();
        let mut budget = Budget::default();
        while !pending.is_empty() {
            // What a build reads may be brought by another, so those that lack the least go first.
            let least = pending.iter().map(|one| cluster.unseen_inputs(&one.installer)).min();
            let (ready, later): (Vec<_>, _) =
                pending.into_iter().partition(|one| Some(cluster.unseen_inputs(&one.installer)) == least);
            pending = later;
            repository.progress.inc_length(ready.len() as u64);
            let builds: Vec<Result<Build>> =
                ready.par_iter().map(|one| cluster.build(&one.installer, &budget)).collect();
            for (parent, build) in ready.iter().zip(builds) {
                let mut build = build?;
                build.failures.iter_mut().for_each(|failure| failure.is_certain &= parent.is_as_applied);
                let (level, is_as_applied) = (parent.level + 1, parent.is_as_applied && build.is_complete());
                for installer in cluster.add(&parent.installer, build).into_iter().filter(&mut is_new) {
                    match budget.admit(level) {
                        Ok(()) => pending.push(Pending { installer, level, is_as_applied }),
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

    fn unseen_inputs(&self, installer: &Object) -> usize {
        match (installer.group(), installer.kind()) {
            KUSTOMIZATION => flux::unseen_inputs(self, installer),
            // Its source and its values may come from any Kustomization.
            HELM_RELEASE => usize::MAX,
            _ => 0,
        }
    }

    fn build(&self, installer: &Object, budget: &Budget) -> Result<Build> {
        if let Err(limit) = budget.has_room() {
            return Ok(Build { gaps: vec![past(&limit)], ..Build::default() });
        }
        self.repository.progress.set_message(waitknot::text::plain(&installer.to_string()));
        let build = match (installer.group(), installer.kind()) {
            KUSTOMIZATION => flux::build(self, installer),
            HELM_RELEASE => flux::release::build(self, installer),
            APPLICATION => argocd::build(self.repository, installer),
            _ => Ok(argocd::application_set::expand(self.repository, installer)),
        };
        self.repository.progress.inc(1);
        build.inspect(|build| budget.spend(&build.objects))
    }

    fn add(&mut self, installer: &Object, mut build: Build) -> Vec<Object> {
        if !build.is_complete() {
            self.unread.push(installer.clone());
        }
        self.charts.extend(build.charts.drain(..).map(|chart| (installer.clone(), chart)));
        // No sync waits for what an ApplicationSet generates.
        let own = |object: Object| match is(installer, APPLICATION_SET) {
            true => object,
            false => without_status(object).applied_by(installer),
        };
        let objects: Vec<Object> = build.objects.drain(..).map(own).collect();
        self.in_view.extend(objects.iter().map(|object| (Key::of(object), object.clone())));
        self.generators.extend(objects.iter().filter(|object| is(object, ARTIFACT_GENERATOR)).cloned());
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

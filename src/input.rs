//! The input of an analysis.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use waitknot_object::{Id, Location, Object, kinds};

use crate::catalog::Need;
use crate::diagnostic::Gap;
use crate::formats::chart::Chart;

/// Objects that are installed together, and what is known about how.
#[derive(Clone, Debug, Default)]
pub struct Install {
    pub(crate) objects: Vec<Object>,
    pub(crate) facts: Facts,
}

/// What applies the objects that belong to no installer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Applier {
    /// One run of a tool, which a stand-in of this kind describes.
    Run(kinds::Kind<'static>),
    /// Something that waits for nothing.
    Plain,
}

/// A build or a render that fails for waitknot, and would fail for the installer too.
#[derive(Clone, Debug)]
pub struct FailedBuild {
    /// What is wrong, with the file where that is known. It must quote no secret.
    pub cause: String,
    /// Where to correct it. Without a file, findings point at the installer.
    pub location: Location,
    /// Nothing that waitknot left out or changed could be the cause.
    pub is_certain: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub namespace: Option<String>,
    /// `None` leaves it to the objects' annotations.
    pub applier: Option<Applier>,
    /// A run that no object describes is known to wait for what it applies.
    pub runs_wait: bool,
    pub gaps: Vec<Gap>,
    pub failed_builds: Vec<(Arc<Id>, FailedBuild)>,
    /// The installers of whose objects some are missing.
    pub unread: Vec<Arc<Id>>,
    /// The installers that were built in full, even if that gave no object.
    pub read: Vec<Arc<Id>>,
    /// The repository has entry points, and none leads to these objects.
    pub is_unreached: bool,
    /// They were put aside on purpose.
    pub is_shelved: bool,
    /// The kind and name of each installer in the other parts of the repository.
    pub elsewhere: Arc<HashSet<(String, String)>>,
    /// Every installer that will ever exist is among the objects.
    pub is_complete: bool,
    /// The groups and kinds of which every object in a live cluster is among the objects.
    pub listed: BTreeSet<(String, String)>,
    /// The kinds that a live cluster would not show.
    pub unreadable: BTreeSet<(String, String)>,
    /// The charts that are installed by other means before any of the objects.
    pub preinstalled: Vec<String>,
    /// The chart that each of these installers rendered.
    pub charts: Vec<(Arc<Id>, Arc<Chart>)>,
    /// What the cluster was found to have, beyond the `provided` setting.
    pub provided: Vec<Need>,
    /// The stored Jobs that the admission request would replace.
    pub replaced: Vec<Object>,
    /// When a live cluster was read, in seconds since 1970.
    pub now: Option<u64>,
    /// The admission request deletes its object.
    pub is_delete: bool,
    /// The objects of the admission request, if this is one. Only knots through them matter.
    pub request: Option<HashSet<Id>>,
    pub behind_request: Crowd,
    /// The folders that are copies of what is elsewhere, each with where it came from.
    pub fetched: BTreeMap<String, String>,
}

/// Installers that are only counted, and are not among the objects.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Crowd {
    pub installers: usize,
    pub releases: usize,
}

impl Facts {
    pub fn hides(&self, (group, kind): kinds::Kind<'_>) -> bool {
        self.unreadable.iter().any(|hidden| hidden.0 == group && hidden.1 == kind)
    }

    /// The folder around a file, and where that was fetched from.
    pub fn upstream_of<'f>(&self, file: &'f str) -> Option<(&'f str, &str)> {
        let mut folders = file.rmatch_indices('/').map(|(end, _)| &file[..end]);
        folders.find_map(|folder| Some((folder, self.fetched.get(folder)?.as_str())))
    }

    pub fn lists(&self, (group, kind): kinds::Kind<'_>) -> bool {
        self.listed.iter().any(|listed| listed.0 == group && listed.1 == kind)
    }
}

impl Install {
    /// Sets the namespace of the objects that name none and get none from their installer.
    pub fn set_namespace(&mut self, namespace: &str) {
        self.facts.namespace = Some(namespace.to_owned());
    }

    /// Records something that could not be read.
    pub fn add_gap(&mut self, gap: Gap) {
        self.facts.gaps.push(gap);
    }

    /// Records that an installer's source cannot be built, which is a `failed-build` finding.
    pub fn add_failed_build(&mut self, installer: &Object, mut failure: FailedBuild) {
        failure.cause = crate::text::without_logins(&failure.cause);
        self.facts.failed_builds.push((installer.id.clone(), failure));
    }

    /// Says that some of what an installer applies is missing. What comes after it may then lack nothing.
    pub fn set_unread(&mut self, installer: &Object) {
        self.facts.unread.push(installer.id.clone());
    }

    /// Says that an installer was built in full. It matters only for one that applies nothing.
    pub fn set_read(&mut self, installer: &Object) {
        self.facts.read.push(installer.id.clone());
    }

    /// Says that no entry point of the repository leads to these objects, so their company is unknown.
    pub fn set_unreached(&mut self) {
        self.facts.is_unreached = true;
    }

    /// Says that these objects are archived or commented out, so that what is found in them is only worth a note.
    pub fn set_shelved(&mut self) {
        self.facts.is_shelved = true;
    }

    /// Gives the kind and name of the installers in other parts of the repository, which these may depend on.
    pub fn set_installers_elsewhere(&mut self, installers: Arc<HashSet<(String, String)>>) {
        self.facts.elsewhere = installers;
    }

    /// Says that every installer that the cluster will ever have is among the objects.
    pub fn set_complete(&mut self) {
        self.facts.is_complete = true;
    }

    /// Says when a live cluster was read, in seconds since 1970, so that what is only slow can be told from what is stuck.
    pub fn set_time(&mut self, now: u64) {
        self.facts.now = Some(now);
    }

    /// Says that every object of this kind in a live cluster is among the objects.
    pub fn set_listed(&mut self, group: &str, kind: &str) {
        self.facts.listed.insert((group.to_owned(), kind.to_owned()));
    }

    /// Says that a live cluster may hold objects of this kind that could not be read. Nothing waits for those.
    pub fn set_unreadable(&mut self, group: &str, kind: &str) {
        self.facts.unreadable.insert((group.to_owned(), kind.to_owned()));
    }

    /// Says that the chart or the release of this name is installed by other means beforehand, with all that it brings.
    pub fn add_preinstalled_chart(&mut self, name: &str) {
        self.facts.preinstalled.push(name.to_owned());
    }

    /// Says that the files in a folder are a copy of `origin`, so that no fix is an edit of them.
    pub fn add_fetched(&mut self, folder: &str, origin: &str) {
        self.facts.fetched.insert(folder.to_owned(), crate::text::without_logins(origin));
    }

    /// Gives the templates from which `installer`'s objects were rendered, so that their lookups are checked.
    pub fn add_chart(&mut self, installer: &Object, chart: Chart) {
        self.facts.charts.push((installer.id.clone(), Arc::new(chart)));
    }

    /// The objects so far.
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }
}

impl Extend<Object> for Install {
    fn extend<I: IntoIterator<Item = Object>>(&mut self, objects: I) {
        self.objects.extend(objects);
    }
}

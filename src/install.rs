//! The input of an analysis.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use crate::Chart;
use crate::catalog::Need;
use crate::object::{Id, Object, kinds};

/// Objects that are installed together, and what is known about how.
#[derive(Clone, Debug, Default)]
pub struct Install {
    pub(crate) objects: Vec<Object>,
    pub(crate) facts: Facts,
}

/// What applies the objects that belong to no HelmRelease, Kustomization or Application.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Installer {
    /// One Helm release.
    Helm,
    /// One Argo CD sync.
    ArgoCd,
    /// `kubectl apply`, which waits for nothing.
    Kubectl,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub namespace: Option<String>,
    pub installer: Option<Installer>,
    pub helm_waits: bool,
    pub gaps: Vec<String>,
    /// Every HelmRelease and Kustomization that will ever exist is among the objects.
    pub whole: bool,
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
    /// The admission request deletes its object.
    pub is_delete: bool,
    /// The objects of the admission request, if this is one. Only knots through them matter.
    pub request: Option<HashSet<Id>>,
}

impl Facts {
    pub fn hides(&self, (group, kind): kinds::Kind<'_>) -> bool {
        self.unreadable.iter().any(|hidden| hidden.0 == group && hidden.1 == kind)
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

    /// Says what applies the loose objects. Without this it is inferred from their annotations.
    pub fn set_installer(&mut self, installer: Installer) {
        self.facts.installer = Some(installer);
    }

    /// Says that Helm runs with `--wait`. Without this, a finding that holds only if it does is a warning.
    pub fn set_helm_waits(&mut self) {
        self.facts.helm_waits = true;
    }

    /// Records something that could not be read.
    pub fn add_gap(&mut self, message: String) {
        self.facts.gaps.push(message);
    }

    /// Says that every HelmRelease and Kustomization that the cluster will ever have is among the objects.
    pub fn set_whole(&mut self) {
        self.facts.whole = true;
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

//! The input of an analysis.

use std::collections::BTreeSet;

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
    /// What the cluster was found to have, beyond the `provided` setting.
    pub provided: Vec<Need>,
    /// The objects of the admission request, if this is one. Only knots through them matter.
    pub request: Option<BTreeSet<Id>>,
}

impl Facts {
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

//! How each tool's installers become objects, a folder for each tool.

pub(crate) mod argocd;
pub(crate) mod flux;
pub(crate) mod helm;
pub(crate) mod helmfile;
pub mod terraform;

use waitknot::Object;
use waitknot_object::kinds::Kind;

use crate::repository::builder::{Builder, Layout};

/// The tools that build from a repository.
pub(crate) const LAYOUTS: [&dyn Layout; 3] = [&flux::Flux, &argocd::ArgoCd, &helmfile::Helmfile];

/// In the order in which summaries count them.
const BUILDERS: [&dyn Builder; 6] = [
    &flux::kustomization::Kustomization,
    &flux::release::HelmRelease,
    &flux::resource_set::ResourceSet,
    &argocd::Application,
    &argocd::application_set::ApplicationSet,
    &helmfile::Helmfile,
];

/// The kinds that bring other objects.
pub fn installer_kinds() -> impl Iterator<Item = Kind<'static>> {
    builders().map(|builder| builder.profile().kind)
}

pub(crate) fn builders() -> impl Iterator<Item = &'static dyn Builder> {
    BUILDERS.into_iter()
}

/// `None` for an object that brings no others.
pub(crate) fn builder(object: &Object) -> Option<&'static dyn Builder> {
    builders().find(|builder| object.is(builder.profile().kind))
}

pub(crate) fn is_installer(object: &Object) -> bool {
    builder(object).is_some()
}

/// Whether it is an installer that points at folders.
pub(crate) fn leads(object: &Object) -> bool {
    builder(object).is_some_and(|builder| builder.profile().leads)
}

/// Whether it is an installer of a kind that a cluster reaches from one entry point.
pub(crate) fn needs_entry(object: &Object) -> bool {
    builder(object).is_some_and(|builder| builder.profile().needs_entry)
}

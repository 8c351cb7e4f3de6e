//! The tools that install things, a folder each.

pub(crate) mod argocd;
pub mod flux;
pub mod helm;
mod helmfile;
#[cfg(feature = "terraform")]
pub mod terraform;

use waitknot_object::kinds;

use crate::input::{Applier, Install};
use crate::model::Tools;

/// Helm is last, because the others run it and their marks on an object say more than its own.
pub(crate) const TOOLS: Tools = Tools(&[
    &flux::Flux,
    &argocd::ArgoCd,
    #[cfg(feature = "terraform")]
    &terraform::Terraform,
    &helmfile::Helmfile,
    &helm::Helm,
]);

/// What applies the objects that belong to no installer in the input.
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

impl Install {
    /// Says what applies the loose objects. Without this it is inferred from their annotations.
    pub fn set_installer(&mut self, installer: Installer) {
        self.facts.applier = Some(match installer {
            Installer::Helm => Applier::Run(kinds::HELM_RUN),
            Installer::ArgoCd => Applier::Run(kinds::ARGO_SYNC),
            Installer::Kubectl => Applier::Plain,
        });
    }
}

/// The flag with which a program takes a kubeconfig's context. `None` if it has a server of its own to talk to.
pub(crate) fn context_flag(program: &str) -> Option<&'static str> {
    match program {
        "helm" => Some("--kube-context"),
        "argocd" => None,
        _ => Some("--context"),
    }
}

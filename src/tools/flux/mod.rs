//! Flux: HelmReleases, Kustomizations and their sources, and the Flux Operator's ResourceSets.

mod depends_on;
mod helm_release;
mod kustomization;
mod prerequisites;
mod records;
pub mod resource_set;
mod status;

use std::time::Duration;

use serde_json::Value;
use waitknot_object::kinds::{self, Kind};
use waitknot_object::{Id, Json, Object};

use super::helm;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::input::Facts;
use crate::kubernetes;
use crate::kubernetes::readiness::{self, Holds};
use crate::model::{Failure, InstallerKind, Marks, Model, ObjectIndex, Step, Tool, View};

const FORCE: &str = "kustomize.toolkit.fluxcd.io/force";
/// The default of the controllers' `--requeue-dependency`.
const DEPENDENCY_RECHECK: Duration = Duration::from_secs(30);
const OWN_EXPRESSION: &Doubt = &Doubt::new(
    DoubtKind::Unevaluated,
    "an entry of healthCheckExprs replaces the health check, and is not evaluated",
);

pub(super) struct Flux;

impl Tool for Flux {
    fn owns(&self, kind: Kind<'_>) -> bool {
        kind.0.ends_with(".toolkit.fluxcd.io") || kind == kinds::RESOURCE_SET
    }

    fn installer_kind(&self, own: &Object) -> Option<&'static dyn InstallerKind> {
        match own.id.kind() {
            kinds::HELM_RELEASE => Some(&helm_release::HelmRelease),
            kinds::KUSTOMIZATION => Some(&kustomization::Kustomization),
            kinds::RESOURCE_SET => Some(&resource_set::ResourceSet),
            _ => None,
        }
    }

    fn stamp(&self, object: &Object) -> Option<Id> {
        [kinds::HELM_RELEASE, kinds::KUSTOMIZATION, kinds::RESOURCE_SET].into_iter().find_map(
            |kind| {
                let [name, namespace] =
                    kinds::row(kind)?.owner_labels.unwrap_or(resource_set::OWNER_LABELS);
                let name = object.label(name)?;
                Some(Id::new(kind, object.label(namespace).unwrap_or(object.namespace()), name))
            },
        )
    }

    /// Flux applies nothing that one of its objects does not describe.
    fn adopt(&self, _: &mut Vec<&mut Object>, _: &Facts) {}

    fn generate(&self, own: &Object, all: &[Object]) -> Vec<Object> {
        if own.is(kinds::RESOURCE_SET) {
            resource_set::expand(own, all.iter()).objects
        } else {
            Vec::new()
        }
    }

    fn mark(&self, object: &Object, marks: &mut Marks) {
        let force = object.annotation(FORCE).or(object.label(FORCE));
        marks.is_recreated |= force.is_some_and(|force| force.eq_ignore_ascii_case("enabled"));
        marks.is_restored |= object.label("kustomize.toolkit.fluxcd.io/name").is_some();
    }

    fn is_ready(&self, own: &Object) -> bool {
        own.condition("Ready").is_some()
    }

    fn has_succeeded(&self, own: &Object) -> bool {
        helm::was_deployed(own)
    }

    fn failure(&self, view: &View, own: ObjectIndex) -> Option<Failure> {
        status::failure(&view[own]).map(|failure| status::after_dependencies(view, own, failure))
    }

    /// These CRDs default `observedGeneration` to -1. An OCI HelmRepository is never reconciled, and has no status.
    fn starts_unready(&self, own: &Object) -> bool {
        own.id.is_any(&[kinds::HELM_RELEASE, kinds::KUSTOMIZATION])
            || (own.group() == kinds::SOURCE_GROUP && own.at("spec.type") != "oci")
    }

    fn add_object(&self, model: &mut Model<'_>, own: ObjectIndex) {
        match model.view[own].id.kind() {
            kinds::HELM_RELEASE => helm_release::add(model, own),
            kinds::KUSTOMIZATION => kustomization::add(model, own),
            kinds::RESOURCE_SET => resource_set::add(model, own),
            (kinds::SOURCE_GROUP, _) => prerequisites::add_source(model, own),
            _ => kubernetes::add(model, own),
        }
    }

    fn add_remaining(&self, _: &mut Model<'_>) {}
}

/// The Secret or ConfigMap through which an installer reaches another cluster.
fn kube_config(installer: &Object) -> Option<(Kind<'static>, &str)> {
    let config = installer.at("spec.kubeConfig");
    let secret = config.text("secretRef.name").map(|name| (kinds::SECRET, name));
    secret.or_else(|| Some((kinds::CONFIG_MAP, config.text("configMapRef.name")?)))
}

fn remote_cluster(installer: &Object) -> Option<String> {
    kube_config(installer)
        .map(|(kind, name)| Id::new(kind, installer.namespace(), name).to_string())
}

fn is_served((group, _): Kind<'_>) -> bool {
    // Where the Flux Operator's kinds are used, it has usually installed Flux.
    group.ends_with(".fluxcd.io") || group == kinds::RESOURCE_SET.0
}

fn owner_labels(installer: &Object) -> Vec<(String, String)> {
    let label = |key, value: &str| (format!("{}/{key}", installer.group()), value.to_owned());
    vec![label("name", installer.name()), label("namespace", installer.namespace())]
}

/// An installer's `healthCheckExprs` say when a custom resource is ready, in place of kstatus.
fn kstatus(model: &Model<'_>, object: &Object, installer: &Object) -> Holds {
    let is_checked = |check: &Value| {
        check.text("kind").is_none_or(|kind| kind == object.kind())
            && check.text("apiVersion").map(kinds::group_of) == Some(object.group())
    };
    match readiness::kstatus(model, object) {
        holds if !installer.items("spec.healthCheckExprs").iter().any(is_checked) => holds,
        // People write one for a custom resource in order to wait for it, and for another kind in order not to.
        Holds::Maybe(..) => Holds::Until(Step::Ready),
        Holds::Until(step) => Holds::Maybe(step, OWN_EXPRESSION),
        Holds::No => Holds::No,
    }
}

//! Which kinds have a health check in this Argo CD.

use waitknot_object::{Json, Object, kinds};

use crate::kubernetes::readiness::{Holds, is_replaced_on_delete, until_ready};
use crate::model::{Model, Step, View};

/// How long a wave waits for an object.
pub(super) fn holds(model: &Model<'_>, object: &Object, _: &Object) -> Holds {
    let holds = match object.id.kind() {
        kinds::APPLICATION => return until_ready(is_customised(model.view, object)),
        kinds::DAEMON_SET => until_ready(!is_replaced_on_delete(object)),
        kinds::DEPLOYMENT | kinds::STATEFUL_SET | kinds::JOB | kinds::POD | kinds::CLAIM | kinds::API_SERVICE => {
            Holds::Until(Step::Ready)
        }
        kinds::HELM_RELEASE | kinds::KUSTOMIZATION => Holds::Until(Step::Ready),
        kinds::SERVICE if object.at("spec.type") == "LoadBalancer" => Holds::Until(Step::Addressed),
        kinds::INGRESS => Holds::Until(Step::Addressed),
        kind => until_ready(model.catalog.kind(kind).is_some_and(|known| known.argocd_health)),
    };
    // People replace a built-in check in order to be rid of its wait.
    let is_excused = || {
        object.annotation("argocd.argoproj.io/ignore-healthcheck") == Some("true") || is_customised(model.view, object)
    };
    if holds == Holds::No || is_excused() { Holds::No } else { holds }
}

/// Whether `argocd-cm` in the input gives the kind a health check of its own.
fn is_customised(view: &View, object: &Object) -> bool {
    let name = |separator| match object.group() {
        "" => object.kind().to_owned(),
        group => format!("{group}{separator}{}", object.kind()),
    };
    let customises = |config: &Object| {
        let in_one_key = config.at("data")["resource.customizations"].as_str().unwrap_or_default();
        !config.at("data")[format!("resource.customizations.health.{}", name('_'))].is_null()
            || (in_one_key.contains("health.lua") && in_one_key.lines().any(|line| line.trim_end() == name('/') + ":"))
    };
    view.namesakes(kinds::CONFIG_MAP, "argocd-cm").map(|config| &view[config]).any(customises)
}

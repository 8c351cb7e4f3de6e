//! Which kinds have a health check in this Argo CD.

use waitknot_object::{Json, Object, kinds};

use super::overrides::Overrides;
use crate::kubernetes::readiness::{Holds, is_replaced_on_delete, until_ready};
use crate::model::{Model, Step};

const BUNDLED_CHECKS: &str = include_str!("bundled_checks.txt");

/// How long a wave waits for an object.
pub(super) fn holds(model: &Model<'_>, object: &Object, _: &Object) -> Holds {
    let overrides = model.remember(|| Overrides::of(model.view));
    match (object.id.kind(), overrides.script_for(object.id.kind())) {
        (kinds::APPLICATION, Some(script)) if script.contains("operationState") => {
            Holds::Until(Step::Ready)
        }
        (kinds::APPLICATION, Some(script)) if script.contains("status.health") => {
            Holds::Until(Step::Healthy)
        }
        // People replace a built-in check in order to be rid of its wait.
        (kinds::APPLICATION, _) | (_, Some(_)) => Holds::No,
        (kinds::DAEMON_SET, _) => until_ready(!is_replaced_on_delete(object)),
        (
            kinds::DEPLOYMENT
            | kinds::STATEFUL_SET
            | kinds::JOB
            | kinds::POD
            | kinds::CLAIM
            | kinds::API_SERVICE,
            _,
        ) => Holds::Until(Step::Ready),
        (kinds::HELM_RELEASE | kinds::KUSTOMIZATION, _) => Holds::Until(Step::Ready),
        (kinds::SERVICE, _) if object.at("spec.type") == "LoadBalancer" => {
            Holds::Until(Step::Addressed)
        }
        (kinds::INGRESS, _) => Holds::Until(Step::Addressed),
        (kind, _) => until_ready(
            is_bundled(kind) || model.catalog.kind(kind).is_some_and(|known| known.argocd_health),
        ),
    }
}

/// Whether Argo CD ships a check that waits for the kind's controller.
pub(super) fn is_bundled((group, kind): kinds::Kind<'_>) -> bool {
    let kinds_of = |line: &'static str| line.strip_prefix(group)?.strip_prefix(' ');
    !kinds::is_built_in(group)
        && BUNDLED_CHECKS
            .lines()
            .filter_map(kinds_of)
            .any(|all| all.split(' ').any(|one| one == kind))
}

/// The field that makes a workload Suspended, which neither passes its wave nor fails it.
pub(super) fn suspended_by(object: &Object) -> Option<&'static str> {
    let field = match object.id.kind() {
        kinds::DEPLOYMENT => "spec.paused",
        kinds::JOB => "spec.suspend",
        _ => return None,
    };
    object.flag(field).then_some(field)
}

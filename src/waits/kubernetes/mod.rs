//! What Kubernetes itself waits for.

pub(crate) mod budgets;
mod claims;
pub(crate) mod domains;
mod hosts;
pub(crate) mod jobs;
pub(crate) mod nodes;
pub(super) mod readiness;
mod requests;
pub(crate) mod rollouts;
pub(crate) mod services;
pub(super) mod submission;
pub(crate) mod webhooks;
mod workloads;

use super::model::{Certainty, Model};
use super::software;
use super::view::Obj;
use super::wait::Step;
use crate::Evidence;
use crate::catalog::Need;
use crate::object::pod::Pod;
use crate::object::{Json, kinds};

pub(super) fn add(model: &mut Model<'_>, position: Obj) {
    let object = &model.view[position];
    if let Some(need) = Need::of(object) {
        let exists = model.node(position, Step::Exists);
        model.provide(exists, model.view.cluster(position), need, Certainty::Sure(Evidence::Structural));
    }
    match object.id.kind() {
        kinds::MUTATING_WEBHOOKS | kinds::VALIDATING_WEBHOOKS => webhooks::add_configuration(model, position),
        kinds::SERVICE => services::add(model, position),
        kinds::INGRESS => services::add_ingress(model, position),
        kinds::API_SERVICE => services::add_extension(model, position, "spec.service"),
        kinds::CRD if object.items("spec.versions").len() > 1 => {
            services::add_extension(model, position, "spec.conversion.webhook.clientConfig.service");
        }
        kinds::BUDGET => budgets::add(model, position),
        kinds::CLAIM => claims::add(model, position),
        _ => match Pod::of(object) {
            Some(pod) => workloads::add(model, position, pod),
            None => software::resources::add(model, position),
        },
    }
}

/// Whether the control plane makes this object without being asked.
fn is_built_in((_, kind): kinds::Kind<'_>, name: &str) -> bool {
    matches!(
        (kind, name),
        ("Namespace", "default" | "kube-system" | "kube-public" | "kube-node-lease")
            | ("ServiceAccount", "default")
            | ("ConfigMap", "kube-root-ca.crt")
            | ("PriorityClass", "system-node-critical" | "system-cluster-critical")
    )
}

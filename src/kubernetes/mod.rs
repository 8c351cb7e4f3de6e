//! What the API server, the kubelet and the catalog's software wait for.

pub(crate) mod absences;
pub(crate) mod addresses;
pub(crate) mod budgets;
pub(crate) mod builds;
mod claims;
mod cuts;
mod hosts;
pub(crate) mod jobs;
pub(crate) mod live;
pub(crate) mod nodes;
pub(crate) mod readiness;
pub(crate) mod refusals;
mod rights;
pub(crate) mod rollouts;
pub(crate) mod services;
pub(crate) mod software;
pub(crate) mod status;
pub(crate) mod submission;
pub(crate) mod teardown;
pub(crate) mod traffic;
pub(crate) mod webhooks;
mod workloads;

use waitknot_object::pod::Pod;
use waitknot_object::{Json, kinds};

use crate::catalog::Need;
use crate::diagnostic::Evidence;
use crate::model::{Certainty, Model, ObjectIndex, Step};

pub(crate) fn add(model: &mut Model<'_>, position: ObjectIndex) {
    let object = &model.view[position];
    if let Some(need) = Need::of(object) {
        let exists = model.node(position, Step::Exists);
        model.provide(
            exists,
            model.view.cluster(position),
            need,
            Certainty::Sure(Evidence::Structural),
        );
    }
    match object.id.kind() {
        kinds::MUTATING_WEBHOOKS | kinds::VALIDATING_WEBHOOKS => {
            webhooks::add_configuration(model, position)
        }
        kinds::SERVICE => services::add(model, position),
        kinds::INGRESS => services::add_ingress(model, position),
        kinds::API_SERVICE => services::add_extension(model, position, "spec.service"),
        kinds::CRD if object.items("spec.versions").len() > 1 => {
            services::add_extension(
                model,
                position,
                "spec.conversion.webhook.clientConfig.service",
            );
        }
        kinds::UNREAD_CHART | kinds::REMOTE_BASE => software::packages::add_loose(model, position),
        kinds::BUDGET => budgets::add(model, position),
        kinds::CLAIM => claims::add(model, position),
        kinds::POD if model.view.workload_of(position).is_some() => {}
        _ => match Pod::of(object) {
            Some(pod) => workloads::add(model, position, pod),
            None => {
                software::resources::add(model, position);
                software::suppliers::add(model, position);
            }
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

//! What Kubernetes itself waits for.

pub(crate) mod domains;
mod hosts;
pub(crate) mod jobs;
pub(super) mod readiness;
mod requests;
pub(crate) mod services;
pub(super) mod submission;
pub(crate) mod webhooks;
mod workloads;

pub(crate) use workloads::NOT_READY;

use super::model::{Certainty, Model};
use super::software;
use super::view::Obj;
use super::wait::Step;
use crate::Evidence;
use crate::catalog::Need;
use crate::object::pod::Pod;
use crate::object::{Json, kinds};

/// Kinds whose objects others name and cannot do without.
const NAMED_BY_OTHERS: [kinds::Kind<'static>; 6] = [
    kinds::CONFIG_MAP,
    kinds::NAMESPACE,
    kinds::PRIORITY_CLASS,
    kinds::RUNTIME_CLASS,
    kinds::SECRET,
    kinds::SERVICE_ACCOUNT,
];

pub(super) fn add(model: &mut Model<'_>, position: Obj) {
    let object = &model.view[position];
    let mut exists_as = |need| {
        let exists = model.node(position, Step::Exists);
        model.provide(exists, model.view.cluster(position), need, Certainty::Sure(Evidence::Structural));
    };
    match object.id.kind() {
        kind if NAMED_BY_OTHERS.contains(&kind) => exists_as(Need::Object((*object.id).clone())),
        kinds::CRD => {
            if let (Some(group), Some(kind)) = (object.text("spec.group"), object.text("spec.names.kind")) {
                exists_as(Need::Crd { group: group.to_owned(), kind: Some(kind.to_owned()) });
            }
        }
        kinds::MUTATING_WEBHOOKS | kinds::VALIDATING_WEBHOOKS => webhooks::add_configuration(model, position),
        kinds::SERVICE | kinds::API_SERVICE => services::add(model, position),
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

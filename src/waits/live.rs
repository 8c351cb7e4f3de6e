//! What is reached in the cluster as it is: what exists, and what status shows as done.

use std::collections::BTreeSet;

use super::model::Model;
use super::view::{LOCAL, Obj, View};
use super::wait::{Milestone, Step};
use crate::catalog::Need;
use crate::object::{Json, Object, kinds};

pub(super) fn reached(model: &Model<'_>) -> Vec<bool> {
    let view = model.view;
    // An installer or a policy that runs in a cluster has what any pod needs.
    let in_cluster = [kinds::HELM_RELEASE, kinds::KUSTOMIZATION, kinds::APPLICATION, kinds::ARGO_SYNC];
    let hosts = in_cluster.into_iter().flat_map(|kind| view.of_kind(kind)).map(|installer| view.cluster(installer));
    let working: BTreeSet<_> = hosts.chain(view.facts.request.is_some().then_some(LOCAL)).collect();

    let is_reached = |milestone: &Milestone| match milestone {
        Milestone::Has(cluster, Need::Cni | Need::Dns | Need::Nodes | Need::Taint(_)) => working.contains(cluster),
        Milestone::Has(..) => false,
        Milestone::Of(object, step) => is_done(view, *object, *step),
    };
    model.milestones.iter().map(is_reached).collect()
}

pub(super) fn is_done(view: &View, position: Obj, step: Step) -> bool {
    let object = &view[position];
    if !object.stored {
        let is_installed = view.ancestors(position).any(|installer| is_deployed(&view[installer]));
        return is_installed || (step == Step::Exists && is_in_dump(view, position));
    }
    let any = |fields: &[&str]| fields.iter().any(|field| object.int(field).is_some_and(|count| count > 0));
    let is_serving = || any(&["status.readyReplicas", "status.availableReplicas", "status.numberReady"]);
    let is_ready = || match object.id.kind() {
        kinds::DEPLOYMENT | kinds::STATEFUL_SET | kinds::DAEMON_SET => is_serving(),
        kinds::JOB => object.condition("Complete").is_some() || any(&["status.succeeded"]),
        kinds::CLAIM => object.at("status.phase") == "Bound",
        kinds::API_SERVICE => object.condition("Available").is_some(),
        kinds::APPLICATION => object.at("status.health.status") == "Healthy" && is_deployed(object),
        _ => object.condition("Ready").is_some() || object.at("status.phase") == "Succeeded",
    };
    match step {
        Step::Exists => true,
        Step::Started | Step::Ready => is_ready(),
        Step::Gate(_) | Step::Applied | Step::Part(_) => is_deployed(object),
        Step::PodsCreated => {
            object.is(kinds::POD)
                || is_ready()
                || any(&["status.replicas", "status.currentNumberScheduled", "status.active", "status.failed"])
        }
        Step::Running => is_ready() || is_deployed(object) || any(&["status.ready", "status.failed"]),
        Step::Addressed => !object.items("status.loadBalancer.ingress").is_empty(),
        Step::Answers(_) | Step::Replaced | Step::Retired => false,
    }
}

/// An installer that has succeeded once provides what it provides, whatever Ready says now.
fn is_deployed(installer: &Object) -> bool {
    let was_deployed =
        |revision: &serde_json::Value| matches!(revision.text("status"), Some("deployed" | "superseded"));
    installer.condition("Ready").is_some()
        || installer.items("status.history").iter().any(was_deployed)
        || installer.at("status.operationState.phase") == "Succeeded"
        || installer.at("status.sync.status") == "Synced"
}

/// Some kinds never have a status. Beside objects that do, and with no installer to bring them, they exist too.
fn is_in_dump(view: &View, position: Obj) -> bool {
    view.is_live
        && view.facts.request.is_none()
        && view.installer(position).is_none()
        && view[position].group() == kinds::ADMISSION_GROUP
}

//! What is reached in the cluster as it is: what exists, and what status shows as done.

use std::collections::BTreeSet;

use index_vec::IndexVec;
use waitknot_object::{Json, Object, kinds};

use crate::catalog::Need;
use crate::graph::MilestoneIndex;
use crate::model::{LOCAL, Milestone, Model, ObjectIndex, Step, View};

pub(crate) fn reached(model: &Model<'_>) -> IndexVec<MilestoneIndex, bool> {
    let view = model.view;
    // An installer or a policy that runs in a cluster has what any pod needs.
    let runs_in_cluster = |&installer: &ObjectIndex| {
        view.profile(installer).is_some_and(|profile| profile.runs_in_cluster)
    };
    let hosts = view.all().filter(runs_in_cluster).map(|installer| view.cluster(installer));
    let working: BTreeSet<_> = hosts.chain(view.facts.request.is_some().then_some(LOCAL)).collect();

    let is_reached = |milestone: &Milestone| match milestone {
        Milestone::Has(cluster, Need::Cni | Need::Dns | Need::Nodes | Need::Taint(_)) => {
            working.contains(cluster)
        }
        Milestone::Has(..) => false,
        Milestone::Of(object, step) => is_done(view, *object, *step),
    };
    model.milestones.iter().map(is_reached).collect()
}

pub(crate) fn is_done(view: &View, position: ObjectIndex, step: Step) -> bool {
    let object = &view[position];
    if matches!(step, Step::Settled) {
        return false;
    }
    if !object.stored {
        let is_installed =
            view.ancestors(position).any(|installer| is_deployed(view, &view[installer]));
        return is_installed || (step == Step::Exists && is_in_dump(view, position));
    }
    let any = |fields: &[&str]| {
        fields.iter().any(|field| object.int(field).is_some_and(|count| count > 0))
    };
    let is_serving =
        || any(&["status.readyReplicas", "status.availableReplicas", "status.numberReady"]);
    let is_ready = || match object.id.kind() {
        kinds::DEPLOYMENT | kinds::STATEFUL_SET | kinds::DAEMON_SET => is_serving(),
        kinds::JOB => object.condition("Complete").is_some() || any(&["status.succeeded"]),
        kinds::CLAIM => object.at("status.phase") == "Bound",
        kinds::API_SERVICE => object.condition("Available").is_some(),

        _ => match view.tools.owner(object) {
            Some(tool) => tool.is_ready(object),
            None => object.condition("Ready").is_some() || object.at("status.phase") == "Succeeded",
        },
    };
    match step {
        Step::Exists => true,
        Step::Started | Step::Ready | Step::Healthy => is_ready(),
        Step::Gate(_) | Step::Applied | Step::Part(_) => is_deployed(view, object),
        Step::PodsCreated => {
            object.is(kinds::POD)
                || is_ready()
                || any(&[
                    "status.replicas",
                    "status.currentNumberScheduled",
                    "status.active",
                    "status.failed",
                ])
        }
        Step::Running => {
            is_ready() || is_deployed(view, object) || any(&["status.ready", "status.failed"])
        }
        Step::Addressed => !object.items("status.loadBalancer.ingress").is_empty(),
        Step::Answers(_) | Step::Settled | Step::Replaced | Step::Retired => false,
    }
}

/// An installer that has succeeded once provides what it provides, whatever Ready says now.
fn is_deployed(view: &View, installer: &Object) -> bool {
    installer.condition("Ready").is_some()
        || view.tools.owner(installer).is_some_and(|tool| tool.has_succeeded(installer))
}

/// Some kinds never have a status. Beside objects that do, and with no installer to bring them, they exist too.
fn is_in_dump(view: &View, position: ObjectIndex) -> bool {
    view.is_live
        && view.facts.request.is_none()
        && view.installer(position).is_none()
        && view[position].group() == kinds::ADMISSION_GROUP
}

//! Plain failures that status shows. They are roots only where the object waits for nothing else that is stuck.

use super::live;
use super::model::Model;
use super::view::{Obj, View};
use super::wait::{Cause, Scope, Step, Wait};
use crate::diagnostic::{Doubt, DoubtKind};
use crate::object::{Json, Object, kinds};

const MAY_RECOVER: &Doubt = &Doubt::new(DoubtKind::Runtime, "it may recover, or be resumed");

const MAY_BE_OURS: &Doubt = &Doubt::new(DoubtKind::Unread, "something that waitknot could not read may be the cause");
const IS_SUSPENDED: &Doubt = &Doubt::new(DoubtKind::Intent, "it is suspended, so nothing builds it for now");

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Failure {
    Suspended,
    /// Its controller has given up, for this reason.
    Stalled(String),
    /// Its controller keeps trying, and last failed for this reason.
    Failing(String),
    NoReadyPod,
}

pub(super) fn add(model: &mut Model<'_>) {
    let view = model.view;
    // Refusing or warning of a request does not mend a failure, and suspending is how people stop one.
    for object in view.all().filter(|_| view.facts.request.is_none()) {
        let Some(failure) = failure(view, object) else { continue };
        // What a release applied says more than the release's own timeout.
        if view.members(object).iter().any(|&member| {
            member != object && self::failure(view, member).is_some_and(|found| found != Failure::Suspended)
        }) {
            continue;
        }
        let field = if failure == Failure::Suspended { "spec.suspend" } else { "status" };
        let ready = model.node(object, Step::Ready);
        let wait = Wait::structural(Cause::Failed(failure)).at(object, field).during(Scope::LIVE);
        model.wait(ready, Vec::new(), wait.doubted(Some(MAY_RECOVER)));
    }
}

fn failure(view: &View, position: Obj) -> Option<Failure> {
    let object = &view[position];
    let is_flux = object.group().ends_with(".toolkit.fluxcd.io");
    if (!object.stored && !is_flux) || live::is_done(view, position, Step::Ready) {
        return None;
    }
    let unmet = |kind: &str| {
        object.items("status.conditions").iter().find(|found| found["type"] == kind && found["status"] == "False")
    };
    let reason = |condition: &serde_json::Value| condition.text("reason").unwrap_or("no reason given").to_owned();
    match object.id.kind() {
        _ if is_flux && object.flag("spec.suspend") => Some(Failure::Suspended),
        _ if is_flux && object.condition("Stalled").is_some() => {
            object.condition("Stalled").map(|found| Failure::Stalled(reason(found)))
        }
        kinds::DEPLOYMENT | kinds::STATEFUL_SET | kinds::DAEMON_SET => unmet("Progressing")
            .map(|found| Failure::Failing(reason(found)))
            .or(wants_pods(object).then_some(Failure::NoReadyPod)),
        kinds::APPLICATION => {
            let phase =
                object.text("status.operationState.phase").filter(|&phase| phase == "Failed" || phase == "Error");
            phase
                .or(object.text("status.health.status").filter(|&health| health == "Degraded"))
                .map(|state| Failure::Failing(state.to_owned()))
        }
        (group, _) if kinds::is_built_in(group) => None,
        _ => unmet("Ready")
            .map(reason)
            .filter(|reason| !reason.contains("Progressing") && reason != "DependencyNotReady")
            .map(Failure::Failing),
    }
}

fn wants_pods(workload: &Object) -> bool {
    let has_status = workload.int("status.observedGeneration").is_some();
    has_status && workload.int("status.desiredNumberScheduled").unwrap_or(workload.replicas()) > 0
}

/// An installer whose source cannot be built never applies anything.
pub(super) fn add_failed_builds(model: &mut Model<'_>) {
    let view = model.view;
    for (index, (id, failure)) in view.facts.failed_builds.iter().enumerate() {
        for installer in view.given_as(id) {
            let doubt = match view[installer].flag("spec.suspend") {
                true => Some(IS_SUSPENDED),
                false => (!failure.is_certain).then_some(MAY_BE_OURS),
            };
            let started = model.node(installer, Step::Started);
            model.wait(
                started,
                Vec::new(),
                Wait::structural(Cause::FailedBuild(index)).at(installer, "").doubted(doubt),
            );
        }
    }
}

//! Plain failures that status shows. They are roots only where the object waits for nothing else that is stuck.

use serde_json::Value;
use waitknot_object::{Json, Object, kinds};

use super::live;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::model::{Cause, Failure, Model, ObjectIndex, Scope, Step, View, Wait};

const MAY_RECOVER: &Doubt = &Doubt::new(DoubtKind::Runtime, "it may recover, or be resumed");

const MAY_BE_OURS: &Doubt = &Doubt::new(DoubtKind::Unread, "something that waitknot could not read may be the cause");
const IS_SUSPENDED: &Doubt = &Doubt::new(DoubtKind::Intent, "it is suspended, so nothing builds it for now");

pub(crate) fn add(model: &mut Model<'_>) {
    let view = model.view;
    // Refusing or warning of a request does not end a failure, and suspending is how people stop one.
    if view.facts.request.is_some() {
        return;
    }
    for object in view.all() {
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

fn failure(view: &View, position: ObjectIndex) -> Option<Failure> {
    let object = &view[position];
    let failure = match (view.tools.owner(object), object.id.kind()) {
        (Some(tool), _) => tool.failure(object),
        (None, _) if !object.stored => None,
        (None, kinds::DEPLOYMENT | kinds::STATEFUL_SET | kinds::DAEMON_SET) => {
            unmet(object, "Progressing").map(Failure::Failing).or(wants_pods(object).then_some(Failure::NoReadyPod))
        }
        (None, (group, _)) if kinds::is_built_in(group) => None,
        (None, _) => by_ready_condition(object),
    }?;
    (!live::is_done(view, position, Step::Ready)).then_some(failure)
}

/// Waiting its turn is no failure.
pub(crate) fn by_ready_condition(object: &Object) -> Option<Failure> {
    unmet(object, "Ready")
        .filter(|reason| !reason.contains("Progressing") && reason != "DependencyNotReady")
        .map(Failure::Failing)
}

/// The reason of a condition that is `False`.
fn unmet(object: &Object, kind: &str) -> Option<String> {
    object
        .items("status.conditions")
        .iter()
        .find(|found| found["type"] == kind && found["status"] == "False")
        .map(reason)
}

pub(crate) fn reason(condition: &Value) -> String {
    condition.text("reason").unwrap_or("no reason given").to_owned()
}

fn wants_pods(workload: &Object) -> bool {
    let has_status = workload.int("status.observedGeneration").is_some();
    has_status && workload.int("status.desiredNumberScheduled").unwrap_or(workload.replicas()) > 0
}

/// An installer whose source cannot be built never applies anything.
pub(crate) fn add_failed_builds(model: &mut Model<'_>) {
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

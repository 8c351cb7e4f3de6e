//! What is wrong with one object, by its own status and Events.

use serde_json::Value;
use waitknot_object::{Json, Object, kinds};

use super::{events, pods};
use crate::kubernetes::{claims, live};
use crate::model::{Failure, Model, ObjectIndex, Step, Trouble};

/// `None` for an object that is as it should be.
pub(super) fn of(model: &Model<'_>, position: ObjectIndex) -> Option<Failure> {
    let view = model.view;
    let (object, owner) = (&view[position], view.tools.owner(&view[position]));
    if object.stored && super::is_terminating(object) {
        return Some(terminating(object));
    }
    let failure = match (owner, object.id.kind()) {
        (Some(tool), _) => tool.failure(view, position)?,
        (None, _) if !object.stored => return None,
        (None, kinds::POD) => return pods::failure(model, position),
        (None, kinds::DEPLOYMENT | kinds::STATEFUL_SET | kinds::DAEMON_SET) => {
            return of_server(model, position);
        }
        (None, kinds::JOB) => return of_job(model, object),
        (None, kinds::CLAIM) => return of_claim(model, position),
        (None, kinds::API_SERVICE) => {
            Failure::reported(Trouble::Failing, unmet(object, "Available")?)
        }
        (None, kinds::NODE) => Failure::reported(Trouble::Failing, condition(object, "Ready")?),
        (None, (group, _)) if kinds::is_built_in(group) => return None,
        (None, _) => by_ready_condition(object)?,
    };
    (!live::is_done(view, position, Step::Ready)).then(|| with_events(model, object, failure))
}

/// A controller that retries sets its condition anew each time, so the Events know better when it began.
fn with_events(model: &Model<'_>, object: &Object, failure: Failure) -> Failure {
    match events::latest(model, object, &[&failure.reason]) {
        Some(event) => Failure {
            since: failure.since.into_iter().chain(event.since).min(),
            message: failure.message.clone().or(event.message),
            ..failure
        },
        None => failure,
    }
}

/// Waiting its turn is no failure.
pub(crate) fn by_ready_condition(object: &Object) -> Option<Failure> {
    let ready = condition(object, "Ready").filter(|ready| ready["status"] != "True")?;
    let reason = ready.text("reason").unwrap_or_default();
    let is_waiting = ready["status"] != "False"
        || reason.contains("Progressing")
        || reason == "DependencyNotReady";
    let failure =
        Failure::reported(if is_waiting { Trouble::Unready } else { Trouble::Failing }, ready);
    // Ready turns with every retry. Another condition with its reason may have stayed as it was.
    let alike = (object.items("status.conditions").iter())
        .filter(|other| other["status"] == "False" && other["reason"] == ready["reason"]);
    Some(alike.fold(failure, |failure, other| failure.since(&other["lastTransitionTime"])))
}

fn condition<'o>(object: &'o Object, kind: &str) -> Option<&'o Value> {
    object.items("status.conditions").iter().find(|found| found["type"] == kind)
}

fn unmet<'o>(object: &'o Object, kind: &str) -> Option<&'o Value> {
    condition(object, kind).filter(|found| found["status"] == "False")
}

fn terminating(object: &Object) -> Failure {
    let finalizers: Vec<&str> = object.strings("metadata.finalizers").collect();
    let conditions =
        object.items("status.conditions").iter().filter(|found| found["status"] == "True");
    let said: Vec<&str> = match object.is(kinds::NAMESPACE) {
        true => conditions.filter_map(|found| found.text("message")).collect(),
        false => Vec::new(),
    };
    let held = (!finalizers.is_empty())
        .then(|| format!("it has the finalizers {}", finalizers.join(", ")));
    let message = if said.is_empty() { held } else { Some(said.join("; ")) };
    Failure::new(Trouble::Terminating, "Terminating")
        .saying(message.as_deref())
        .since(object.at("metadata.deletionTimestamp"))
}

fn of_server(model: &Model<'_>, position: ObjectIndex) -> Option<Failure> {
    let workload = &model.view[position];
    workload.int("status.observedGeneration")?;
    let wanted = workload.int("status.desiredNumberScheduled").unwrap_or(workload.replicas());
    let made = workload
        .int("status.replicas")
        .or(workload.int("status.currentNumberScheduled"))
        .unwrap_or(0);
    if let Some(refusal) = workload.condition("ReplicaFailure") {
        return Some(Failure::reported(Trouble::Failing, refusal));
    }
    if let Some(deadline) = unmet(workload, "Progressing") {
        return Some(Failure::reported(Trouble::Failing, deadline));
    }
    let refusal =
        if made < wanted { events::latest(model, workload, &["FailedCreate"]) } else { None };
    refusal.or_else(|| {
        let since = unmet(workload, "Available").map_or(
            workload.at("metadata.creationTimestamp"),
            |found| &found["lastTransitionTime"],
        );
        let has_none = wanted > 0 && !live::is_done(model.view, position, Step::Ready);
        // Its pods know better how long it has been so.
        let has_pods = made > 0 && model.view.shows_all(kinds::POD);
        (has_none && !has_pods).then(|| Failure::new(Trouble::Unready, "no ready pod").since(since))
    })
}

/// A Job may take as long as it likes. One that has failed has a rule of its own.
fn of_job(model: &Model<'_>, job: &Object) -> Option<Failure> {
    let has_ended = job.condition("Complete").is_some() || job.condition("Failed").is_some();
    let lacks_pods = !has_ended
        && job.int("status.active").unwrap_or(0) == 0
        && job.int("status.succeeded").unwrap_or(0) == 0;
    if lacks_pods { events::latest(model, job, &["FailedCreate"]) } else { None }
}

fn of_claim(model: &Model<'_>, position: ObjectIndex) -> Option<Failure> {
    let view = model.view;
    let claim = &view[position];
    if claim.at("status.phase") != "Pending" {
        return None;
    }
    let class = claims::class_of(view, view.cluster(position), claim);
    let awaits_a_pod = class
        .is_some_and(|class| view[class].at("volumeBindingMode") == "WaitForFirstConsumer")
        && claim.annotation("volume.kubernetes.io/selected-node").is_none();
    let pending =
        |state, reason| Failure::new(state, reason).since(claim.at("metadata.creationTimestamp"));
    if awaits_a_pod {
        // That is how such a claim rests, unless an installer is waiting for it.
        let is_awaited = view.installer(position).is_some_and(|installer| {
            view.behaviour(installer).awaits_workloads
                && !live::is_done(view, installer, Step::Ready)
        });
        let said = "it binds only once a pod uses it, and nothing in the cluster mounts it";
        let is_unused =
            view.pods_that_may_mount(position).iter().all(|(_, pod)| !pod.workload.stored);
        return (is_awaited && is_unused)
            .then(|| pending(Trouble::Failing, "WaitForFirstConsumer").saying(Some(said)));
    }
    Some(
        events::latest(model, claim, &["ProvisioningFailed", "FailedBinding"])
            .unwrap_or_else(|| pending(Trouble::Unready, "Pending")),
    )
}

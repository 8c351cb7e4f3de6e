//! Why a pod is not ready, by its conditions, its containers' states and its Events.

use serde_json::Value;
use waitknot_object::pod::Pod;
use waitknot_object::{Json, Object, kinds};

use super::events;
use crate::formats::shell::{self, Target};
use crate::kubernetes::services;
use crate::model::domains::ServiceHost;
use crate::model::{Failure, Model, ObjectIndex, Trouble};

/// The reasons of a waiting container that are no failure.
const STARTING: [&str; 2] = ["ContainerCreating", "PodInitializing"];
const SET_UP_FAILURES: [&str; 3] = ["FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox"];

pub(super) fn failure(model: &Model<'_>, position: ObjectIndex) -> Option<Failure> {
    let view = model.view;
    let (pod, workload) =
        (&view[position], view.workload_of(position).map(|workload| &view[workload]));
    let is_replaced = pod.at("status.phase") == "Failed"
        && !pod.items("metadata.ownerReferences").is_empty()
        && workload.is_none_or(|job| {
            !job.is(kinds::JOB)
                || job.condition("Complete").is_some()
                || job.condition("Failed").is_some()
        });
    if is_replaced || matches!(pod.text("status.phase"), None | Some("Succeeded")) {
        return None;
    }
    let condition =
        |kind: &str| pod.items("status.conditions").iter().find(|found| found["type"] == kind);
    let unready_since = condition("Ready")
        .and_then(|ready| ready.get("lastTransitionTime"))
        .unwrap_or(pod.at("metadata.creationTimestamp"));
    let failure = match condition("PodScheduled").filter(|scheduled| scheduled["status"] == "False")
    {
        Some(unscheduled) => Failure::reported(Trouble::Failing, unscheduled),
        // A pod without a probe is ready while its script loops.
        None if pod.condition("Ready").is_some() => {
            looping(model, position)?.since(pod.at("metadata.creationTimestamp"))
        }
        None => of_containers(model, position).since(unready_since),
    };
    Some(match workload {
        Some(set) if is_on_a_reverted_revision(pod, set) => {
            let headline = format!(
                "StatefulSet {} waits for Pod {}, of a revision that it no longer wants",
                set.name(),
                pod.name()
            );
            Failure { headline: Some(headline), ..failure }.remedied(
                "delete the pod: with OrderedReady, a StatefulSet replaces no pod while one is not ready",
                &["kubectl", "delete", "pod", pod.name(), "--namespace", pod.namespace()],
            )
        }
        _ => failure,
    })
}

fn statuses(pod: &Object) -> impl Iterator<Item = &Value> {
    pod.items("status.initContainerStatuses").iter().chain(pod.items("status.containerStatuses"))
}

fn of_containers(model: &Model<'_>, position: ObjectIndex) -> Failure {
    let pod = &model.view[position];
    let has_started = statuses(pod).any(|status| status.at("state.running").is_object());
    let by_event = || if has_started { None } else { events::latest(model, pod, &SET_UP_FAILURES) };
    let found = statuses(pod).find_map(|status| of_container(pod, status)).or_else(by_event);
    found.or_else(|| looping(model, position)).unwrap_or_else(|| {
        let is_unfinished =
            |status: &&Value| !status.flag("ready") && status.at("state.running").is_object();
        let unready = match pod.items("status.initContainerStatuses").iter().find(is_unfinished) {
            Some(init) => Failure::new(Trouble::Unready, "Init").saying(Some(&format!(
                "init container {} has not finished",
                init.text("name").unwrap_or_default()
            ))),
            None => Failure::new(
                Trouble::Unready,
                if has_started { "ContainersNotReady" } else { STARTING[0] },
            )
            .saying(
                events::latest(model, pod, &["Unhealthy"])
                    .and_then(|probe| probe.message)
                    .as_deref(),
            ),
        };
        match statuses(pod).find(is_unfinished).and_then(|status| status.text("name")) {
            Some(container) => with_logs(unready, pod, container, false),
            None => unready,
        }
    })
}

fn of_container(pod: &Object, status: &Value) -> Option<Failure> {
    let (name, waiting) = (status.text("name")?, status.at("state.waiting"));
    let has_crashed = waiting["reason"] == "CrashLoopBackOff";
    let ended = status.at(if has_crashed { "lastState.terminated" } else { "state.terminated" });
    if let Some(code) = ended.int("exitCode").filter(|&code| code != 0 || has_crashed) {
        // What a container wrote as it ended is its own output, and may hold anything.
        let said = format!(
            "container {name} exited with code {code} ({})",
            ended.text("reason").unwrap_or("Error")
        );
        let failure = Failure::new(Trouble::Failing, waiting.text("reason").unwrap_or("Error"))
            .saying(Some(&said));
        return Some(with_logs(failure, pod, name, has_crashed));
    }
    waiting
        .text("reason")
        .filter(|reason| !STARTING.contains(reason))
        .map(|_| Failure::reported(Trouble::Failing, waiting))
}

fn with_logs(failure: Failure, pod: &Object, container: &str, has_restarted: bool) -> Failure {
    let command = [
        "kubectl",
        "logs",
        pod.name(),
        "--namespace",
        pod.namespace(),
        "--container",
        container,
        "--previous",
    ];
    failure.remedied(
        format!("read the log of container {container}"),
        &command[..7 + usize::from(has_restarted)],
    )
}

/// A running container that is proven to loop on a Service which is not there, or has nothing behind it.
fn looping(model: &Model<'_>, position: ObjectIndex) -> Option<Failure> {
    let view = model.view;
    let pod = Pod::of(&view[view.workload_of(position).unwrap_or(position)])?;
    let is_running = |name: &Value| {
        statuses(&view[position])
            .any(|one| one["name"] == *name && one.at("state.running").is_object())
    };
    let running = pod
        .containers()
        .filter(|one| (one.is_init || pod.runs_once()) && is_running(&one.json["name"]));
    let (cluster, namespace) = (view.cluster(position), view[position].namespace());
    running.into_iter().find_map(|container| {
        shell::mentions(&container, namespace)
            .into_iter()
            .filter(|mention| mention.blocking)
            .find_map(|mention| {
                let (Target::Host(host) | Target::Name(host)) = &mention.target else {
                    return None;
                };
                let named = ServiceHost::parse(host, namespace)?;
                // `example.org` has the form of a Service in the namespace `org`.
                let is_in_cluster =
                    host.contains(".svc") || !host.contains('.') || named.namespace == namespace;
                let what =
                    match view.named(cluster, kinds::SERVICE, named.namespace, named.service)[..] {
                        _ if !is_in_cluster || !view.shows_all(kinds::SERVICE) => return None,
                        [] => "there is no such Service",
                        [service]
                            if matches!(mention.target, Target::Host(_))
                                && services::selects_nothing(view, service) =>
                        {
                            "that Service selects no workload"
                        }
                        _ => return None,
                    };
                let said = format!(
                    "container {} loops until it reaches {host}, and {what}",
                    container.json.text("name")?
                );
                Some(Failure::new(Trouble::Failing, "Waiting").saying(Some(&said)))
            })
    })
}

fn is_on_a_reverted_revision(pod: &Object, set: &Object) -> bool {
    let revisions = pod.label("controller-revision-hash").zip(set.text("status.updateRevision"));
    set.is(kinds::STATEFUL_SET)
        && set.at("spec.podManagementPolicy") != "Parallel"
        && set.at("spec.updateStrategy.type") != "OnDelete"
        && set.int("spec.updateStrategy.rollingUpdate.partition").unwrap_or(0) == 0
        && revisions.is_some_and(|(own, wanted)| own != wanted)
}

/// A claim that is not bound says more than the scheduler does. One that waits for its pod says nothing.
pub(super) fn await_claims(model: &mut Model<'_>, position: ObjectIndex) {
    let view = model.view;
    for volume in view[position].items("spec.volumes") {
        let name = volume.text("persistentVolumeClaim.claimName").unwrap_or_default();
        for claim in
            view.named(view.cluster(position), kinds::CLAIM, view[position].namespace(), name)
        {
            if view[claim].at("status.phase") == "Pending" {
                super::awaits(model, position, claim);
            }
        }
    }
}

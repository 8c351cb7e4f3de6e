//! What the status of one of Flux's objects says is wrong.

use std::time::Duration;

use serde_json::Value;
use waitknot_object::{Json, Object, kinds};

use crate::kubernetes::status;
use crate::model::failure::{duration, time};
use crate::model::{Failure, ObjectIndex, Trouble, View};

/// How long a Kustomization that could not apply something is given to try again.
const NEXT_ATTEMPT: Duration = Duration::from_secs(120);

pub(super) fn failure(own: &Object) -> Option<Failure> {
    if own.flag("spec.suspend") {
        return Some(Failure::new(Trouble::Suspended, "Suspended"));
    }
    let reconcile = |flags: &[&'static str]| {
        let kind = if own.is(kinds::HELM_RELEASE) { "helmrelease" } else { "kustomization" };
        [&["flux", "reconcile", kind, own.name(), "--namespace", own.namespace()], flags].concat()
    };
    if let Some(stalled) = own.condition("Stalled") {
        // Its own message only counts the attempts.
        let cause = status::by_ready_condition(own).and_then(|ready| ready.message);
        let failure = Failure::reported(Trouble::Stalled, stalled);
        let failure = Failure { message: cause.or(failure.message.clone()), ..failure };
        return Some(match own.is(kinds::HELM_RELEASE) {
            true => failure.remedied(
                "once the cause is fixed, give it its retries back",
                &reconcile(&["--reset"]),
            ),
            false => failure,
        });
    }
    let mut failure = status::by_ready_condition(own)?;
    // A Kustomization is Progressing during each retry, and only its history shows that the last one failed.
    let last = &own.at("status.history")[0];
    if let Some(reason) =
        last.text("lastReconciledStatus").filter(|reason| !reason.ends_with("Succeeded"))
        && failure.reason != "DependencyNotReady"
    {
        let message = failure.message.filter(|_| failure.state == Trouble::Failing);
        failure = Failure::new(Trouble::Failing, reason)
            .saying(message.as_deref())
            .since(&last["firstReconciled"]);
        // What it lacked, such as a namespace or a CRD, may have come since. Only another attempt shows that.
        let seen_for = time(&last["lastReconciled"]).zip(failure.since);
        if reason == "ReconciliationFailed"
            && seen_for.is_some_and(|(last, first)| last < first + failure.patience.as_secs())
        {
            failure.patience = NEXT_ATTEMPT;
        }
    } else if failure.reason == "Progressing"
        && let Some(attempt) = failed_attempt(own)
    {
        failure = Failure::reported(Trouble::Failing, attempt);
    }
    Some(match failure.state {
        Trouble::Unready => Failure {
            patience: duration(own.at("spec.timeout")).unwrap_or(failure.patience),
            ..failure
        },
        _ if kinds::is_installer(own.id.kind()) => {
            failure.remedied("once the cause is fixed, try it again now", &reconcile(&[]))
        }
        _ => failure,
    })
}

/// A HelmRelease is Progressing during each retry too. An attempt at an older spec says nothing of this one.
fn failed_attempt(release: &Object) -> Option<&Value> {
    release.items("status.conditions").iter().find(|condition| {
        condition["type"] == "Released"
            && condition["status"] == "False"
            && condition["observedGeneration"] == *release.at("metadata.generation")
    })
}

/// Waiting for a dependency is no failure of its own, until Flux has had time to notice that the last one is ready.
pub(super) fn after_dependencies(view: &View, position: ObjectIndex, failure: Failure) -> Failure {
    let own = &view[position];
    if failure.reason != "DependencyNotReady" {
        return failure;
    }
    let dependencies = own.items("spec.dependsOn").iter().flat_map(|dependency| {
        let namespace = dependency.text("namespace").unwrap_or(own.namespace());
        let name = dependency.text("name").unwrap_or_default();
        view.named(view.cluster(position), own.id.kind(), namespace, name)
    });
    let mut since = failure.since;
    for dependency in dependencies {
        match view[dependency].condition("Ready") {
            Some(ready) => since = since.max(time(&ready["lastTransitionTime"])),
            None => return Failure { patience: Duration::MAX, ..failure },
        }
    }
    Failure { since, patience: failure.patience + super::DEPENDENCY_RECHECK, ..failure }
}

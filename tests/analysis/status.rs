//! What a live cluster's status says, and how long it must have said so.

use serde_json::Value;
use waitknot::{Settings, Severity, analyse};

use crate::support::*;

/// The errors and warnings of a scan, this many seconds after the start of 1970.
fn scanned(seconds: u64, objects: &[Value]) -> Vec<String> {
    let mut install = install(objects);
    install.set_time(seconds);
    let findings = analyse(&install, &Settings::default()).findings.into_iter();
    findings.filter(|found| found.severity > Severity::Note).map(|found| found.message).collect()
}

fn at(seconds: u64) -> String {
    format!("'1970-01-01T00:{:02}:{:02}Z'", seconds / 60, seconds % 60)
}

fn condition(kind: &str, status: &str, reason: &str, since: u64) -> String {
    let since = at(since);
    format!(
        "{{type: {kind}, status: '{status}', reason: {reason}, lastTransitionTime: {since}, observedGeneration: 1}}"
    )
}

fn record(revision: u8, status: &str) -> Value {
    let labels = format!("{{owner: helm, name: shop, version: '{revision}', status: {status}}}");
    let metadata =
        format!("{{labels: {labels}, resourceVersion: '1', creationTimestamp: {}}}", at(0));
    object(
        "Secret",
        &format!("sh.helm.release.v1.shop.v{revision}"),
        &format!("metadata: {metadata}"),
    )
}

#[test]
fn a_release_that_keeps_retrying_has_been_failing_since_its_first_attempt() {
    let retrying = |generation: u8, ready: String| {
        let released = condition("Released", "False", "InstallFailed", 0);
        [release("shop", "").and(&format!(
            "{{metadata: {{generation: {generation}}}, status: {{conditions: [{ready}, {released}]}}}}"
        ))]
    };
    let failing = ["HelmRelease shop is failing (InstallFailed)"];
    let just_failed = || condition("Ready", "False", "InstallFailed", 10);
    let under_way = || condition("Ready", "Unknown", "Progressing", 10);
    assert_eq!(scanned(20, &retrying(1, just_failed())), QUIET);
    assert_eq!(scanned(35, &retrying(1, just_failed())), failing);
    assert_eq!(scanned(35, &retrying(1, under_way())), failing);
    assert_eq!(scanned(35, &retrying(2, under_way())), QUIET);
}

#[test]
fn a_kustomization_that_could_not_apply_something_gets_another_attempt() {
    let tried = |reason: &str, last: u64| {
        let (ready, first, last) = (condition("Ready", "False", reason, 0), at(0), at(last));
        let history = format!(
            "{{lastReconciledStatus: {reason}, firstReconciled: {first}, lastReconciled: {last}}}"
        );
        [layer("shop", "").and(&format!("status: {{conditions: [{ready}], history: [{history}]}}"))]
    };
    let failing = ["Kustomization shop is failing (ReconciliationFailed)"];
    assert_eq!(scanned(60, &tried("ReconciliationFailed", 0)), QUIET);
    assert_eq!(scanned(60, &tried("ReconciliationFailed", 40)), failing);
    assert_eq!(scanned(130, &tried("ReconciliationFailed", 0)), failing);
    assert_eq!(scanned(60, &tried("HealthCheckFailed", 0)).len(), 1);
}

#[test]
fn a_failed_helm_release_is_a_root_until_a_later_revision_is_deployed() {
    let failed = ["the last revision of Helm release shop has failed"];
    assert_eq!(scanned(60, &[record(1, "deployed"), record(2, "failed")]), failed);
    assert_eq!(scanned(60, &[record(1, "failed"), record(2, "deployed")]), QUIET);
}

#[test]
fn a_failed_helm_release_leads_to_its_failed_hook_whose_pods_are_gone() {
    let hook =
        workload("Job", "make-key", "").annotated("helm.sh/hook: pre-install").and(&format!(
            "status: {{conditions: [{}]}}",
            condition("Failed", "True", "BackoffLimitExceeded", 0)
        ));
    let found = scanned(60, &[record(1, "failed"), hook]);
    assert!(found.len() == 1 && found[0].starts_with("Job make-key has failed"), "{found:?}");
}

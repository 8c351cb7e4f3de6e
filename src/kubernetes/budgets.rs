//! Disruption budgets that allow no eviction.

use waitknot_object::pod::Pod;
use waitknot_object::selector::demands;
use waitknot_object::{Json, kinds};

use super::readiness::share;
use crate::model::{Cause, Covered, Model, ObjectIndex, Scope, Step, View, Wait};

pub(super) fn add(model: &mut Model<'_>, budget: ObjectIndex) {
    let view = model.view;
    let object = &view[budget];
    let selector = object.at("spec.selector");
    // An operator that owns a budget blocks on purpose, and moves its pods itself.
    if !selector.is_object() || !object.items("metadata.ownerReferences").is_empty() {
        return;
    }
    let mut selected = view.pods_that_may_meet((view.cluster(budget), object.namespace()), demands(selector));
    selected.retain(|(_, pod)| {
        !pod.runs_once() && !pod.workload.is(kinds::POD) && pod.labels().selected_by(selector) != Some(false)
    });
    let (least, most) = selected
        .iter()
        .map(|&(workload, pod)| replica_range(view, workload, pod))
        .fold((0i64, 0i64), |sum, range| (sum.0.saturating_add(range.0), sum.1.saturating_add(range.1)));
    // A drain leaves a DaemonSet's pods alone.
    if selected.iter().any(|(_, pod)| pod.workload.is(kinds::DAEMON_SET)) || (most == 0 && !selected.is_empty()) {
        return;
    }

    let field = if object.at("spec.maxUnavailable").is_null() { "spec.minAvailable" } else { "spec.maxUnavailable" };
    let blocks = |total: i64| {
        let limit = share(object.at(field), total, true);
        total > 0 && limit.is_some_and(|limit| if field == "spec.minAvailable" { limit >= total } else { limit <= 0 })
    };
    let covered = match () {
        () if blocks(i64::from(i32::MAX)) => Covered::Any,
        () if blocks(most) => Covered::Fixed(most),
        () if blocks(least) => Covered::AtLeast(least),
        () => return,
    };
    let wait = Wait::structural(Cause::AllowsNoEviction(covered)).at(budget, field).during(Scope::RESTART);
    let workload = selected.iter().map(|&(workload, _)| workload).max_by_key(|&workload| view.is_requested(workload));
    let drained = model.node(budget, Step::Retired);
    model.wait(drained, Vec::new(), Wait { involves: workload, ..wait });
}

fn replica_range(view: &View, workload: ObjectIndex, pod: Pod<'_>) -> (i64, i64) {
    let Some(scaler) = view.autoscaler(workload) else { return (pod.replicas(), pod.replicas()) };
    let least = scaler.int("spec.minReplicas").or(scaler.int("spec.minReplicaCount")).unwrap_or(1);
    (least, scaler.int("spec.maxReplicas").or(scaler.int("spec.maxReplicaCount")).unwrap_or(i64::from(i32::MAX)))
}

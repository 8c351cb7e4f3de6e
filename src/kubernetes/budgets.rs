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
    let mut selected =
        view.pods_that_may_meet((view.cluster(budget), object.namespace()), demands(selector));
    selected.retain(|(_, pod)| {
        !pod.runs_once()
            && !pod.workload.is(kinds::POD)
            && pod.labels().selected_by(selector) != Some(false)
    });
    let (least, most) = selected
        .iter()
        .map(|&(workload, pod)| replica_range(view, workload, pod))
        .fold((0i64, 0i64), |sum, range| {
            (sum.0.saturating_add(range.0), sum.1.saturating_add(range.1))
        });
    // A drain leaves a DaemonSet's pods alone.
    if selected.iter().any(|(_, pod)| pod.workload.is(kinds::DAEMON_SET))
        || (most == 0 && !selected.is_empty())
    {
        return;
    }

    add_overlap(model, budget, &selected);
    let field = ["spec.maxUnavailable", "spec.minAvailable"]
        .into_iter()
        .find(|field| !object.at(field).is_null());
    // With neither number the controller expects no pods, and then allows no disruption.
    let blocks = |total: i64| match field {
        Some(field @ "spec.minAvailable") => {
            total > 0 && share(object.at(field), total, true) >= Some(total)
        }
        Some(field) => {
            total > 0 && share(object.at(field), total, true).is_some_and(|limit| limit <= 0)
        }
        None => true,
    };
    let is_counted = selected.iter().all(|(_, pod)| !pod.workload.at("spec.replicas").is_string());
    let covered = match () {
        () if blocks(i64::from(i32::MAX)) => Covered::Any,
        () if is_counted && blocks(most) => Covered::Fixed(most),
        () if is_counted && blocks(least) => Covered::AtLeast(least),
        () => return,
    };
    let field = field.unwrap_or("spec");
    let wait =
        Wait::structural(Cause::AllowsNoEviction(covered)).at(budget, field).during(Scope::RESTART);
    let workload = selected
        .iter()
        .map(|&(workload, _)| workload)
        .max_by_key(|&workload| view.is_requested(workload));
    let drained = model.node(budget, Step::Retired);
    model.wait(drained, Vec::new(), Wait { involves: workload, ..wait });
}

/// The API server evicts no pod that two budgets select. Of two, the later one is at fault.
fn add_overlap(model: &mut Model<'_>, budget: ObjectIndex, selected: &[(ObjectIndex, Pod<'_>)]) {
    let view = model.view;
    let others = view.in_namespace(view.cluster(budget), kinds::BUDGET, view[budget].namespace());
    if !view.affords(others.len() * selected.len()) {
        return;
    }
    let selects = |budget: ObjectIndex, pod: &Pod<'_>| {
        let selector = view[budget].at("spec.selector");
        selector.is_object() && pod.labels().selected_by(selector) == Some(true)
    };
    let mut earlier =
        others.filter(|&other| other < budget && view[other].name() != view[budget].name());
    let overlap = earlier.find_map(|other| {
        let (workload, _) =
            selected.iter().find(|(_, pod)| selects(budget, pod) && selects(other, pod))?;
        Some((other, *workload))
    });
    if let Some((other, workload)) = overlap {
        let wait = Wait::structural(Cause::AllowsNoEviction(Covered::AlsoBy(other)))
            .at(budget, "spec.selector");
        let drained = model.node(budget, Step::Retired);
        model.wait(drained, Vec::new(), wait.involving(workload).during(Scope::RESTART));
    }
}

fn replica_range(view: &View, workload: ObjectIndex, pod: Pod<'_>) -> (i64, i64) {
    let Some(scaler) = view.autoscaler(workload) else { return (pod.replicas(), pod.replicas()) };
    let least = scaler.int("spec.minReplicas").or(scaler.int("spec.minReplicaCount")).unwrap_or(1);
    (
        least,
        scaler
            .int("spec.maxReplicas")
            .or(scaler.int("spec.maxReplicaCount"))
            .unwrap_or(i64::from(i32::MAX)),
    )
}

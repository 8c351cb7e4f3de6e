//! Which objects each installer's wait holds for.

use serde_json::Value;
use waitknot_object::{Json, Object, kinds};

use crate::diagnostic::{Doubt, DoubtKind};
use crate::graph::MilestoneIndex;
use crate::model::{Cut, Model, ObjectIndex, Step, Wait};

const STATUS_MAY_BE_LATE: &Doubt = &Doubt::new(
    DoubtKind::Runtime,
    "a custom resource counts as ready until its controller first writes a status",
);

/// How an installer waits.
#[derive(Clone, Copy)]
pub(crate) struct Waiting {
    /// How long it waits for an object, given the installer.
    pub check: fn(&Model<'_>, &Object, &Object) -> Holds,
    /// How long for a Job, where that is a setting of its own.
    pub jobs: Holds,
    /// Why a workload of the catalog's may pass with pods that are not ready, if it lets some pass.
    pub lenience: Option<&'static Doubt>,
    pub doubt: Option<&'static Doubt>,
    /// How to have it not wait.
    pub cut: Option<Cut>,
}

/// Whether an installer waits for an object, and until what.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holds {
    No,
    Maybe(Step, &'static Doubt),
    Until(Step),
}

/// `gate` waits for any one of `objects`, which are all of one kind, if the installer's wait holds for it.
pub(crate) fn add(
    model: &mut Model<'_>,
    gate: MilestoneIndex,
    installer: ObjectIndex,
    objects: &[ObjectIndex],
    waiting: Waiting,
    wait: Wait,
) {
    let view = model.view;
    let Some(object) = objects.first().map(|&first| &view[first]) else { return };
    let holds = if object.is(kinds::JOB) && waiting.jobs != Holds::Until(Step::Ready) {
        waiting.jobs
    } else {
        (waiting.check)(model, object, &view[installer])
    };
    let wait = Wait { cut: wait.cut.or(waiting.cut), ..wait };
    match holds {
        Holds::No => {}
        Holds::Maybe(step, doubt) => {
            model.wait_for(gate, objects, step, wait.doubted(waiting.doubt).doubted(Some(doubt)))
        }
        Holds::Until(step) => model.wait_for(gate, objects, step, wait.doubted(waiting.doubt)),
    }
}

pub(crate) fn until_ready(holds: bool) -> Holds {
    if holds { Holds::Until(Step::Ready) } else { Holds::No }
}

pub(crate) fn is_replaced_on_delete(workload: &Object) -> bool {
    workload.at("spec.updateStrategy.type") == "OnDelete"
}

/// The library that reads status by Kubernetes' conventions.
pub(crate) fn kstatus(model: &Model<'_>, object: &Object) -> Holds {
    match object.id.kind() {
        kinds::DEPLOYMENT => until_ready(!object.flag("spec.paused")),
        kinds::STATEFUL_SET => until_ready(!is_replaced_on_delete(object)),
        kinds::DAEMON_SET | kinds::JOB | kinds::POD | kinds::CLAIM => Holds::Until(Step::Ready),
        _ if model.view.tools.owner(object).is_some_and(|tool| tool.starts_unready(object)) => {
            Holds::Until(Step::Ready)
        }
        kinds::RESOURCE_SET => Holds::Maybe(Step::Ready, STATUS_MAY_BE_LATE),
        kind if model.catalog.kind(kind).is_some() => {
            Holds::Maybe(Step::Running, STATUS_MAY_BE_LATE)
        }
        _ => Holds::No,
    }
}

/// How many of a Deployment's pods a rolling update may take down.
pub(crate) fn max_unavailable(deployment: &Object) -> i64 {
    if deployment.at("spec.strategy.type") == "Recreate" {
        return 0;
    }
    let resolve = |field, round_up| {
        let value = deployment.at("spec.strategy.rollingUpdate").at(field);
        share(value, deployment.replicas(), round_up)
            .unwrap_or_else(|| percent(25, deployment.replicas(), round_up))
    };
    match (resolve("maxUnavailable", false), resolve("maxSurge", true)) {
        (0, 0) => 1,
        (unavailable, _) => unavailable,
    }
}

/// A count, or a percentage of `total`.
pub(crate) fn share(value: &Value, total: i64, round_up: bool) -> Option<i64> {
    value.as_i64().or_else(|| {
        Some(percent(value.as_str()?.strip_suffix('%')?.parse().ok()?, total, round_up))
    })
}

fn percent(percent: i64, total: i64, round_up: bool) -> i64 {
    percent.saturating_mul(total).saturating_add(if round_up { 99 } else { 0 }) / 100
}

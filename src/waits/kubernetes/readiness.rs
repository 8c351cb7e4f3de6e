//! Which objects each installer's wait holds for.

use serde_json::Value;

use crate::diagnostic::{Doubt, DoubtKind};
use crate::graph::Node;
use crate::object::{Json, Object, kinds};
use crate::waits::argocd::health;
use crate::waits::model::Model;
use crate::waits::view::Obj;
use crate::waits::wait::{Step, Wait};

pub(in crate::waits) const WAITERS_DIFFER: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "Helm's legacy wait and its kstatus wait differ on one of these objects, and the input does not say which is used",
);
const MAY_NOT_WAIT_FOR_JOBS: &Doubt =
    &Doubt::new(DoubtKind::Setting, "it holds only if Helm waits for Jobs, as it does with --wait-for-jobs");
const STATUS_MAY_BE_LATE: &Doubt =
    &Doubt::new(DoubtKind::Runtime, "a custom resource counts as ready until its controller first writes a status");
const ONE_NODE_PASSES: &Doubt =
    &Doubt::new(DoubtKind::Runtime, "Helm's legacy wait lets one unready pod of a DaemonSet pass");

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::waits) enum Waiter {
    Legacy,
    Kstatus,
    /// One of the two above.
    EitherHelm,
    ArgoCd,
}

/// How an installer waits.
#[derive(Clone, Copy, Debug)]
pub(in crate::waits) struct Waiting {
    pub waiter: Waiter,
    /// Whether for Jobs too, if that is known.
    pub jobs: Option<bool>,
    pub doubt: Option<&'static Doubt>,
}

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    No,
    Maybe(Step, &'static Doubt),
    Until(Step),
}

/// `gate` waits for any one of `objects`, which are all of one kind, if the installer's wait holds for it.
pub(in crate::waits) fn add(
    model: &mut Model<'_>,
    gate: Node,
    installer: Obj,
    objects: &[Obj],
    waiting: Waiting,
    wait: Wait,
) {
    let view = model.view;
    let Some(object) = objects.first().map(|&first| &view[first]) else { return };
    let is_reconciled = model.catalog.kind(object.id.kind()).is_some();
    let by_kstatus = || kstatus(object, is_reconciled, &view[installer]);
    let holds = match (waiting.waiter, waiting.jobs) {
        (_, Some(false)) if object.is(kinds::JOB) => Holds::No,
        (_, None) if object.is(kinds::JOB) => Holds::Maybe(Step::Ready, MAY_NOT_WAIT_FOR_JOBS),
        (Waiter::Legacy, _) => legacy(object),
        (Waiter::ArgoCd, _) => argo_cd(model, object),
        (Waiter::Kstatus, _) => by_kstatus(),
        (Waiter::EitherHelm, _) => match (legacy(object), by_kstatus()) {
            (one, other) if one == other => one,
            (Holds::Until(step), _) | (_, Holds::Until(step)) => Holds::Maybe(step, WAITERS_DIFFER),
            (Holds::No, maybe) | (maybe, _) => maybe,
        },
    };
    match holds {
        Holds::No => {}
        Holds::Maybe(step, doubt) => {
            model.wait_for(gate, objects, step, wait.doubted(waiting.doubt).doubted(Some(doubt)))
        }
        Holds::Until(step) => model.wait_for(gate, objects, step, wait.doubted(waiting.doubt)),
    }
}

fn until_ready(holds: bool) -> Holds {
    if holds { Holds::Until(Step::Ready) } else { Holds::No }
}

fn is_replaced_on_delete(workload: &Object) -> bool {
    workload.at("spec.updateStrategy.type") == "OnDelete"
}

fn legacy(object: &Object) -> Holds {
    match object.id.kind() {
        kinds::DEPLOYMENT => until_ready(!object.flag("spec.paused") && max_unavailable(object) < object.replicas()),
        kinds::STATEFUL_SET => until_ready(!is_replaced_on_delete(object)),
        kinds::DAEMON_SET if !is_replaced_on_delete(object) => Holds::Maybe(Step::Ready, ONE_NODE_PASSES),
        kinds::SERVICE if object.at("spec.type") == "LoadBalancer" && object.items("spec.externalIPs").is_empty() => {
            Holds::Until(Step::Addressed)
        }
        kind => until_ready([kinds::JOB, kinds::POD, kinds::CLAIM].contains(&kind)),
    }
}

fn kstatus(object: &Object, is_reconciled: bool, installer: &Object) -> Holds {
    let is_checked = |check: &Value| {
        check["kind"] == object.kind() && check.text("apiVersion").map(kinds::group_of) == Some(object.group())
    };
    match object.id.kind() {
        kinds::DEPLOYMENT => until_ready(!object.flag("spec.paused")),
        kinds::STATEFUL_SET => until_ready(!is_replaced_on_delete(object)),
        kinds::DAEMON_SET | kinds::JOB | kinds::POD | kinds::CLAIM => Holds::Until(Step::Ready),
        // Flux's CRDs default `observedGeneration` to -1, so these are never ready by having no status.
        kinds::HELM_RELEASE | kinds::KUSTOMIZATION => Holds::Until(Step::Ready),
        (kinds::SOURCE_GROUP, _) => until_ready(object.at("spec.type") != "oci"),
        _ if is_reconciled && installer.items("spec.healthCheckExprs").iter().any(is_checked) => {
            Holds::Until(Step::Ready)
        }
        _ if is_reconciled => Holds::Maybe(Step::Running, STATUS_MAY_BE_LATE),
        _ => Holds::No,
    }
}

fn argo_cd(model: &Model<'_>, object: &Object) -> Holds {
    let holds = match object.id.kind() {
        kinds::APPLICATION => return until_ready(health::is_customised(model.view, object)),
        kinds::DAEMON_SET => until_ready(!is_replaced_on_delete(object)),
        kinds::DEPLOYMENT | kinds::STATEFUL_SET | kinds::JOB | kinds::POD | kinds::CLAIM | kinds::API_SERVICE => {
            Holds::Until(Step::Ready)
        }
        kinds::HELM_RELEASE | kinds::KUSTOMIZATION => Holds::Until(Step::Ready),
        kinds::SERVICE if object.at("spec.type") == "LoadBalancer" => Holds::Until(Step::Addressed),
        kinds::INGRESS => Holds::Until(Step::Addressed),
        kind => until_ready(model.catalog.kind(kind).is_some_and(|known| known.argocd_health)),
    };
    // People replace a built-in check in order to be rid of its wait.
    let is_excused = || {
        object.annotation("argocd.argoproj.io/ignore-healthcheck") == Some("true")
            || health::is_customised(model.view, object)
    };
    if holds == Holds::No || is_excused() { Holds::No } else { holds }
}

/// How many of a Deployment's pods a rolling update may take down.
pub(in crate::waits) fn max_unavailable(deployment: &Object) -> i64 {
    if deployment.at("spec.strategy.type") == "Recreate" {
        return 0;
    }
    let resolve = |field, round_up| {
        let value = deployment.at("spec.strategy.rollingUpdate").at(field);
        share(value, deployment.replicas(), round_up).unwrap_or_else(|| percent(25, deployment.replicas(), round_up))
    };
    match (resolve("maxUnavailable", false), resolve("maxSurge", true)) {
        (0, 0) => 1,
        (unavailable, _) => unavailable,
    }
}

/// A count, or a percentage of `total`.
pub(in crate::waits) fn share(value: &Value, total: i64, round_up: bool) -> Option<i64> {
    value.as_i64().or_else(|| Some(percent(value.as_str()?.strip_suffix('%')?.parse().ok()?, total, round_up)))
}

fn percent(percent: i64, total: i64, round_up: bool) -> i64 {
    percent.saturating_mul(total).saturating_add(if round_up { 99 } else { 0 }) / 100
}

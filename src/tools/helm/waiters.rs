//! Helm's two ways to wait.

use waitknot_object::{Json, Object, kinds};

use crate::diagnostic::{Doubt, DoubtKind};
use crate::kubernetes::readiness::{Holds, is_replaced_on_delete, max_unavailable, until_ready};
use crate::model::Step;

const WAITERS_DIFFER: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "Helm's legacy wait and its kstatus wait differ on one of these objects, and the input does not say which is used",
);

pub(crate) const LEGACY_MAY_PASS: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "with the chart's defaults, Helm's legacy wait lets this workload pass unready",
);
const ONE_NODE_PASSES: &Doubt =
    &Doubt::new(DoubtKind::Runtime, "Helm's legacy wait lets one unready pod of a DaemonSet pass");

/// Helm 3's wait, which Helm 4 still has.
pub(crate) fn legacy(object: &Object) -> Holds {
    match object.id.kind() {
        kinds::DEPLOYMENT => {
            until_ready(!object.flag("spec.paused") && max_unavailable(object) < object.replicas())
        }
        kinds::STATEFUL_SET => until_ready(!is_replaced_on_delete(object)),
        kinds::DAEMON_SET if !is_replaced_on_delete(object) => {
            Holds::Maybe(Step::Ready, ONE_NODE_PASSES)
        }
        kinds::SERVICE
            if object.at("spec.type") == "LoadBalancer"
                && object.items("spec.externalIPs").is_empty() =>
        {
            Holds::Until(Step::Addressed)
        }
        kind => until_ready([kinds::JOB, kinds::POD, kinds::CLAIM].contains(&kind)),
    }
}

/// Where the input does not say which of the two is used.
pub(crate) fn either(legacy: Holds, kstatus: Holds) -> Holds {
    match (legacy, kstatus) {
        (one, other) if one == other => one,
        (Holds::Until(step), _) | (_, Holds::Until(step)) => Holds::Maybe(step, WAITERS_DIFFER),
        (Holds::No, maybe) | (maybe, _) => maybe,
    }
}

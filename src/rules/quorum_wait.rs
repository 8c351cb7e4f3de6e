//! `quorum-wait`: a pod that is unready without peers that start, or resolve, only once it is ready.

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::model::names::short;
use crate::model::{Cause, DraftEdit, DraftFix};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let model = knot.model;
    let link = knot.link(|cause| matches!(cause, Cause::StartsInOrder | Cause::FindsPeers))?;
    let workload = model.object_of(link.waiter)?;
    let name = short(model, workload);

    // A workload can have both faults, and is free only once both are fixed.
    let (mut faults, mut changes, mut edits, mut prices) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for wait in knot.solution.unmet_waits(link.waiter).map(|id| model.graph.wait(id)) {
        match wait.why.cause {
            Cause::StartsInOrder => {
                faults.push("start only once the first is ready".to_owned());
                changes.push(format!(
                    "recreate {name} with podManagementPolicy: Parallel (delete it with --cascade=orphan)"
                ));
                edits.push(DraftEdit::set(workload, "spec.podManagementPolicy", "Parallel".into()));
                prices.push("its pods start and stop all at once when it is scaled");
            }
            Cause::FindsPeers => {
                let service = model.object_of(*wait.providers.first()?)?;
                faults
                    .push(format!("{} publishes only once they are ready", short(model, service)));
                changes.push(format!(
                    "set publishNotReadyAddresses: true on {}",
                    short(model, service)
                ));
                edits.push(DraftEdit::set(service, "spec.publishNotReadyAddresses", true.into()));
                prices.push("clients of that Service also reach pods that are not ready");
            }
            _ => {}
        }
    }
    let message =
        format!("no pod of {name} is ready without peers that {}", faults.join(", and that "));
    let fix = DraftFix::new(changes.join(", and "), edits).costs(Harm::Alters, prices.join("; "));
    Some(Verdict::new(Rule::QuorumWait, message).about(workload).fixes([fix]))
}

//! `rollout-standoff`: the new pod needs the volume, host port or node that the old pod keeps until then.

use serde_json::json;

use super::Rule;
use super::knot::Knot;
use super::remedies::{Change, Harm, Remedy};
use super::verdict::Verdict;
use super::wording::short;
use crate::waits::Cause;
use crate::waits::kubernetes::rollouts::Exclusive;
use crate::{Scenario, Severity};

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let link = knot.link(|cause| matches!(cause, Cause::Holds(_)))?;
    let (Cause::Holds(held), Some(deployment)) = (link.cause(), knot.model.object_of(link.waiter)) else { return None };
    let name = short(knot.model, deployment);
    let what = match held {
        Exclusive::Volume { .. } => short(knot.model, link.wait.involves?),
        Exclusive::HostPort(port) => format!("host port {port}"),
        Exclusive::Place(_) => "a node".to_owned(),
    };
    let message =
        format!("{name} cannot roll out: its new pod needs {what}, which the old pod keeps until the new one is ready");
    let ceiling = if *held == (Exclusive::Volume { is_likely: false }) { Severity::Note } else { Severity::Warning };
    let set = |field: &str, value| Change::set(deployment, format!("spec.strategy.{field}"), value);
    let remedy = match held {
        Exclusive::Volume { .. } => {
            let changes = [set("type", json!("Recreate")), Change::remove(deployment, "spec.strategy.rollingUpdate")];
            Remedy::new(format!("set spec.strategy.type to Recreate on {name}"), changes)
                .costs(Harm::Alters, "it is down during each rollout")
        }
        _ => {
            let changes = [set("rollingUpdate.maxSurge", json!(0)), set("rollingUpdate.maxUnavailable", json!(1))];
            Remedy::new(format!("give the rolling update of {name} maxSurge: 0 and maxUnavailable: 1"), changes)
                .costs(Harm::Alters, "it runs one pod short during each rollout")
        }
    };
    Some(Verdict::new(Rule::RolloutStandoff, message).during(Scenario::Rollout).at_most(ceiling).fixes([remedy]))
}

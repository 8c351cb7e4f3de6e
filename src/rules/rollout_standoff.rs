//! `rollout-standoff`: the new pod needs the volume, host port or node that the old pod keeps until then.

use serde_json::json;

use super::Rule;
use super::knot::Knot;
use super::remedies::{Edit, Remedy};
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
    let set = |strategy: serde_json::Value| {
        Remedy::new(
            format!("set spec.strategy to {strategy} on {name}"),
            [Edit::Set(deployment, "spec.strategy".into(), strategy.clone())],
        )
    };
    let (recreate, one_by_one) =
        (json!({"type": "Recreate"}), json!({"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}));
    let message =
        format!("{name} cannot roll out: its new pod needs {what}, which the old pod keeps until the new one is ready");
    let ceiling = if *held == (Exclusive::Volume { is_likely: false }) { Severity::Note } else { Severity::Warning };
    let strategy = if matches!(held, Exclusive::Volume { .. }) { recreate } else { one_by_one };
    Some(Verdict::new(Rule::RolloutStandoff, message).during(Scenario::Rollout).at_most(ceiling).fixes([set(strategy)]))
}

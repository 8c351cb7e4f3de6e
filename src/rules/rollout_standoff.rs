//! `rollout-standoff`: the new pod needs the volume, host port or node that the old pod keeps until then.

use serde_json::json;
use waitknot_object::FieldPath;

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::{Rule, Scenario, Severity};
use crate::model::names::short;
use crate::model::{Cause, DraftEdit, DraftFix, Exclusive};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let link = knot.link(|cause| matches!(cause, Cause::Holds(_)))?;
    let (Cause::Holds(held), Some(deployment)) = (link.cause(), knot.model.object_of(link.waiter))
    else {
        return None;
    };
    let name = short(knot.model, deployment);
    let what = match held {
        Exclusive::Volume { .. } => short(knot.model, link.wait.involves?),
        Exclusive::HostPort(port) => format!("host port {port}"),
        Exclusive::Place(_) => "a node".to_owned(),
    };
    let message = format!(
        "{name} cannot roll out: its new pod needs {what}, which the old pod keeps until the new one is ready"
    );
    let ceiling = if *held == (Exclusive::Volume { is_likely: false }) {
        Severity::Note
    } else {
        Severity::Warning
    };
    let set = |field: &str, value| {
        DraftEdit::set(deployment, FieldPath::from("spec.strategy").join(field), value)
    };
    let fix = match held {
        Exclusive::Volume { .. } => {
            let changes = [
                set("type", json!("Recreate")),
                DraftEdit::remove(deployment, "spec.strategy.rollingUpdate"),
            ];
            DraftFix::new(format!("set spec.strategy.type to Recreate on {name}"), changes)
                .costs(Harm::Alters, "it is down during each rollout")
        }
        _ => {
            let changes = [
                set("rollingUpdate.maxSurge", json!(0)),
                set("rollingUpdate.maxUnavailable", json!(1)),
            ];
            DraftFix::new(
                format!("give the rolling update of {name} maxSurge: 0 and maxUnavailable: 1"),
                changes,
            )
            .costs(Harm::Alters, "it runs one pod short during each rollout")
        }
    };
    Some(
        Verdict::new(Rule::RolloutStandoff, message)
            .during(Scenario::Rollout)
            .at_most(ceiling)
            .fixes([fix]),
    )
}

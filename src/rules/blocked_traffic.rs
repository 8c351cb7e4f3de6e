//! `blocked-traffic`: a NetworkPolicy cuts off a connection that something waits for.

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::model::names::{label, short};
use crate::model::{Cause, DraftFix};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, _) = knot.dead_end()?;
    let Cause::Blocked { to } = link.cause() else { return None };
    let (client, policy) = (label(knot.model, link.waiter), short(knot.model, link.wait.involves?));
    let allow = DraftFix::advice(format!(
        "add a rule that allows the connection to {to}; it must name the pod's port"
    ))
    .costs(Harm::Alters, "that traffic is no longer blocked");
    Some(
        Verdict::new(Rule::BlockedTraffic, format!("{policy} cuts {client} off from {to}"))
            .fixes([allow]),
    )
}

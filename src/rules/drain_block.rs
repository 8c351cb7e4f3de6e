//! `drain-block`: a PodDisruptionBudget that allows no eviction.

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::{Rule, Scenario, Severity};
use crate::model::names::short;
use crate::model::{Cause, Covered, DraftEdit, DraftFix};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, budget) = knot.dead_end()?;
    let Cause::AllowsNoEviction(covered) = link.cause() else { return None };
    let name = short(knot.model, budget);
    let (when, ceiling) = match covered {
        Covered::AtLeast(_) => (" while its pods are scaled to their minimum", Severity::Note),
        Covered::Any | Covered::Fixed(_) => ("", Severity::Warning),
        Covered::AlsoBy(other) => {
            let other = short(knot.model, *other);
            let pods = short(knot.model, link.wait.involves?);
            let message = format!(
                "{name} and {other} both select the pods of {pods}, so none of them can be evicted"
            );
            let delete = DraftFix::new(format!("delete {name}"), [DraftEdit::delete(budget)])
                .costs(Harm::Withholds, format!("only {other} then limits disruptions"));
            let verdict = Verdict::new(Rule::DrainBlock, message).during(Scenario::Drain);
            return Some(verdict.at_most(Severity::Warning).fixes([delete]));
        }
    };
    let edits = [
        DraftEdit::remove(budget, "spec.minAvailable"),
        DraftEdit::set(budget, "spec.maxUnavailable", 1.into()),
    ];
    let loosen = DraftFix::new(format!("give {name} maxUnavailable: 1 and no minAvailable"), edits)
        .costs(Harm::Alters, "a drain may take one of its pods down, even the only one");
    let scale = (*covered != Covered::Any).then(|| {
        DraftFix::advice("run more replicas than it demands")
            .costs(Harm::Alters, "more pods to run")
    });
    let message = format!("{name} allows no eviction{when}, so draining a node never ends");
    Some(
        Verdict::new(Rule::DrainBlock, message)
            .during(Scenario::Drain)
            .at_most(ceiling)
            .fixes([loosen])
            .fixes(scale),
    )
}

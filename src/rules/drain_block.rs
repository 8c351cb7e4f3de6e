//! `drain-block`: a disruption budget that allows no eviction.

use super::Rule;
use super::knot::Knot;
use super::remedies::{Edit, Remedy};
use super::verdict::Verdict;
use super::wording::short;
use crate::waits::Cause;
use crate::waits::kubernetes::budgets::Covered;
use crate::{Scenario, Severity};

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, budget) = knot.dead_end()?;
    let Cause::AllowsNoEviction(covered) = link.cause() else { return None };
    let name = short(knot.model, budget);
    let (when, ceiling) = match covered {
        Covered::AtLeast(_) => (" while its pods are scaled to their minimum", Severity::Note),
        Covered::Any | Covered::Fixed(_) => ("", Severity::Warning),
    };
    let edits =
        [Edit::Remove(budget, "spec.minAvailable".into()), Edit::Set(budget, "spec.maxUnavailable".into(), 1.into())];
    let loosen = Remedy::new(format!("give {name} maxUnavailable: 1 and no minAvailable"), edits);
    let scale = (*covered != Covered::Any).then(|| Remedy::new("run more replicas than it demands".into(), []));
    let message = format!("{name} allows no eviction{when}, so draining a node never ends");
    Some(Verdict::new(Rule::DrainBlock, message).during(Scenario::Drain).at_most(ceiling).fixes([loosen]).fixes(scale))
}

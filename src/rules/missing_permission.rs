//! `missing-permission`: a container must make a call that no binding allows its ServiceAccount.

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::model::names::short;
use crate::model::{Cause, DraftFix};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, workload) = knot.dead_end()?;
    let Cause::Calls { what, account } = link.cause() else { return None };
    let message = format!(
        "{} must {what}, and nothing allows ServiceAccount {account} that",
        short(knot.model, workload)
    );
    let grant =
        DraftFix::advice(format!("bind a role to ServiceAccount {account} that lets it {what}"))
            .costs(Harm::Alters, "every pod that runs as that ServiceAccount gets the right");
    Some(Verdict::new(Rule::MissingPermission, message).fixes([grant]))
}

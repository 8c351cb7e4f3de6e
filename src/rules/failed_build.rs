//! `failed-build`: a source that its controller can never build or render.

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::model::names::short;
use crate::model::{Cause, DraftFix};

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, installer) = knot.dead_end()?;
    let Cause::FailedBuild(_) = link.cause() else { return None };
    let message =
        format!("{} cannot be built, and so is never ready", short(knot.model, installer));
    let advice =
        DraftFix::advice("correct its source; the build fails in the same way at every try");
    Some(Verdict::new(Rule::FailedBuild, message).fixes([advice]))
}

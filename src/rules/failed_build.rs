//! `failed-build`: a source that its controller can never build or render.

use super::Rule;
use super::knot::Knot;
use super::remedies::Remedy;
use super::verdict::Verdict;
use super::wording::short;
use crate::waits::Cause;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, installer) = knot.dead_end()?;
    let Cause::FailedBuild(_) = link.cause() else { return None };
    let message = format!("{} cannot be built, and so is never ready", short(knot.model, installer));
    let advice = Remedy::advice("correct its source; the build fails in the same way at every try");
    Some(Verdict::new(Rule::FailedBuild, message).fixes([advice]))
}

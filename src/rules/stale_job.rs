//! `stale-job`: a run-once Job that has failed, is outdated or expires, and is never recreated.

use waitknot_object::pod::Pod;

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::kubernetes::jobs;
use crate::model::names::short;
use crate::model::{Cause, DraftEdit, DraftFix, Goal, ObjectIndex};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, waiter) = knot.dead_end()?;
    let model = knot.model;
    let name = short(model, waiter);
    match link.cause() {
        Cause::JobFailed => failed(knot, waiter),
        Cause::JobOutdated { domain, current } => {
            let message = format!(
                "{name} still waits for a host under {domain}; its operator now uses {current}, but does not replace it"
            );
            Some(Verdict::new(Rule::StaleJob, message).fixes([delete(
                knot,
                waiter,
                "so that its operator makes a new one",
            )]))
        }
        Cause::JobChanged => {
            let replace = model
                .view
                .installer(waiter)
                .map(|installer| model.advise(installer, Goal::ReplaceJob(waiter)));
            let rename = DraftFix::advice(
                "give it a name that changes with its template, or delete the old Job first",
            )
            .costs(Harm::Reorders, "the Job runs again");
            let message = format!(
                "{name} exists with another template, and a Job's template cannot be changed"
            );

            Some(
                Verdict::new(Rule::StaleJob, message)
                    .advised(replace.unwrap_or_default())
                    .fixes([rename]),
            )
        }
        Cause::JobExpired => {
            let job = link.wait.involves?;
            let field = jobs::expiry_field(model.view.tools, &model.view[job])?;
            let message = format!(
                "{name} waits for {}, which is deleted once it has finished",
                short(model, job)
            );
            let fix = DraftFix::new(
                format!("remove {field} from {}", short(model, job)),
                [DraftEdit::remove(job, field)],
            )
            .costs(Harm::Slight, "the finished Job stays in the cluster");
            Some(Verdict::new(Rule::StaleJob, message).about(job).fixes([fix]))
        }
        _ => None,
    }
}

/// A failed Job matters only to what needs it.
fn failed(knot: &Knot<'_>, job: ObjectIndex) -> Option<Verdict> {
    let model = knot.model;
    let owner = jobs::needy_owner(model.catalog, &model.view[job]).map(|(_, owner)| owner);
    let waiter = || knot.fallout().first().map(|&waiter| model.view[waiter].to_string());
    let how = if owner.is_some() {
        "so that its operator makes a new one"
    } else {
        "and create it again once the cause is fixed"
    };
    let needy = owner.or_else(waiter)?;
    let message = format!(
        "{} has failed and is never recreated, and {needy} waits for it",
        short(model, job)
    );
    let mut verdict = Verdict::new(Rule::StaleJob, message).fixes([delete(knot, job, how)]);
    for (domain, _) in jobs::awaited_domains(Pod::of(&model.view[job])?) {
        if model.domains.is_foreign(&domain) == Some(true) {
            verdict = verdict.note(format!(
                "it waited for a host under {domain}, which is not this cluster's domain"
            ));
        }
    }
    Some(verdict)
}

fn delete(knot: &Knot<'_>, job: ObjectIndex, how: &str) -> DraftFix {
    DraftFix::new(format!("delete {}, {how}", knot.model.view[job]), [DraftEdit::delete(job)])
        .costs(Harm::Hazards, "its pods' logs are lost, and its work is done again")
}

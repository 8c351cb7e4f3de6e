//! An admission request and the cluster's context, to a decision.
//!
//! The policy must never be what wedges a cluster. It denies only a request that adds a proven error, and
//! whatever it cannot read or understand it allows, with a warning.

mod change;
mod context;
pub(crate) mod helm;
mod lists;
mod namespaces;
mod neighbourhood;
mod queries;
mod reading;
mod redaction;
pub(crate) mod reply;
mod request;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::collections::HashSet;

use serde_json::Value;
use waitknot_object::{Json, Object};

use crate::analysis;
use crate::diagnostic::{Rule, Scenario, Severity};
use crate::report::{Finding, Identity, Subject};
use crate::settings::Settings;
use crate::tools::TOOLS;
use change::Change;
use context::Context;
use lists::Replies;
use redaction::Redaction;
use request::{Operation, Request};

pub use queries::{Query, queries};

/// How often an analysis is repeated after a get has found something that it took to be absent.
const MOST_ROUNDS: usize = 8;

/// Kubewarden's `kubernetes` host calls.
pub trait Host {
    /// Makes one call, such as `list_resources_all`, with a JSON payload. An error is the host's own text.
    fn call(&self, operation: &str, payload: &[u8]) -> Result<Vec<u8>, String>;
}

/// The answer to an admission request.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// Whether the request goes through.
    pub allowed: bool,
    /// Why it does not. For an audit, also what could not be checked.
    pub message: Option<String>,
    /// One line each. A denial is repeated here, because monitor mode drops the message.
    pub warnings: Vec<String>,
}

impl Decision {
    /// The status code for the host: 500 for an audit that found nothing but could not check everything.
    /// Kubewarden's reports show that as an error, and any other allowed request as a pass.
    pub fn code(&self) -> Option<u16> {
        (self.allowed && self.message.is_some()).then_some(500)
    }

    fn allow(warnings: Vec<String>) -> Self {
        Self { allowed: true, message: None, warnings }
    }
}

/// Judges Kubewarden's `{"request": ..., "settings": ...}`.
pub fn validate(payload: &[u8], host: &dyn Host) -> Decision {
    if waitknot_skim::is_idle(payload) {
        return Decision::allow(Vec::new());
    }
    decide(payload, host, false)
}

fn decide(payload: &[u8], host: &dyn Host, reads_everything: bool) -> Decision {
    let Ok(mut envelope @ Value::Object(_)) = serde_json::from_slice(payload) else {
        return reply::unchecked("the request cannot be read", false);
    };
    let is_audit = Operation::of(&envelope["request"]) == Some(Operation::Audit);
    let settings = match Settings::from_value(&envelope["settings"]) {
        Ok(settings) => settings,
        Err((key, _)) => {
            return reply::unchecked(&format!("the setting {key} is not valid"), is_audit);
        }
    };
    if is_audit && settings.audit_level.is_none() {
        return Decision::allow(Vec::new());
    }
    let decision = Request::new(envelope["request"].take()).and_then(|request| match request {
        Some(request) => judge(&request, &settings, host, reads_everything),
        None => Ok(Decision::allow(Vec::new())),
    });
    decision.unwrap_or_else(|why| reply::unchecked(why, is_audit))
}

/// An error says why the request went unchecked.
fn judge(
    request: &Request,
    settings: &Settings,
    host: &dyn Host,
    reads_everything: bool,
) -> Result<Decision, &'static str> {
    let replies = Replies::default();
    let mut context = Context::new(host, settings, &request.object.id, &replies);
    context.needs_everything = reads_everything;
    let is_release = helm::applies(request);
    let change = match is_release {
        true => helm::change(&request.object, &mut context)?,
        false => reading::can_add_a_wait(request).then(|| Change::of(request)),
    };
    let Some(mut change) = change else { return Ok(Decision::allow(Vec::new())) };
    reading::read_for(&change.arriving, request.operation, &mut context);
    context.take_near(&change)?;
    if is_release {
        helm::meet_stored(&mut change, &context);
    } else {
        change.meet_generated(&context);
    }

    let findings = findings(request, &change, &mut context)?;
    let before = LazyCell::new(|| analysis::find(&change.before(&context), settings).findings);
    let (denied, warned): (Vec<_>, Vec<_>) = findings.into_iter().partition(|finding| {
        request.operation == Operation::Audit
            || (!change.is_upgrade
                && may_deny(finding, request, &context)
                && is_new(finding, &before))
    });
    let mut problems = context.problems.clone();
    if change.charts.iter().any(|(_, chart)| chart.has_met_a_limit()) {
        problems.push(
            "the chart's templates are too large or intricate for all lookups to be checked"
                .to_owned(),
        );
    }
    let has_findings = !denied.is_empty() || !warned.is_empty();
    let redaction = (settings.redact_other_namespaces && has_findings)
        .then(|| Redaction::new(request, change.after(&context), settings));
    Ok(reply::decide(
        &denied,
        &warned,
        &problems,
        request.operation == Operation::Audit,
        redaction.as_ref(),
    ))
}

/// Checks related objects first. If that finds a problem, checks again with all that could affect it.
fn findings(
    request: &Request,
    change: &Change,
    context: &mut Context<'_>,
) -> Result<Vec<Finding>, &'static str> {
    let near = findings_in_view(request, change, context)?;
    if near.is_empty() {
        return Ok(near);
    }
    match context.take_wide() {
        Ok(false) => Ok(near),
        Ok(true) => findings_in_view(request, change, context),
        Err(why) => {
            context.problems.push(why.to_owned());
            Ok(near)
        }
    }
}

/// Analyses again whenever a get shows that something which a finding took to be absent is there.
fn findings_in_view(
    request: &Request,
    change: &Change,
    context: &mut Context<'_>,
) -> Result<Vec<Finding>, &'static str> {
    const TOO_LARGE: &str = "the cluster is too large to compare every pair of objects in time";
    for _ in 0..MOST_ROUNDS {
        let report = analysis::find(&change.after(context), context.settings);
        let (is_partial, mut findings) = (report.is_incomplete(), report.findings);
        if is_partial && !context.problems.iter().any(|problem| problem == TOO_LARGE) {
            context.problems.push(TOO_LARGE.to_owned());
        }
        let assumed: Vec<_> = findings.iter().flat_map(|finding| &finding.assumes_absent).collect();
        if is_partial || !context.finds_any(&assumed) {
            findings.retain(|finding| is_worth_saying(finding, request, change, context));
            return Ok(findings);
        }
    }
    Err("too many of the objects involved already exist")
}

fn is_worth_saying(
    finding: &Finding,
    request: &Request,
    change: &Change,
    context: &Context<'_>,
) -> bool {
    if request.operation == Operation::Audit {
        return context.settings.audit_level.is_some_and(|level| finding.severity >= level);
    }
    match finding.scenario {
        _ if finding.severity == Severity::Note => false,
        scenario if change.is_delete => scenario == Scenario::Teardown,
        // An upgrade runs other hooks than a rebuild would, and finds most of its objects in place.
        scenario if change.is_upgrade => {
            scenario != Scenario::Rebuild && is_confirmed(finding, context)
        }
        _ => true,
    }
}

fn is_confirmed(finding: &Finding, context: &Context<'_>) -> bool {
    finding.assumes_absent.iter().all(|need| context.is_known_absent(need))
}

fn may_deny(finding: &Finding, request: &Request, context: &Context<'_>) -> bool {
    finding.severity == Severity::Error
        // The dependency may be about to arrive, and refusing an object brings no backend back.
        && !matches!(finding.rule, Rule::MissingDependency | Rule::MissingObject | Rule::OrphanedDependent)
        && request.operation != Operation::Delete
        && is_confirmed(finding, context)
        && !has_a_departing_member(finding, context)
        && !is_held_by_a_stored_webhook(finding, context)
        // What could not be read might have shown another provider.
        && context.problems.is_empty()
        && !(request.operation == Operation::Update && runs_through_a_sibling(finding, &request.object, context))
}

/// A knot through an object that is being deleted is about to come apart.
fn has_a_departing_member(finding: &Finding, context: &Context<'_>) -> bool {
    let mut departing =
        context.objects().filter(|object| !object.at("metadata.deletionTimestamp").is_null());
    departing.any(|object| finding.members.contains(&Subject::from(&*object.id)))
}

/// Refusing a backend does nothing about the webhook that locks it out, and the backend may be half of the repair.
fn is_held_by_a_stored_webhook(finding: &Finding, context: &Context<'_>) -> bool {
    let is_stored = |configuration: &Object| Subject::from(&*configuration.id) == finding.subject;
    finding.rule == Rule::WebhookLockout && context.objects().any(is_stored)
}

/// An error that keeps only some members of an earlier one is a repair under way.
fn is_new(finding: &Finding, before: &[Finding]) -> bool {
    let identity = Identity::of(finding);
    let mut errors = before.iter().filter(|earlier| earlier.severity == Severity::Error);
    !errors.any(|earlier| Identity::of(earlier).has_all_members_of(&identity))
}

/// One installer updates its objects one by one, so the other half of its change may be about to arrive.
fn runs_through_a_sibling(finding: &Finding, object: &Object, context: &Context<'_>) -> bool {
    let Some(installer) = TOOLS.stamped_installer(object) else { return false };
    let members: HashSet<&Subject> = finding.members.iter().collect();
    (context
        .objects()
        .filter(|other| other.id != object.id && members.contains(&Subject::from(&*other.id))))
    .any(|other| TOOLS.stamped_installer(other).as_ref() == Some(&installer))
}

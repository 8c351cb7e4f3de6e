//! An admission request and the cluster's context, to a decision.
//!
//! The policy must never be what wedges a cluster. It denies only a request that adds a proven error, and
//! whatever it cannot read or understand it allows, with a warning.

mod change;
mod context;
mod gate;
mod queries;
mod reading;
pub(crate) mod record;
pub(crate) mod reply;
mod request;

use std::cell::LazyCell;
use std::collections::BTreeSet;

use serde_json::Value;

pub use queries::{Query, queries};

use crate::object::{Json, Object};
use crate::report::{Finding, Report, Subject};
use crate::waits::ownership::stamped_installer;
use crate::{Rule, Scenario, Settings, Severity, rules};
use change::Change;
use context::Context;
use request::{Operation, Request};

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
    /// Why it does not.
    pub message: Option<String>,
    /// One line each. A denial is repeated here, because monitor mode drops the message.
    pub warnings: Vec<String>,
}

impl Decision {
    fn allow(warnings: Vec<String>) -> Self {
        Self { allowed: true, message: None, warnings }
    }
}

/// Judges Kubewarden's `{"request": ..., "settings": ...}`.
pub fn validate(payload: &[u8], host: &dyn Host) -> Decision {
    let unchecked = |why: &str| Decision::allow(vec![reply::unchecked(why)]);
    let Ok(mut envelope @ Value::Object(_)) = serde_json::from_slice(payload) else {
        return unchecked("the request cannot be read");
    };
    let settings = match Settings::from_value(&envelope["settings"]) {
        Ok(settings) => settings,
        Err((key, _)) => return unchecked(&format!("the setting {key} is not valid")),
    };
    let decision = Request::new(envelope["request"].take()).and_then(|request| match request {
        Some(request) => judge(&request, &settings, host),
        None => Ok(Decision::allow(Vec::new())),
    });
    decision.unwrap_or_else(unchecked)
}

/// An error says why the request went unchecked.
fn judge(request: &Request, settings: &Settings, host: &dyn Host) -> Result<Decision, &'static str> {
    let mut context = Context::new(host, settings, request.object.id.kind());
    let is_release = gate::applies(request);
    let change = match is_release {
        true => gate::change(&request.object, &mut context)?,
        false => reading::can_add_a_wait(request).then(|| Change::of(request)),
    };
    let Some(mut change) = change else { return Ok(Decision::allow(Vec::new())) };
    reading::read_for(&change.arriving, request.operation, &mut context);
    if is_release {
        change.meet_stored(&context);
    }

    let mut findings = findings(&change, &mut context)?;
    if request.operation == Operation::Audit {
        findings.retain(|finding| settings.audit_level.is_some_and(|level| finding.severity >= level));
        return Ok(reply::decide(request, settings, &findings, &[], &context.problems));
    }
    let is_confirmed = |finding: &Finding| finding.assumes_absent.iter().all(|need| context.is_known_absent(need));
    findings.retain(|finding| match finding.scenario {
        _ if finding.severity == Severity::Note => false,
        scenario if change.is_delete => scenario == Scenario::Teardown,
        // An upgrade runs other hooks than a rebuild would, and finds most of its objects in place.
        scenario if change.is_upgrade => scenario != Scenario::Rebuild && is_confirmed(finding),
        _ => true,
    });
    let before = LazyCell::new(|| rules::find(&change.before(&context), settings).findings);
    let (denied, warned): (Vec<_>, Vec<_>) = findings.into_iter().partition(|finding| {
        !change.is_upgrade && is_confirmed(finding) && may_deny(finding, request, &context) && is_new(finding, &before)
    });
    Ok(reply::decide(request, settings, &denied, &warned, &context.problems))
}

/// Analyses again whenever a get shows that something which a finding took to be absent is there.
fn findings(change: &Change, context: &mut Context<'_>) -> Result<Vec<Finding>, &'static str> {
    for _ in 0..MOST_ROUNDS {
        let Report { findings, is_partial, .. } = rules::find(&change.after(context), context.settings);
        if is_partial {
            context.problems.push("the cluster is too large to compare every pair of objects in time".to_owned());
            return Ok(findings);
        }
        let assumed: Vec<_> = findings.iter().flat_map(|finding| &finding.assumes_absent).collect();
        if !context.finds_any(&assumed) {
            return Ok(findings);
        }
    }
    Err("too many of the objects involved already exist")
}

fn may_deny(finding: &Finding, request: &Request, context: &Context<'_>) -> bool {
    finding.severity == Severity::Error
        && finding.rule != Rule::MissingDependency
        && request.operation != Operation::Delete
        && !has_a_departing_member(finding, context)
        && !is_held_by_a_stored_webhook(finding, context)
        // What could not be read might have shown another provider.
        && context.problems.is_empty()
        && !(request.operation == Operation::Update && runs_through_a_sibling(finding, &request.object, &context.objects))
}

/// A knot through an object that is being deleted is about to come apart.
fn has_a_departing_member(finding: &Finding, context: &Context<'_>) -> bool {
    let mut departing = context.objects.iter().filter(|object| !object.at("metadata.deletionTimestamp").is_null());
    departing.any(|object| finding.members.contains(&Subject::from(&*object.id)))
}

/// Refusing a backend does nothing about the webhook that locks it out, and the backend may be half of the repair.
fn is_held_by_a_stored_webhook(finding: &Finding, context: &Context<'_>) -> bool {
    let is_stored = |configuration: &Object| Subject::from(&*configuration.id) == finding.subject;
    finding.rule == Rule::OrphanedDependent
        || (finding.rule == Rule::WebhookLockout && context.objects.iter().any(is_stored))
}

/// An error that keeps only some members of an earlier one is a repair under way.
fn is_new(finding: &Finding, before: &[Finding]) -> bool {
    !before.iter().filter(|earlier| earlier.rule == finding.rule && earlier.severity == Severity::Error).any(
        |earlier| {
            let known: BTreeSet<&Subject> = earlier.members.iter().collect();
            finding.members.iter().all(|member| known.contains(member))
        },
    )
}

/// One installer updates its objects one by one, so the other half of its change may be about to arrive.
fn runs_through_a_sibling(finding: &Finding, object: &Object, stored: &[Object]) -> bool {
    let Some(installer) = stamped_installer(object) else { return false };
    let members: BTreeSet<&Subject> = finding.members.iter().collect();
    (stored.iter().filter(|other| other.id != object.id && members.contains(&Subject::from(&*other.id))))
        .any(|other| stamped_installer(other).as_ref() == Some(&installer))
}

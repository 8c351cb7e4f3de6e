//! An admission request and the cluster's context, to a decision.
//!
//! The policy must never be what wedges a cluster. It denies only a request that adds a proven error, and
//! whatever it cannot read or understand it allows, with a warning.

mod context;
mod queries;
mod reading;
pub(crate) mod record;
pub(crate) mod reply;
mod request;

use std::cell::LazyCell;
use std::collections::BTreeSet;

use serde_json::Value;

pub use queries::{Query, queries};

use crate::object::{Id, Object};
use crate::report::{Finding, Subject};
use crate::waits::ownership::stamped_installer;
use crate::{Rule, Settings, Severity, rules};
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
    match Request::new(envelope["request"].take()) {
        Ok(Some(request)) if reading::can_add_a_wait(&request) => judge(&request, &settings, host),
        Ok(_) => Decision::allow(Vec::new()),
        Err(why) => unchecked(why),
    }
}

fn judge(request: &Request, settings: &Settings, host: &dyn Host) -> Decision {
    let mut context = Context::new(host, settings, request.object.id.kind());
    let arriving = vec![request.object.clone()];
    reading::read_for(&arriving, request.operation, &mut context);

    let ids: BTreeSet<Id> = arriving.iter().map(|object| (*object.id).clone()).collect();
    let mut findings = Vec::new();
    for round in 1..=MOST_ROUNDS {
        findings = rules::analyse(&context.with(&arriving, &ids), settings).findings;
        findings.retain(|finding| finding.severity > Severity::Note || settings.audit_level == Some(Severity::Note));
        let assumed: Vec<_> = findings.iter().flat_map(|finding| &finding.assumes_absent).collect();
        if !context.finds_any(&assumed) {
            break;
        }
        if round == MOST_ROUNDS {
            return Decision::allow(vec![reply::unchecked("too many of the objects involved already exist")]);
        }
    }

    if request.operation == Operation::Audit {
        findings.retain(|finding| settings.audit_level.is_some_and(|level| finding.severity >= level));
        return reply::decide(request, settings, &findings, &[], &context.problems);
    }
    findings.retain(|finding| finding.severity > Severity::Note);
    let before = LazyCell::new(|| rules::find(&context.with(request.old.as_slice(), &ids), settings));
    let (denied, warned): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| may_deny(finding, request, &context) && is_new(finding, &before));
    reply::decide(request, settings, &denied, &warned, &context.problems)
}

fn may_deny(finding: &Finding, request: &Request, context: &Context<'_>) -> bool {
    finding.severity == Severity::Error
        && finding.rule != Rule::MissingDependency
        && request.operation != Operation::Delete
        // What could not be read might have shown another provider.
        && context.problems.is_empty()
        && finding.assumes_absent.iter().all(|need| context.is_known_absent(need))
        && !(request.operation == Operation::Update && runs_through_a_sibling(finding, &request.object, &context.objects))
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

//! Findings as a Code Quality report, which GitLab shows in merge requests.

use std::fmt;

use serde_json::{Value, json};
use waitknot::text::plain;
use waitknot::{Gap, Severity};

use super::fingerprint::{Fingerprints, hashed};
use super::place::Checkout;
use super::report::Judged;
use super::unread::failures;

pub(super) fn render(
    findings: &[Judged<'_>],
    gaps: &[Gap],
    verbose: bool,
) -> Result<String, fmt::Error> {
    let (checkout, mut fingerprints) = (Checkout::around_here(), Fingerprints::default());
    let mut issues = Vec::new();
    for one in findings.iter().filter(|one| verbose || one.finding.severity > Severity::Note) {
        let fingerprint = fingerprints.next(one.finding, &checkout);
        let severity = match one.finding.severity {
            Severity::Error if !one.known => "critical",
            Severity::Warning if !one.known => "minor",
            _ => "info",
        };
        let place = checkout.anchor(one.finding).map(|place| (place.path, place.line));
        if one.is_shown(verbose) {
            let mut issue =
                issue(one.finding.rule.name(), &one.finding.message, &fingerprint, severity, place);
            issue["content"] = json!({"body": one.description(verbose)?});
            issues.push(issue);
        }
    }
    let unread = |gap: &Gap| issue("unread", &gap.message, &hashed(&gap.message), "major", None);
    issues.extend(failures(gaps).map(unread));
    Ok(format!("{:#}\n", Value::from(issues)))
}

/// GitLab drops an issue that has no path or no line.
fn issue(
    name: &str,
    message: &str,
    fingerprint: &str,
    severity: &str,
    place: Option<(String, Option<u64>)>,
) -> Value {
    let (path, line) = place.unwrap_or((".".to_owned(), None));
    json!({
        "check_name": name,
        "description": plain(message),
        "fingerprint": fingerprint,
        "severity": severity,
        "location": {"path": path, "lines": {"begin": line.unwrap_or(1)}},
    })
}

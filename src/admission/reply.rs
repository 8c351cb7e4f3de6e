//! Findings as the single lines of an admission reply.

use std::fmt::Write;

use super::Decision;
use super::request::Request;
use crate::Settings;
use crate::report::Finding;

/// The API server cuts every warning short once together they pass 4,096 characters.
const MOST_CHARACTERS: usize = 4_000;
const LONGEST_LINE: usize = 1_800;
const MOST_STEPS: usize = 10;

pub(super) fn unchecked(why: &str) -> String {
    one_line(&format!("waitknot: allowed without a full check, because {why}"))
}

pub(super) fn decide(
    request: &Request,
    settings: &Settings,
    denied: &[Finding],
    warned: &[Finding],
    problems: &[String],
) -> Decision {
    let hidden_from = settings.redact_other_namespaces.then_some(request.object.namespace());
    let lines = |findings: &[Finding]| findings.iter().map(|finding| line(finding, hidden_from)).collect::<Vec<_>>();
    let denials = lines(denied);
    let problems = (!problems.is_empty()).then(|| unchecked(&problems.join(", and ")));
    let warnings = fit(problems.into_iter().chain(denials.clone()).chain(lines(warned)).collect());
    Decision { allowed: denials.is_empty(), message: (!denials.is_empty()).then(|| fit(denials).join(" ")), warnings }
}

fn line(finding: &Finding, hidden_from: Option<&str>) -> String {
    let mut text = format!("{}[{}]: ", finding.severity, finding.rule);
    let is_shown = |namespace: &str| hidden_from.is_none_or(|own| namespace == own);
    let (shown, hidden): (Vec<_>, Vec<_>) = finding.members.iter().partition(|member| is_shown(&member.namespace));
    if !hidden.is_empty() {
        let names: Vec<_> =
            shown.iter().take(MOST_STEPS).map(|member| format!("{} {}", member.kind, member.name)).collect();
        let _ = write!(
            text,
            "{}. It involves {}, and {} more outside this namespace.",
            finding.rule.summary(),
            names.join(", "),
            hidden.len()
        );
        return one_line(&text);
    }
    let reasons: Vec<&str> = finding.chain.iter().take(MOST_STEPS).map(|step| step.reason.as_str()).collect();
    let more = if finding.chain.len() > MOST_STEPS { "; and so on" } else { "" };
    let _ = write!(text, "{}. {}{more}.", finding.message, reasons.join("; "));
    one_line(&(text + &best_fix(finding)))
}

/// The sentences that end a reply: the first fix, and its price.
pub(crate) fn best_fix(finding: &Finding) -> String {
    let Some(fix) = finding.fixes.first() else { return String::new() };
    let label = match (fix.advice, fix.verified) {
        (true, _) => "Advice",
        (false, true) => "Fix (verified)",
        (false, false) => "Fix",
    };
    let price = fix.price.as_ref().map(|price| format!(" Price: {price}.")).unwrap_or_default();
    format!(" {label}: {}.{price}", fix.description)
}

/// A warning travels in an HTTP header, and ends up on terminals.
fn one_line(text: &str) -> String {
    text.chars().take(LONGEST_LINE).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// The lines that fit, and a count of the rest.
fn fit(mut lines: Vec<String>) -> Vec<String> {
    let mut total = 0;
    let fitting = lines.iter().take_while(|line| {
        total += line.chars().count();
        total <= MOST_CHARACTERS
    });
    let (kept, all) = (fitting.count(), lines.len());
    if kept < all {
        lines.truncate(kept);
        lines.push(format!("waitknot: {} more findings do not fit here", all - kept));
    }
    lines
}

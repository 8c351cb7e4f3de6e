//! Findings as the single lines of an admission reply.

use std::fmt::Write;

use super::Decision;
use super::redaction::Redaction;
use crate::report::Finding;

/// The API server cuts every warning short once together they pass 4,096 characters.
const MOST_CHARACTERS: usize = 4_000;
const LONGEST_LINE: usize = 1_800;
const MOST_STEPS: usize = 10;

/// Allows a request that could not be judged at all.
pub(super) fn unchecked(why: &str, is_audit: bool) -> Decision {
    let message = is_audit.then(|| audit_error(why));
    Decision { allowed: true, message, warnings: vec![unchecked_warning(why)] }
}

fn unchecked_warning(why: &str) -> String {
    one_line(&format!("waitknot: allowed without a full check, because {why}"))
}

/// Audit reports drop warnings, so there the reason has to be in the message.
fn audit_error(why: &str) -> String {
    one_line(&format!("waitknot: this object was not fully checked, because {why}."))
}

pub(super) fn decide(
    denied: &[Finding],
    warned: &[Finding],
    problems: &[String],
    is_audit: bool,
    redaction: Option<&Redaction>,
) -> Decision {
    let line = |finding: &Finding| match redaction {
        Some(redaction) => redacted_line(finding, redaction),
        None => line(finding),
    };
    let denials: Vec<String> = denied.iter().map(line).collect();
    let why = (!problems.is_empty()).then(|| problems.join(", and "));
    let warnings = why
        .iter()
        .map(|why| unchecked_warning(why))
        .chain(denials.clone())
        .chain(warned.iter().map(line));
    let warnings = fit(warnings.collect());

    let allowed = denials.is_empty();
    let mut message = fit(denials);
    if is_audit {
        message.extend(why.as_deref().map(audit_error));
    }
    Decision { allowed, message: (!message.is_empty()).then(|| message.join(" ")), warnings }
}

fn redacted_line(finding: &Finding, redaction: &Redaction) -> String {
    if let Some(reworded) = redaction.reworded(finding) {
        return line(&reworded);
    }
    let (shown, hidden): (Vec<_>, Vec<_>) =
        finding.members.iter().partition(|member| redaction.may_name(member));
    let names: Vec<_> = shown
        .iter()
        .take(MOST_STEPS)
        .map(|member| format!("{} {}", member.kind, member.name))
        .collect();
    let involved = match (names.join(", "), hidden.len()) {
        (names, _) if names.is_empty() => "only objects outside this namespace".to_owned(),
        (names, 0) => format!("{names}, and depends on objects outside this namespace"),
        (names, count) => format!("{names}, and {count} more outside this namespace"),
    };
    one_line(&format!(
        "{}[{}]: {}. It involves {involved}.",
        finding.severity,
        finding.rule,
        finding.rule.summary()
    ))
}

fn line(finding: &Finding) -> String {
    let mut text = format!("{}[{}]: ", finding.severity, finding.rule);
    let reasons: Vec<&str> =
        finding.chain.iter().take(MOST_STEPS).map(|step| step.reason.as_str()).collect();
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

//! Findings as workflow commands, which GitHub Actions shows as annotations on the lines concerned.

use std::fmt::{self, Write};

use waitknot::text::plain;
use waitknot::{Gap, Severity};

use super::place::Checkout;
use super::report::Judged;
use super::unread::failures;

pub(super) fn write(text: &mut String, findings: &[Judged<'_>], verbose: bool) -> fmt::Result {
    let checkout = Checkout::around_here();
    for one in findings.iter().filter(|one| one.is_shown(verbose)) {
        let command = match one.finding.severity {
            Severity::Error if !one.known => "error",
            Severity::Warning if !one.known => "warning",
            _ => "notice",
        };
        write!(text, "::{command} ")?;
        if let Some(place) = checkout.anchor(one.finding) {
            write!(text, "file={},", property(&place.path))?;
            if let Some(line) = place.line {
                write!(text, "line={line},")?;
            }
        }
        let known = if one.known { " (in the baseline)" } else { "" };
        writeln!(
            text,
            "title=waitknot {}{known}::{}",
            one.finding.rule,
            data(&one.description(verbose)?)
        )?;
    }
    Ok(())
}

pub(super) fn write_failures(text: &mut String, gaps: &[Gap], are_allowed: bool) -> fmt::Result {
    let command = if are_allowed { "warning" } else { "error" };
    failures(gaps).try_for_each(|gap| {
        writeln!(text, "::{command} title=waitknot could not read::{}", data(&plain(&gap.message)))
    })
}

/// On one line, which the runner takes as one command whatever it holds.
fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&plain(text)).replace(':', "%3A").replace(',', "%2C")
}

//! One finding, as text.

use std::fmt::{self, Write};

use waitknot::text::plain;
use waitknot::{Finding, Fix, Location, Severity, Step, Subject};

use super::{BOLD, DIM, GREEN, RED, YELLOW, count};

/// A longer chain is cut short, unless the output is verbose.
const MOST_STEPS: usize = 24;
const MOST_NAMES: usize = 8;

pub fn write_finding(
    text: &mut String,
    finding: &Finding,
    clusters: &[&str],
    verbose: bool,
) -> fmt::Result {
    let style = match finding.severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
        Severity::Note => BOLD,
    };
    writeln!(
        text,
        "{style}{}[{}]{style:#}: {BOLD}{}{BOLD:#}",
        finding.severity,
        finding.rule,
        plain(&finding.message)
    )?;
    if !clusters.is_empty() {
        let (shown, rest) = clusters.split_at(if verbose {
            clusters.len()
        } else {
            clusters.len().min(MOST_NAMES)
        });
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        writeln!(text, "  {DIM}in {}{more}{DIM:#}", plain(&shown.join(", ")))?;
    }
    let shown = if verbose { finding.chain.len() } else { finding.chain.len().min(MOST_STEPS) };
    write_steps(text, &finding.chain[..shown])?;
    if shown < finding.chain.len() {
        writeln!(
            text,
            "  ... and {} (-v shows them)",
            count(finding.chain.len() - shown, "more wait")
        )?;
    }
    if !finding.stuck_behind.is_empty() {
        writeln!(text, "  stuck behind it: {}", names(&finding.stuck_behind))?;
    }
    for fix in &finding.fixes {
        write_fix(text, fix)?;
    }
    for note in &finding.notes {
        writeln!(text, "  {DIM}note: {}{DIM:#}", plain(note))?;
    }
    writeln!(text)
}

/// The first few, by kind and name.
pub fn names(objects: &[Subject]) -> String {
    let name = |one: &Subject| {
        plain(&format!(
            "{} {}",
            one.kind,
            format!("{}/{}", one.namespace, one.name).trim_start_matches('/')
        ))
    };
    let more = (objects.len() > MOST_NAMES).then(|| "and more (the JSON has them)".to_owned());
    objects.iter().take(MOST_NAMES).map(name).chain(more).collect::<Vec<_>>().join(", ")
}

fn write_fix(text: &mut String, fix: &Fix) -> fmt::Result {
    let (style, label) = match (fix.verified, fix.advice) {
        (true, _) => (GREEN, "fix (verified)"),
        (false, false) => (GREEN, "fix (not tried)"),
        (false, true) => (BOLD, "advice"),
    };
    writeln!(text, "  {style}{label}:{style:#} {}", plain(&fix.description))?;
    for (label, detail) in [("price", &fix.price), ("not verified", &fix.unverified)] {
        if let Some(detail) = detail {
            writeln!(text, "      {DIM}{label}: {}{DIM:#}", plain(detail))?;
        }
    }
    fix.commands.iter().try_for_each(|command| writeln!(text, "      {}", plain(command)))
}

pub fn write_steps(text: &mut String, steps: &[Step]) -> fmt::Result {
    for step in steps {
        writeln!(text, "  {}", plain(&step.reason))?;
        let place = place(&step.location);
        if !place.is_empty() {
            writeln!(text, "      {DIM}{}{DIM:#}", plain(&place))?;
        }
    }
    Ok(())
}

pub fn place(location: &Location) -> String {
    let file = location
        .file
        .as_ref()
        .map(|file| location.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")));
    file.into_iter()
        .chain(location.field.as_deref().map(str::to_owned))
        .collect::<Vec<_>>()
        .join("  ")
}

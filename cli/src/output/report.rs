//! A whole report.

use std::collections::HashMap;
use std::fmt::{self, Write};

use anyhow::Result;
use serde::Serialize;
use waitknot::text::plain;
use waitknot::{Finding, Gap, Report, Severity, Subject};

use super::coverage::{Coverage, Ignored};
use super::finding::{Layout, names};
use super::unread::{failures, qualifier, write_gaps};
use super::{DIM, count, github, gitlab, junit, sarif};
use crate::options::{Format, Presentation};

/// `known` says of each finding whether a baseline has it.
pub fn render(
    report: &Report,
    known: &[bool],
    coverage: &Coverage,
    presentation: &Presentation,
) -> Result<String> {
    let findings = judged(report, known);
    let (verbose, mut text) = (presentation.verbose, String::new());
    match presentation.format {
        Format::Json => {
            let complete = !report.is_incomplete();
            return super::json(&Whole {
                findings: &findings,
                unready: &report.unready,
                gaps: &report.gaps,
                complete,
                coverage,
            });
        }
        Format::Sarif => return sarif::render(&findings, &report.gaps, coverage, verbose),
        Format::Gitlab => return Ok(gitlab::render(&findings, &report.gaps, verbose)?),
        Format::Junit => return Ok(junit::render(&findings, &report.gaps, verbose)?),
        Format::Github => {
            github::write(&mut text, &findings, verbose)?;
            github::write_failures(&mut text, &report.gaps, coverage.may_be_incomplete)?;
        }
        Format::Text => {
            let mut layout = Layout::for_people(verbose);
            for one in findings.iter().filter(|one| one.is_shown(verbose)) {
                if one.known {
                    write!(text, "{DIM}(in the baseline){DIM:#} ")?;
                }
                layout.write_finding(&mut text, one.finding, &one.clusters)?;
            }
        }
    }
    write_ending(&mut text, report, known, coverage, verbose)?;
    Ok(text)
}

/// For a program that reads the output, when there was nothing to judge. People get the error alone.
pub fn of_nothing_read(gaps: &[Gap], presentation: &Presentation) -> Result<String> {
    let (mut report, mut text) = (Report::default(), String::new());
    report.gaps = gaps.to_vec();
    match presentation.format {
        Format::Text => {}
        Format::Github => github::write_failures(&mut text, gaps, false)?,
        _ => text = render(&report, &[], &Coverage::default(), presentation)?,
    }
    Ok(text)
}

/// What was not read and what was, then the one line that ends every report.
pub fn write_ending(
    text: &mut String,
    report: &Report,
    known: &[bool],
    coverage: &Coverage,
    verbose: bool,
) -> fmt::Result {
    if !report.unready.is_empty() {
        writeln!(
            text,
            "Not ready, and nothing shows yet whether slow or stuck: {}.",
            names(&report.unready)
        )?;
    }
    for Ignored { rule, message, reason, .. } in coverage.ignored.iter().filter(|_| verbose) {
        writeln!(text, "{DIM}ignored[{rule}]: {} ({}){DIM:#}", plain(message), plain(reason))?;
    }
    write_gaps(text, &report.gaps, verbose)?;
    coverage.write(text, &report.gaps, verbose)?;
    let findings = judged(report, known);
    let of = |severity| {
        findings.iter().filter(|one| !one.known && one.finding.severity == severity).count()
    };
    let old = findings.iter().filter(|one| one.known).count();
    let ignored = match coverage.ignored.len() {
        0 => String::new(),
        some => format!(", {some} ignored"),
    };
    let is_abridged =
        !verbose && (of(Severity::Note) > 0 || report.gaps.len() > failures(&report.gaps).count());
    writeln!(
        text,
        "{}, {}, {}{}{ignored}{}. {}{}.",
        count(of(Severity::Error), "error"),
        count(of(Severity::Warning), "warning"),
        count(of(Severity::Note), "note"),
        qualifier(&report.gaps),
        if old > 0 { format!(", and {old} in the baseline") } else { String::new() },
        coverage.line(&report.gaps),
        if is_abridged { " (-v lists notes and gaps)" } else { "" },
    )
}

fn judged<'a>(report: &'a Report, known: &[bool]) -> Vec<Judged<'a>> {
    let is_known = known.iter().copied().chain(std::iter::repeat(false));
    let (mut all, mut places) = (Vec::<Judged<'a>>::new(), HashMap::new());
    for (finding, known) in report.findings.iter().zip(is_known) {
        // A fault in a shared base has the same chain, in the same lines, in each cluster.
        let steps = finding
            .chain
            .iter()
            .map(|step| (&step.reason, &step.location.file, step.location.line));
        let fault = (
            finding.rule,
            finding.severity as u8,
            known,
            &finding.subject,
            steps.collect::<Vec<_>>(),
        );
        let cluster = finding.cluster.as_deref();
        match places.get(&fault).map(|&at: &usize| &mut all[at]).zip(cluster) {
            Some((first, cluster)) if !first.clusters.contains(&cluster) => {
                first.clusters.push(cluster)
            }
            _ => {
                places.insert(fault, all.len());
                all.push(Judged { finding, known, clusters: Vec::from_iter(cluster) });
            }
        }
    }
    all
}

#[derive(Serialize)]
struct Whole<'a> {
    findings: &'a [Judged<'a>],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unready: &'a [Subject],
    gaps: &'a [Gap],
    /// No gap is a failure to read.
    complete: bool,
    coverage: &'a Coverage,
}

#[derive(Serialize)]
pub(super) struct Judged<'a> {
    #[serde(flatten)]
    pub finding: &'a Finding,
    #[serde(rename = "inBaseline", skip_serializing_if = "std::ops::Not::not")]
    pub known: bool,
    /// All that have it, of which the finding names the first.
    #[serde(skip_serializing_if = "is_at_most_one")]
    pub clusters: Vec<&'a str>,
}

fn is_at_most_one(clusters: &[&str]) -> bool {
    clusters.len() < 2
}

impl Judged<'_> {
    pub fn is_shown(&self, verbose: bool) -> bool {
        verbose || (!self.known && self.finding.severity > Severity::Note)
    }

    /// The finding as the terminal shows it, for a format that has its own place for the severity and the rule.
    pub fn description(&self, verbose: bool) -> Result<String, fmt::Error> {
        let mut styled = String::new();
        Layout::for_programs(verbose).write_finding(&mut styled, self.finding, &self.clusters)?;
        let text = anstream::adapter::strip_str(&styled).to_string();
        let heading = format!("{}[{}]: ", self.finding.severity, self.finding.rule);
        Ok(text.strip_prefix(&heading).unwrap_or(&text).trim_end().to_owned())
    }
}

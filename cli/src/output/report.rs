//! A whole report.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use anyhow::Result;
use serde::Serialize;
use waitknot::text::plain;
use waitknot::{Finding, Gap, Object, Report, Severity};

use super::finding::write_finding;
use super::{DIM, count, github, sarif};
use crate::options::{Format, Presentation};
use waitknot_load::INSTALLERS;

/// What was read.
#[derive(Serialize)]
pub struct Coverage {
    objects: usize,
    installs: Vec<Covered>,
}

/// One cluster, or something else that is installed on its own.
#[derive(Serialize)]
struct Covered {
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    objects: usize,
    /// How many of each kind that installs others.
    installers: BTreeMap<&'static str, usize>,
}

impl Coverage {
    /// From the name and the objects of each install.
    pub fn of<'a>(installs: impl IntoIterator<Item = (&'a str, &'a [Object])>) -> Self {
        let covered = |(name, objects): (&str, &[Object])| {
            let of_kind = |kind| objects.iter().filter(|object| (object.group(), object.kind()) == kind).count();
            let installers =
                INSTALLERS.into_iter().map(|kind| (kind.1, of_kind(kind))).filter(|(_, number)| *number > 0);
            Covered { name: name.to_owned(), objects: objects.len(), installers: installers.collect() }
        };
        let installs: Vec<Covered> =
            installs.into_iter().filter(|(_, objects)| !objects.is_empty()).map(covered).collect();
        Self { objects: installs.iter().map(|install| install.objects).sum(), installs }
    }

    /// `Read 12 objects (2 HelmReleases), with 1 gap`
    pub fn line(&self, gaps: usize) -> String {
        let several =
            if self.installs.len() > 1 { format!(" in {} installs", self.installs.len()) } else { String::new() };
        format!("Read {}{several}, with {}", counted(self.objects, &self.installs), count(gaps, "gap"))
    }
}

fn counted(objects: usize, installs: &[Covered]) -> String {
    let total = |kind| installs.iter().filter_map(|install| install.installers.get(kind)).sum();
    let kinds = INSTALLERS.into_iter().map(|(_, kind)| (kind, total(kind))).filter(|(_, number)| *number > 0);
    let kinds: Vec<String> = kinds.map(|(kind, number)| count(number, kind)).collect();
    count(objects, "object") + &if kinds.is_empty() { String::new() } else { format!(" ({})", kinds.join(", ")) }
}

/// `known` says of each finding whether a baseline has it.
pub fn print_against(report: &Report, known: &[bool], coverage: &Coverage, presentation: &Presentation) -> Result<()> {
    let findings = judged(report, known);
    let (verbose, mut text) = (presentation.verbose, String::new());
    match presentation.format {
        Format::Json => return super::print_json(&Whole { findings: &findings, gaps: &report.gaps, coverage }),
        Format::Sarif => return sarif::print(&findings, &report.gaps, verbose),
        Format::Github => github::write(&mut text, &findings, verbose)?,
        Format::Text => {
            for &Judged { finding, known } in findings.iter().filter(|one| one.is_shown(verbose)) {
                if known {
                    write!(text, "{DIM}(in the baseline){DIM:#} ")?;
                }
                write_finding(&mut text, finding, verbose)?;
            }
        }
    }
    write_ending(&mut text, report, known, coverage, verbose)?;
    super::print(&text)
}

/// The gaps if `verbose`, then the one line that ends every report.
pub fn write_ending(
    text: &mut String,
    report: &Report,
    known: &[bool],
    coverage: &Coverage,
    verbose: bool,
) -> fmt::Result {
    for gap in report.gaps.iter().filter(|_| verbose) {
        writeln!(text, "{DIM}gap:{DIM:#} {}", plain(&gap.message))?;
    }
    for install in coverage.installs.iter().filter(|_| verbose && coverage.installs.len() > 1) {
        let read = counted(install.objects, std::slice::from_ref(install));
        writeln!(text, "{DIM}read:{DIM:#} {}: {read}", plain(&install.name))?;
    }
    let findings = judged(report, known);
    let of = |severity| findings.iter().filter(|one| !one.known && one.finding.severity == severity).count();
    let old = findings.iter().filter(|one| one.known).count();
    let is_abridged = !verbose && (of(Severity::Note) > 0 || !report.gaps.is_empty());
    writeln!(
        text,
        "{}, {}, {}{}. {}{}.",
        count(of(Severity::Error), "error"),
        count(of(Severity::Warning), "warning"),
        count(of(Severity::Note), "note"),
        if old > 0 { format!(", and {old} in the baseline") } else { String::new() },
        coverage.line(report.gaps.len()),
        if is_abridged { " (-v lists notes and gaps)" } else { "" },
    )
}

fn judged<'a>(report: &'a Report, known: &[bool]) -> Vec<Judged<'a>> {
    let is_known = known.iter().copied().chain(std::iter::repeat(false));
    report.findings.iter().zip(is_known).map(|(finding, known)| Judged { finding, known }).collect()
}

#[derive(Serialize)]
struct Whole<'a> {
    findings: &'a [Judged<'a>],
    gaps: &'a [Gap],
    coverage: &'a Coverage,
}

#[derive(Serialize)]
pub(super) struct Judged<'a> {
    #[serde(flatten)]
    pub finding: &'a Finding,
    #[serde(rename = "inBaseline", skip_serializing_if = "std::ops::Not::not")]
    pub known: bool,
}

impl Judged<'_> {
    pub fn is_shown(&self, verbose: bool) -> bool {
        verbose || (!self.known && self.finding.severity > Severity::Note)
    }

    /// The finding as the terminal shows it, for a format that has its own place for the severity and the rule.
    pub fn description(&self, verbose: bool) -> Result<String, fmt::Error> {
        let mut styled = String::new();
        write_finding(&mut styled, self.finding, verbose)?;
        let text = anstream::adapter::strip_str(&styled).to_string();
        let heading = format!("{}[{}]: ", self.finding.severity, self.finding.rule);
        Ok(text.strip_prefix(&heading).unwrap_or(&text).trim_end().to_owned())
    }
}

//! `--diff` and `--fix`.

use std::io::{ErrorKind, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use waitknot::fix::{Plan, Resolution};
use waitknot::text::plain;
use waitknot::{Finding, Severity};
use waitknot_load::Checked;
use waitknot_load::fixing::{Fixer, Fixing, Line, Patch};

use crate::output::{self, BOLD, DIM, GREEN, YELLOW, count};

const UNPROVEN: &str = "it is unproven; with --fail-on warning it is fixed too";

#[derive(clap::Args)]
#[group(id = "fixing", multiple = false)]
pub struct Options {
    /// Print a patch that makes the least harmful fix for each finding, in place of the report
    #[arg(long)]
    pub diff: bool,
    /// Make those fixes in the files, then report what is left
    #[arg(long)]
    pub fix: bool,
}

/// The errors and warnings of a check that the baseline lacks.
pub struct Work<'c> {
    checked: &'c Checked,
    /// The positions of those to fix.
    chosen: Vec<usize>,
    /// Warnings that the input does not prove, and that do not fail the check.
    passed_over: Vec<&'c Finding>,
}

impl<'c> Work<'c> {
    /// `failing` is the least severity that fails the check.
    pub fn of(checked: &'c Checked, known: &[bool], failing: Severity) -> Self {
        let mut work = Self { checked, chosen: Vec::new(), passed_over: Vec::new() };
        for (position, finding) in checked.report.findings.iter().enumerate() {
            if known[position] || finding.severity == Severity::Note {
                continue;
            }
            if finding.is_unproven() && finding.severity < failing {
                work.passed_over.push(finding);
            } else {
                work.chosen.push(position);
            }
        }
        work
    }

    pub fn diff(&self, fixer: &Fixer<'_>) -> Result<()> {
        let (fixing, patch) = fixer.patch(self.checked, &self.chosen)?;
        tell(&fixing.plan, &self.passed_over, "would fix");
        print(patch)
    }

    pub fn fix(&self, fixer: &Fixer<'_>) -> Result<Fixing> {
        let fixing = fixer.write(self.checked, &self.chosen)?;
        tell(&fixing.plan, &self.passed_over, "fixed");
        Ok(fixing)
    }
}

/// Says on standard error what becomes of each finding.
fn tell(plan: &Plan, passed_over: &[&Finding], fixed: &str) {
    let refusal = Resolution::Refused(UNPROVEN.to_owned());
    let planned = plan.outcomes.iter().map(|outcome| (&outcome.finding, &outcome.resolution));
    let mut lines = Vec::new();
    for (finding, resolution) in
        planned.chain(passed_over.iter().map(|&finding| (finding, &refusal)))
    {
        let (style, label, details) = match resolution {
            Resolution::Fixed(fix) => {
                let price = fix.price.iter().map(|price| format!("price: {price}"));
                (GREEN, fixed, [fix.description.clone()].into_iter().chain(price).collect())
            }
            Resolution::Gone => (GREEN, fixed, vec!["another fix ends it too".to_owned()]),
            Resolution::Refused(cause) => {
                let best = finding.fixes.first().map(|fix| format!("by hand: {}", fix.description));
                (YELLOW, "not fixed", [cause.clone()].into_iter().chain(best).collect())
            }
        };
        let cluster =
            finding.cluster.as_ref().map(|name| format!(" (in {name})")).unwrap_or_default();
        let headline =
            plain(&format!("{}[{}]: {}{cluster}", finding.severity, finding.rule, finding.message));
        lines.push(format!("{style}{label}{style:#} {BOLD}{headline}{BOLD:#}"));
        lines.extend(details.iter().map(|detail| format!("  {}", plain(detail))));
    }
    let names: Vec<String> = plan.rewrites.iter().map(|rewrite| plain(&rewrite.file)).collect();
    lines.push(match names.len() {
        0 => format!("{DIM}No file to change.{DIM:#}"),
        files => format!("{DIM}{}: {}{DIM:#}", count(files, "file"), names.join(", ")),
    });
    // With nowhere to report to, the patch and the exit status are all that is left.
    let _ = writeln!(anstream::stderr(), "{}\n", lines.join("\n"));
}

/// A terminal gets text that cannot drive it. Anything else gets the files' own bytes, or the patch would not apply.
fn print(patch: Patch) -> Result<()> {
    if let Some(folder) = patch.folder {
        output::complain("note", &format!("apply the patch in {}", folder.display()));
    }
    if std::io::stdout().is_terminal() {
        let styled = |(kind, line): &(Line, Vec<u8>)| {
            let style = match kind {
                Line::Header => BOLD,
                Line::Remark => DIM,
                Line::Context => Style::new(),
                Line::Removed => AnsiColor::Red.on_default(),
                Line::Added => GREEN,
            };
            format!("{style}{}{style:#}\n", shown(line))
        };
        return output::print(&patch.lines.iter().map(styled).collect::<String>());
    }
    match std::io::stdout()
        .write_all(&patch.lines.into_iter().flat_map(|(_, line)| line).collect::<Vec<u8>>())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the output")
        }
        _ => Ok(()),
    }
}

fn shown(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    line.trim_end_matches(['\r', '\n']).split('\t').map(plain).collect::<Vec<_>>().join("\t")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_terminal_is_shown_escapes_as_text() {
        assert_eq!(super::shown(b"+\tname: \x1b[2J\rx\r\n"), "+\tname: \\u{1b}[2J\\rx");
    }
}

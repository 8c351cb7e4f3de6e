//! `--diff` and `--fix`.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use waitknot::fix::{self, Plan, Resolution};
use waitknot::text::plain;
use waitknot::{Finding, Settings, Severity};

use super::disk::{self, Disk, Replacement};
use super::{Checked, patch};
use crate::output::{BOLD, DIM, GREEN, YELLOW, count};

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

/// The fixes for one check.
pub struct Fixing {
    plan: Plan,
    replacements: Vec<Replacement>,
    /// Warnings that the input does not prove, and that do not fail the check.
    passed_over: Vec<Finding>,
}

impl Fixing {
    /// For the errors and warnings that the baseline lacks.
    pub fn plan(checked: &Checked, settings: &Settings, failing: Severity, options: &Options) -> Result<Self> {
        if options.fix {
            ensure_files(checked)?;
        }
        let mut work: Vec<_> = checked.loaded.iter().map(|one| (&one.install, Vec::new())).collect();
        let mut passed_over = Vec::new();
        for ((finding, &install), &is_known) in
            checked.report.findings.iter().zip(&checked.installs).zip(&checked.known)
        {
            let is_unproven = finding.is_unproven();
            if !is_known && finding.severity > Severity::Note {
                let list =
                    if is_unproven && finding.severity < failing { &mut passed_over } else { &mut work[install].1 };
                list.push(finding.clone());
            }
        }
        let disk = Disk::new(options.diff);
        let plan = fix::plan(&work, settings, &disk);
        let replacements = plan.rewrites.iter().map(|rewrite| disk.replacement(rewrite)).collect::<Result<_>>()?;
        Ok(Self { plan, replacements, passed_over })
    }

    pub fn print_patch(&self) -> Result<()> {
        self.tell("would fix");
        patch::print(&self.replacements)
    }

    /// Writes the files and checks them again. An overlay can undo or spread an edit, and then they are put back.
    pub fn apply(self, before: Checked, check: impl FnOnce() -> Result<Checked>) -> Result<Checked> {
        if self.replacements.is_empty() {
            self.tell("fixed");
            return Ok(before);
        }
        let findings = { before }.report.findings;
        disk::replace(&self.replacements)?;
        let confirm = |after: Checked| match self.plan.objection(&findings, &after.report.findings) {
            Some(objection) => Err(anyhow!(objection)),
            None => Ok(after),
        };
        match check().and_then(confirm) {
            Ok(after) => {
                self.tell("fixed");
                Ok(after)
            }
            Err(error) => {
                disk::replace(&self.replacements.into_iter().map(Replacement::reversed).collect::<Vec<_>>())?;
                Err(error.context("the edited files did not check out, and were put back"))
            }
        }
    }

    /// Says on standard error what becomes of each finding.
    fn tell(&self, fixed: &str) {
        let refusal = Resolution::Refused(UNPROVEN.to_owned());
        let planned = self.plan.outcomes.iter().map(|outcome| (&outcome.finding, &outcome.resolution));
        let mut lines = Vec::new();
        for (finding, resolution) in planned.chain(self.passed_over.iter().map(|finding| (finding, &refusal))) {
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
            let cluster = finding.cluster.as_ref().map(|name| format!(" (in {name})")).unwrap_or_default();
            let headline = plain(&format!("{}[{}]: {}{cluster}", finding.severity, finding.rule, finding.message));
            lines.push(format!("{style}{label}{style:#} {BOLD}{headline}{BOLD:#}"));
            lines.extend(details.iter().map(|detail| format!("  {}", plain(detail))));
        }
        let names: Vec<String> = self.plan.rewrites.iter().map(|rewrite| plain(&rewrite.file)).collect();
        lines.push(match names.len() {
            0 => format!("{DIM}No file to change.{DIM:#}"),
            files => format!("{DIM}{}: {}{DIM:#}", count(files, "file"), names.join(", ")),
        });
        // With nowhere to report to, the patch and the exit status are all that is left.
        let _ = writeln!(anstream::stderr(), "{}\n", lines.join("\n"));
    }
}

/// What came through a pipe can be neither written nor read a second time.
fn ensure_files(checked: &Checked) -> Result<()> {
    let objects = checked.loaded.iter().flat_map(|one| one.install.objects());
    let mut files: Vec<String> = objects.filter_map(|object| object.locate("").file).collect();
    files.dedup();
    for file in files {
        let is_pipe =
            file == "<stdin>" || Path::new(&file).metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        ensure!(!is_pipe, "--fix rewrites files, and {file} is none; give it the files that this came from");
    }
    Ok(())
}

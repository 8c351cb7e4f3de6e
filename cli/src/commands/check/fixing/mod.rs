//! `--diff` and `--fix`.

mod disk;
mod encoding;
mod hunks;
mod patch;
mod trial;
mod writing;

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use waitknot::fix::{self, Plan, Resolution};
use waitknot::text::plain;
use waitknot::{Finding, Install, Settings, Severity};
use waitknot_load::Input;

use super::Checked;
use crate::output::{BOLD, DIM, GREEN, YELLOW, count};
use disk::Disk;
use trial::{Trial, Verdict};
use writing::Replacement;

const UNPROVEN: &str = "it is unproven; with --fail-on warning it is fixed too";
/// Each plan leaves out what spoke against the one before, and may need every build again.
const MOST_PLANS: usize = 8;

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

/// Fixes the errors and warnings of a check that the baseline lacks.
pub struct Fixer<'a> {
    pub input: &'a Input,
    pub settings: &'a Settings,
    /// The least severity that fails the check.
    pub failing: Severity,
    /// Reads and analyses the input again.
    pub check: &'a dyn Fn() -> Result<Checked>,
}

/// Edits that have been tried, and hold.
struct Fixing {
    plan: Plan,
    replacements: Vec<Replacement>,
    /// Warnings that the input does not prove, and that do not fail the check.
    passed_over: Vec<Finding>,
    /// What a check finds with the edits, if there are any.
    after: Option<Checked>,
    /// A finding stays because its edit failed the trial.
    has_failed_edit: bool,
}

impl Fixer<'_> {
    pub fn diff(&self, checked: &Checked) -> Result<()> {
        let fixing = self.prepare(checked, true)?;
        fixing.tell("would fix");
        patch::print(&fixing.plan.rewrites, &fixing.replacements)
    }

    /// Returns what is left, and whether some of it is left because its edit failed the trial.
    pub fn fix(&self, checked: Checked) -> Result<(Checked, bool)> {
        if let Some(pipe) = pipe_in(&checked) {
            bail!("--fix rewrites files, and {pipe} is none; give it the files that this came from");
        }
        let fixing = self.prepare(&checked, false)?;
        writing::replace(&fixing.replacements)?;
        fixing.tell("fixed");
        Ok((fixing.after.unwrap_or(checked), fixing.has_failed_edit))
    }

    fn prepare(&self, before: &Checked, is_for_a_patch: bool) -> Result<Fixing> {
        let (work, passed_over) = self.work(before);
        let mut disk = Disk::new(is_for_a_patch);
        if let Some(unread) = trial::unread(&before.report) {
            disk.refusal_of_all = Some(format!("something that could use it was not read: {unread}"));
        } else if let Some(pipe) = pipe_in(before) {
            disk.refusal_of_all = Some(format!("the edit cannot be tried, since {pipe} cannot be read twice"));
        }
        let (mut plans, mut has_failed) = (0, false);
        let (plan, replacements, after) = loop {
            let plan = fix::plan(&work, self.settings, &disk);
            let replacements = plan.rewrites.iter().map(|rewrite| disk.replacement(rewrite));
            let replacements: Vec<Replacement> = replacements.collect::<Result<_>>()?;
            if replacements.is_empty() {
                break (plan, replacements, None);
            }
            let mut refusals = if is_for_a_patch { patch::refusals(&plan.rewrites, &replacements) } else { Vec::new() };
            if refusals.is_empty() {
                let trial = Trial { fixer: self, before, plan: &plan, replacements: &replacements, sources: &disk };
                refusals = match trial.run() {
                    Verdict::Holds(after) => break (plan, replacements, Some(*after)),
                    Verdict::Untried(refusals) => refusals,
                    Verdict::Fails(refusals) => {
                        has_failed = true;
                        refusals
                    }
                };
            }
            plans += 1;
            if plans == MOST_PLANS {
                let last = refusals.first().map_or("", |refusal| &refusal.cause);
                disk.refusal_of_all = Some(format!("{MOST_PLANS} sets of edits were refused, the last because {last}"));
            }
            refusals.into_iter().for_each(|refusal| disk.refuse(refusal));
        };
        let is_refused = |outcome: &fix::Outcome| matches!(outcome.resolution, Resolution::Refused(_));
        let has_failed_edit = has_failed && plan.outcomes.iter().any(is_refused);
        Ok(Fixing { plan, replacements, passed_over, after, has_failed_edit })
    }

    /// The findings to fix in each install, and those that are passed over.
    fn work<'c>(&self, checked: &'c Checked) -> (Vec<(&'c Install, Vec<Finding>)>, Vec<Finding>) {
        let mut work: Vec<_> = checked.loaded.iter().map(|one| (&one.install, Vec::new())).collect();
        let mut passed_over = Vec::new();
        let findings = checked.report.findings.iter().zip(&checked.installs).zip(&checked.known);
        for ((finding, &install), &is_known) in findings {
            if is_known || finding.severity == Severity::Note {
                continue;
            }
            if finding.is_unproven() && finding.severity < self.failing {
                passed_over.push(finding.clone());
            } else {
                work[install].1.push(finding.clone());
            }
        }
        (work, passed_over)
    }
}

impl Fixing {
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
fn pipe_in(checked: &Checked) -> Option<String> {
    let objects = checked.loaded.iter().flat_map(|one| one.install.objects());
    let mut files: Vec<String> = objects.filter_map(|object| object.locate("").file).collect();
    files.dedup();
    files.into_iter().find(|file| {
        file == waitknot_load::files::STANDARD_INPUT
            || Path::new(file).metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
    })
}

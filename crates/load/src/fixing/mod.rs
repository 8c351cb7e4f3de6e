//! Makes fixes in the user's files, or a patch of them, once everything that uses those files has been built with them.

mod disk;
mod hunks;
mod patch;
mod trial;
mod writing;

use std::path::Path;

use anyhow::{Result, bail};
use waitknot::fix::{self, Outcome, Plan, Resolution};
use waitknot::{Finding, Install, Settings};

use crate::{Checked, Exclusions, Input, Progress, files};
use disk::Disk;
pub use patch::{Line, Patch};
use trial::{Trial, Verdict};
use writing::Replacement;

/// Each plan leaves out what spoke against the one before, and may need every build again.
const MOST_PLANS: usize = 8;

/// What a check was made of, so that it can be made again with the edits.
pub struct Fixer<'a> {
    /// The paths and their flags.
    pub input: &'a Input,
    /// What the settings exclude.
    pub exclusions: &'a Exclusions,
    /// The settings.
    pub settings: &'a Settings,
}

/// Edits that have been tried, and hold.
pub struct Fixing {
    /// The edits, and what becomes of each finding.
    pub plan: Plan,
    /// What a check finds with the edits, if there are any.
    pub after: Option<Checked>,
    /// A finding stays because its edit failed the trial.
    pub has_failed_edit: bool,
    replacements: Vec<Replacement>,
}

impl Fixer<'_> {
    /// A patch that fixes the findings of the report at these positions. Nothing is written.
    pub fn patch(&self, checked: &Checked, chosen: &[usize]) -> Result<(Fixing, Patch)> {
        let fixing = self.prepare(checked, chosen, true)?;
        let patch = Patch::of(&fixing.plan.rewrites, &fixing.replacements)?;
        Ok((fixing, patch))
    }

    /// Fixes the findings of the report at these positions, in the files.
    pub fn write(&self, checked: &Checked, chosen: &[usize]) -> Result<Fixing> {
        if let Some(pipe) = pipe_in(checked) {
            bail!(
                "--fix rewrites files, and {pipe} is none; give it the files that this came from"
            );
        }
        let fixing = self.prepare(checked, chosen, false)?;
        writing::replace(&fixing.replacements)?;
        Ok(fixing)
    }

    fn check_again(&self) -> Result<Checked> {
        Ok(Checked::of(self.input.load(self.exclusions)?, self.settings))
    }

    fn prepare(&self, before: &Checked, chosen: &[usize], is_for_a_patch: bool) -> Result<Fixing> {
        let _shown = Progress::of("Trying fixes");
        let mut work: Vec<(&Install, Vec<Finding>)> =
            before.loaded.iter().map(|one| (&one.install, Vec::new())).collect();
        for &position in chosen {
            work[before.installs[position]].1.push(before.report.findings[position].clone());
        }
        let mut disk = Disk::new(is_for_a_patch);
        if let Some(unread) = trial::unread(&before.report) {
            disk.refusal_of_all =
                Some(format!("something that could use it was not read: {unread}"));
        } else if let Some(pipe) = pipe_in(before) {
            disk.refusal_of_all =
                Some(format!("the edit cannot be tried, since {pipe} cannot be read twice"));
        }
        let (mut plans, mut has_failed) = (0, false);
        let (plan, replacements, after) = loop {
            let plan = fix::plan(&work, self.settings, &disk);
            let replacements = plan.rewrites.iter().map(|rewrite| disk.replacement(rewrite));
            let replacements: Vec<Replacement> = replacements.collect::<Result<_>>()?;
            if replacements.is_empty() {
                break (plan, replacements, None);
            }
            let mut refusals = if is_for_a_patch {
                patch::refusals(&plan.rewrites, &replacements)
            } else {
                Vec::new()
            };
            if refusals.is_empty() {
                let trial = Trial {
                    fixer: self,
                    before,
                    plan: &plan,
                    replacements: &replacements,
                    sources: &disk,
                };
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
                disk.refusal_of_all = Some(format!(
                    "{MOST_PLANS} sets of edits were refused, the last because {last}"
                ));
            }
            refusals.into_iter().for_each(|refusal| disk.refuse(refusal));
        };
        let is_refused = |outcome: &Outcome| matches!(outcome.resolution, Resolution::Refused(_));
        let has_failed_edit = has_failed && plan.outcomes.iter().any(is_refused);
        Ok(Fixing { plan, replacements, after, has_failed_edit })
    }
}

/// What came through a pipe can be neither written nor read a second time.
fn pipe_in(checked: &Checked) -> Option<String> {
    let objects = checked.loaded.iter().flat_map(|one| one.install.objects());
    let mut files: Vec<String> = objects.filter_map(|object| object.locate("").file).collect();
    files.dedup();
    files.into_iter().find(|file| {
        file == files::STANDARD_INPUT
            || Path::new(file).metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
    })
}

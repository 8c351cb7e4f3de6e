//! Builds everything that uses the edited files, as they would be. Nothing is written.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use waitknot::fix::{Plan, Sources};
use waitknot::{Install, Report, Rule, Settings, Severity};

use super::Fixer;
use super::disk::Refusal;
use super::writing::Replacement;
use crate::repository::users::{Overlay, Users};
use crate::{Checked, edited};

pub enum Verdict {
    /// This is what a check will find once the files are written.
    Holds(Box<Checked>),
    /// The edits were not tried, since something that could use these files is out of sight.
    Untried(Vec<Refusal>),
    /// The edits to these files do harm, or do not end their findings.
    Fails(Vec<Refusal>),
}

/// What went wrong, and the edited files that may be to blame. With none named, all may be.
struct Fault {
    cause: String,
    files: Vec<PathBuf>,
}

pub struct Trial<'a> {
    pub fixer: &'a Fixer<'a>,
    pub before: &'a Checked,
    pub plan: &'a Plan,
    pub replacements: &'a [Replacement],
    pub sources: &'a dyn Sources,
}

/// What could not be read or built. It may use any file, so no edit can be shown to be safe.
pub fn unread(report: &Report) -> Option<&str> {
    let gap = report.gaps.iter().find(|gap| gap.kind.is_failure()).map(|gap| gap.message.as_str());
    let builds = report.findings.iter().filter(|finding| finding.rule == Rule::FailedBuild);
    gap.or(builds
        .filter_map(|finding| finding.chain.last())
        .map(|step| step.reason.as_str())
        .next())
}

impl Trial<'_> {
    pub fn run(&self) -> Verdict {
        let users = Users::find(
            self.fixer.input,
            self.fixer.exclusions,
            &self.paths().collect::<Vec<_>>(),
            &self.before.loaded,
        );
        let built_before = users.build_overlays();
        let out_of_sight =
            users.out_of_sight.iter().map(|(path, cause)| refusal(path.clone(), cause));
        let mut untried: Vec<Refusal> = out_of_sight.collect();
        for (overlay, built) in users.overlays.iter().zip(&built_before) {
            // One that others build on need not build alone.
            if let (true, Err(cause)) = (overlay.is_top, built) {
                let cause =
                    format!("the overlay {} uses it, and does not build: {cause}", overlay.name);
                untried.extend(overlay.edited.iter().map(|path| refusal(path.clone(), &cause)));
            }
        }
        if !untried.is_empty() {
            return Verdict::Untried(untried);
        }

        let files =
            self.replacements.iter().map(|one| (one.path.clone(), one.new.clone())).collect();
        let (after, built_after) =
            edited::with(files, || (self.fixer.check_again(), users.build_overlays()));
        let overlays = users.overlays.iter().zip(built_before).zip(built_after);
        let mut faults: Vec<Fault> = overlays
            .filter_map(|((overlay, old), new)| self.fault_in_overlay(overlay, &old.ok()?, new))
            .collect();
        match after {
            // An overlay that breaks would be reported again for each cluster, with less to go on.
            _ if !faults.is_empty() => {}
            Ok(after) => {
                faults = self.faults_in_installs(&after);
                if faults.is_empty() {
                    return Verdict::Holds(Box::new(after));
                }
            }
            Err(error) => faults.push(Fault {
                cause: format!("the input cannot be read: {error:#}"),
                files: vec![],
            }),
        }
        Verdict::Fails(faults.into_iter().flat_map(|fault| self.refusals(fault)).collect())
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.replacements.iter().map(|one| one.path.clone())
    }

    fn refusals(&self, Fault { cause, mut files }: Fault) -> Vec<Refusal> {
        if files.is_empty() {
            files.extend(self.paths());
        }
        files.into_iter().map(|path| refusal(path, &format!("with the edit, {cause}"))).collect()
    }

    /// The edited files among these.
    fn edited_among(&self, files: impl IntoIterator<Item = String>) -> Vec<PathBuf> {
        let files: HashSet<String> = files.into_iter().collect();
        let real: HashSet<PathBuf> =
            files.iter().filter_map(|file| Path::new(file).canonicalize().ok()).collect();
        self.paths().filter(|path| real.contains(path)).collect()
    }

    fn fault_in_overlay(
        &self,
        overlay: &Overlay,
        old: &Install,
        new: Result<Install, String>,
    ) -> Option<Fault> {
        let name = &overlay.name;
        let (cause, file) = match new {
            Err(cause) => (format!("the overlay {name} no longer builds: {cause}"), None),
            Ok(new) => match self.plan.side_effect(old, &new, self.sources) {
                Some(effect) => (format!("{effect} in the overlay {name}"), effect.file()),
                None if overlay.is_top
                    && !overlay.is_checked
                    && !gains(old, &new, self.fixer.settings) =>
                {
                    (
                        format!(
                            "the overlay {name} would differ too, and is not known to need that"
                        ),
                        None,
                    )
                }
                None => return None,
            },
        };
        let own = self.edited_among(file);
        Some(Fault { cause, files: if own.is_empty() { overlay.edited.clone() } else { own } })
    }

    fn faults_in_installs(&self, after: &Checked) -> Vec<Fault> {
        let of_all = |cause: String| vec![Fault { cause, files: Vec::new() }];
        if let Some(unread) = unread(&after.report) {
            return of_all(unread.to_owned());
        }
        let (olds, news) = (&self.before.loaded, &after.loaded);
        if !olds.iter().map(|one| &one.name).eq(news.iter().map(|one| &one.name)) {
            return of_all("the input no longer holds the same clusters".to_owned());
        }
        let mut faults = Vec::new();
        for (old, new) in olds.iter().zip(news) {
            if let Some(effect) = self.plan.side_effect(&old.install, &new.install, self.sources) {
                let place =
                    if old.name.is_empty() { String::new() } else { format!(" in {}", old.name) };
                faults.push(Fault {
                    cause: format!("{effect}{place}"),
                    files: self.edited_among(effect.file()),
                });
            }
        }
        if faults.is_empty() {
            for left in self.plan.unexpected(&self.before.report.findings, &after.report.findings) {
                let files = left.chain.iter().filter_map(|step| step.location.file.clone());
                let cause =
                    format!("a check finds {}[{}]: {}", left.severity, left.rule, left.message);
                faults.push(Fault { cause, files: self.edited_among(files) });
            }
        }
        faults
    }
}

fn refusal(path: PathBuf, cause: &str) -> Refusal {
    Refusal { path, part: None, cause: cause.to_owned() }
}

/// Whether an overlay stays as it was, or has fewer errors and warnings.
fn gains(old: &Install, new: &Install, settings: &Settings) -> bool {
    let count = |install| {
        let findings = waitknot::analyse(install, settings).findings;
        findings.iter().filter(|finding| finding.severity > Severity::Note).count()
    };
    let is_the_same =
        old.objects().iter().map(|one| one.json()).eq(new.objects().iter().map(|one| one.json()));
    is_the_same || count(new) < count(old)
}

//! One report for all the installs of some input.

use std::cmp::Reverse;
use std::collections::HashSet;

use rayon::prelude::*;
use waitknot::{Gap, Report, Settings};
use waitknot_object::pod::Pod;

use crate::{Loaded, Progress};

/// Installs, and what was found in them.
pub struct Checked {
    /// The installs.
    pub loaded: Vec<Loaded>,
    /// Worst first. Where there are several installs, each finding names its own.
    pub report: Report,
    /// For each finding, which of `loaded` it is in.
    pub(crate) installs: Vec<usize>,
}

impl Checked {
    /// Analyses each install.
    pub fn of(loaded: Vec<Loaded>, settings: &Settings) -> Self {
        let _shown = Progress::of("Analysing");
        let analyse = |one: &Loaded| {
            // An analysis has one core, and would spend a third of its time on unpacking these.
            one.install.objects().par_iter().for_each(|object| _ = Pod::of(object));
            one.analyse(settings)
        };
        let reports: Vec<Report> = loaded.par_iter().map(analyse).collect();
        let has_several = loaded.iter().filter(|one| !one.install.objects().is_empty()).count() > 1;
        let (mut merged, mut findings) = (Report::default(), Vec::new());
        for (install, (one, mut report)) in loaded.iter().zip(reports).enumerate() {
            for mut finding in report.findings {
                finding.cluster = (has_several && !one.name.is_empty()).then(|| one.name.clone());
                findings.push((finding, install));
            }
            merged.gaps.append(&mut report.gaps);
        }
        findings.sort_by_key(|(finding, _)| Reverse(finding.severity));
        let installs;
        (merged.findings, installs) = findings.into_iter().unzip();
        merged.gaps = without_repeats(merged.gaps);
        Self { loaded, report: merged, installs }
    }
}

/// A gap that clusters share is listed once.
pub fn without_repeats(gaps: impl IntoIterator<Item = Gap>) -> Vec<Gap> {
    let mut seen = HashSet::new();
    gaps.into_iter().filter(|gap| seen.insert(gap.clone())).collect()
}

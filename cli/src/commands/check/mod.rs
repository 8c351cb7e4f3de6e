//! `waitknot check`.

pub mod baseline;
mod disk;
mod fixing;
mod patch;

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use waitknot::{Report, Settings};

use crate::options::{Configuration, FailOn, Format, Presentation};
use crate::output::report::Coverage;
use crate::{Outcome, output};
use baseline::Baseline;
use fixing::Fixing;
use waitknot_load::{self as load, Loaded};

#[derive(clap::Args)]
pub struct Args {
    /// The least severity that makes the exit status 1
    #[arg(long, value_enum, default_value_t, value_name = "SEVERITY")]
    fail_on: FailOn,
    #[command(flatten)]
    fixing: fixing::Options,
    #[command(flatten)]
    baseline: baseline::Options,
    #[command(flatten)]
    configuration: Configuration,
    #[command(flatten)]
    presentation: Presentation,
    #[command(flatten)]
    input: load::Input,
}

/// One report for all installs, worst first.
struct Checked {
    loaded: Vec<Loaded>,
    report: Report,
    /// For each finding, which of `loaded` it is in.
    installs: Vec<usize>,
    /// For each finding, whether the baseline has it.
    known: Vec<bool>,
    is_partial: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    ensure!(!args.input.is_empty(), "check needs a PATH: a file, a folder such as . or - for standard input");
    ensure!(
        !args.fixing.diff || args.presentation.format == Format::Text,
        "--diff prints a patch, and takes no --format; the JSON report has each fix's edits"
    );
    let settings = args.configuration.settings()?;
    let baseline = args.baseline.read()?;
    let check = || analyse(args.input.load()?, &settings, &baseline);
    let plan = |checked: &Checked| Fixing::plan(checked, &settings, args.fail_on.severity(), &args.fixing);

    let mut checked = check()?;
    if args.fixing.fix {
        checked = plan(&checked)?.apply(checked, check)?;
    }
    if args.fixing.diff {
        plan(&checked)?.print_patch()?;
    } else {
        let coverage = Coverage::of(checked.loaded.iter().map(|one| (one.name.as_str(), one.install.objects())));
        output::report::print_against(&checked.report, &checked.known, &coverage, &args.presentation)?;
    }
    outcome(&checked.report, &checked.known, args.fail_on, checked.is_incomplete)
}

/// An analysis that left something out can fail, but cannot pass.
pub fn outcome(report: &Report, known: &[bool], fail_on: FailOn, is_partial: bool) -> Result<Outcome> {
    let mut new = report.findings.iter().zip(known).filter(|&(_, is_known)| !is_known);
    let has_failed = new.any(|(finding, _)| finding.severity >= fail_on.severity());
    ensure!(
        has_failed || !is_partial,
        "the input is too large to judge in full: there are too many selectors, webhooks and objects to compare every pair"
    );
    Ok(Outcome::failed_if(has_failed))
}

/// A gap that clusters share is listed once.
fn analyse(loaded: Vec<Loaded>, settings: &Settings, baseline: &Baseline) -> Result<Checked> {
    let reports: Vec<Report> = loaded.par_iter().map(|one| one.analyse(settings)).collect();
    let is_partial = reports.iter().any(Report::is_incomplete);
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
    let mut seen = HashSet::new();
    merged.gaps.retain(|gap| seen.insert(gap.message.clone()));
    Ok(Checked { known: baseline.known(&merged.findings)?, loaded, report: merged, installs, is_partial })
}

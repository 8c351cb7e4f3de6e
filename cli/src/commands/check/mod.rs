//! `waitknot check`.

pub mod baseline;

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use waitknot::{Report, Settings};

use crate::load::{self, Loaded};
use crate::options::{Configuration, FailOn, Presentation};
use crate::output::report::Coverage;
use crate::{Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    /// The least severity that makes the exit status 1
    #[arg(long, value_enum, default_value_t, value_name = "SEVERITY")]
    fail_on: FailOn,
    #[command(flatten)]
    baseline: baseline::Options,
    #[command(flatten)]
    configuration: Configuration,
    #[command(flatten)]
    presentation: Presentation,
    #[command(flatten)]
    input: load::Input,
}

pub fn run(args: &Args) -> Result<Outcome> {
    ensure!(!args.input.is_empty(), "check needs a PATH: a file, a folder such as . or - for standard input");
    let settings = args.configuration.settings()?;
    let baseline = args.baseline.read()?;
    let loaded = args.input.load()?;
    let report = analyse(&loaded, &settings);
    let known = baseline.known(&report.findings)?;
    let coverage = Coverage::of(loaded.iter().map(|one| (one.name.as_str(), one.install.objects())));
    output::report::print_against(&report, &known, &coverage, &args.presentation)?;
    let mut new = report.findings.iter().zip(known).filter(|(_, is_known)| !is_known);
    Ok(Outcome::failed_if(new.any(|(finding, _)| finding.severity >= args.fail_on.severity())))
}

/// One report for all, worst first. A gap that clusters share is listed once.
fn analyse(loaded: &[Loaded], settings: &Settings) -> Report {
    let reports: Vec<Report> = loaded.par_iter().map(|one| one.analyse(settings)).collect();
    let has_several = loaded.iter().filter(|one| !one.install.objects().is_empty()).count() > 1;
    let mut merged = Report::default();
    for (one, mut report) in loaded.iter().zip(reports) {
        for finding in report.findings.iter_mut().filter(|_| has_several && !one.name.is_empty()) {
            finding.cluster = Some(one.name.clone());
        }
        merged.findings.append(&mut report.findings);
        merged.gaps.append(&mut report.gaps);
    }
    merged.findings.sort_by_key(|finding| Reverse(finding.severity));
    let mut seen = HashSet::new();
    merged.gaps.retain(|gap| seen.insert(gap.message.clone()));
    merged
}

//! `waitknot check`.

pub mod baseline;
mod disk;
mod fixing;
mod patch;

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use waitknot::{Gap, GapKind, Report, Settings};

use crate::options::{Completeness, Configuration, Configured, FailOn, Format, Presentation};
use crate::output::coverage::{Coverage, Origin};
use crate::output::unread;
use crate::{Outcome, output};
use baseline::Baseline;
use fixing::Fixing;
use waitknot_load::{self as load, Loaded, NothingRead};

#[derive(clap::Args)]
pub struct Args {
    /// The least that makes the exit status 1; a gap is anything that was not read
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL")]
    fail_on: FailOn,
    #[command(flatten)]
    completeness: Completeness,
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
}

impl Checked {
    /// What could not be read.
    fn failures(&self) -> impl Iterator<Item = &Gap> {
        unread::failures(&self.report.gaps)
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    ensure!(!args.input.is_empty(), "check needs a PATH: a file, a folder such as . or - for standard input");
    ensure!(
        !args.fixing.diff || args.presentation.format == Format::Text,
        "--diff prints a patch, and takes no --format; the JSON report has each fix's edits"
    );
    let Configured { settings, exclusions, found, .. } = args.configuration.for_paths(args.input.paths())?;
    let baseline = args.baseline.read()?;
    let check = || analyse(args.input.load(&exclusions)?, &settings, &baseline);
    let plan = |checked: &Checked| Fixing::plan(checked, &settings, args.fail_on.severity(), &args.fixing);

    let mut checked = check().or_else(|error| {
        if let Some(NothingRead { gaps }) = error.downcast_ref() {
            output::report::print_nothing_read(gaps, &args.presentation)?;
        }
        Err(error)
    })?;
    if args.fixing.fix {
        checked = plan(&checked)?.apply(checked, check)?;
    }
    if args.fixing.diff {
        plan(&checked)?.print_patch()?;
        checked.failures().for_each(|gap| output::complain("not read", &gap.message));
    } else {
        let mut coverage = Coverage::of(&checked.loaded);
        coverage.origin = Origin::of_settings(found.as_deref());
        coverage.may_be_incomplete = args.completeness.allow_incomplete;
        if args.input.could_fetch_charts(&checked.loaded) {
            coverage.ways_to_read_more.push("--fetch-charts pulls the charts that are elsewhere");
        }
        output::report::print_against(&checked.report, &checked.known, &coverage, &args.presentation)?;
    }
    outcome(&checked.report, &checked.known, args.fail_on, &args.completeness)
}

pub fn outcome(report: &Report, known: &[bool], fail_on: FailOn, completeness: &Completeness) -> Result<Outcome> {
    let mut new = report.findings.iter().zip(known).filter(|&(_, is_known)| !is_known);
    let outcome = completeness.outcome(new.any(|(finding, _)| finding.severity >= fail_on.severity()), &report.gaps)?;
    if outcome == Outcome::Failed || fail_on != FailOn::Gap {
        return Ok(outcome);
    }
    // The user has asked for the one, and the other hides no finding.
    let gaps = report.gaps.iter().filter(|gap| !matches!(gap.kind, GapKind::Excluded | GapKind::UntriedFixes));
    let lines: Vec<&str> = gaps.map(|gap| gap.message.as_str()).collect();
    if let Some(first) = lines.first() {
        output::complain(
            "failed",
            &format!("--fail-on gap, with {}; the first: {first}", output::count(lines.len(), "gap")),
        );
    }
    Ok(Outcome::failed_if(!lines.is_empty()))
}

fn analyse(loaded: Vec<Loaded>, settings: &Settings, baseline: &Baseline) -> Result<Checked> {
    let reports: Vec<Report> = loaded.par_iter().map(|one| one.analyse(settings)).collect();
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
    merged.gaps = unread::without_repeats(merged.gaps);
    Ok(Checked { known: baseline.known(&merged.findings)?, loaded, report: merged, installs })
}

//! `waitknot check`.

pub mod baseline;
mod fixing;

use anyhow::{Result, ensure};
use waitknot::{GapKind, Report};
use waitknot_load::fixing::Fixer;
use waitknot_load::{Checked, NothingRead};

use crate::input::InputFlags;
use crate::options::{Completeness, Configuration, Configured, FailOn, Format, Presentation};
use crate::output::coverage::{Coverage, Origin};
use crate::output::unread;
use crate::{Outcome, output};
use fixing::Work;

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
    input: InputFlags,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let mut input = args.input.to_input().or_here();
    ensure!(
        !args.fixing.diff || args.presentation.format == Format::Text,
        "--diff prints a patch, and takes no --format; the JSON report has each fix's edits"
    );
    let Configured { settings, exclusions, found, .. } =
        args.configuration.for_input(&mut input)?;
    let baseline = args.baseline.read()?;
    let loaded = input.load(&exclusions).or_else(|error| {
        if let Some(NothingRead { gaps }) = error.downcast_ref() {
            output::report::print_nothing_read(gaps, &args.presentation)?;
        }
        Err(error)
    })?;
    let mut checked = Checked::of(loaded, &settings);
    let mut known = baseline.known(&checked.report.findings)?;

    let fixer = Fixer { input: &input, exclusions: &exclusions, settings: &settings };
    let mut has_failed_edit = false;
    if args.fixing.fix {
        let fixing = Work::of(&checked, &known, args.fail_on.severity()).fix(&fixer)?;
        has_failed_edit = fixing.has_failed_edit;
        checked = fixing.after.unwrap_or(checked);
        known = baseline.known(&checked.report.findings)?;
    }
    if args.fixing.diff {
        Work::of(&checked, &known, args.fail_on.severity()).diff(&fixer)?;
        unread::failures(&checked.report.gaps)
            .for_each(|gap| output::complain("not read", &gap.message));
    } else {
        let mut coverage = Coverage::of(&checked.loaded);
        coverage.origin = Origin::of_settings(found.as_deref());
        coverage.may_be_incomplete = args.completeness.allow_incomplete;
        if input.could_fetch(&checked.loaded) {
            coverage.ways_to_read_more.push("--fetch brings what is elsewhere");
        }
        output::report::print_against(&checked.report, &known, &coverage, &args.presentation)?;
    }
    ensure!(!has_failed_edit, "an edit would have done harm, and was not made");
    outcome(&checked.report, &known, args.fail_on, &args.completeness)
}

pub fn outcome(
    report: &Report,
    known: &[bool],
    fail_on: FailOn,
    completeness: &Completeness,
) -> Result<Outcome> {
    let mut new = report.findings.iter().zip(known).filter(|&(_, is_known)| !is_known);
    let outcome = completeness
        .outcome(new.any(|(finding, _)| finding.severity >= fail_on.severity()), &report.gaps)?;
    if outcome == Outcome::Failed || fail_on != FailOn::Gap {
        return Ok(outcome);
    }
    // The user has asked for the one, and the other hides no finding.
    let gaps = report
        .gaps
        .iter()
        .filter(|gap| !matches!(gap.kind, GapKind::Excluded | GapKind::UntriedFixes));
    let lines: Vec<&str> = gaps.map(|gap| gap.message.as_str()).collect();
    if let Some(first) = lines.first() {
        output::complain(
            "failed",
            &format!(
                "--fail-on gap, with {}; the first: {first}",
                output::count(lines.len(), "gap")
            ),
        );
    }
    Ok(Outcome::failed_if(!lines.is_empty()))
}

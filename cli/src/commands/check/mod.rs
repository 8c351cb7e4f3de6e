//! `waitknot check`.

pub mod baseline;
mod fixing;
mod ignores;
mod provided;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use waitknot::{GapKind, Report};
use waitknot_load::fixing::Fixer;
use waitknot_load::{Checked, Loaded, NothingRead};
use waitknot_object::Json;

use crate::input::InputFlags;
use crate::options::{Completeness, Configuration, Configured, FailOn, Format, Presentation};
use crate::output::coverage::{Coverage, Origin};
use crate::output::unread;
use crate::{Outcome, output};
use fixing::Work;
use ignores::Ignores;

#[derive(clap::Args)]
pub struct Args {
    /// The least that makes the exit status 1; a gap is anything that was not read
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL")]
    fail_on: FailOn,
    /// Exit 0 whatever is found; input that could not be read still exits 2
    #[arg(long)]
    exit_zero: bool,
    /// Write the report to this file [default: standard output]
    #[arg(short, long, value_name = "FILE", conflicts_with = "diff")]
    output: Option<PathBuf>,
    /// Judge only this one of a repository's clusters, by the end of its name
    #[arg(long, value_name = "NAME", conflicts_with = "fixing", help_heading = "Repositories")]
    cluster: Option<String>,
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
    let Configured { settings, json, exclusions, found } =
        args.configuration.for_input(&mut input)?;
    let baseline = args.baseline.read_or_check(&args.input, &input, &settings)?;
    let deliver = |text: &str| output::deliver(text, args.output.as_deref());
    let mut loaded = input.load(&exclusions).or_else(|error| {
        if let Some(NothingRead { gaps }) = error.downcast_ref() {
            deliver(&output::report::of_nothing_read(gaps, &args.presentation)?)?;
        }
        Err(error)
    })?;
    let ignores = Ignores::of(settings.ignore(), &loaded);
    provided::warn_of_unused(json.items("provided"), &loaded);
    if let Some(name) = &args.cluster {
        keep_cluster(name, &mut loaded)?;
    }
    let mut checked = Checked::of(loaded, &settings);
    if args.cluster.is_none() {
        ignores.warn_of_unused(&checked.report.findings);
    }

    let mut has_failed_edit = false;
    if args.fixing.fix || args.fixing.diff {
        let fixer = Fixer { input: &input, exclusions: &exclusions, settings: &settings };
        let findings = &checked.report.findings;
        let known = baseline.known(findings)?.into_iter().zip(findings);
        let excused: Vec<bool> = known
            .map(|(is_known, finding)| is_known || ignores.reason(finding).is_some())
            .collect();
        let work = Work::of(&checked, &excused, args.fail_on.severity());
        if args.fixing.diff {
            work.diff(&fixer)?;
        } else {
            let fixing = work.fix(&fixer)?;
            has_failed_edit = fixing.has_failed_edit;
            checked = fixing.after.unwrap_or(checked);
        }
    }
    // An edit may have moved the lines of a comment's document.
    let ignores = if args.fixing.fix { ignores.reread(&checked.loaded) } else { ignores };
    let Checked { loaded, mut report, .. } = checked;
    let mut coverage = Coverage::of(&loaded);
    coverage.ignored = ignores.take_from(&mut report.findings);
    let known = baseline.known(&report.findings)?;
    if args.fixing.diff {
        unread::failures(&report.gaps).for_each(|gap| output::complain("not read", &gap.message));
    } else {
        coverage.origin = Origin::of_settings(found.as_deref());
        coverage.may_be_incomplete = args.completeness.allow_incomplete;
        if input.could_fetch(&loaded) {
            coverage.ways_to_read_more.push("--fetch brings what is elsewhere");
        }
        deliver(&output::report::render(&report, &known, &coverage, &args.presentation)?)?;
    }
    // The process is about to end, and freeing each object would take a tenth of the run.
    std::mem::forget(loaded);
    ensure!(!has_failed_edit, "an edit would have done harm, and was not made");
    match args.exit_zero {
        true => args.completeness.outcome(false, &report.gaps),
        false => outcome(&report, &known, args.fail_on, &args.completeness),
    }
}

/// What has no objects stays, since it may be that cluster's unread part.
fn keep_cluster(name: &str, loaded: &mut Vec<Loaded>) -> Result<()> {
    let is_it = |one: &Loaded| Path::new(&one.name).ends_with(name);
    let names = loaded.iter().map(|one| &*one.name).filter(|name| !name.is_empty());
    ensure!(
        loaded.iter().any(is_it),
        "--cluster: there is no {name} among: {}",
        names.collect::<Vec<_>>().join(", ")
    );
    loaded.retain(|one| is_it(one) || one.install.objects().is_empty());
    Ok(())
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

//! `scan --watch`: says when a root appears or clears.

use std::collections::HashMap;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use serde_json::json;
use waitknot::text::plain;
use waitknot::{Finding, Identity, Report, Scenario, Severity, spoken_duration};

use super::{Args, Scanned};
use crate::Outcome;
use crate::commands::check::baseline::Baseline;
use crate::options::Format;
use crate::output::finding::{Layout, names};
use crate::output::{self, DIM, GREEN, count};

#[derive(clap::Args)]
#[group(id = "watching")]
pub struct Options {
    /// Keep scanning, and print each root cause as it appears or clears
    #[arg(short, long)]
    pub watch: bool,
    /// Exit 0 once everything is ready, or 1 when this long has passed, such as 10m
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration, requires = "watch")]
    timeout: Option<Duration>,
    /// The pause between two scans
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration, default_value = "5s", requires = "watch")]
    interval: Duration,
}

pub(super) fn follow(
    args: &Args,
    scan: impl Fn() -> Result<Scanned>,
    baseline: &Baseline,
) -> Result<Outcome> {
    ensure!(
        matches!(args.presentation.format, Format::Text | Format::Json),
        "--watch prints text or JSON"
    );
    let (started, mut shown, mut was_ready) = (Instant::now(), HashMap::new(), false);
    let first = scan()?;
    output::complain(
        "watching",
        first.coverage.origin.cluster.as_ref().map_or("", |cluster| &cluster.described),
    );
    let mut latest = Ok(first);
    loop {
        let is_late = args.watching.timeout.is_some_and(|timeout| started.elapsed() >= timeout);
        match latest {
            Ok(Scanned { report, .. }) => {
                let roots = roots(&report, baseline)?;
                tell_changes(args, &mut shown, &roots)?;
                // An installer is ready a moment before what it has applied shows up, so it takes two scans.
                let is_ready = roots.is_empty() && report.unready.is_empty();
                if args.watching.timeout.is_some() && (is_late || (is_ready && was_ready)) {
                    return finish(args, &report, roots.len(), started.elapsed());
                }
                was_ready = is_ready;
            }
            Err(error) if is_late => return Err(error),
            // A bootstrap may well restart the API server.
            Err(error) => {
                (output::complain("not read", &format!("{error:#}")), was_ready = false).0
            }
        }
        thread::sleep(args.watching.interval);
        latest = scan();
    }
}

fn roots<'r>(report: &'r Report, baseline: &Baseline) -> Result<Vec<&'r Finding>> {
    let new = report
        .findings
        .iter()
        .zip(baseline.known(&report.findings)?)
        .filter(|(_, is_known)| !is_known);
    let is_root = |one: &&Finding| {
        one.severity > Severity::Note && matches!(one.scenario, Scenario::Now | Scenario::Install)
    };
    Ok(new.map(|(finding, _)| finding).filter(is_root).collect())
}

fn tell_changes(
    args: &Args,
    shown: &mut HashMap<Identity, Finding>,
    roots: &[&Finding],
) -> Result<()> {
    let present: HashMap<Identity, Finding> =
        roots.iter().map(|&root| (Identity::of(root), root.clone())).collect();
    let mut cleared: Vec<&Finding> =
        shown.iter().filter(|(old, _)| !present.contains_key(old)).map(|(_, old)| old).collect();
    cleared.sort_by_key(|old| &old.message);
    let appeared = roots.iter().copied().filter(|root| !shown.contains_key(&Identity::of(root)));
    let time = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    for (event, finding) in
        cleared.into_iter().map(|old| ("cleared", old)).chain(appeared.map(|new| ("appeared", new)))
    {
        let mut text = format!("{DIM}{time}{DIM:#} ");
        match args.presentation.format {
            Format::Json => {
                text = format!("{}\n", json!({"time": time, "event": event, "finding": finding}))
            }
            _ if event == "cleared" => {
                text += &format!("{GREEN}cleared:{GREEN:#} {}\n\n", plain(&finding.message))
            }
            _ => Layout::for_people(args.presentation.verbose).write_finding(
                &mut text,
                finding,
                &[],
            )?,
        }
        output::print(&text)?;
    }
    *shown = present;
    Ok(())
}

fn finish(args: &Args, report: &Report, roots: usize, elapsed: Duration) -> Result<Outcome> {
    let (is_ready, after) = (roots == 0 && report.unready.is_empty(), spoken_duration(elapsed));
    let waiting = if report.unready.is_empty() {
        String::new()
    } else {
        format!("; not ready: {}", names(&report.unready))
    };
    output::print(&match (args.presentation.format, is_ready) {
        (Format::Json, _) => {
            let event = if is_ready { "ready" } else { "timeout" };
            format!(
                "{}\n",
                json!({"event": event, "unready": report.unready, "complete": !report.is_incomplete()})
            )
        }
        (_, true) => format!("Everything that was read is ready, after {after}.\n"),
        (_, false) => {
            format!("Timed out after {after}, with {}{waiting}.\n", count(roots, "root cause"))
        }
    })?;
    args.completeness.outcome(!is_ready, &report.gaps)
}

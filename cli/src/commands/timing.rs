//! `waitknot timing`.

use std::fmt::Write;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use waitknot::text::plain;
use waitknot::{Schedule, spoken_duration};
use waitknot_load::{Progress, without_repeats};

use crate::Outcome;
use crate::input::InputFlags;
use crate::options::{Completeness, Configuration, Configured, Format, Presentation};
use crate::output::finding::{names, place};
use crate::output::unread::{failures, write_gaps};
use crate::output::{self, BOLD, DIM, count};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    completeness: Completeness,
    #[command(flatten)]
    configuration: Configuration,
    #[command(flatten)]
    presentation: Presentation,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let mut input = args.input.to_input().or_here();
    let Configured { settings, exclusions, .. } = args.configuration.for_input(&mut input)?;
    let loaded = input.load(&exclusions)?;
    let progress = Progress::of("Analysing");
    let gaps =
        without_repeats(loaded.iter().flat_map(|one| one.analyse_without_fixes(&settings).gaps));
    let schedules = loaded.iter().map(|one| (&one.name, waitknot::timing(&one.install, &settings)));
    let schedules: Vec<_> =
        schedules.filter(|(_, schedule)| !schedule.critical_path.is_empty()).collect();
    drop(progress);
    if args.presentation.format == Format::Json {
        let clusters: Vec<_> = schedules
            .iter()
            .map(|(name, schedule)| json!({"name": name, "schedule": schedule}))
            .collect();
        output::print_json(
            &json!({"clusters": clusters, "gaps": gaps, "complete": failures(&gaps).next().is_none()}),
        )?;
    } else {
        let mut text = String::from(if schedules.is_empty() {
            "No installer in the input has a timeout.\n"
        } else {
            ""
        });
        schedules.iter().try_for_each(|(name, schedule)| {
            write_schedule(&mut text, if loaded.len() > 1 { name } else { "" }, schedule)
        })?;
        write_gaps(&mut text, &gaps, args.presentation.verbose)?;
        output::print(&(text.trim_end().to_owned() + "\n"))?;
    }
    args.completeness.outcome(false, &gaps)
}

fn write_schedule(text: &mut String, cluster: &str, schedule: &Schedule) -> std::fmt::Result {
    let spoken = |seconds| spoken_duration(Duration::from_secs(seconds));
    let total = spoken(schedule.critical_path.last().map_or(0, |leg| leg.ready_by_seconds));
    let of = if cluster.is_empty() { String::new() } else { format!(" of {}", plain(cluster)) };
    writeln!(text, "{BOLD}A bootstrap{of} can take {total} and still succeed{BOLD:#}")?;
    for leg in &schedule.critical_path {
        let (name, attempts) =
            (names(std::slice::from_ref(&leg.subject)), count(leg.attempts as usize, "attempt"));
        writeln!(
            text,
            "  by {:>7}  {name} {DIM}({attempts} of {}){DIM:#}",
            spoken(leg.ready_by_seconds),
            spoken(leg.timeout_seconds)
        )?;
    }
    if !schedule.unjustified.is_empty() {
        writeln!(text, "{BOLD}Nothing in view calls for these dependsOn entries{BOLD:#}")?;
    }
    for one in &schedule.unjustified {
        let [waiter, awaited] =
            [&one.subject, &one.depends_on].map(|subject| names(std::slice::from_ref(subject)));
        writeln!(
            text,
            "  {waiter} after {awaited}\n      {DIM}{}{DIM:#}",
            plain(&place(&one.location))
        )?;
    }
    if schedule.unjudged > 0 {
        writeln!(
            text,
            "{DIM}Not judged, since a chart or source was not read: {} of dependsOn.{DIM:#}",
            schedule.unjudged
        )?;
    }
    writeln!(text)
}

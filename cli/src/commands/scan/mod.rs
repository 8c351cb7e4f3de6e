//! `waitknot scan`.

mod watch;

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Write};

use anyhow::{Result, ensure};
use waitknot::text::plain;
use waitknot::{Finding, Install, Object, Report, Scenario, Settings, Severity};
use waitknot_cluster::Cluster;
use waitknot_load::Progress;
use waitknot_object::kinds::{self, Role};
use waitknot_object::pod::Pod;

use super::check::{baseline, outcome};
use super::cluster::Reading;
use crate::Outcome;
use crate::options::{Completeness, Configuration, FailOn, Format, Presentation};
use crate::output::coverage::Coverage;
use crate::output::finding::Layout;
use crate::output::report::{render, write_ending};
use crate::output::{self, BOLD, DIM, count};

#[derive(clap::Args)]
pub struct Args {
    /// Report only what is in this namespace or holds it up [default: all]
    #[arg(short, long)]
    namespace: Option<String>,
    #[command(flatten)]
    watching: watch::Options,
    #[command(flatten)]
    configuration: Configuration,
    #[command(flatten)]
    presentation: Presentation,
    /// The least that makes the exit status 1; a gap is anything that was not read
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL")]
    fail_on: FailOn,
    #[command(flatten)]
    completeness: Completeness,
    #[command(flatten)]
    baseline: baseline::Options,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let settings = args.configuration.settings()?;
    let baseline = args.baseline.read()?;
    let cluster = args.reading.connection.find()?;
    if args.watching.watch {
        return watch::follow(args, || scan(args, &cluster, &settings), &baseline);
    }
    let Scanned { report, elsewhere, coverage } = scan(args, &cluster, &settings)?;
    let known = baseline.known(&report.findings)?;
    if args.presentation.format == Format::Text {
        let (verbose, mut text) = (args.presentation.verbose, String::new());
        write_by_scenario(&mut text, &report.findings, &known, verbose)?;
        let hidden =
            elsewhere.iter().filter(|finding| verbose || finding.severity > Severity::Note).count();
        if let Some(namespace) = args.namespace.as_deref().filter(|_| hidden > 0).map(plain) {
            writeln!(
                text,
                "{DIM}Not shown: {} outside namespace {namespace}.{DIM:#}",
                count(hidden, "finding")
            )?;
        }
        write_ending(&mut text, &report, &known, &coverage, verbose)?;
        output::print(&text)?;
    } else {
        output::print(&render(&report, &known, &coverage, &args.presentation)?)?;
    }
    outcome(&report, &known, args.fail_on, &args.completeness)
}

/// One pass over the cluster.
struct Scanned {
    report: Report,
    /// The findings that `--namespace` leaves out.
    elsewhere: Vec<Finding>,
    coverage: Coverage,
}

fn scan(args: &Args, cluster: &Cluster, settings: &Settings) -> Result<Scanned> {
    let (loaded, origin) = args.reading.read(cluster, args.namespace.as_deref(), settings)?;
    let _shown = Progress::of("Analysing");
    let (mut report, mut elsewhere) = (loaded.analyse(settings), Vec::new());
    if let Some(namespace) = &args.namespace {
        // A slip of the keyboard must not pass for a clean bill of health.
        ensure!(
            may_exist(namespace, &loaded.install),
            "the cluster has no namespace {namespace} ({})",
            cluster.name()
        );
        elsewhere = keep_those_of(namespace, &mut report, &loaded.install, settings);
        report.unready.retain(|object| object.namespace == *namespace);
    }
    args.reading.connection.add_commands(&mut report.findings);
    let mut coverage = Coverage::of(&[loaded]);
    (coverage.origin, coverage.may_be_incomplete) = (origin, args.completeness.allow_incomplete);
    coverage
        .ways_to_read_more
        .push("the rest have applied nothing that a scan lists, so check their repository");
    Ok(Scanned { report, elsewhere, coverage })
}

/// True also where Namespaces could not be listed.
fn may_exist(namespace: &str, install: &Install) -> bool {
    let namespaces = || install.objects().iter().filter(|object| object.is(kinds::NAMESPACE));
    namespaces().next().is_none() || namespaces().any(|found| found.name() == namespace)
}

/// Leaves the findings that have a member in the namespace or hold up an object of it, and returns the others.
fn keep_those_of(
    namespace: &str,
    report: &mut Report,
    install: &Install,
    settings: &Settings,
) -> Vec<Finding> {
    let is_inside = |finding: &Finding| {
        (finding.members.iter().chain([&finding.subject])).any(|member| {
            member.namespace == namespace
                || (member.kind == "Namespace" && member.name == namespace)
        })
    };
    if report.findings.iter().all(is_inside) {
        return Vec::new();
    }
    // A namespace is held up by a knot elsewhere through its installers and its workloads.
    let may_wait = |object: &Object| {
        let is_workload = Pod::of(object).is_some() && !object.is(kinds::CRON_JOB);
        object.namespace() == namespace
            && (is_workload || kinds::role(object.id.kind()) == Role::Installer)
    };
    let roots = waitknot::why(install, settings, may_wait)
        .into_iter()
        .flat_map(|explanation| explanation.findings);
    let roots: HashSet<_> = roots.map(|root| (root.rule, root.members)).collect();
    let is_root = |finding: &Finding| roots.contains(&(finding.rule, finding.members.clone()));
    report.findings.extract_if(.., |finding| !is_inside(finding) && !is_root(finding)).collect()
}

fn write_by_scenario(
    text: &mut String,
    findings: &[Finding],
    known: &[bool],
    verbose: bool,
) -> fmt::Result {
    let mut by_scenario: BTreeMap<Scenario, Vec<_>> = BTreeMap::new();
    for (finding, &is_known) in findings.iter().zip(known) {
        if verbose || (!is_known && finding.severity > Severity::Note) {
            by_scenario.entry(finding.scenario).or_default().push((finding, is_known));
        }
    }
    let has_commands = by_scenario
        .values()
        .flatten()
        .flat_map(|(one, _)| &one.fixes)
        .any(|fix| !fix.commands.is_empty());
    for (scenario, findings) in by_scenario {
        let heading = heading(scenario);
        writeln!(text, "{BOLD}{heading}{BOLD:#}\n{DIM}{}{DIM:#}", "-".repeat(heading.len()))?;
        for (finding, is_known) in findings {
            if is_known {
                write!(text, "{DIM}(in the baseline){DIM:#} ")?;
            }
            Layout::for_people(verbose).write_finding(text, finding, &[])?;
        }
    }
    if has_commands {
        writeln!(
            text,
            "{DIM}Nothing was changed. Its installer may undo a patch, so fix the source too.{DIM:#}"
        )?;
    }
    Ok(())
}

fn heading(scenario: Scenario) -> &'static str {
    match scenario {
        Scenario::Now => "Stuck now",
        Scenario::Install => "Will stick as the install goes on",
        Scenario::Rebuild => "Would stick on a rebuild",
        Scenario::Restart => "Would stick after a restart",
        Scenario::Rollout => "Would stick in a rollout",
        Scenario::Drain => "Would block a drain",
        Scenario::Teardown => "Would stick in a teardown",
        _ => "Could stick",
    }
}

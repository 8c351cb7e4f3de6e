//! `waitknot why`.

use std::fmt::Write;

use anyhow::{Result, anyhow, bail};
use rayon::prelude::*;
use serde_json::json;
use waitknot::text::plain;
use waitknot::{Explanation, Gap, Object, Scenario, Settings, Severity};

use super::cluster::Reading;
use crate::Outcome;
use crate::input::InputFlags;
use crate::options::{Completeness, Configuration, Configured, Format, Presentation};
use crate::output::coverage::Origin;
use crate::output::finding::Layout;
use crate::output::unread::{failures, qualifier, write_gaps};
use crate::output::{self, BOLD};
use crate::target::Target;
use waitknot_cluster::Lookup;
use waitknot_load::{Loaded, Progress, without_repeats};

#[derive(clap::Args)]
pub struct Args {
    /// The object: hr/cilium, hr cilium or HelmRelease/tenant/cilium. Without a PATH it is looked for in the cluster
    #[arg(value_name = "KIND/NAME")]
    target: String,
    #[command(flatten)]
    completeness: Completeness,
    #[command(flatten)]
    configuration: Configuration,
    #[command(flatten)]
    presentation: Presentation,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let mut input = args.input.to_input();
    // In `hr cilium`, the second word is a name even where a folder has it too.
    let given =
        match args.target.contains('/') || input.paths.first().is_none_or(|next| next.is_file()) {
            true => args.target.clone(),
            false => format!("{}/{}", args.target, input.paths.remove(0).display()),
        };
    let target = Target::parse(&given).map_err(|cause| anyhow!("{given}: {cause}"))?;
    let Configured { settings, exclusions, found, .. } =
        args.configuration.for_input(&mut input)?;
    let namespace = input.namespace.as_deref();
    let (installs, origin, live) = if input.paths.is_empty() {
        let (loaded, origin, live) = read_around(&target, namespace, &args.reading, &settings)?;
        (vec![loaded], origin, live)
    } else {
        (input.load(&exclusions)?, Origin::of_settings(found.as_deref()), Vec::new())
    };
    let is_wanted = |object: &Object| match live.is_empty() {
        true => target.matches(object, namespace),
        false => live.iter().any(|found| found.id == object.id),
    };
    let progress = Progress::of("Analysing");
    let gaps = without_repeats(
        installs
            .par_iter()
            .flat_map(|one| one.analyse_without_fixes(&settings).gaps)
            .collect::<Vec<_>>(),
    );
    let has_several = installs.iter().filter(|one| !one.install.objects().is_empty()).count() > 1;
    let mut explanations = Vec::new();
    for loaded in &installs {
        let cluster = (has_several && !loaded.name.is_empty()).then(|| loaded.name.clone());
        explanations.extend(
            loaded.why(&settings, is_wanted).into_iter().map(|found| (cluster.clone(), found)),
        );
    }
    drop(progress);
    if explanations.is_empty() {
        failures(&gaps).for_each(|gap| output::complain("not read", &gap.message));
        let part = if failures(&gaps).next().is_some() { "what could be read of " } else { "" };
        bail!("there is no {target} in {part}the input");
    }
    if !live.is_empty() {
        explanations
            .iter_mut()
            .for_each(|(_, found)| args.reading.connection.add_commands(&mut found.findings));
    }

    if args.presentation.format == Format::Json {
        let entry = |(cluster, explanation): &(Option<String>, Explanation)| {
            let mut entry = json!(explanation);
            entry.as_object_mut().into_iter().for_each(|keys| {
                keys.extend(cluster.as_ref().map(|name| ("cluster".into(), json!(name))))
            });
            entry
        };
        let (entries, complete): (Vec<_>, _) =
            (explanations.iter().map(entry).collect(), failures(&gaps).next().is_none());
        output::print_json(
            &json!({"explanations": entries, "gaps": gaps, "complete": complete, "coverage": origin}),
        )?;
    } else {
        let mut text = String::new();
        for (cluster, explanation) in &explanations {
            write_explanation(
                &mut text,
                explanation,
                cluster.as_deref(),
                &gaps,
                args.presentation.verbose,
            )?;
        }
        write_gaps(&mut text, &gaps, args.presentation.verbose)?;
        origin.write(&mut text)?;
        output::print(&(text.trim_end().to_owned() + "\n"))?;
    }
    let mut findings = explanations.iter().flat_map(|(_, explanation)| &explanation.findings);
    args.completeness.outcome(findings.any(|finding| finding.severity == Severity::Error), &gaps)
}

/// The cluster with the target among its objects, and the objects that the target names.
fn read_around(
    target: &Target,
    namespace: Option<&str>,
    reading: &Reading,
    settings: &Settings,
) -> Result<(Loaded, Origin, Vec<Object>)> {
    let cluster = reading.connection.find()?;
    let (named, place) =
        (target.in_cluster(namespace), format!("the cluster ({})", cluster.name()));
    let found = match cluster.look_up(named)? {
        Lookup::Found(found) => found,
        Lookup::Absent => bail!("there is no {target} in {place}"),
        Lookup::NotServed => bail!("{place} serves no kind {}", named.kind),
        Lookup::Unknown(cause) => bail!("cannot tell whether {place} has {target}: {cause}"),
    };
    let (mut loaded, origin) = reading.read(&cluster, named.namespace, settings)?;
    let is_new = |one: &&Object| loaded.install.objects().iter().all(|known| known.id != one.id);
    let new: Vec<Object> = found.iter().filter(is_new).cloned().collect();
    loaded.install.extend(new);
    Ok((loaded, origin, found))
}

fn write_explanation(
    text: &mut String,
    explanation: &Explanation,
    cluster: Option<&str>,
    gaps: &[Gap],
    verbose: bool,
) -> Result<()> {
    let subject = &explanation.subject;
    let name = format!("{}/{}", subject.namespace, subject.name);
    let place = cluster.map(|cluster| format!(" in {cluster}")).unwrap_or_default();
    let root = explanation.findings.first().filter(|_| explanation.stuck);
    let not_stuck = format!("is not stuck{}", qualifier(gaps));
    let state = match root.map(|root| (root.scenario, root.severity)) {
        None if explanation.unready.is_some() => &format!(
            "is not ready, and nothing shows yet whether it is slow or stuck{}",
            qualifier(gaps)
        ),
        None if explanation.chain.is_empty() => {
            &format!("{not_stuck}, and waits for nothing in view")
        }
        None => &format!("{not_stuck}; these are its waits"),
        Some((Scenario::Rebuild, _)) => "would stick on a rebuild",
        Some((Scenario::Restart, _)) => "would stick after a restart",
        Some((Scenario::Install, Severity::Error)) => "will stick",
        Some((Scenario::Install, _)) => "may stick",
        Some(_) => "is stuck",
    };
    writeln!(
        text,
        "{BOLD}{} {state}{BOLD:#}",
        plain(&format!("{} {}{place}", subject.kind, name.trim_start_matches('/')))
    )?;
    if let (None, Some(seen)) = (root, &explanation.unready) {
        writeln!(text, "  {}", plain(seen))?;
    }
    let mut layout = Layout::for_people(verbose);
    layout.write_steps(text, &explanation.chain)?;
    writeln!(text)?;
    let mut shown = explanation
        .findings
        .iter()
        .filter(|finding| verbose || explanation.stuck || finding.severity > Severity::Note);
    shown.try_for_each(|finding| layout.write_finding(text, finding, &[]))?;
    Ok(())
}

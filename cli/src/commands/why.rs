//! `waitknot why`.

use std::fmt::{self, Write};

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde_json::json;
use waitknot::text::plain;
use waitknot::{Explanation, Gap, Object, Scenario, Severity};

use super::cluster;
use crate::Outcome;
use crate::input::InputFlags;
use crate::options::{Completeness, Configuration, Configured, Format, Presentation};
use crate::output::coverage::Origin;
use crate::output::finding::{write_finding, write_steps};
use crate::output::unread::{failures, qualifier, write_gaps};
use crate::output::{self, BOLD};
use waitknot_load::without_repeats;
use waitknot_object::kinds;

#[derive(clap::Args)]
pub struct Args {
    /// The object, such as hr/cilium or HelmRelease/tenant/cilium. Without a PATH it is looked for in the cluster
    #[arg(value_name = "KIND/NAME", value_parser = Target::parse)]
    target: Target,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    connection: cluster::Connection,
    /// In a cluster, also read Helm's release Secrets
    #[arg(long)]
    helm_releases: bool,
    #[command(flatten)]
    completeness: Completeness,
    #[command(flatten)]
    configuration: Configuration,
    #[command(flatten)]
    presentation: Presentation,
}

/// An object, as it is named on the command line.
#[derive(Clone)]
pub struct Target {
    given: String,
    kind: String,
    group: Option<String>,
    namespace: Option<String>,
    name: String,
}

impl Target {
    pub fn parse(given: &str) -> Result<Self, &'static str> {
        let (kind, namespace, name) = match given.split('/').collect::<Vec<_>>()[..] {
            [kind, name] if !name.is_empty() => (kind, None, name),
            [kind, namespace, name] => (kind, Some(namespace.to_owned()), name),
            _ => return Err("expected KIND/NAME or KIND/NAMESPACE/NAME"),
        };
        let kind = kind.to_lowercase();
        let (kind, group) = kind.split_once('.').map_or((&*kind, None), |(kind, group)| (kind, Some(group.to_owned())));
        let row = kinds::TABLE.iter().find(|row| row.short_name == Some(kind));
        let kind = row.map_or(kind, |row| row.kind.1).to_lowercase();
        Ok(Self { given: given.to_owned(), kind, group, namespace, name: name.to_owned() })
    }

    pub fn matches(&self, object: &Object, namespace: Option<&str>) -> bool {
        let kind = object.kind().to_lowercase();
        let plurals = || [format!("{kind}s"), format!("{kind}es"), format!("{}ies", kind.trim_end_matches('y'))];
        let namespace = self.namespace.as_deref().or(namespace).filter(|_| !object.namespace().is_empty());
        object.name() == self.name
            && (kind == self.kind || plurals().contains(&self.kind))
            && self.group.as_ref().is_none_or(|group| object.group().starts_with(group))
            && namespace.is_none_or(|namespace| namespace == object.namespace())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.given)
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    let input = args.input.to_input();
    let Configured { settings, exclusions, found, .. } = args.configuration.for_paths(&input.paths)?;
    let namespace = input.namespace.as_deref();
    let (installs, origin) = if input.paths.is_empty() {
        let (loaded, origin) = super::scan::read(&args.connection, namespace, args.helm_releases, &settings)?;
        (vec![loaded], origin)
    } else {
        (input.load(&exclusions)?, Origin::of_settings(found.as_deref()))
    };
    let gaps = without_repeats(installs.par_iter().flat_map(|one| one.analyse(&settings).gaps).collect::<Vec<_>>());
    let has_several = installs.iter().filter(|one| !one.install.objects().is_empty()).count() > 1;
    let mut explanations = Vec::new();
    for loaded in &installs {
        let cluster = (has_several && !loaded.name.is_empty()).then(|| loaded.name.clone());
        let found = loaded.why(&settings, |object| args.target.matches(object, namespace));
        explanations.extend(found.into_iter().map(|found| (cluster.clone(), found)));
    }
    if explanations.is_empty() {
        let place =
            origin.cluster.map_or("the input".to_owned(), |cluster| format!("the cluster ({})", cluster.described));
        failures(&gaps).for_each(|gap| output::complain("not read", &gap.message));
        let part = if failures(&gaps).next().is_some() { "what could be read of " } else { "" };
        bail!("there is no {} in {part}{place}", args.target);
    }

    if args.presentation.format == Format::Json {
        let entry = |(cluster, explanation): &(Option<String>, Explanation)| {
            let mut entry = json!(explanation);
            entry
                .as_object_mut()
                .into_iter()
                .for_each(|keys| keys.extend(cluster.as_ref().map(|name| ("cluster".into(), json!(name)))));
            entry
        };
        let (entries, complete): (Vec<_>, _) =
            (explanations.iter().map(entry).collect(), failures(&gaps).next().is_none());
        output::print_json(&json!({"explanations": entries, "gaps": gaps, "complete": complete, "coverage": origin}))?;
    } else {
        let mut text = String::new();
        for (cluster, explanation) in &explanations {
            write_explanation(&mut text, explanation, cluster.as_deref(), &gaps, args.presentation.verbose)?;
        }
        write_gaps(&mut text, &gaps, args.presentation.verbose)?;
        origin.write(&mut text)?;
        output::print(&(text.trim_end().to_owned() + "\n"))?;
    }
    let mut findings = explanations.iter().flat_map(|(_, explanation)| &explanation.findings);
    args.completeness.outcome(findings.any(|finding| finding.severity == Severity::Error), &gaps)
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
        None if explanation.chain.is_empty() => &format!("{not_stuck}, and waits for nothing in view"),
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
    write_steps(text, &explanation.chain)?;
    writeln!(text)?;
    let mut shown =
        explanation.findings.iter().filter(|finding| verbose || explanation.stuck || finding.severity > Severity::Note);
    shown.try_for_each(|finding| write_finding(text, finding, verbose))?;
    Ok(())
}

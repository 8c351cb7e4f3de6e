//! `--baseline`: an earlier report, whose findings no longer fail the check.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use waitknot::{Finding, Severity};

use crate::output::FORMAT_VERSION;
use waitknot_load::files;

#[derive(clap::Args)]
#[group(id = "earlier")]
pub struct Options {
    /// An earlier JSON report; only findings that it lacks make the exit status 1
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

impl Options {
    /// An empty one, if none is given.
    pub fn read(&self) -> Result<Baseline> {
        self.baseline.as_deref().map_or_else(|| Ok(Baseline::default()), Baseline::read)
    }
}

#[derive(Default, Deserialize)]
pub struct Baseline {
    version: u32,
    findings: Vec<Knot>,
}

/// What stays the same of a finding when lines move, files are renamed or more gets stuck behind it.
#[derive(Deserialize)]
struct Knot {
    rule: String,
    severity: Severity,
    cluster: Option<String>,
    subject: Name,
    #[serde(default)]
    members: BTreeSet<Name>,
    #[serde(default)]
    chain: Vec<Wait>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Name {
    kind: String,
    namespace: String,
    name: String,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct Wait {
    waits_for: String,
}

impl Baseline {
    fn read(path: &Path) -> Result<Self> {
        let unusable = || format!("{}: it is not a report of `waitknot check --format json`", path.display());
        let baseline: Self = serde_json::from_str(&files::read_text(path)?).with_context(unusable)?;
        let version = baseline.version;
        ensure!(version == FORMAT_VERSION, "{}: its version is {version}, not {FORMAT_VERSION}", path.display());
        Ok(baseline)
    }

    /// For each finding, whether the baseline has it. One old finding excuses one new one.
    pub fn known(&self, findings: &[Finding]) -> Result<Vec<bool>> {
        let mut by_name: BTreeMap<(&str, &Name), BTreeSet<usize>> = BTreeMap::new();
        for (index, old) in self.findings.iter().enumerate() {
            old.names().for_each(|name| _ = by_name.entry((&old.rule, name)).or_default().insert(index));
        }
        let mut is_spent = vec![false; self.findings.len()];
        let is_known = |finding| {
            if by_name.is_empty() {
                return Ok(false);
            }
            let new: Knot = serde_json::from_value(serde_json::to_value(finding)?)?;
            // An old one that covers it has all of these names, so the rarest narrows the search most.
            let names = if new.is_dead_end() { vec![&new.subject] } else { new.members.iter().collect() };
            let having = names.into_iter().map(|name| by_name.get(&(new.rule.as_str(), name)));
            let rarest = having.min_by_key(|found| found.map(BTreeSet::len)).flatten();
            let matching = rarest.into_iter().flatten().map(|&index| (index, &self.findings[index]));
            let closest = (matching.filter(|&(index, old)| !is_spent[index] && old.covers(&new)))
                .min_by_key(|(_, old)| (old.cluster != new.cluster, old.severity));
            Ok(closest.map(|(index, _)| is_spent[index] = true).is_some())
        };
        findings.iter().map(is_known).collect()
    }
}

impl Knot {
    fn names(&self) -> impl Iterator<Item = &Name> {
        self.members.iter().chain([&self.subject])
    }

    fn is_dead_end(&self) -> bool {
        self.chain.len() <= 1
    }

    fn covers(&self, new: &Self) -> bool {
        // A cluster's name is its path, which depends on where the check was run from.
        let is_same_cluster = match (&self.cluster, &new.cluster) {
            (Some(old), Some(new)) => Path::new(old).ends_with(new) || Path::new(new).ends_with(old),
            _ => true,
        };
        // A dead end is known by what it waits for, and a loop by who is in it.
        let is_same_knot = match new.is_dead_end() {
            true => self.subject == new.subject && self.chain == new.chain,
            false => new.members.is_subset(&self.members),
        };
        self.rule == new.rule && self.severity >= new.severity && is_same_cluster && is_same_knot
    }
}

//! `--baseline`: an earlier report, whose findings no longer fail the check.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use waitknot::{Finding, Severity};

use crate::load::files;
use crate::output::FORMAT_VERSION;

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
    pub fn known(mut self, findings: &[Finding]) -> Result<Vec<bool>> {
        let is_known = |finding| {
            let new: Knot = serde_json::from_value(serde_json::to_value(finding)?)?;
            let matching = self.findings.iter().enumerate().filter(|(_, old)| old.covers(&new));
            let closest =
                matching.min_by_key(|(_, old)| (old.cluster != new.cluster, old.severity)).map(|(index, _)| index);
            Ok(closest.map(|index| self.findings.swap_remove(index)).is_some())
        };
        findings.iter().map(is_known).collect()
    }
}

impl Knot {
    fn covers(&self, new: &Self) -> bool {
        // A cluster's name is its path, which depends on where the check was run from.
        let is_same_cluster = match (&self.cluster, &new.cluster) {
            (Some(old), Some(new)) => Path::new(old).ends_with(new) || Path::new(new).ends_with(old),
            _ => true,
        };
        // A dead end is known by what it waits for, and a loop by who is in it.
        let is_same_knot = match new.chain.len() {
            0 | 1 => self.subject == new.subject && self.chain == new.chain,
            _ => new.members.is_subset(&self.members),
        };
        self.rule == new.rule && self.severity >= new.severity && is_same_cluster && is_same_knot
    }
}

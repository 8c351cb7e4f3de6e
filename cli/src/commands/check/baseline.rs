//! `--baseline`: an earlier report or commit, whose findings no longer fail the check.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use waitknot::{Finding, Identity, Settings, Severity, Subject};

use crate::input::InputFlags;
use crate::output::FORMAT_VERSION;
use waitknot_load::{Checked, Exclusions, Input, NothingRead, Past, files};

#[derive(clap::Args)]
#[group(id = "earlier")]
pub struct Options {
    /// An earlier JSON report, or for check a Git ref; only findings that it lacks make the exit status 1
    #[arg(long, value_name = "FILE|REF")]
    baseline: Option<PathBuf>,
}

impl Options {
    /// An empty one, if none is given.
    pub fn read(&self) -> Result<Baseline> {
        self.baseline.as_deref().map_or_else(|| Ok(Baseline::default()), Baseline::read)
    }

    /// What is no file may be a Git ref, whose files are then read as `input` is.
    pub fn read_or_check(
        &self,
        flags: &InputFlags,
        input: &Input,
        settings: &Settings,
    ) -> Result<Baseline> {
        let Some(given) = self.baseline.as_deref().filter(|path| !path.exists() || path.is_dir())
        else {
            return self.read();
        };
        let reference = given.to_string_lossy();
        let first =
            input.paths.iter().find(|path| path.exists()).map_or(Path::new("."), |path| path);
        let Some(past) = Past::of(&reference, first)? else {
            return self
                .read()
                .with_context(|| format!("--baseline: {reference} is no Git ref here"));
        };
        let mut earlier = flags.in_the(&past, &input.paths).to_input();
        earlier.repository.sources.clone_from(&input.repository.sources);
        earlier.repository.plugins.clone_from(&input.repository.plugins);
        let loaded = match earlier.load(&Exclusions::default()) {
            Err(error) if error.is::<NothingRead>() => Vec::new(),
            loaded => loaded.with_context(|| format!("--baseline {reference}"))?,
        };
        let of_finding = |finding: &Finding| {
            let within = |cluster: &String| {
                let rest = earlier
                    .paths
                    .iter()
                    .find_map(|path| Path::new(cluster).strip_prefix(path).ok());
                rest.map(|rest| rest.display().to_string()).filter(|rest| !rest.is_empty())
            };
            let cluster = finding.cluster.as_ref().and_then(within);
            Earlier {
                severity: finding.severity,
                cluster,
                clusters: Vec::new(),
                identity: Identity::of(finding),
            }
        };
        let findings =
            Checked::of(loaded, settings).report.findings.iter().map(of_finding).collect();
        Ok(Baseline { version: FORMAT_VERSION, findings })
    }
}

#[derive(Default, Deserialize)]
pub struct Baseline {
    version: u32,
    findings: Vec<Earlier>,
}

/// A finding of the earlier report.
#[derive(Clone, Deserialize)]
struct Earlier {
    severity: Severity,
    cluster: Option<String>,
    /// All that had it, where those were several.
    #[serde(default)]
    clusters: Vec<String>,
    #[serde(flatten)]
    identity: Identity,
}

impl Baseline {
    fn read(path: &Path) -> Result<Self> {
        let unusable =
            || format!("{}: it is not a report of `waitknot check --format json`", path.display());
        let mut baseline: Self =
            serde_json::from_str(&files::read_text(path)?).with_context(unusable)?;
        let version = baseline.version;
        ensure!(
            version == FORMAT_VERSION,
            "{}: its version is {version}, not {FORMAT_VERSION}",
            path.display()
        );
        let in_others = |old: &Earlier| -> Vec<Earlier> {
            old.clusters
                .iter()
                .skip(1)
                .map(|name| Earlier { cluster: Some(name.clone()), ..old.clone() })
                .collect()
        };
        baseline.findings.extend(baseline.findings.iter().flat_map(in_others).collect::<Vec<_>>());
        Ok(baseline)
    }

    /// For each finding, whether the baseline has it. One old finding excuses one new one.
    pub fn known(&self, findings: &[Finding]) -> Result<Vec<bool>> {
        let mut by_object: BTreeMap<&Subject, BTreeSet<usize>> = BTreeMap::new();
        for (index, old) in self.findings.iter().enumerate() {
            old.identity
                .objects()
                .for_each(|object| _ = by_object.entry(object).or_default().insert(index));
        }
        let mut is_spent = vec![false; self.findings.len()];
        let is_known = |new: &Finding| {
            let identity = Identity::of(new);
            // The rarest of its objects narrows the search most.
            let having = identity.key_objects().into_iter().map(|object| by_object.get(object));
            let rarest = having.min_by_key(|found| found.map(BTreeSet::len)).flatten();
            let matching =
                rarest.into_iter().flatten().map(|&index| (index, &self.findings[index]));
            let closest = (matching
                .filter(|&(index, old)| !is_spent[index] && old.covers(new, &identity)))
            .min_by_key(|(_, old)| (old.cluster != new.cluster, old.severity));
            closest.map(|(index, _)| is_spent[index] = true).is_some()
        };
        Ok(findings.iter().map(is_known).collect())
    }
}

impl Earlier {
    fn covers(&self, new: &Finding, identity: &Identity) -> bool {
        // A cluster's name is its path, which depends on where the check was run from.
        let is_same_cluster = match (&self.cluster, &new.cluster) {
            (Some(old), Some(new)) => {
                Path::new(old).ends_with(new) || Path::new(new).ends_with(old)
            }
            _ => true,
        };
        self.severity >= new.severity && is_same_cluster && self.identity.covers(identity)
    }
}

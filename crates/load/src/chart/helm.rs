//! Runs `helm template`, and says in the user's terms why it failed.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use tempfile::TempDir;
use waitknot::Chart;

use super::package;
use crate::program;

const NO_HELM: &str = "rendering a chart needs the helm program, which is not on PATH
install it (https://helm.sh/docs/intro/install/), or render elsewhere and pipe the result to `waitknot check -`";

/// Helm, with the flags of one release.
pub struct Helm {
    flags: Vec<String>,
    release_name: String,
    scratch: TempDir,
}

impl Helm {
    pub fn new(release_name: &str, namespace: &str, values: &Value, set: &[String]) -> Result<Self> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        std::fs::write(scratch.path().join("values.json"), values.to_string()).context("cannot write the values")?;
        let mut flags = vec![format!("--namespace={namespace}")];
        flags.extend(set.iter().map(|assignment| format!("--set={assignment}")));
        Ok(Self { flags, release_name: release_name.to_owned(), scratch })
    }

    /// The manifest, hooks and `crds/` included.
    ///
    /// Here every lookup finds nothing, which some templates do not survive. The library stands in for each of those,
    /// and helm renders the rest from a copy in which they are blank.
    pub fn template(&self, path: &Path, chart: &mut Chart) -> Result<String> {
        let copy = self.scratch.path().join("chart");
        let mut estimates: BTreeMap<String, String> = BTreeMap::new();
        let mut is_copied = package::has_wide_text(path)?;
        if is_copied {
            package::copy(path, &copy)?;
        }
        loop {
            let complaint = match self.run(if is_copied { &copy } else { path })? {
                Ok(manifest) => return Ok(estimates.into_values().fold(manifest, |all, estimate| all + &estimate)),
                Err(complaint) => one_line(&complaint),
            };
            let template = place_in(&complaint).and_then(|place| place.split(':').next()).unwrap_or_default();
            let is_new = !estimates.contains_key(template);
            let Some(estimate) = chart.render_despite_lookups(template).filter(|_| is_new) else {
                bail!("{}", explain(&complaint, path, chart));
            };
            if !std::mem::replace(&mut is_copied, true) {
                package::copy(path, &copy)?;
            }
            let file = chart.file_of(template);
            let within = file.strip_prefix(&chart.file_of("")).context("a template lies outside its chart")?;
            std::fs::write(copy.join(within), "").context("cannot write to a temporary folder")?;
            estimates.insert(template.to_owned(), estimate);
        }
    }

    /// The values with every `--set` applied. Its syntax is helm's, so helm renders a chart that only prints them.
    pub fn given_values(&self) -> Result<Value> {
        let probe = self.scratch.path().join("probe");
        std::fs::create_dir_all(probe.join("templates"))?;
        std::fs::write(probe.join("Chart.yaml"), "{apiVersion: v2, name: probe, version: 0.0.0}")?;
        std::fs::write(probe.join("templates/values.yaml"), "values: {{ toJson .Values }}")?;
        let printed = self.run(&probe)?.map_err(|complaint| anyhow!("helm: {}", one_line(&complaint)))?;
        let values = printed.lines().find_map(|line| line.strip_prefix("values: "));
        serde_json::from_str(values.unwrap_or_default()).context("helm did not print the values")
    }

    /// What helm printed, or its complaint.
    fn run(&self, chart: &Path) -> Result<Result<String, String>> {
        let mut command = Command::new("helm");
        command.args(["template", "--include-crds", "--values=values.json"]).args(&self.flags);
        // An absolute path cannot be taken for a flag, nor for a chart in a repository.
        command.arg("--").arg(&self.release_name).arg(std::path::absolute(chart)?);
        command.current_dir(self.scratch.path()).env("HELM_NO_PLUGINS", "1").env_remove("HELM_DEBUG");
        let output = match program::output(&mut command) {
            Err(error) if error.kind() == ErrorKind::NotFound => bail!(NO_HELM),
            Err(error) if error.kind() == ErrorKind::TimedOut => return Ok(Err(error.to_string())),
            other => other.context("cannot run helm")?,
        };
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
    }
}

fn one_line(complaint: &str) -> String {
    let error = complaint.split_once("Error: ").map_or(complaint, |(_, error)| error);
    let error = error.split("Use --debug flag").next().unwrap_or_default();
    error.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first template that helm names, which is the one that it was rendering, with its line and column.
fn place_in(error: &str) -> Option<&str> {
    error.split([' ', '(', ')', '"']).find(|word| word.contains("/templates/"))
}

/// Helm names templates by their chart's name, and buries the line in the sentence.
fn explain(error: &str, path: &Path, chart: &Chart) -> String {
    let path = path.display();
    if let Some((_, names)) = error.split_once("missing in charts/ directory: ") {
        return format!("{path}: charts/ lacks the dependencies {names}; run `helm dependency build {path}` first");
    }
    let Some(place) = place_in(error) else { return format!("{path}: helm cannot render it: {error}") };
    let mut parts = place.split(':');
    let file = chart.file_of(parts.next().unwrap_or_default());
    let cause = error.split_once(place).map_or("", |(_, cause)| cause).trim_start_matches([')', ':', ' ']);
    match parts.next().filter(|line| line.parse::<u64>().is_ok()) {
        Some(line) => format!("{file}:{line}: {cause}"),
        None => format!("{file}: in what it renders: {cause}"),
    }
}

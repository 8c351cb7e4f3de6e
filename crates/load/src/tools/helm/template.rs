//! Runs `helm template`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use waitknot::{Chart, GapKind};
use waitknot_object::kinds::SECRET;

use super::Rendering;
use super::failure::{Complaint, Failure};
use super::package::Package;
use crate::cleanup::Temporary;
use crate::edited;
use crate::program::{self, Key};

const NO_HELM: &str = "rendering a chart needs the helm program, which is not on PATH. Install it \
    (https://helm.sh/docs/intro/install/), or render elsewhere and pipe the result to `waitknot check -`";
const COPY: &str = "chart";
/// helm stops at the first template that fails. Once it has agreed on so many, the library's word counts for the rest.
const MOST_CONFIRMED: usize = 8;

/// Helm, with the flags of one release.
pub struct Helm<'r> {
    package: &'r Package,
    rendering: &'r Rendering,
    namespace: &'r str,
    kube_version: Option<String>,
    scratch: Temporary,
}

impl<'r> Helm<'r> {
    pub fn new(
        package: &'r Package,
        rendering: &'r Rendering,
        namespace: &'r str,
        values: &Value,
    ) -> Result<Self> {
        let scratch = Temporary::folder().context("cannot make a temporary folder")?;
        scratch.write("values.json", values.to_string()).context("cannot write the values")?;
        Ok(Self {
            package,
            rendering,
            namespace,
            kube_version: rendering.kube_version.clone(),
            scratch,
        })
    }

    /// The manifest, hooks and `crds/` included.
    ///
    /// Here every lookup finds nothing, which some templates do not survive. The library stands in for each of those,
    /// and helm renders the rest from a copy in which they are blank.
    pub fn template(&mut self, chart: &mut Chart, values: &Value) -> Result<String> {
        let (package, copy) = (self.package, self.scratch.path().join(COPY));
        let mut estimates: BTreeMap<String, String> = BTreeMap::new();
        let mut is_copied = package.needs_copy();
        if is_copied {
            package.copy(&self.scratch, Path::new(COPY))?;
        }
        let (mut versions_to_try, mut foreseen) = (None, None);
        loop {
            let complaint = match self.recall_or_run(is_copied.then_some(&copy), values)? {
                Ok(manifest) => {
                    return Ok(estimates
                        .into_values()
                        .fold(manifest, |all, estimate| all + &estimate));
                }
                Err(complaint) => complaint,
            };
            // The cluster's version is not known, and helm assumes one that an older chart refuses.
            if self.rendering.kube_version.is_none()
                && let Some(allowed) = complaint.kube_versions()
                && let Some(version) = versions_to_try.get_or_insert(allowed).pop()
            {
                self.kube_version = Some(version);
                continue;
            }
            let foreseen = foreseen.get_or_insert_with(|| chart.render_despite_lookups());
            let Some(confirmed) = foreseen.remove_entry(complaint.template()) else {
                let mut failure = complaint.explain(package, chart, values);
                if let Failure::Refused(refusal) = &mut failure {
                    refusal.is_certain &= estimates.is_empty() && package.gaps.is_empty();
                }
                bail!(failure);
            };
            if !std::mem::replace(&mut is_copied, true) {
                package.copy(&self.scratch, Path::new(COPY))?;
            }
            let rest = (estimates.len() + 1 >= MOST_CONFIRMED).then(|| std::mem::take(foreseen));
            for (template, estimate) in rest.into_iter().flatten().chain([confirmed]) {
                let file = chart.file_of(&template);
                let within = file
                    .strip_prefix(&chart.file_of(""))
                    .context("a template lies outside its chart")?;
                self.scratch
                    .write(Path::new(COPY).join(within), "")
                    .context("cannot write to a temporary folder")?;
                chart.set_unrendered(&template);
                estimates.insert(template, estimate);
            }
        }
    }

    fn recall_or_run(
        &self,
        copy: Option<&Path>,
        values: &Value,
    ) -> Result<Result<String, Complaint>> {
        let outputs = &self.rendering.outputs;
        let key = self.key(copy, values);
        if let Some(printed) = key.as_ref().and_then(|key| outputs.find(key)) {
            return Ok(Ok(printed.to_string()));
        }
        let outcome = self.run(copy.unwrap_or(&self.package.path))?;
        // A file may have been saved while helm ran.
        let is_current =
            |key: &Key| self.key(copy, values).is_some_and(|now| now.input == key.input);
        if let (Ok(printed), Some(key)) = (&outcome, key.filter(is_current)) {
            outputs.keep(&key, &printed.as_str().into(), || has_secrets(printed));
        }
        Ok(outcome)
    }

    /// `None` where helm may read other bytes than waitknot does.
    fn key(&self, copy: Option<&Path>, values: &Value) -> Option<Key> {
        if edited::is_being_tried() {
            return None;
        }
        let (files, given) =
            (self.package.all_files(copy)?, format!("{:?} {values}", self.flags()));
        let parts = files.iter().flat_map(|(name, bytes)| [name.as_bytes(), bytes]);
        Some(Key::new("helm".into(), false, parts.chain([given.as_bytes()])))
    }

    /// The values with every `--set` applied. Its syntax is helm's, so helm renders a chart that only prints them.
    pub fn given_values(&self) -> Result<Value> {
        self.scratch.write("probe/Chart.yaml", "{apiVersion: v2, name: probe, version: 0.0.0}")?;
        self.scratch.write("probe/templates/values.yaml", "values: {{ toJson .Values }}")?;
        let printed = self.run(&self.scratch.path().join("probe"))?;
        let printed =
            printed.map_err(|complaint| complaint.of_assignments(&self.rendering.assignments()))?;
        let values = printed.lines().find_map(|line| line.strip_prefix("values: "));
        serde_json::from_str(values.unwrap_or_default()).context("helm did not print the values")
    }

    /// All but the chart.
    fn flags(&self) -> Vec<String> {
        let Rendering { set, set_string, api_versions, release_name, .. } = self.rendering;
        let mut flags = vec![format!("--namespace={}", self.namespace)];
        for (flag, values) in [
            ("set", &set[..]),
            ("set-string", set_string),
            ("api-versions", api_versions),
            ("kube-version", self.kube_version.as_slice()),
        ] {
            flags.extend(values.iter().map(|value| format!("--{flag}={value}")));
        }
        flags.extend(["--".to_owned(), release_name.clone()]);
        flags
    }

    /// What helm printed, or its complaint.
    fn run(&self, chart: &Path) -> Result<Result<String, Complaint>> {
        let mut command = Command::new("helm");
        command.args(["template", "--include-crds", "--values=values.json"]);
        // An absolute path cannot be taken for a flag, nor for a chart in a repository.
        command.args(self.flags()).arg(std::path::absolute(chart)?);
        command
            .current_dir(self.scratch.path())
            .env("HELM_NO_PLUGINS", "1")
            .env_remove("HELM_DEBUG");
        let output = program::output(&mut command).map_err(|error| match error {
            program::Error::Missing => Failure::unread(GapKind::MissingProgram, NO_HELM),
            _ => Failure::unread(
                error.kind(),
                format!("{}: helm cannot render it: {error}", self.package.shown),
            ),
        })?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() {
            return Ok(Ok(text(&output.stdout)));
        }
        let printed = text(&output.stderr);
        // A version manager's script fails with the same status, and so does helm 2.
        if !printed.contains("Error: ") || printed.contains("Error: unknown flag") {
            let cause = program::Censor::default().apply(&printed);
            bail!(Failure::unread(
                GapKind::Unreadable,
                format!("{}: helm does not run: {cause}", self.package.shown)
            ));
        }
        Ok(Err(Complaint::new(&printed)))
    }
}

fn has_secrets(manifest: &str) -> bool {
    let has_none = |objects: Vec<waitknot::Object>| objects.iter().all(|object| !object.is(SECRET));
    manifest.contains(SECRET.1) && !waitknot::read_objects(manifest, "").is_ok_and(has_none)
}

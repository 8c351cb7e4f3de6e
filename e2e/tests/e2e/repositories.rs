//! `waitknot check` on GitOps repositories, with the real kustomize and helm.

mod absences;
mod argocd;
mod baseline;
mod beforehand;
mod catalog;
mod charts;
mod corpus;
mod fetching;
mod flux;
mod generators;
mod guards;
mod helmfile;
mod inclusions;
mod joined;
mod resource_sets;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use waitknot_e2e::built;

const URL: &str = "https://git.example.org/team/fleet.git";

/// A repository in a scratch folder.
struct Repo(TempDir);

struct Checked {
    status: Option<i32>,
    report: Value,
    complaints: String,
}

impl Repo {
    fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    /// With what `flux bootstrap` leaves in `clusters/prod`.
    fn bootstrapped() -> Result<Self> {
        let repo = Self::new()?;
        let sync =
            git_repository("flux-system", URL) + &layer("flux-system", "clusters/prod", json!({}));
        repo.write("clusters/prod/flux-system/gotk-sync.yaml", &(sync + &chart_repository()))?;
        Ok(repo)
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, file: &str, text: &str) -> Result<()> {
        let path = self.path().join(file);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        Ok(fs::write(path, text)?)
    }

    fn append(&self, file: &str, text: &str) -> Result<()> {
        self.write(file, &(fs::read_to_string(self.path().join(file)).unwrap_or_default() + text))
    }

    /// Replaces the first occurrence.
    fn replace(&self, file: &str, old: &str, new: &str) -> Result<()> {
        let text = fs::read_to_string(self.path().join(file))?;
        ensure!(text.contains(old), "{file} lacks {old}");
        self.write(file, &text.replacen(old, new, 1))
    }

    /// `file:line` of the first line that holds the text.
    fn place_of(&self, file: &str, text: &str) -> Result<String> {
        let index = fs::read_to_string(self.path().join(file))?
            .lines()
            .position(|line| line.contains(text));
        Ok(format!("{file}:{}", index.with_context(|| format!("{file} lacks {text}"))? + 1))
    }

    fn command(&self, args: &[&str]) -> Result<Command> {
        let mut command = Command::new(built("waitknot")?);
        command
            .current_dir(self.path())
            .args(["check", "--format=json"])
            .args(args)
            .env("KUBECONFIG", "/dev/null")
            .env("XDG_CACHE_HOME", self.path().join(".cache"));
        Ok(command)
    }

    fn check(&self) -> Result<Checked> {
        Checked::by(&mut self.command(&["."])?)
    }
}

impl Checked {
    fn by(command: &mut Command) -> Result<Self> {
        let output = command.output()?;
        let report = serde_json::from_slice(&output.stdout).unwrap_or_default();
        Ok(Self {
            status: output.status.code(),
            report,
            complaints: String::from_utf8(output.stderr)?,
        })
    }

    fn findings(&self, severity: &str) -> Vec<&Value> {
        items(&self.report["findings"]).filter(|finding| finding["severity"] == severity).collect()
    }

    #[track_caller]
    fn assert_clean(&self) {
        let is_quiet = self.findings("error").is_empty() && self.findings("warning").is_empty();
        assert!(self.status == Some(0) && is_quiet, "{:#}\n{}", self.report, self.complaints);
    }

    /// The only finding of this severity, when there is none worse.
    #[track_caller]
    fn only(&self, severity: &str, rule: &str) -> &Value {
        let (found, status) = (self.findings(severity), Some(i32::from(severity == "error")));
        let is_right = self.status == status && found.len() == 1 && found[0]["rule"] == rule;
        assert!(is_right, "{:#}\n{}", self.report, self.complaints);
        found[0]
    }

    #[track_caller]
    fn assert_gap(&self, text: &str) {
        let mut messages = items(&self.report["gaps"]).filter_map(|gap| gap["message"].as_str());
        assert!(
            messages.any(|message| message.contains(text)),
            "{text}: {:#}\n{}",
            self.report,
            self.complaints
        );
    }

    fn installs(&self) -> Vec<&str> {
        items(&self.report["coverage"]["installs"])
            .filter_map(|install| install["name"].as_str())
            .collect()
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[track_caller]
fn assert_points_at(finding: &Value, place: &str) {
    let is_there = |step: &Value| {
        format!("{}:{}", step["file"].as_str().unwrap_or_default(), step["line"]) == place
    };
    assert!(items(&finding["chain"]).any(is_there), "{place}: {finding:#}");
}

/// A document with one field to a line. `spec` wins over `defaults`.
fn document(
    api_version: &str,
    kind: &str,
    (namespace, name): (&str, &str),
    mut defaults: Value,
    spec: Value,
) -> String {
    spec.as_object()
        .into_iter()
        .flatten()
        .for_each(|(field, value)| defaults[field] = value.clone());
    let fields = defaults
        .as_object()
        .into_iter()
        .flatten()
        .map(|(field, value)| format!("  {field}: {value}\n"));
    let metadata = json!({"name": name, "namespace": namespace});
    format!(
        "---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {metadata}\nspec:\n{}",
        fields.collect::<String>()
    )
}

fn git_repository(name: &str, url: &str) -> String {
    document(
        "source.toolkit.fluxcd.io/v1",
        "GitRepository",
        ("flux-system", name),
        json!({"url": url}),
        json!({}),
    )
}

/// Where [`release`] takes its chart from.
fn chart_repository() -> String {
    let spec = json!({"url": "https://charts.example.org"});
    document(
        "source.toolkit.fluxcd.io/v1",
        "HelmRepository",
        ("flux-system", "charts"),
        spec,
        json!({}),
    )
}

/// An object with nothing but its name.
fn bare(api_version: &str, kind: &str, name: &str) -> String {
    document(api_version, kind, ("flux-system", name), json!({"note": "none"}), json!({}))
}

fn layer(name: &str, path: &str, spec: Value) -> String {
    let defaults =
        json!({"path": path, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}});
    document(
        "kustomize.toolkit.fluxcd.io/v1",
        "Kustomization",
        ("flux-system", name),
        defaults,
        spec,
    )
}

fn release(name: &str, spec: Value) -> String {
    let defaults = json!({"chart": {"spec": {"chart": name, "sourceRef": {"kind": "HelmRepository", "name": "charts", "namespace": "flux-system"}}}});
    document("helm.toolkit.fluxcd.io/v2", "HelmRelease", ("flux-system", name), defaults, spec)
}

fn after(name: &str) -> Value {
    json!({"dependsOn": [{"name": name}]})
}

/// Two releases that wait for each other.
fn knot() -> String {
    release("api", after("db")) + &release("db", after("api"))
}

/// A Job that needs a Secret. The annotation goes on the Job.
fn job_before_its_secret(annotation: &str) -> String {
    format!(
        "---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    {annotation}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: registry.example.org/migrate
          envFrom:
            - secretRef: {{name: planted-login}}
---
apiVersion: v1
kind: Secret
metadata: {{name: planted-login}}
"
    )
}

const EARLY_WAVE: &str = "argocd.argoproj.io/sync-wave: '-1'";

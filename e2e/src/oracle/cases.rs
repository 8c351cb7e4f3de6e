//! The acceptance cases on the cluster, and the table of what they did there.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;
use waitknot_object::{Json, Object, kinds};

use super::{Outcome, Trial};
use crate::cases::{self, Case};
use crate::repository;

/// One line of `e2e/oracle/outcomes.tsv`.
pub struct Row {
    /// The case's folder.
    pub case: String,
    /// The arguments after `check`. Empty for a case that has no such run.
    pub input: String,
    /// `converged`, `stuck` or `not run`.
    pub outcome: String,
    /// What was waiting, or why it was not run.
    pub detail: String,
}

fn table_file() -> PathBuf {
    super::file("outcomes.tsv")
}

/// The table as it is kept in the project.
pub fn read_table() -> Result<Vec<Row>> {
    let row = |line: &str| {
        let [case, input, outcome, detail] =
            <[&str; 4]>::try_from(line.split('\t').collect::<Vec<_>>()).ok()?;
        Some(Row {
            case: case.into(),
            input: input.into(),
            outcome: outcome.into(),
            detail: detail.into(),
        })
    };
    let text = fs::read_to_string(table_file())?;
    let lines = text.lines().filter(|line| !line.starts_with('#')).skip(1);
    lines.map(|line| row(line).with_context(|| format!("not four columns: {line}"))).collect()
}

/// Replaces the table. `versions` says what ran.
pub fn write_table(rows: &[Row], versions: &str) -> Result<()> {
    let line =
        |row: &Row| format!("{}\t{}\t{}\t{}\n", row.case, row.input, row.outcome, row.detail);
    let head =
        format!("# Written by `make oracle`, with {versions}.\ncase\tinput\toutcome\tdetail\n");
    Ok(fs::write(table_file(), rows.iter().map(line).fold(head, |text, line| text + &line))?)
}

impl Row {
    /// Fills in what the cluster showed.
    pub fn observe(&mut self, outcome: &Outcome) {
        self.outcome = if outcome.is_stuck() { "stuck" } else { "converged" }.to_owned();
        self.detail = if outcome.is_stuck() { outcome.waiting.join(", ") } else { "-".to_owned() };
    }

    /// The run of `check` that it is about.
    pub fn trial(&self) -> Trial {
        Trial {
            name: format!("{} {}", self.case, self.input),
            folder: repository().join("e2e/cases").join(&self.case),
            args: self.input.split(' ').map(str::to_owned).collect(),
        }
    }
}

/// A row for each run of `check` in the cases. Those that can run have no outcome yet.
pub fn rows() -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for case in cases::load(&repository().join("e2e/cases"), "")? {
        rows.extend(rows_of(&case)?);
    }
    Ok(rows)
}

fn rows_of(case: &Case) -> Result<Vec<Row>> {
    let name = case.folder.file_name().unwrap_or_default().to_string_lossy();
    let row = |input: String| Row {
        case: name.to_string(),
        input,
        outcome: String::new(),
        detail: String::new(),
    };
    let not_run = |row: Row, reason: &str| Row {
        outcome: "not run".to_owned(),
        detail: reason.to_owned(),
        ..row
    };
    let checks = case.runs.iter().filter(|run| run.args[0] == "check");
    let inputs: BTreeSet<String> = checks.map(|run| run.args[1..].join(" ")).collect();
    if inputs.is_empty() {
        return Ok(vec![not_run(row(String::new()), "it has only admission requests")]);
    }
    let rows: Vec<Row> = inputs.into_iter().map(row).collect();
    let reports: Vec<Value> =
        rows.iter().map(|row| row.trial().check(&[]).unwrap_or_default()).collect();
    // If the broken input cannot be judged, that the fixed one converges shows nothing.
    let of_case =
        reports.iter().flat_map(|report| report.items("findings")).find_map(beyond_the_cluster);
    let excused = fs::read_to_string(super::file("not-run.tsv"))?;
    let excuse = |row: &Row| {
        excused.lines().find_map(|line| {
            let (input, reason) = line.strip_prefix(&format!("{name}\t"))?.split_once('\t')?;
            (input == "*" || row.input.split(' ').any(|word| word == input)).then_some(reason)
        })
    };
    let judged = |(row, report): (Row, &Value)| {
        Ok(match obstacle(&row.trial(), report)?.as_deref().or(of_case).or(excuse(&row)) {
            Some(reason) => not_run(row, reason),
            None => row,
        })
    };
    rows.into_iter().zip(&reports).map(judged).collect()
}

fn beyond_the_cluster(finding: &Value) -> Option<&'static str> {
    let by_catalog = finding.items("chain").iter().any(|step| step["evidence"] == "catalog");
    match (finding.text("rule")?, finding.text("scenario")?) {
        _ if by_catalog => Some("it turns on what a product does, and a stand-in does not do that"),
        ("self-lookup", _) => Some("it gives a wrong result, and does not hang"),
        ("blocked-traffic", _) => Some("the cluster's network does not enforce NetworkPolicies"),
        (_, "restart" | "rollout" | "drain" | "teardown") => {
            Some("it is about what follows an install")
        }
        _ => None,
    }
}

fn obstacle(trial: &Trial, report: &Value) -> Result<Option<String>> {
    let (files, objects) = (trial.files()?, trial.objects()?);
    let objects: Vec<&Object> = objects.iter().map(|(_, object)| object).collect();
    let has_file =
        |ending: &str| files.iter().any(|(path, _)| path.to_string_lossy().contains(ending));
    let has = |test: &dyn Fn(&Object) -> bool| objects.iter().any(|object| test(object));
    let is_reconciled = |object: &Object| {
        kinds::is_built_in(object.group())
            || object.is(kinds::APPLICATION)
            || object.group().ends_with(".toolkit.fluxcd.io")
            || object.group() == "kustomize.config.k8s.io"
            || objects.iter().any(|crd| crd.defined_kind() == Some(object.id.kind()))
    };
    if let Some(custom) = objects.iter().find(|object| !is_reconciled(object)) {
        return Ok(Some(format!("it needs the controller of {}", custom.kind())));
    }
    let lacks_something = report.items("gaps").iter().any(|gap| {
        gap["kind"] == "unresolved"
            || gap.text("message").is_some_and(|text| text.starts_with("nothing in view creates"))
    });
    let reason = match () {
        () if has_file(".tf") || has_file("plan") && objects.is_empty() => {
            "it takes Terraform and its providers"
        }
        () if has_file("helmfile") => "it takes Helmfile and a chart repository",
        () if has(&|object| object.stored || object.is(kinds::NODE)) => {
            "it describes a cluster that is running already"
        }
        () if has(&|object| {
            object.group() == kinds::ADMISSION_GROUP || object.is(kinds::API_SERVICE)
        }) =>
        {
            "it needs a backend that answers the API server"
        }
        () if has(&|object| !object.at("spec.kubeConfig").is_null()) => {
            "it installs into a second cluster"
        }
        () if has(&|object| object.name() == "argocd-cm") => {
            "it changes Argo CD's settings, which a round shares"
        }
        () if has(&|object| object.text("spec.source.chart").is_some()) => {
            "its chart is not in the case"
        }
        () if has(&|object| !object.at("spec.verify").is_null()) => "it needs signed artifacts",
        () if has(&|object| object.label("kustomize.toolkit.fluxcd.io/name").is_some()) => {
            "it has no repository to build"
        }
        () if trial
            .option(&["--cluster-domain"])
            .is_some_and(|domain| domain != "cluster.local") =>
        {
            "it needs a cluster with another domain"
        }
        () if trial.option(&["--config"]).is_some() || has_file("waitknot.yaml") => {
            "its settings describe another cluster"
        }
        () if report.is_null() || objects.is_empty() && !has_file("Chart.yaml") => {
            "it is not an install"
        }
        () if lacks_something => "it needs something that the case does not hold",
        () => return Ok(None),
    };
    Ok(Some(reason.to_owned()))
}

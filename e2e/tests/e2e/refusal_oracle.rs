//! The real API server is the oracle for Pod Security, quotas and RBAC. Inputs are seeded, and sent as dry runs.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};
use waitknot::{Install, Object, Rule, Settings};
use waitknot_e2e::{Cluster, ClusterOptions, has_programs, isolated};
use waitknot_object::Json;

mod pod_security;
mod quotas;
mod rights;

const INPUTS: usize = 500;

fn with_cluster(body: impl FnOnce(&Cluster, &mut Rng) -> Result<()>) -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) {
        return Ok(());
    }
    // No controller makes the default accounts.
    let flags = ["--allow-privileged", "--disable-admission-plugins=ServiceAccount"];
    isolated(|| {
        body(
            &Cluster::start(ClusterOptions { flags: &flags, ..Default::default() })?,
            &mut Rng::with_seed(18),
        )
    })
}

fn pick(dice: &mut Rng, choices: Value) -> Value {
    choices[dice.usize(..choices.as_array().map_or(1, Vec::len))].clone()
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

fn namespace(name: &str, labels: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
}

fn pod(index: usize, namespace: &str, spec: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": format!("p{index}"), "namespace": namespace}, "spec": spec})
}

/// The names of the pods that the API server would create, and what it said of the others.
fn admitted(cluster: &Cluster, pods: &[Value]) -> Result<(BTreeSet<String>, String)> {
    let file = cluster.folder().join("pods.json");
    fs::write(&file, list(pods))?;
    let flags = ["create", "--dry-run=server", "--validate=false", "--output=name", "--filename"];
    let output = cluster.command("kubectl")?.args(flags).arg(file).output()?;
    Ok((
        String::from_utf8(output.stdout)?.lines().map(|line| line.replace("pod/", "")).collect(),
        String::from_utf8(output.stderr)?,
    ))
}

/// Whether a rule reports a hook with the pod's spec, beside the other objects.
fn is_reported(rule: Rule, pod: &Value, beside: &[Value]) -> bool {
    let mut job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": pod["metadata"], "spec": {"template": {"spec": pod["spec"]}}});
    job["metadata"]["annotations"] = json!({"helm.sh/hook": "post-install"});
    let mut install = Install::default();
    install.extend(beside.iter().cloned().chain([job]).filter_map(Object::new));
    waitknot::analyse(&install, &Settings::default())
        .findings
        .iter()
        .any(|finding| finding.rule == rule)
}

/// Each input is a description, whether the API server refused it, and whether waitknot said that it would.
fn agree(verdicts: impl Iterator<Item = (String, bool, bool)>) -> Result<()> {
    let verdicts: Vec<_> = verdicts.collect();
    let refused = verdicts.iter().filter(|(_, is_refused, _)| *is_refused).count();
    ensure!(verdicts.len() >= INPUTS, "only {} inputs were valid", verdicts.len());
    ensure!(
        refused > INPUTS / 5 && verdicts.len() - refused > INPUTS / 5,
        "{refused} of {} were refused",
        verdicts.len()
    );
    let wrong: Vec<String> =
        (verdicts.iter().filter(|(_, is_refused, is_reported)| is_refused != is_reported))
            .map(|(input, is_refused, _)| {
                format!("{}: {input}", if *is_refused { "missed" } else { "false" })
            })
            .collect();
    ensure!(
        wrong.is_empty(),
        "{} disagree:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(12)].join("\n")
    );
    Ok(())
}

/// Sets a field by its JSON pointer, making the maps on the way.
fn set(value: &mut Value, pointer: &str, new: Value) {
    let slot = pointer.split('/').fold(value, |value, key| match key.parse::<usize>() {
        Ok(index) => &mut value[index],
        Err(_) => &mut value[key],
    });
    *slot = new;
}

fn name_of(pod: &Value) -> &str {
    pod.text("metadata.name").unwrap_or_default()
}

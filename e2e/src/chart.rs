//! The project's own Helm chart, rendered by the real helm.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use crate::{program, repository, run};

/// The engines that the chart installs into.
pub const ENGINES: [&str; 2] = ["kubewarden", "gatekeeper"];

/// The chart's folder.
pub fn folder() -> PathBuf {
    repository().join("policies/chart")
}

/// The namespace that an engine runs in by default.
pub fn namespace(engine: &str) -> &'static str {
    if engine == "gatekeeper" { "gatekeeper-system" } else { "kubewarden" }
}

/// The user that the chart grants its RBAC to by default.
pub fn account(engine: &str) -> &'static str {
    if engine == "gatekeeper" {
        "system:serviceaccount:gatekeeper-system:waitknot"
    } else {
        "system:serviceaccount:kubewarden:waitknot"
    }
}

/// Adds to a helm command, such as `helm install`, the release, the chart, what it requires, and each of `values`.
pub fn select<'a>(helm: &'a mut Command, engine: &str, values: &[&str]) -> &'a mut Command {
    helm.arg("waitknot").arg(folder()).args(["--namespace", namespace(engine)]);
    helm.args(["--set", &format!("engine={engine},registry=localhost:5000")]);
    helm.args(values.iter().flat_map(|value| ["--set", value]))
}

/// What `helm template` prints, with each of `values` as a `--set`.
pub fn template(engine: &str, values: &[&str]) -> Result<String> {
    run(select(program("helm")?.args(["template", "--skip-tests"]), engine, values))
}

/// The objects of [`template`], hooks included.
pub fn render(engine: &str, values: &[&str]) -> Result<Vec<Value>> {
    Ok(serde_saphyr::from_multiple(&template(engine, values)?)?)
}

/// The objects of one kind.
pub fn of_kind<'a>(objects: &'a [Value], kind: &str) -> Vec<&'a Value> {
    objects.iter().filter(|object| object["kind"] == kind).collect()
}

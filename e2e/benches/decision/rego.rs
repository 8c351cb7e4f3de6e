//! The same request in opa, with the releases already in its store and no host call to pay for.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use waitknot_e2e::releases::fleet_release;
use waitknot_e2e::{program, run};

use crate::requests::{Case, bystanders};

/// The mean time of one evaluation, by `opa bench`.
pub fn time(size: usize, case: &Case) -> Result<Duration> {
    let folder = tempfile::tempdir()?;
    let pending = bystanders().into_iter().filter(|object| object["kind"] == "HelmRelease");
    let releases: Vec<Value> = (0..size).map(fleet_release).chain(pending).collect();
    fs::write(folder.path().join("data.json"), json!({"releases": releases}).to_string())?;
    fs::write(folder.path().join("input.json"), case.request.to_string())?;
    fs::write(folder.path().join("loops.rego"), include_str!("loops.rego"))?;
    let opa = |command: &[&str]| {
        let files =
            ["--data=data.json", "--data=loops.rego", "--input=input.json", "data.loops.found"];
        run(program("opa")?.current_dir(&folder).args(command).args(files))
    };
    let finds_a_loop = opa(&["eval", "--format=raw"])?.trim() == "true";
    ensure!(finds_a_loop != case.says.is_empty(), "Rego disagrees about {}", case.name);
    let result: Value =
        serde_json::from_str(&opa(&["bench", "--format=json", "--metrics=false"])?)?;
    let (total, runs) =
        result["T"].as_u64().zip(result["N"].as_u64()).context("no result from opa bench")?;
    Ok(Duration::from_nanos(total / runs))
}

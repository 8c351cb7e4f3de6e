//! The baselines and the SARIF fingerprints that users have stored still match.
//!
//! Each line of `released/0.1.0.jsonl` is a run of a case: the report that 0.1.0 printed, and the `knot/v1` fingerprints
//! that its code makes of those findings. The file is never regenerated.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use waitknot_e2e::releases::release;
use waitknot_e2e::{built, has_programs, repository, run};

use crate::leaks::bootstrapped;

#[derive(Deserialize)]
struct Recorded {
    case: String,
    args: Vec<String>,
    fingerprints: BTreeSet<String>,
    report: Value,
}

#[test]
fn every_finding_of_the_last_release_is_known_by_its_baseline_and_its_fingerprint() -> Result<()> {
    if !has_programs(&["helm", "kustomize"]) {
        return Ok(());
    }
    for line in include_str!("released/0.1.0.jsonl").lines() {
        let Recorded { case, args, fingerprints, report } = serde_json::from_str(line)?;
        // A fingerprint names its cluster from the top of the checkout.
        let scratch = tempfile::tempdir()?;
        run(Command::new("cp")
            .arg("-R")
            .arg(repository().join("e2e/cases").join(&case))
            .arg(scratch.path()))?;
        fs::write(scratch.path().join("baseline.json"), report.to_string())?;

        let mut command = Command::new(built("waitknot")?);
        command.current_dir(scratch.path().join(&case)).args(&args);
        let output =
            command.args(["-v", "--format=sarif", "--baseline=../baseline.json"]).output()?;
        let log: Value = serde_json::from_slice(&output.stdout)
            .with_context(|| format!("{case}: {output:?}"))?;
        let results = log["runs"][0]["results"].as_array().context("the log has no results")?;
        let known = results.iter().filter(|result| result["suppressions"][0].is_object());
        let known = known.filter_map(|result| {
            result["partialFingerprints"]["knot/v1"].as_str().map(str::to_owned)
        });
        assert_eq!(known.collect::<BTreeSet<_>>(), fingerprints, "{case}: {args:?}");
    }
    Ok(())
}

/// No case has several clusters. These are what the code of 0.1.0 makes of the rule, the cluster and the members.
#[test]
fn a_fingerprint_tells_clusters_apart_as_in_the_last_release() -> Result<()> {
    let repo = bootstrapped()?;
    let sync = fs::read_to_string(repo.path().join("clusters/c/flux-system/gotk-sync.yaml"))?;
    fs::remove_dir_all(repo.path().join("clusters/c"))?;
    for cluster in ["clusters/prod", "clusters/test"] {
        repo.write(
            &format!("{cluster}/flux-system/gotk-sync.yaml"),
            &sync.replace("clusters/c", cluster),
        )?;
        for (name, other) in [("api", "db"), ("db", "api")] {
            let mut release = release(name, &[other]);
            release["metadata"]["namespace"] = "shop".into();
            repo.write(&format!("{cluster}/{name}.yaml"), &release.to_string())?;
        }
    }
    let log: Value = serde_json::from_str(&repo.run("check . --format=sarif")?.stdout)?;
    let results = log["runs"][0]["results"].as_array().context("the log has no results")?;
    let loops = results.iter().filter(|result| result["ruleId"] == "wait-cycle");
    let fingerprints: Vec<&Value> =
        loops.map(|result| &result["partialFingerprints"]["knot/v1"]).collect();
    assert_eq!(
        fingerprints,
        ["e163afa4a986b9d3cef8fa9d34934313:1", "3f75723e982b18d8fb4defe26589ea3f:1"]
    );
    Ok(())
}

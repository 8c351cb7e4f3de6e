//! Every acceptance case that has a patch is sound once that is applied.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use waitknot_e2e::cases::load;
use waitknot_e2e::{has_programs, repository, run, shared, skip};

use super::{GIT_APPLY, apply, run_in};

/// Those of which some case must have a patch.
const PATCHED_RULES: [&str; 12] = [
    "drain-block",
    "foreign-cluster-domain",
    "hook-order",
    "missing-dependency",
    "peer-ordering",
    "quorum-wait",
    "rollout-standoff",
    "sidecar-job",
    "stale-job",
    "unbound-claim",
    "wait-cycle",
    "webhook-lockout",
];

/// The rule of each error and warning.
fn rules(folder: &Path, arguments: &[&str]) -> Result<Vec<String>> {
    let ran = run_in(folder, &[arguments, &["--format=json"]].concat(), Stdio::null())?;
    let report: Value = serde_json::from_slice(&ran.stdout).context(ran.stderr)?;
    let loud = report["findings"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|finding| finding["severity"] != "note");
    Ok(loud.filter_map(|finding| finding["rule"].as_str().map(str::to_owned)).collect())
}

/// The rules that the run's patch ends, if it has one.
fn patched(case: &Path, arguments: &[&str]) -> Result<Vec<String>> {
    // A case of another project's files names them from its own folder, and they must be copied too.
    let outside = arguments.iter().skip(1).filter(|argument| argument.starts_with("../"));
    let copy = |suffix: &str| -> Result<_> {
        let scratch = tempfile::Builder::new().prefix("case").suffix(suffix).tempdir()?;
        let folder = scratch.path().join("cases/one");
        for path in outside.clone().copied().chain(["."]) {
            let parent =
                folder.join(path).parent().filter(|_| path != ".").unwrap_or(&folder).to_owned();
            [&folder, &parent].into_iter().try_for_each(fs::create_dir_all)?;
            run(Command::new("cp")
                .args(["-R", "--no-preserve=mode"])
                .arg(case.join(path))
                .arg(parent))?;
        }
        run(Command::new("git").args(["init", "--quiet"]).arg(scratch.path()).arg("--template="))?;
        Ok((scratch, folder))
    };
    let with = |flag| [arguments, &[flag, "--fail-on=warning"]].concat();
    if run_in(case, &with("--diff"), Stdio::null())?.stdout.is_empty() {
        return Ok(Vec::new());
    }
    let (by_patch, folder) = copy("-patch")?;
    let diff = run_in(&folder, &with("--diff"), Stdio::null())?;
    let before = rules(&folder, arguments)?;
    apply(
        GIT_APPLY,
        &diff.stdout,
        if diff.stderr.contains("apply the patch in") { by_patch.path() } else { &folder },
    )?;
    let after = rules(&folder, arguments)?;
    ensure!(after.is_empty(), "the patch leaves {after:?} of {before:?}");

    let (by_fix, folder) = copy("-fix")?;
    let fix = run_in(&folder, &with("--fix"), Stdio::null())?;
    ensure!(fix.status == Some(0), "--fix: {}", fix.stderr);
    run(Command::new("git")
        .args(["diff", "--no-index", "--exit-code"])
        .args([by_patch.path(), by_fix.path()]))?;
    Ok(before)
}

#[test]
fn every_patch_ends_its_findings_and_brings_no_new_one() -> Result<()> {
    if !has_programs(&["git", "helm", "kustomize"]) {
        return Ok(());
    }
    let mut cases = load(&repository().join("e2e/cases"), "")?;
    match shared() {
        Some(shared) => cases.extend(load(&shared.join("cases"), "corpus-")?),
        None => skip("the corpus-* cases only: ../shared and $WAITKNOT_SHARED are absent"),
    }
    let (mut ended, mut patches) = (BTreeSet::new(), 0);
    for case in cases.iter().filter(|case| case.runs.iter().any(|one| !one.rules().is_empty())) {
        for one in case.runs.iter().filter(|one| one.args[0] == "check") {
            let arguments: Vec<&str> = one.args.iter().map(String::as_str).collect();
            let rules = patched(&case.folder, &arguments)
                .with_context(|| format!("{}: {arguments:?}", case.folder.display()))?;
            patches += usize::from(!rules.is_empty());
            ended.extend(rules);
        }
    }
    println!("{patches} runs have a patch");
    let missing: Vec<_> = PATCHED_RULES.into_iter().filter(|&rule| !ended.contains(rule)).collect();
    ensure!(missing.is_empty(), "no case of {missing:?} has a patch");
    Ok(())
}

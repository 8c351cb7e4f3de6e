//! All that each run of each acceptance case prints, as text and as JSON. `make generate` rewrites the snapshots.

use std::path::PathBuf;
use std::{env, fs, panic};

use anyhow::{Result, ensure};
use waitknot_e2e::cases::{Case, Output, load};
use waitknot_e2e::{has_programs, repository};

#[test]
fn every_case_prints_what_its_snapshot_holds() -> Result<()> {
    if !has_programs(&["helm", "kustomize"]) {
        return Ok(());
    }
    let mut changed = Vec::new();
    for case in load(&repository().join("e2e/cases"), "")? {
        let name = case.folder.file_name().unwrap_or_default().display().to_string();
        let printed = all_output(&case)?;
        // insta panics at a difference, which would hide the differences of later cases.
        if panic::catch_unwind(|| compare(&name, &printed)).is_err() {
            changed.push(name);
        }
    }
    ensure!(
        changed.is_empty(),
        "the output of {changed:#?} changed. If that is intended, run `make generate`"
    );
    Ok(())
}

#[test]
fn every_snapshot_has_a_case() -> Result<()> {
    for entry in fs::read_dir(snapshots())? {
        let file = entry?.path();
        let case = repository().join("e2e/cases").join(file.file_stem().unwrap_or_default());
        if file.extension().is_some_and(|extension| extension == "snap") {
            ensure!(case.is_dir(), "the case of {} is gone: delete it", file.display());
        }
    }
    Ok(())
}

fn snapshots() -> PathBuf {
    repository().join("e2e/snapshots")
}

fn compare(name: &str, printed: &str) {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(snapshots());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, printed));
}

fn all_output(case: &Case) -> Result<String> {
    let mut printed = String::new();
    for run in &case.runs {
        let args = run.args.join(" ");
        printed += &section(&args, &run.text(&case.folder)?);
        printed += &section(&format!("{args} --format json"), &run.json(&case.folder)?);
    }
    // Such a snapshot would match on one machine only.
    for folder in [repository().canonicalize()?, env::temp_dir()] {
        let path = format!("{}/", folder.display());
        ensure!(!printed.contains(&path), "the output of {} names {path}", case.folder.display());
    }
    Ok(printed)
}

fn section(args: &str, output: &Output) -> String {
    let mut text = format!("$ waitknot {args}\n{}", output.stdout);
    if !output.stderr.is_empty() {
        text += &format!("[standard error]\n{}", output.stderr);
    }
    match output.status {
        Some(status) => text + &format!("[exit status {status}]\n\n"),
        None => text + "[ended by a signal]\n\n",
    }
}

//! Small inputs that would grow without end are refused, within little memory, and hide nothing beside them.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::releases::release;
use waitknot_e2e::{built, has_programs};

use crate::charts::write_chart;
use crate::leaks::{Folder, Ran, bootstrapped};

/// 512 MiB and 60 seconds of processor time, which no load on the machine uses up.
const CAPPED: &str = r#"ulimit -d 524288 && ulimit -t 60 && exec "$0" check . --format=json"#;

fn layer(name: &str, path: &str, variables: Value) -> String {
    let source = json!({"kind": "GitRepository", "name": "flux-system"});
    let layer = json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
        "metadata": {"name": name, "namespace": "flux-system"},
        "spec": {"path": path, "sourceRef": source, "postBuild": {"substitute": variables}},
    });
    format!("---\n{layer}\n")
}

/// Adds a knot beside the bomb, which must still be found.
#[track_caller]
fn assert_refused(repo: &Folder, cause: &str) -> Result<()> {
    repo.write("clusters/c/knot.yaml", &release("a", &["a"]).to_string())?;
    let mut capped = Command::new("sh");
    capped.args(["-c", CAPPED]).arg(built("waitknot")?).current_dir(repo.path());
    let ran =
        Ran::of(capped.env("RAYON_NUM_THREADS", "2").env("WAITKNOT_PROGRAM_MEMORY_MIB", "256"))?;
    let report: Value = serde_json::from_str(&ran.says("wait-cycle").stdout)?;
    let is_it = |gap: &Value| gap["kind"] == "limit" && gap["message"].to_string().contains(cause);
    assert!(
        report["gaps"].as_array().is_some_and(|gaps| gaps.iter().any(is_it)),
        "{cause}: {:.2000}",
        ran.said
    );
    assert!(!ran.said.contains("failed-build") && ran.status == Some(1), "{:.2000}", ran.said);
    Ok(())
}

#[test]
fn variables_that_grow_at_every_level() -> Result<()> {
    for grown in [format!("x{}", "${A}".repeat(10)), format!("${{A//x/{}}}", "x".repeat(5000))] {
        let repo = bootstrapped()?;
        repo.write("clusters/c/top.yaml", &layer("top", "l0", json!({"A": "xxxxxxxxxx"})))?;
        for level in 0..10 {
            let next = layer(&format!("k{level}"), &format!("l{}", level + 1), json!({"A": grown}));
            repo.write(&format!("l{level}/next.yaml"), &next)?;
        }
        repo.write("l10/end.yaml", "")?;
        assert_refused(&repo, "its variables expand to more than 16 MiB")?;
    }
    Ok(())
}

#[test]
fn installers_that_double_at_every_level() -> Result<()> {
    let repo = bootstrapped()?;
    repo.write("clusters/c/top.yaml", &layer("top", "twice", json!({"N": "k"})))?;
    repo.write(
        "twice/two.yaml",
        &["${N}a", "${N}b"].map(|name| layer(name, "twice", json!({"N": name}))).concat(),
    )?;
    assert_refused(&repo, "more than 256 are nested 8 or more levels deep")
}

#[test]
fn overlays_that_double_at_every_level() -> Result<()> {
    let repo = bootstrapped()?;
    repo.write("clusters/c/top.yaml", &layer("top", "l0", json!({})))?;
    for level in 0..25 {
        repo.write(&format!("l{level}/kustomization.yaml"), "resources: [a, b]")?;
        for side in ["a", "b"] {
            let overlay = format!("{{namePrefix: {side}, resources: [../../l{}]}}", level + 1);
            repo.write(&format!("l{level}/{side}/kustomization.yaml"), &overlay)?;
        }
    }
    repo.write("l25/kustomization.yaml", "configMapGenerator: [{name: a}]")?;
    assert_refused(&repo, "it includes more than 100000 objects and overlays")
}

#[test]
#[cfg(target_os = "linux")]
fn a_template_that_takes_all_memory() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let repo = bootstrapped()?;
    let template = r#"{{ $a := repeat 100000 "x" }}{{ range until 100000 }}{{ $a }}{{ end }}"#;
    write_chart(repo.path(), "shop", &[("templates/a.yaml", template)])?;
    let mut shop = release("shop", &[]);
    shop["spec"]["chart"]["spec"] = json!({"chart": "shop", "sourceRef": {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}});
    repo.write("clusters/c/shop.yaml", &shop.to_string())?;
    assert_refused(&repo, "it needs more than 256 MiB of memory")
}

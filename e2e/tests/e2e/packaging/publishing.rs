//! What a release gives to Artifact Hub and to krew.

use std::fs;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;
use waitknot_e2e::{built, has_programs, isolated, program, repository, run};

use super::install::catches_the_relay_knot;
use super::{VERSION, items};

#[test]
fn one_command_names_the_registry_wherever_it_is_read_from_git() -> Result<()> {
    let copy = tempfile::tempdir()?;
    let parts = ["Makefile", "artifacthub-pkg.yml", "policies", "scripts"];
    run(Command::new("cp").current_dir(repository()).arg("-R").args(parts).arg(copy.path()))?;
    let set = |registry: &str| {
        run(Command::new("make")
            .current_dir(&copy)
            .args(["registry", &format!("REGISTRY={registry}")]))
    };
    assert!(set("https://example.org").is_err());
    set("example.org/first")?;
    set("example.org/second/")?;
    for file in [parts[1], "policies/admission/metadata.yml", "policies/manifests/kubewarden.yaml"]
    {
        let text = fs::read_to_string(copy.path().join(file))?;
        assert!(text.contains("example.org/second/waitknot-admission"), "{file}");
        assert!(!text.contains("example.org/first") && !text.contains("localhost:5000"), "{file}");
    }
    Ok(())
}

#[test]
fn krew_installs_the_archive_for_its_own_system() -> Result<()> {
    if !has_programs(&["kubectl-krew", "kubectl", "git"]) {
        return Ok(());
    }
    isolated(|| {
        let folder = tempfile::tempdir()?;
        let script = |name: &str| Command::new(repository().join("scripts").join(name));
        let own = run(script("archive").arg(folder.path()))?;
        let other = run(script("archive")
            .arg(folder.path())
            .arg(built("waitknot-admission.wasm")?)
            .arg("windows-aarch64"))?;
        let manifest =
            run(script("krew").args(["https://example.org/waitknot", other.trim(), own.trim()]))?;
        let plugin: Value = serde_saphyr::from_str(&manifest)?;
        let first = items(&plugin["spec"]["platforms"]).next().unwrap_or(&Value::Null);
        assert_eq!(first["selector"]["matchLabels"]["arch"], "arm64");
        let address = format!(
            "https://example.org/waitknot/releases/download/v{VERSION}/waitknot-{VERSION}-windows-aarch64.tar.gz"
        );
        assert_eq!(first["uri"], address);

        let root = folder.path().join("krew");
        fs::write(folder.path().join("krew.yaml"), manifest)?;
        run(Command::new("git").args(["init", "--quiet"]).arg(root.join("index/default")))?;
        let mut krew = program("kubectl-krew")?;
        krew.current_dir(&folder).env("KREW_ROOT", &root).env("KREW_NO_UPGRADE_CHECK", "1");
        run(krew.args(["install", "--manifest=krew.yaml", "--archive", own.trim()]))?;
        catches_the_relay_knot(&root.join("bin/kubectl-waitknot"), repository(), &["check"])
    })
}

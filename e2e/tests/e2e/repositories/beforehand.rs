//! What is installed before the installer runs, what is put aside, and what clusters share.

use anyhow::Result;
use serde_json::json;
use waitknot_e2e::has_programs;

use super::argocd::application;
use super::{
    Checked, EARLY_WAVE, Repo, URL, after, bare, git_repository, job_before_its_secret, knot,
    layer, release,
};

#[test]
fn crds_that_the_machines_or_ansible_bring_are_there_first() -> Result<()> {
    for (file, text) in [
        (
            "talos/machine.yaml.j2",
            "extraManifests:\n  - # a remark\n    https://files.example.org/cilium.io_ciliumnetworkpolicies.yaml\n",
        ),
        (
            "talos/patch.yaml",
            "cluster:\n  extraManifests:\n    - https://files.example.org/cilium.io_ciliumnetworkpolicies.yaml\n",
        ),
        ("metal/roles/network/tasks/main.yml", "- kubernetes.core.helm:\n    chart_ref: cilium\n"),
    ] {
        let repo = Repo::bootstrapped()?;
        repo.write("clusters/prod/network.yaml", &layer("network", "network", json!({})))?;
        let policy = bare("cilium.io/v2", "CiliumNetworkPolicy", "all");
        repo.write("network/all.yaml", &(release("cilium", json!({})) + &policy))?;
        repo.check()?.only("error", "crd-order");
        repo.write(file, text)?;
        repo.check()?.assert_clean();
    }
    Ok(())
}

#[test]
fn a_secret_that_terraform_creates_is_there_first() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    let inputs = json!({"postBuild": {"substituteFrom": [{"kind": "Secret", "name": "settings"}]}});
    repo.write("clusters/prod/apps.yaml", &layer("apps", "apps", inputs))?;
    repo.write("apps/settings.yaml", &bare("v1", "Secret", "settings"))?;
    repo.check()?.only("error", "wait-cycle");
    let metadata = "metadata {\n name = \"settings\"\n namespace = \"flux-system\"\n}";
    repo.write(
        "cloud/main.tf",
        &format!("resource \"kubernetes_secret\" \"settings\" {{\n{metadata}\n}}\n"),
    )?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn what_is_archived_or_commented_out_is_only_a_note() -> Result<()> {
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    let repo = Repo::bootstrapped()?;
    repo.write("archive/old.yaml", &knot())?;
    let checked = repo.check()?;
    checked.assert_clean();
    assert_eq!(checked.findings("note").len(), 1);
    Checked::by(&mut repo.command(&["archive"])?)?.only("error", "wait-cycle");

    let repo = Repo::new()?;
    repo.write("root.yaml", &application("root", json!([{"repoURL": URL, "path": "apps"}])))?;
    repo.write("apps/kustomization.yaml", "resources:\n# - shop.yaml\n")?;
    repo.write("apps/shop.yaml", &application("shop", json!([{"repoURL": URL, "path": "shop"}])))?;
    repo.write("shop/all.yaml", &job_before_its_secret(EARLY_WAVE))?;
    repo.check()?.assert_clean();
    repo.replace("apps/kustomization.yaml", "# ", "")?;
    repo.check()?.only("error", "hook-order");
    Ok(())
}

#[test]
fn a_fault_in_a_shared_base_is_one_finding_that_lists_its_clusters() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    let sync =
        git_repository("flux-system", URL) + &layer("flux-system", "clusters/test", json!({}));
    repo.write("clusters/test/flux-system/gotk-sync.yaml", &(sync + &super::chart_repository()))?;
    for cluster in ["prod", "test"] {
        repo.write(&format!("clusters/{cluster}/apps.yaml"), &layer("apps", "base", json!({})))?;
    }
    repo.write("base/all.yaml", &knot())?;
    let checked = repo.check()?;
    assert_eq!(
        checked.only("error", "wait-cycle")["clusters"],
        json!(["clusters/prod", "clusters/test"])
    );
    repo.write(".baseline.json", &checked.report.to_string())?;
    assert_eq!(
        Checked::by(&mut repo.command(&[".", "--baseline=.baseline.json"])?)?.status,
        Some(0)
    );
    Ok(())
}

#[test]
fn an_unread_installer_of_crds_that_comes_first_is_taken_to_bring_them() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    let elsewhere = json!({"sourceRef": {"kind": "GitRepository", "name": "upstream"}});
    let crds = git_repository("upstream", "https://git.example.org/other/upstream")
        + &layer("crds", "deploy", elsewhere);
    let policy = bare("cilium.io/v2", "CiliumNetworkPolicy", "all");
    repo.write("clusters/prod/crds.yaml", &crds)?;
    repo.write("network/all.yaml", &(release("cilium", json!({})) + &policy))?;
    repo.write("clusters/prod/network.yaml", &layer("network", "network", json!({})))?;
    repo.check()?.only("warning", "crd-order");
    repo.write("clusters/prod/network.yaml", &layer("network", "network", after("crds")))?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn a_release_of_an_unknown_chart_that_is_installed_beforehand_has_brought_its_crds() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    repo.write("clusters/prod/apps.yaml", &layer("apps", "apps", json!({})))?;
    let widget = bare("gizmos.example.org/v1", "Widget", "first");
    repo.write("apps/all.yaml", &(release("gizmos-operator", json!({})) + &widget))?;
    repo.check()?.only("warning", "crd-order");
    repo.write("bootstrap/install.sh", "helm install gizmos-operator acme/gizmos-operator\n")?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn an_overlay_that_fails_by_hand_and_for_its_installer_is_one_finding() -> Result<()> {
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    let repo = Repo::new()?;
    repo.write("top/kustomization.yaml", "resources: [self.yaml, gone.yaml]")?;
    repo.write("top/self.yaml", &application("top", json!([{"repoURL": URL, "path": "top"}])))?;
    let checked = repo.check()?;
    assert!(checked.report["findings"][0]["rule"] == "failed-build", "{:#}", checked.report);
    assert_eq!(checked.report["complete"], true, "{:#}", checked.report);
    Ok(())
}

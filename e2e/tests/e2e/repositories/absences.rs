//! What nothing creates, and when that may be said.

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::has_programs;

use super::{Repo, after, bare, git_repository, layer, release};

const APPS: &str = "clusters/prod/apps.yaml";

fn checking(target: Value) -> Result<Repo> {
    let repo = Repo::bootstrapped()?;
    repo.write(APPS, &layer("apps", "apps", json!({"healthChecks": [target]})))?;
    repo.write("apps/photos.yaml", &release("photos", json!({})))?;
    Ok(repo)
}

fn a_release(name: &str) -> Value {
    json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "name": name, "namespace": "flux-system"})
}

/// A layer from another repository, which could hold anything.
fn unread_layer() -> String {
    git_repository("more", "https://git.example.org/team/more.git")
        + &layer("more", "deploy", json!({"sourceRef": {"kind": "GitRepository", "name": "more"}}))
}

#[test]
fn a_health_check_of_nothing_gets_the_near_name_unless_something_unread_could_bring_it()
-> Result<()> {
    let repo = checking(a_release("photo"))?;
    let checked = repo.check()?;
    let fix = &checked.only("error", "missing-object")["fixes"][0];
    assert!(fix["verified"] == true && fix["edits"][0]["value"] == "photos", "{fix:#}");
    repo.append(APPS, &unread_layer())?;
    let checked = repo.check()?;
    checked.assert_clean();
    checked.assert_gap("checks the health of HelmRelease photo");
    Ok(())
}

#[test]
fn a_workload_is_missing_only_from_a_namespace_that_was_read_in_full() -> Result<()> {
    let repo = checking(
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "namespace": "shop"}),
    )?;
    repo.check()?.only("warning", "missing-object");
    repo.append("apps/photos.yaml", &release("shop", json!({"targetNamespace": "shop"})))?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn a_source_is_an_error_with_a_near_name_and_a_warning_without() -> Result<()> {
    let repo = checking(a_release("photos"))?;
    repo.check()?.assert_clean();
    repo.replace("apps/photos.yaml", "\"charts\"", "\"chart\"")?;
    repo.check()?.only("error", "missing-object");
    repo.replace("apps/photos.yaml", "\"name\":\"chart\"", "\"name\":\"vendor\"")?;
    repo.check()?.only("warning", "missing-object");
    Ok(())
}

#[test]
fn a_crd_is_missing_when_its_usual_source_is_nowhere() -> Result<()> {
    let repo = checking(a_release("photos"))?;
    repo.write("apps/own.yaml", &bare("widgets.example.org/v1", "Widget", "one"))?;
    repo.check()?.assert_clean();
    let policies = bare("kyverno.io/v1", "Policy", "one") + &bare("kyverno.io/v1", "Policy", "two");
    repo.write("apps/own.yaml", &policies)?;
    repo.check()?.only("warning", "missing-object");
    for name in ["kyverno", "our-kyverno-bundle", "cluster-crds"] {
        repo.write("clusters/prod/supplier.yaml", &release(name, json!({})))?;
        repo.check()?.assert_clean();
    }
    Ok(())
}

#[test]
fn other_peoples_software_hides_no_dependency() -> Result<()> {
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    let repo = Repo::bootstrapped()?;
    repo.write(APPS, &layer("apps", "apps", json!({})))?;
    let chart =
        json!({"chart": "./chart", "sourceRef": {"kind": "GitRepository", "name": "vendor"}});
    let vendor = git_repository("vendor", "https://git.example.org/vendor/tool.git")
        + &release("tool", json!({"chart": {"spec": chart}}));
    repo.write("apps/all.yaml", &(vendor + &release("api", after("database"))))?;
    repo.write(
        "apps/kustomization.yaml",
        "resources: [all.yaml, 'https://files.example.org/v1/crds.yaml']",
    )?;
    repo.check()?.only("error", "missing-dependency");
    repo.replace("apps/all.yaml", "vendor/tool", "team/tool")?;
    repo.check()?.only("warning", "missing-dependency");
    Ok(())
}

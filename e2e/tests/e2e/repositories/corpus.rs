//! Other projects' repositories: quiet as they are, and not once a deadlock is planted in a copy.

use std::process::Command;

use anyhow::Result;
use serde_json::json;
use waitknot_e2e::{has_programs, run, shared, skip};

use super::{EARLY_WAVE, Repo, assert_points_at, job_before_its_secret, release};

fn with_copy(name: &str, test: impl FnOnce(Repo) -> Result<()>) -> Result<()> {
    let Some(shared) = shared() else {
        skip("../shared and $WAITKNOT_SHARED are absent");
        return Ok(());
    };
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    let repo = Repo::new()?;
    run(Command::new("cp")
        .arg("-R")
        .arg(shared.join("corpus/gitops").join(name).join("."))
        .arg(repo.path()))?;
    run(Command::new("chmod").args(["-R", "u+w"]).arg(repo.path()))?;
    test(repo)
}

#[test]
fn home_ops_is_read_in_full_and_each_planted_deadlock_is_found() -> Result<()> {
    with_copy("home-ops", |repo| {
        let checked = repo.check()?;
        checked.assert_clean();
        assert_eq!(checked.installs(), ["kubernetes/flux/cluster"]);
        assert_eq!(checked.report["coverage"]["installs"][0]["installers"]["HelmRelease"], 79);

        let gateway = "kubernetes/apps/network/envoy-gateway/ks.yaml";
        repo.replace(
            gateway,
            "spec:\n",
            "spec:\n  dependsOn:\n    - name: envoy-gateway-gateway # planted\n",
        )?;
        let echo = "kubernetes/apps/network/echo-server/ks.yaml";
        repo.replace(echo, "spec:\n", "spec:\n  dependsOn:\n    - name: retired # planted\n")?;
        let operator = "kubernetes/apps/system/descheduler/app/helmrelease.yaml";
        let resource = "---\napiVersion: postgresql.cnpg.io/v1\nkind: Cluster # planted\nmetadata: {name: main}\n";
        repo.append(operator, &(release("cloudnative-pg", json!({})) + resource))?;

        let checked = repo.check()?;
        let errors = checked.findings("error");
        assert_eq!(errors.len(), 3, "{errors:#?}");
        for (rule, file) in
            [("wait-cycle", gateway), ("missing-dependency", echo), ("crd-order", operator)]
        {
            let found = errors.iter().find(|finding| finding["rule"] == rule).expect(rule);
            assert_points_at(found, &repo.place_of(file, "planted")?);
        }
        Ok(())
    })
}

#[test]
fn a_loop_across_layers_is_found_in_its_own_cluster_only() -> Result<()> {
    with_copy("flux2-kustomize-helm-example", |repo| {
        let checked = repo.check()?;
        checked.assert_clean();
        assert_eq!(checked.installs(), ["clusters/production", "clusters/staging"]);
        for install in super::items(&checked.report["coverage"]["installs"]) {
            assert_eq!(install["installers"], json!({"HelmRelease": 3, "Kustomization": 4}));
        }

        let file = "clusters/staging/infrastructure.yaml";
        repo.replace(file, "spec:\n", "spec:\n  dependsOn:\n    - name: apps # planted\n")?;
        let checked = repo.check()?;
        let errors = checked.findings("error");
        assert!(errors.iter().all(|found| found["cluster"] == "clusters/staging"));
        let found = errors[0];
        assert_eq!(found["rule"], "wait-cycle");
        assert_points_at(found, &repo.place_of(file, "planted")?);
        Ok(())
    })
}

#[test]
fn a_resource_beside_the_release_that_brings_its_crd_is_found_through_an_artifact() -> Result<()> {
    with_copy("flux2-kustomize-helm-example", |repo| {
        let file = "infrastructure/controllers/cert-manager.yaml";
        repo.append(
            file,
            "---\napiVersion: cert-manager.io/v1\nkind: ClusterIssuer # planted\nmetadata: {name: own}\n",
        )?;
        let checked = repo.check()?;
        let found = checked.only("error", "crd-order");
        assert_eq!(found["clusters"], json!(["clusters/production", "clusters/staging"]));
        assert_points_at(found, &repo.place_of(file, "planted")?);
        Ok(())
    })
}

#[test]
fn a_wave_that_needs_a_later_secret_is_found() -> Result<()> {
    with_copy("cnoe-stacks", |repo| {
        let checked = repo.check()?;
        checked.assert_clean();
        assert_eq!(checked.report["coverage"]["installs"][0]["installers"]["Application"], 7);

        let file = "ref-implementation/argo-workflows/manifests/dev/sa-admin.yaml";
        repo.append(file, &format!("\n{}", job_before_its_secret(EARLY_WAVE)))?;
        assert_points_at(
            repo.check()?.only("error", "hook-order"),
            &repo.place_of(file, "secretRef: {name: planted")?,
        );
        Ok(())
    })
}

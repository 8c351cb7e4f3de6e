//! Charts that a kustomization or another chart includes, without the network.

use anyhow::Result;
use serde_json::json;
use waitknot_e2e::has_programs;

use super::argocd::application;
use super::{Checked, Repo, URL, assert_points_at, bare, job_before_its_secret, layer, release};

const PROGRAMS: &[&str] = &["helm", "kustomize"];
const HOOK: &str = "helm.sh/hook: {{ .Values.hook }}";

fn with_application() -> Result<Repo> {
    let repo = Repo::new()?;
    repo.write("app.yaml", &application("shop", json!([{"repoURL": URL, "path": "shop"}])))?;
    Ok(repo)
}

#[test]
fn a_local_chart_is_inflated_with_its_values() -> Result<()> {
    if !has_programs(PROGRAMS) {
        return Ok(());
    }
    let (repo, template) = (with_application()?, "shop/charts/shop/templates/all.yaml");
    repo.write("shop/charts/shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")?;
    repo.write(template, &job_before_its_secret(HOOK))?;
    repo.write("shop/values.yaml", "hook: pre-install")?;
    repo.write(
        "shop/kustomization.yaml",
        "helmCharts:\n- name: shop\n  valuesFile: values.yaml\n",
    )?;
    assert_points_at(
        repo.check()?.only("error", "hook-order"),
        &repo.place_of(template, "secretRef")?,
    );
    repo.append("shop/kustomization.yaml", "  valuesInline: {hook: post-install}\n")?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn an_inflated_chart_from_elsewhere_counts_for_what_the_catalog_says() -> Result<()> {
    if !has_programs(PROGRAMS) {
        return Ok(());
    }
    let repo = with_application()?;
    repo.write("shop/policy.yaml", &bare("cilium.io/v2", "CiliumNetworkPolicy", "all"))?;
    let chart = "{name: cilium, repo: 'https://charts.example.org'}";
    repo.write(
        "shop/kustomization.yaml",
        &format!("resources: [policy.yaml]\nhelmCharts: [{chart}]"),
    )?;
    let checked = repo.check()?;
    checked.only("warning", "crd-order");
    checked.assert_gap("includes the chart cilium");
    // Its CRDs are among its objects, and so in the same sync.
    repo.replace("shop/kustomization.yaml", "cilium", "longhorn")?;
    repo.write("shop/policy.yaml", &bare("longhorn.io/v1beta2", "Node", "one"))?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn a_chart_without_its_dependencies_is_still_rendered_and_they_are_known_from_the_catalog()
-> Result<()> {
    if !has_programs(PROGRAMS) {
        return Ok(());
    }
    let repo = Repo::bootstrapped()?;
    let dependency = "{name: longhorn, alias: disks, condition: disks.enabled, version: 1.x, repository: 'https://charts.example.org'}";
    repo.write(
        "chart/Chart.yaml",
        &format!("{{apiVersion: v2, name: ours, version: 1.0.0, dependencies: [{dependency}]}}"),
    )?;
    repo.write("chart/values.yaml", "{hook: pre-install, disks: {enabled: true}}")?;
    repo.write("chart/templates/all.yaml", &job_before_its_secret(HOOK))?;
    let chart = json!({"spec": {"chart": "./chart", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}});
    repo.write("clusters/prod/apps.yaml", &layer("apps", "apps", json!({})))?;
    repo.write("apps/all.yaml", &release("ours", json!({"chart": chart})))?;
    repo.check()?.only("warning", "hook-order");

    repo.replace("chart/values.yaml", "pre-install", "post-install")?;
    repo.check()?.assert_clean();
    repo.append("apps/all.yaml", &bare("longhorn.io/v1beta2", "Node", "one"))?;
    repo.check()?.only("warning", "crd-order");
    repo.replace("chart/values.yaml", "true", "false")?;
    repo.check()?.only("warning", "missing-object");

    // A template that calls one of the dependency's is no fault of the chart's.
    repo.replace("chart/values.yaml", "false", "true")?;
    repo.write("apps/all.yaml", &release("ours", json!({"chart": chart})))?;
    repo.write("chart/templates/all.yaml", "{{ include \"longhorn.labels\" . }}")?;
    repo.check()?.assert_clean();
    assert_eq!(Checked::by(&mut repo.command(&["chart"])?)?.status, Some(2));
    Ok(())
}

//! Applications that no manifest spells out: from charts, values and generators.

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::has_programs;

use super::argocd::application;
use super::{EARLY_WAVE, Repo, URL, document, job_before_its_secret};

/// With `apps/broken` and `apps/sound`.
fn with_apps() -> Result<Repo> {
    let repo = Repo::new()?;
    repo.write("apps/broken/all.yaml", &job_before_its_secret(EARLY_WAVE))?;
    repo.write("apps/sound/all.yaml", &job_before_its_secret("note: none"))?;
    Ok(repo)
}

fn spec(path: &str) -> Value {
    json!({"source": {"repoURL": URL, "path": path}, "destination": {"name": "in-cluster", "namespace": "shop"}})
}

/// It has one Application that is written out, which shows that the URL means this checkout.
fn set(generator: Value, more: Value) -> String {
    let template = json!({"metadata": {"name": "{{ .app | lower }}"}, "spec": spec("apps/{{ .app | lower }}")});
    let defaults = json!({"goTemplate": true, "generators": [generator], "template": template});
    document("argoproj.io/v1alpha1", "ApplicationSet", ("argocd", "all"), defaults, more)
}

#[test]
fn a_chart_of_applications_is_a_cluster_for_each_file_of_values() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let repo = with_apps()?;
    repo.write("root/Chart.yaml", "{apiVersion: v2, name: root, version: 1.0.0}")?;
    let source = json!([{"repoURL": URL, "path": "apps/{{ required `set an app` .Values.app }}"}]);
    repo.write("root/templates/app.yaml", &application("shop", source))?;
    repo.write("root/values-test.yaml", "app: sound")?;
    repo.write("root/values-prod.yaml", "app: broken")?;
    let checked = repo.check()?;
    assert_eq!(checked.only("error", "hook-order")["cluster"], "root/values-prod.yaml");
    assert_eq!(checked.installs(), ["root/values-prod.yaml", "root/values-test.yaml"]);
    Ok(())
}

#[test]
fn the_values_of_argocd_apps_are_applications_without_the_chart() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let repo = with_apps()?;
    let dependency =
        "{name: argocd-apps, version: 2.0.0, repository: 'https://charts.example.org'}";
    repo.write(
        "root/Chart.yaml",
        &format!("{{apiVersion: v2, name: root, version: 1.0.0, dependencies: [{dependency}]}}"),
    )?;
    let values = json!({"argocd-apps": {"applications": {"shop": spec("apps/broken")}}});
    repo.write("root/values.yaml", &values.to_string())?;
    repo.check()?.only("error", "hook-order");
    repo.replace("root/values.yaml", "broken", "sound")?;
    repo.write("apps/broken/all.yaml", "")?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn merges_selectors_clusters_and_patches_choose_what_is_built() -> Result<()> {
    let list = |elements: Value| json!({"list": {"elements": elements}});
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "stringData": {"name": "edge", "server": "https://edge.example.org"},
        "metadata": {"name": "edge", "namespace": "argocd", "labels": {"argocd.argoproj.io/secret-type": "cluster", "app": "@"}},
    });
    let of_clusters = json!({"clusters": {"selector": {"matchLabels": {"app": "@"}}}});
    let by_label = json!({"template": {"metadata": {"name": "{{ .name }}"}, "spec": spec("apps/{{ index .metadata.labels `app` }}")}});
    let merged = [
        list(json!([{"key": 1, "app": "SOUND"}])),
        list(json!([{"key": 1, "app": "@"}, {"key": 2, "app": "broken"}])),
    ];
    let mut selected = list(json!([{"app": "broken"}, {"app": "sound"}]));
    selected["selector"] = json!({"matchLabels": {"app": "@"}});
    let patch = "{{ if .moves }}spec: {source: {path: apps/@}}{{ end }}";
    for text in [
        set(json!({"merge": {"mergeKeys": ["key"], "generators": merged}}), json!({})),
        set(selected, json!({})),
        format!("{secret}\n") + &set(of_clusters, by_label),
        set(list(json!([{"app": "other", "moves": true}])), json!({"templatePatch": patch})),
    ] {
        let repo = with_apps()?;
        repo.write("argocd/set.yaml", &text.replace('@', "broken"))?;
        repo.check()?.only("error", "hook-order");
        repo.write("argocd/set.yaml", &text.replace('@', "sound"))?;
        let checked = repo.check()?;
        assert!(checked.findings("error").is_empty(), "{text}\n{:#}", checked.report);
    }
    Ok(())
}

#[test]
fn variables_name_files_of_values_and_a_plugin_may_be_plain_helm() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let repo = Repo::new()?;
    repo.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")?;
    repo.write(
        "chart/templates/all.yaml",
        &job_before_its_secret("helm.sh/hook: {{ .Values.hook }}"),
    )?;
    repo.write("chart/values.yaml", "hook: post-install")?;
    repo.write("chart/values-shop.yaml", "hook: pre-install")?;
    let helm = json!({"valueFiles": ["values-${ARGOCD_APP_NAME}.yaml"]});
    repo.write(
        "app.yaml",
        &application("shop", json!([{"repoURL": URL, "path": "chart", "helm": helm}])),
    )?;
    repo.check()?.only("error", "hook-order");

    repo.write(
        "app.yaml",
        &application(
            "shop",
            json!([{"repoURL": URL, "path": "chart", "plugin": {"name": "vault"}}]),
        ),
    )?;
    repo.check()?.assert_gap("a plugin builds it");
    repo.write("waitknot.yaml", "plugins: {vault: helm}")?;
    repo.write("chart/values.yaml", "hook: pre-install")?;
    assert!(
        repo.check()?.only("error", "hook-order").to_string().contains("Application argocd/shop")
    );
    Ok(())
}

//! Charts in the repository, and those that `--fetch-charts` pulls.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::{has_programs, isolated, program, run};

use super::argocd::application;
use super::guards::FileServer;
use super::{Checked, Repo, URL, assert_points_at, document, job_before_its_secret, release};

const TEMPLATE: &str = "charts/shop/templates/migrate.yaml";

/// A chart that is stuck when its value `hook` is `pre-install`.
fn write_chart(repo: &Repo, default_hook: &str) -> Result<()> {
    repo.write("charts/shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")?;
    repo.write("charts/shop/values.yaml", &format!("hook: {default_hook}"))?;
    repo.write(TEMPLATE, &job_before_its_secret("helm.sh/hook: {{ .Values.hook }}"))
}

fn release_from_git(mut spec: Value) -> String {
    spec["chart"] = json!({"spec": {"chart": "./charts/shop", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}});
    release("shop", spec)
}

#[test]
fn a_helm_release_renders_its_chart_with_its_values() -> Result<()> {
    if !has_programs(&["helm", "kustomize"]) {
        return Ok(());
    }
    let (repo, file) = (Repo::bootstrapped()?, "clusters/prod/shop.yaml");
    write_chart(&repo, "pre-install")?;
    repo.write(file, &release_from_git(json!({})))?;
    assert_points_at(
        repo.check()?.only("error", "hook-order"),
        &repo.place_of(TEMPLATE, "secretRef")?,
    );

    let values = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop, namespace: flux-system}, data: {values.yaml: 'hook: post-install'}}";
    repo.write("clusters/prod/values.yaml", values)?;
    let removal =
        json!([{"op": "remove", "path": "/spec/template/spec/containers/0/envFrom"}]).to_string();
    for spec in [
        json!({"values": {"hook": "post-install"}}),
        json!({"valuesFrom": [{"kind": "ConfigMap", "name": "shop"}]}),
        json!({"valuesFrom": [{"kind": "Secret", "name": "unseen"}]}),
        json!({"postRenderers": [{"kustomize": {"patches": [{"patch": removal, "target": {"kind": "Job"}}]}}]}),
    ] {
        repo.write(file, &release_from_git(spec))?;
        let checked = repo.check()?;
        checked.assert_clean();
        assert_eq!(checked.complaints, "");
    }
    Ok(())
}

#[test]
fn an_application_renders_an_umbrella_chart_with_values_from_another_source() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let repo = Repo::new()?;
    write_chart(&repo, "post-install")?;
    let dependency = "{name: shop, version: 1.0.0, repository: 'file://../shop'}";
    repo.write(
        "charts/all/Chart.yaml",
        &format!("{{apiVersion: v2, name: all, version: 1.0.0, dependencies: [{dependency}]}}"),
    )?;
    repo.write("values/prod.yaml", "shop: {hook: pre-install}")?;
    let with = |helm| {
        application(
            "shop",
            json!([{"repoURL": URL, "path": "charts/all", "helm": helm}, {"repoURL": URL, "ref": "own"}]),
        )
    };
    repo.write("shop.yaml", &with(json!({"valueFiles": ["$own/values/prod.yaml"]})))?;
    repo.check()?.only("error", "hook-order");
    assert!(!repo.path().join("charts/all/charts").exists());

    let parameters = json!([{"name": "shop.hook", "value": "post-install"}]);
    repo.write(
        "shop.yaml",
        &with(json!({"valueFiles": ["$own/values/prod.yaml"], "parameters": parameters})),
    )?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn a_chart_that_nothing_uses_is_checked_alone_and_a_broken_one_is_a_gap() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let repo = Repo::bootstrapped()?;
    write_chart(&repo, "pre-install")?;
    assert_eq!(repo.check()?.only("error", "hook-order")["cluster"], "charts/shop");
    repo.write(TEMPLATE, "{{ fail \"set a host\" }}")?;
    let checked = repo.check()?;
    checked.assert_clean();
    checked.assert_gap("set a host");
    Ok(())
}

#[test]
fn charts_are_pulled_only_on_request_and_then_kept() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    isolated(|| {
        let (published, repo, cache) = (Repo::new()?, Repo::bootstrapped()?, tempfile::tempdir()?);
        write_chart(&published, "pre-install")?;
        run(program("helm")?.current_dir(published.path()).args(["package", "charts/shop"]))?;
        run(program("helm")?.current_dir(published.path()).args(["repo", "index", "."]))?;
        let server = FileServer::start(published.path())?;

        let source = document(
            "source.toolkit.fluxcd.io/v1",
            "HelmRepository",
            ("flux-system", "charts"),
            json!({"url": server.url}),
            json!({}),
        );
        let chart = json!({"chart": "shop", "version": "1.0.0", "sourceRef": {"kind": "HelmRepository", "name": "charts"}});
        repo.write(
            "clusters/prod/shop.yaml",
            &(source + &release("shop", json!({"chart": {"spec": chart}}))),
        )?;
        let checked = repo.check()?;
        checked.assert_clean();
        checked.assert_gap("shop was not read");
        assert_eq!(server.requests(), 0);

        let fetching = || {
            Checked::by(repo.command(&[".", "--fetch-charts"])?.env("XDG_CACHE_HOME", cache.path()))
        };
        fetching()?.only("error", "hook-order");
        let first_pull = server.requests();
        fetching()?.only("error", "hook-order");
        assert_eq!(server.requests(), first_pull);
        assert_eq!(fs::read_dir(cache.path().join("waitknot/charts"))?.count(), 1);

        repo.replace("clusters/prod/shop.yaml", "1.0.0", "2.0.0")?;
        let checked = fetching()?;
        assert_eq!(checked.status, Some(2));
        checked.assert_gap("helm cannot pull it");

        repo.write(
            "shop.yaml",
            &application(
                "shop",
                json!([{"repoURL": server.url, "chart": "shop", "targetRevision": "1.x"}]),
            ),
        )?;
        fetching()?.only("error", "hook-order");
        Ok(())
    })
}

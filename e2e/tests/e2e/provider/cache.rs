//! The provider's view of a real API server, through the RBAC that the chart ships.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::releases::release;
use waitknot_e2e::{Cluster, has_programs, isolated, wait_until};

use super::fixture::{
    Chart, NAMES, Provider, creation, is_allowed_with, is_clean, is_denied, start_cluster,
};

#[test]
fn the_provider_follows_rbac_crds_changes_load_and_restarts() -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) || !has_programs(&["curl", "flux", "helm"]) {
        return Ok(());
    }
    isolated(|| {
        let mut cluster = start_cluster()?;
        let chart = Chart::render(&["readSecrets=true", NAMES])?;
        let provider = Provider::start_in(&cluster, &chart, &[])?;
        let closing = release("web", &["database"]);
        assert!(is_allowed_with(
            &provider.judge(&creation(&closing))?,
            "helmreleases are not served"
        ));

        cluster.install_flux_crds()?;
        cluster.apply(&release("database", &["web"]).to_string())?;
        provider.judge_until("the CRD is seen", &closing, |v| {
            is_allowed_with(v, "helmreleases are forbidden")
        })?;
        chart.grant(&cluster)?;
        wait_until("every kind is synced", || Ok(unsynced(&provider)?.is_empty()))?;
        provider.judge_until("the loop is denied", &closing, is_denied)?;
        assert!(
            provider
                .health("/metrics")?
                .contains(r#"waitknot_cache_objects{kind="HelmRelease"} 1"#)
        );

        gets_reach_the_api_server(&cluster, &provider)?;
        an_audit_is_judged(&cluster, &provider)?;
        changes_are_followed(&cluster, &provider, &closing)?;
        super::load::withstand(&cluster, &provider, Duration::from_secs(2))?;

        cluster.stop();
        provider.judge_until("the cache is dropped", &closing, |v| {
            is_allowed_with(v, "could not be read")
        })?;
        assert!(unsynced(&provider)?.iter().any(|line| line.contains("HelmRelease")));
        provider.health("/readyz")?;
        cluster.restart()?;
        provider.judge_until("the cache is back", &closing, is_denied)?;
        changes_are_followed(&cluster, &provider, &closing)?;

        cluster.kubectl(&["delete", "crd", "helmreleases.helm.toolkit.fluxcd.io"])?;
        provider.judge_until("the CRD is gone", &closing, |v| {
            is_allowed_with(v, "helmreleases are not served")
        })
    })
}

fn unsynced(provider: &Provider) -> Result<Vec<String>> {
    let metrics = provider.health("/metrics")?;
    let is_unsynced =
        |line: &&str| line.starts_with("waitknot_cache_synced{") && line.ends_with(" 0");
    Ok(metrics.lines().filter(is_unsynced).map(str::to_owned).collect())
}

/// Ends as it starts, with `database` waiting for `web`.
fn changes_are_followed(cluster: &Cluster, provider: &Provider, closing: &Value) -> Result<()> {
    cluster.apply(&release("database", &[]).to_string())?;
    provider.judge_until("the update is seen", closing, is_clean)?;
    cluster.kubectl(&["delete", "helmrelease", "database", "--namespace=apps"])?;
    provider.judge_until("the delete is seen", closing, |verdict| {
        is_allowed_with(verdict, "missing-dependency")
    })?;
    cluster.apply(&release("database", &["web"]).to_string())?;
    provider.judge_until("the creation is seen", closing, is_denied)
}

/// A release that takes its values from a Secret which only a later release makes is stuck, unless it exists already.
fn gets_reach_the_api_server(cluster: &Cluster, provider: &Provider) -> Result<()> {
    let mut maker = release("maker", &["reader"]);
    maker["metadata"]["annotations"] = json!({"waitknot.dev/provides": "secret:apps/login"});
    cluster.apply(&maker.to_string())?;
    let mut reader = release("reader", &[]);
    reader["spec"]["valuesFrom"] = json!([{"kind": "Secret", "name": "login"}]);
    provider.judge_until("the Secret is known to be absent", &reader, is_denied)?;

    cluster.kubectl(&[
        "create",
        "secret",
        "generic",
        "login",
        "--namespace=apps",
        "--from-literal=a=b",
    ])?;
    let verdict = provider.judge(&creation(&reader))?;
    assert!(
        verdict["allowed"] == true && !is_allowed_with(&verdict, "without a full check"),
        "{verdict}"
    );
    cluster.kubectl(&["delete", "helmrelease", "maker", "--namespace=apps"]).map(drop)
}

/// Gatekeeper's audit sends an empty operation, uid and user. A missing dependency fails an audit, but no request.
fn an_audit_is_judged(cluster: &Cluster, provider: &Provider) -> Result<()> {
    let stored = cluster.kubectl(&[
        "get",
        "helmrelease",
        "database",
        "--namespace=apps",
        "--output=json",
    ])?;
    let mut review = creation(&serde_json::from_str(&stored)?);
    assert!(is_allowed_with(&provider.judge(&review)?, "missing-dependency"));
    (review["operation"], review["uid"], review["userInfo"]) = (json!(""), json!(""), json!({}));
    let verdict = provider.judge(&review)?;
    assert!(
        verdict["allowed"] == false
            && verdict["message"].to_string().contains("missing-dependency"),
        "{verdict}"
    );
    assert_eq!(verdict["warnings"], json!([]), "a denial is not repeated as a warning");
    Ok(())
}

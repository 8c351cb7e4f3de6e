//! The harness itself, so that a failure in a later test is the product's.

use std::fs;

use anyhow::Result;
use serde_json::json;
use waitknot_e2e::releases::{GROUP, release};
use waitknot_e2e::{Cluster, ClusterOptions, Webhook, has_programs, isolated, run, wait_until};

#[test]
fn a_real_api_server_stores_authorizes_calls_webhooks_and_restarts() -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) || !has_programs(&["flux", "helm"]) {
        return Ok(());
    }
    isolated(|| {
        let mut cluster =
            Cluster::start(ClusterOptions { users: &["reader"], ..Default::default() })?;
        cluster.install_flux_crds()?;
        cluster.kubectl(&["create", "namespace", "apps"])?;
        helm_installs_a_release(&cluster)?;
        a_user_reads_only_once_bound(&cluster)?;
        a_webhook_denies(&cluster)?;

        cluster.stop();
        assert!(cluster.kubectl(&["get", "--raw=/readyz"]).is_err());
        cluster.restart()?;
        assert!(cluster.kubectl(&["get", "helmreleases", "--namespace=apps"])?.contains("web"));
        Ok(())
    })
}

fn helm_installs_a_release(cluster: &Cluster) -> Result<()> {
    let chart = cluster.folder().join("chart");
    fs::create_dir_all(chart.join("templates"))?;
    fs::write(chart.join("Chart.yaml"), "{apiVersion: v2, name: demo, version: 1.0.0}")?;
    fs::write(chart.join("templates/web.yaml"), format!("{:#}", release("web", &[])))?;
    assert!(
        cluster.helm(&["install", "demo", &chart.to_string_lossy()])?.contains("STATUS: deployed")
    );
    Ok(())
}

fn a_user_reads_only_once_bound(cluster: &Cluster) -> Result<()> {
    let list = || {
        run(cluster.command_as("reader", "kubectl")?.args([
            "get",
            "helmreleases",
            "--all-namespaces",
        ]))
    };
    assert!(list().unwrap_err().to_string().contains("Forbidden"));
    cluster.kubectl(&[
        "create",
        "clusterrole",
        "reader",
        "--verb=list",
        "--resource=helmreleases",
    ])?;
    cluster.kubectl(&[
        "create",
        "clusterrolebinding",
        "reader",
        "--clusterrole=reader",
        "--user=reader",
    ])?;
    wait_until("the binding takes effect", || Ok(list().is_ok_and(|table| table.contains("web"))))
}

fn a_webhook_denies(cluster: &Cluster) -> Result<()> {
    let webhook = Webhook::admission(
        |request| json!({"allowed": request["name"] != "unwanted", "status": {"message": "not that one"}}),
    )?;
    let rule = json!({"apiGroups": [GROUP], "apiVersions": ["v2"], "resources": ["helmreleases"], "operations": ["*"]});
    let configuration = json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "test"},
        "webhooks": [{
            "name": "test.waitknot.dev", "clientConfig": webhook.client_config(), "rules": [rule],
            "sideEffects": "None", "admissionReviewVersions": ["v1"],
        }],
    });
    cluster.apply(&configuration.to_string())?;
    wait_until("the webhook denies", || {
        Ok(cluster
            .apply(&release("unwanted", &[]).to_string())
            .is_err_and(|e| e.to_string().contains("not that one")))
    })?;
    cluster.apply(&release("wanted", &[]).to_string()).map(drop)
}

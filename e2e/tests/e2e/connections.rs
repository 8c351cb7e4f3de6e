//! Reaching a cluster. Each case is put to the real kubectl too.

mod helpers;
mod logins;
mod pod;
mod proxies;

use std::fs;

use anyhow::Result;
use serde_json::json;
use waitknot_e2e::{Cluster, ClusterOptions, has_programs, isolated};

use helpers::{CONFIDENTIAL, Setup};

#[test]
fn scan_connects_wherever_kubectl_does_or_names_the_cause() -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) || !has_programs(&["openssl"]) {
        return Ok(());
    }
    isolated(|| {
        let folder = tempfile::tempdir()?;
        logins::make_certificates(folder.path())?;
        let authority = format!("--client-ca-file={}", folder.path().join("ca.crt").display());
        let options = ClusterOptions { flags: &[&authority], ..Default::default() };
        let cluster =
            Cluster::start_with_tokens(options, &[helpers::TOKEN, &logins::valid_id_token()])?;
        let setup = Setup { cluster, folder };
        kubeconfig_lists(&setup)?;
        logins::certificates(&setup)?;
        logins::tokens(&setup)?;
        logins::plugins(&setup)?;
        logins::oidc(&setup)?;
        proxies::compare(&setup)?;
        pod::falls_back_only_without_a_kubeconfig(&setup)
    })
}

fn kubeconfig_lists(setup: &Setup) -> Result<()> {
    setup.write_kubeconfig(json!({}), json!({"token": helpers::TOKEN}))?;
    // This is what `kubectl config set-cluster` writes into a new file.
    fs::write(setup.path("unset"), "{apiVersion: v1, kind: Config, current-context: ''}")?;
    fs::write(setup.path("broken"), format!("users:\n- user: {{token: {CONFIDENTIAL}\n"))?;
    let shown = setup.both_connect(&[("KUBECONFIG", "absent:unset::config")])?;
    assert!(shown.contains("context prod") && shown.contains(setup.cluster.url()), "{shown}");
    setup.both_fail(
        &[("KUBECONFIG", "config:broken")],
        "broken: the kubeconfig is malformed at line",
    )
}

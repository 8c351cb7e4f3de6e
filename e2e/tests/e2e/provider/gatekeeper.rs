//! The real Gatekeeper between a real API server and the provider, with the chart's template and constraints.

use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use waitknot_e2e::releases::release;
use waitknot_e2e::{
    Certificate, Cluster, Server, free_port, has_programs, isolated, repository, run, shared, skip,
    wait_until,
};

use super::fixture::{Chart, NAMESPACE, Provider, start_cluster};

/// Names `deploy/gatekeeper.yaml` of Gatekeeper's source, for its CRDs and its webhook.
pub(crate) const MANIFEST: &str = "WAITKNOT_GATEKEEPER_MANIFEST";

#[test]
fn gatekeeper_denies_through_the_provider_and_allows_without_it() -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) || !has_programs(&["curl", "flux", "helm", "gatekeeper"]) {
        return Ok(());
    }
    let Some(manifest) = env::var_os(MANIFEST) else {
        skip(&format!("{MANIFEST} is not set"));
        return Ok(());
    };
    isolated(|| {
        if env::var_os("WAITKNOT_ISOLATED").is_none() {
            skip(
                "Gatekeeper's metrics bind every address, and there is no network namespace to keep them in",
            );
            return Ok(());
        }
        let cluster = start_cluster()?;
        cluster.install_flux_crds()?;
        let gatekeeper = start_gatekeeper(&cluster, Path::new(&manifest))?;
        let chart = Chart::render(&[])?;
        chart.grant(&cluster)?;
        let provider = Provider::start_in(&cluster, &chart, &["--client-ca=gatekeeper/tls.crt"])?;
        install_policy(&cluster, &provider, "monitor")?;

        monitor_mode_warns_and_the_audit_reports(&cluster)?;
        install_policy(&cluster, &provider, "enforce")?;
        wait_until("it denies", || {
            Ok(try_creating(&cluster, &release("alone", &["alone"]))?.starts_with("Error"))
        })?;
        denies_the_loop_and_admits_its_fix(
            &cluster,
            &repository().join("examples/relay"),
            "tenant",
        )?;
        match shared() {
            Some(shared) => {
                denies_the_loop_and_admits_its_fix(
                    &cluster,
                    &shared.join("corpus/cilium-coredns"),
                    "tenant-demo",
                )?;
            }
            None => skip("Cozystack's releases only: ../shared and $WAITKNOT_SHARED are absent"),
        }
        the_helm_gate_denies(&cluster)?;
        // Every release record starts with these characters: gzip's header, in base64 twice.
        assert!(!(provider.log() + &gatekeeper.log()).contains("SDRzSUFB"));

        drop(provider);
        let said = try_creating(&cluster, &release("alone", &["alone"]))?;
        assert!(
            said.starts_with("Warning") && said.contains("its provider did not answer"),
            "{said}"
        );
        Ok(())
    })
}

pub(crate) fn start_gatekeeper(cluster: &Cluster, manifest: &Path) -> Result<Server> {
    let mut objects: Vec<Value> = serde_saphyr::from_multiple(&fs::read_to_string(manifest)?)?;
    let crds: Vec<_> =
        objects.iter().filter(|object| object["kind"] == "CustomResourceDefinition").collect();
    cluster.apply(&json!({"apiVersion": "v1", "kind": "List", "items": crds}).to_string())?;
    cluster.kubectl(&["wait", "--for=condition=Established", "--timeout=120s", "crd", "--all"])?;

    let (folder, certificate) =
        (cluster.folder().join("gatekeeper"), Certificate::self_signed(&[])?);
    fs::create_dir_all(folder.join("audit"))?;
    certificate.write(&folder, "tls")?;
    let port = free_port()?;
    let mut command = cluster.command("gatekeeper")?;
    command.current_dir(&folder).env("POD_NAME", "gatekeeper").env("POD_NAMESPACE", NAMESPACE);
    command.args([
        "--host=127.0.0.1",
        &format!("--port={port}"),
        &format!("--health-addr=127.0.0.1:{}", free_port()?),
    ]);
    command.args([
        "--cert-dir=.",
        "--disable-cert-rotation",
        "--debug-use-fake-pod",
        "--log-denies",
    ]);
    command.args(
        ["webhook", "status", "generate", "audit"]
            .map(|operation| format!("--operation={operation}")),
    );
    command.args(["--audit-interval=3", "--audit-match-kind-only", "--api-cache-dir=audit"]);
    let mut gatekeeper = Server::start(command, &folder.join("log"))?;
    gatekeeper.wait_until_ready(|| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok())?;

    let is_validating = |object: &&mut Value| object["kind"] == "ValidatingWebhookConfiguration";
    let configuration =
        objects.iter_mut().find(is_validating).context("the manifest has no webhook")?;
    let mut webhook = configuration["webhooks"][0].take();
    webhook["clientConfig"] = json!({"url": format!("https://127.0.0.1:{port}/v1/admit"), "caBundle": certificate.ca_bundle()});
    // So that nothing is allowed merely because this machine is slow.
    (webhook["timeoutSeconds"], webhook["failurePolicy"]) = (json!(30), json!("Fail"));
    configuration["webhooks"] = json!([webhook]);
    cluster.apply(&configuration.to_string())?;
    Ok(gatekeeper)
}

/// Only the Provider differs from the chart's: no Service leads to a process on loopback.
fn install_policy(cluster: &Cluster, provider: &Provider, mode: &str) -> Result<()> {
    let chart = Chart::render(&[&format!("mode={mode}")])?;
    let mut object = chart.only("Provider")?.clone();
    assert!(object["spec"]["url"].as_str().is_some_and(|url| url.ends_with("/validate")));
    object["spec"] =
        json!({"url": provider.url, "caBundle": provider.certificate.ca_bundle(), "timeout": 25});
    cluster.apply(&object.to_string())?;
    chart.apply(cluster, &["ConstraintTemplate"])?;
    wait_until("Gatekeeper serves the constraints' kind", || {
        Ok(chart.apply(cluster, &["Waitknot"]).is_ok())
    })
}

/// What kubectl says on standard error about a dry run: a denial, warnings, or nothing.
fn try_creating(cluster: &Cluster, object: &Value) -> Result<String> {
    let file = cluster.folder().join("attempt.json");
    fs::write(&file, object.to_string())?;
    let output = cluster
        .command("kubectl")?
        .args(["create", "--dry-run=server", "--filename"])
        .arg(file)
        .output()?;
    Ok(String::from_utf8(output.stderr)?)
}

fn monitor_mode_warns_and_the_audit_reports(cluster: &Cluster) -> Result<()> {
    let looping = release("itself", &["itself"]);
    wait_until("it warns", || {
        Ok(try_creating(cluster, &looping)?.contains("[waitknot-deny] error[wait-cycle]"))
    })?;
    let said = try_creating(cluster, &looping)?;
    assert!(said.starts_with("Warning") && said.matches("wait-cycle").count() == 1, "{said}");
    assert_eq!(try_creating(cluster, &release("healthy", &[]))?, "");

    cluster.apply(&looping.to_string())?;
    let violations = ["get", "waitknot", "waitknot-deny", "--output=jsonpath={.status.violations}"];
    wait_until("the audit reports it", || {
        Ok(cluster.kubectl(&violations)?.contains("itself waits for itself"))
    })
}

fn denies_the_loop_and_admits_its_fix(
    cluster: &Cluster,
    example: &Path,
    namespace: &str,
) -> Result<()> {
    cluster.kubectl(&["create", "namespace", namespace])?;
    let apply = |version: &str| {
        run(cluster.command("kubectl")?.args(["apply", "--filename"]).arg(example.join(version)))
    };
    let mut broken: Vec<Value> =
        serde_saphyr::from_multiple(&fs::read_to_string(example.join("broken/releases.yaml"))?)?;
    let is_dns = |release: &Value| {
        release["metadata"]["name"].as_str().is_some_and(|name| name.ends_with("coredns"))
    };
    let dns = broken.remove(broken.iter().position(is_dns).context("no CoreDNS")?);
    cluster.apply(&json!({"apiVersion": "v1", "kind": "List", "items": broken}).to_string())?;
    wait_until("the cache has the others", || {
        Ok(try_creating(cluster, &dns)?.starts_with("Error"))
    })?;

    let denial = apply("broken").unwrap_err().to_string();
    assert!(
        denial.contains("[waitknot-deny] error[wait-cycle]") && denial.contains("hubble-relay"),
        "{denial}"
    );
    assert!(apply("fixed")?.contains("coredns created"));
    Ok(())
}

fn the_helm_gate_denies(cluster: &Cluster) -> Result<()> {
    let case = repository().join("e2e/cases/helm-hook-needs-service-account");
    let install = |version: &str| {
        let mut helm = cluster.command("helm")?;
        // No controller would run the hook. It is in the record all the same.
        run(helm
            .args(["install", "tickets", "--namespace=apps", "--no-hooks"])
            .arg(case.join(version)))
    };
    let denial = install("broken").unwrap_err().to_string();
    assert!(
        denial.contains("[waitknot-helm-deny] error[hook-order]") && !denial.contains("SDRzSUFB"),
        "{denial}"
    );
    assert!(install("fixed")?.contains("STATUS: deployed"));
    Ok(())
}

//! From `make push` to a denial: the chart's own policies and RBAC, in policy-server behind the API server.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use waitknot_e2e::chart::{account, render};
use waitknot_e2e::releases::release;
use waitknot_e2e::{
    Cluster, ClusterOptions, Registry, built, has_programs, isolated, repository, run, shared,
    skip, wait_until,
};

use super::server::PolicyServer;

#[test]
fn policy_server_warns_then_denies_and_allows_whenever_it_cannot_judge() -> Result<()> {
    if ![&["policy-server", "flux", "curl"], Cluster::PROGRAMS, Registry::PROGRAMS]
        .into_iter()
        .all(has_programs)
    {
        return Ok(());
    }
    isolated(|| {
        let (cluster, account) = (cluster_with_rbac()?, account("kubewarden"));
        // The module lists this kind. That it is not served must be nothing to warn of.
        cluster.kubectl(&["delete", "crd", "kustomizations.kustomize.toolkit.fluxcd.io"])?;
        let registry = Registry::start()?;
        registry.make_push()?;
        let command = cluster.command_as(account, "policy-server")?;
        // The longest timeout, so that no verdict depends on the machine's speed.
        let mut server =
            PolicyServer::start(command, &registry, &["kubewarden.timeoutSeconds=30"])?;

        server.register(&cluster, "monitor")?;
        monitor_mode_warns_and_fails_the_audit(&cluster, &server)?;

        server.register(&cluster, "enforce")?;
        let looping = release("alone", &["alone"]);
        wait_until("it denies", || {
            Ok(try_creating(&cluster, &looping)?.contains("denied the request: error["))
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
            None => {
                skip("the reported releases themselves: ../shared and $WAITKNOT_SHARED are absent")
            }
        }
        the_helm_gate_denies(&cluster)?;

        // A server that hung on a forbidden list would time out, and that brings no warning.
        let says_why =
            || Ok(try_creating(&cluster, &looping)?.contains("helmreleases may not be listed"));
        cluster.kubectl(&["delete", "clusterrolebinding", "waitknot"])?;
        server.restart()?;
        wait_until("it says that it may not even ask", says_why)?;
        // Kubewarden's own chart grants this much.
        cluster.kubectl(&[
            "create",
            "clusterrole",
            "ask",
            "--verb=create",
            "--resource=subjectaccessreviews",
        ])?;
        cluster.kubectl(&[
            "create",
            "clusterrolebinding",
            "ask",
            "--clusterrole=ask",
            "--user",
            account,
        ])?;
        server.restart()?;
        assert!(says_why()?);
        cluster.apply(&looping.to_string())?;
        // The audit scanner reports this code as an error, and any other allowed request as a pass.
        cluster.apply(&waitknot_e2e::releases::release("follower", &["other"]).to_string())?;
        let audit = audit(&cluster, &server, "follower")?;
        assert_eq!(audit["status"]["code"], 500, "{audit}");
        assert!(
            audit["status"]["message"].to_string().contains("helmreleases may not be listed"),
            "{audit}"
        );

        drop(server);
        assert_eq!(try_creating(&cluster, &release("unjudged", &["unjudged"]))?, "");
        Ok(())
    })
}

#[test]
fn policy_server_judges_files_with_the_preflight_module() -> Result<()> {
    if !has_programs(&["policy-server", "curl"]) || !has_programs(Registry::PROGRAMS) {
        return Ok(());
    }
    isolated(|| {
        let registry = Registry::start()?;
        registry.make_push()?;
        let module = format!(
            "registry://{}/waitknot-preflight:v{}",
            registry.host(),
            env!("CARGO_PKG_VERSION")
        );
        let server = PolicyServer::start_raw(&module, &registry)?;
        for (example, allowed) in [("examples/relay/broken", false), ("examples/relay/fixed", true)]
        {
            let mut waitknot = Command::new(built("waitknot")?);
            let body =
                run(waitknot.current_dir(repository()).args(["request", "--server", example]))?;
            let response = server.post("validate_raw/raw", &body)?;
            assert_eq!(response["allowed"], allowed, "{response}");
            assert_eq!(response.to_string().contains("error[wait-cycle]"), !allowed, "{response}");
        }
        Ok(())
    })
}

/// A cluster with Flux's CRDs, the namespace `apps` and the chart's RBAC.
pub fn cluster_with_rbac() -> Result<Cluster> {
    let cluster =
        Cluster::start(ClusterOptions { users: &[account("kubewarden")], ..Default::default() })?;
    cluster.install_flux_crds()?;
    cluster.kubectl(&["create", "namespace", "apps"])?;
    let mut rbac = render("kubewarden", &[])?;
    rbac.retain(|object| object["apiVersion"] == "rbac.authorization.k8s.io/v1");
    cluster.apply(&list(&rbac))?;
    Ok(cluster)
}

fn audit(cluster: &Cluster, server: &PolicyServer, release: &str) -> Result<Value> {
    let stored =
        cluster.kubectl(&["get", "helmrelease", release, "--namespace=apps", "--output=json"])?;
    server.audit("waitknot-flux-monitor", &serde_json::from_str(&stored)?)
}

fn list(objects: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

/// What kubectl says on standard error about a dry run: a denial, warnings, or nothing.
pub fn try_creating(cluster: &Cluster, object: &Value) -> Result<String> {
    let file = cluster.folder().join("attempt.json");
    fs::write(&file, object.to_string())?;
    let output = cluster
        .command("kubectl")?
        .args(["create", "--dry-run=server", "--filename"])
        .arg(file)
        .output()?;
    Ok(String::from_utf8(output.stderr)?)
}

fn monitor_mode_warns_and_fails_the_audit(cluster: &Cluster, server: &PolicyServer) -> Result<()> {
    let (looping, healthy) = (release("itself", &["itself"]), release("healthy", &[]));
    wait_until("it warns", || {
        Ok(try_creating(cluster, &looping)?.starts_with("Warning: error[wait-cycle]"))
    })?;
    assert_eq!(try_creating(cluster, &healthy)?, "");

    cluster.apply(&list(&[looping, healthy]))?;
    for (name, passes) in [("itself", false), ("healthy", true)] {
        let response = audit(cluster, server, name)?;
        assert_eq!(response["status"]["code"], Value::Null, "{response}");
        assert_eq!(response["allowed"], passes, "{response}");
        assert_eq!(
            response["status"].to_string().contains("error[wait-cycle]"),
            !passes,
            "{response}"
        );
    }
    Ok(())
}

fn denies_the_loop_and_admits_its_fix(
    cluster: &Cluster,
    example: &Path,
    namespace: &str,
) -> Result<()> {
    cluster.kubectl(&["create", "namespace", namespace])?;
    let split = |variant: &str| -> Result<(Value, Vec<Value>)> {
        let text = fs::read_to_string(example.join(variant).join("releases.yaml"))?;
        let mut others: Vec<Value> = serde_saphyr::from_multiple(&text)?;
        let is_dns = |release: &Value| {
            release["metadata"]["name"].as_str().is_some_and(|n| n.ends_with("coredns"))
        };
        Ok((others.remove(others.iter().position(is_dns).context("no CoreDNS")?), others))
    };
    let (dns, others) = split("broken")?;
    cluster.apply(&list(&others))?;
    wait_until("the cache has the others", || {
        Ok(try_creating(cluster, &dns)?.contains("denied the request"))
    })?;
    let denial = cluster.apply(&dns.to_string()).unwrap_err().to_string();
    assert!(
        denial.contains("denied the request: error[wait-cycle]") && denial.contains("hubble-relay"),
        "{denial}"
    );

    let (dns, others) = split("fixed")?;
    cluster.apply(&list(&others))?;
    wait_until("the fix is admitted without a word", || {
        Ok(try_creating(cluster, &dns)?.is_empty())
    })?;
    cluster.apply(&dns.to_string()).map(drop)
}

/// A denial takes a get that finds nothing, so this also holds the module to the words in which the server says so.
fn the_helm_gate_denies(cluster: &Cluster) -> Result<()> {
    let case = repository().join("e2e/cases/helm-hook-needs-service-account");
    let install = |variant: &str| {
        let mut helm = cluster.command("helm")?;
        // No controller would run the hook. It is in the record all the same.
        run(helm
            .args(["install", "tickets", "--namespace=apps", "--no-hooks"])
            .arg(case.join(variant)))
    };
    let denial = install("broken").unwrap_err().to_string();
    assert!(
        denial.contains("waitknot-helm-enforce") && denial.contains("error[hook-order]"),
        "{denial}"
    );
    assert!(install("fixed")?.contains("STATUS: deployed"));
    Ok(())
}

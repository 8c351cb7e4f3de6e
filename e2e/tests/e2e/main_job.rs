//! The main job, end to end: our chart under Kubewarden's controller, in front of the real helm-controller and Helm.
//! The steps share one cluster, since it takes minutes to start.

mod getting_started;
mod stage;

use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use waitknot_e2e::oracle::{Dns, isolated_test};
use waitknot_e2e::{Registry, Webhook, has_programs, releases, repository, run, skip, wait_until};

use stage::{FLUX, KUBEWARDEN, Stage};

/// Names the `charts` folder of Kubewarden's source.
const CHARTS: &str = "WAITKNOT_KUBEWARDEN_CHARTS";
const AUDITED: usize = 200;

/// If not, the test counts as skipped.
fn can_run() -> bool {
    let missing =
        FLUX.missing().or(env::var_os(CHARTS).is_none().then(|| format!("{CHARTS} is not set")));
    missing.inspect(|missing| skip(missing)).is_none()
        && has_programs(&KUBEWARDEN)
        && has_programs(Registry::PROGRAMS)
}

#[test]
fn what_hangs_without_the_policy_is_refused_with_it_and_converges_after_its_fix() -> Result<()> {
    if !can_run() {
        return Ok(());
    }
    isolated_test(|| {
        let mut stage = Stage::start(Path::new(&env::var(CHARTS)?), Dns::Absent)?;
        let backend = Webhook::admission(|_| json!({"allowed": true}))?;
        publish_charts(&stage, &backend)?;
        let relay = fs::read_to_string(repository().join("examples/relay/broken/releases.yaml"))?;
        let relay = relay.replace("  interval: 10m\n", "  interval: 10m\n  timeout: 1m\n");

        the_relay_hangs(&stage, &relay)?;
        the_race_is_lost(&stage)?;
        a_module_that_cannot_be_pulled_stops_no_other_policy(&stage)?;
        stage.install_waitknot(&stage.registry)?;
        for policy in ["flux", "helm", "workloads"] {
            let policy = format!("clusteradmissionpolicy waitknot-{policy}-enforce");
            stage.wait_for(&policy, ".status.policyStatus", "active")?;
        }
        wait_until("the policy denies a loop", || is_denied(&stage, "apps"))
            .map_err(|error| error.context(stage.state()))?;
        the_relay_is_denied_and_its_fix_converges(&stage, &relay)?;
        the_race_is_warned_of_and_its_fix_converges(&mut stage, &backend)?;
        a_broken_hook_is_denied_at_its_release_secret(&stage)?;
        an_audit_leaves_room_for_admission(&stage)
    })
}

fn publish_charts(stage: &Stage, backend: &Webhook) -> Result<()> {
    let cluster = stage.cluster();
    for namespace in ["tenant", "apps", "other", "fleet"] {
        cluster.kubectl(&["create", "namespace", namespace])?;
    }
    // The tenant's cluster is this one.
    let kubeconfig =
        format!("--from-literal=value={}", cluster.kubectl(&["config", "view", "--flatten"])?);
    cluster.kubectl(&[
        "create",
        "secret",
        "generic",
        "kubeconfig",
        "--namespace=tenant",
        &kubeconfig,
    ])?;
    let values = json!({"caBundle": backend.client_config()["caBundle"], "hubble": {"relay": {"enabled": false}}});
    for (namespace, name, template) in [
        ("tenant", "cilium", "cilium"),
        ("tenant", "coredns", "coredns"),
        ("tenant", "metrics-server", "service"),
        ("default", "aws-load-balancer-controller", "aws-load-balancer-controller"),
        ("default", "external-dns", "service"),
    ] {
        stage.publish(namespace, name, template, &values)?;
    }
    Ok(())
}

fn delete_releases(stage: &Stage, namespace: &str) -> Result<()> {
    stage
        .cluster()
        .kubectl(&["delete", "helmreleases", "--all", "--namespace", namespace, "--timeout=2m"])
        .map(drop)
}

fn the_relay_hangs(stage: &Stage, relay: &str) -> Result<()> {
    stage.cluster().apply(relay)?;
    stage.wait_for_release("tenant", "cilium", "RetriesExceeded")?;
    stage.wait_for("deployment hubble-relay -n kube-system", ".status.unavailableReplicas", "1")?;
    stage.wait_for_release("tenant", "coredns", "DependencyNotReady")?;
    delete_releases(stage, "tenant")
}

fn the_relay_is_denied_and_its_fix_converges(stage: &Stage, relay: &str) -> Result<()> {
    let (applied, (fixed, fix)) = (stage.apply(relay, &[])?, stage.fixed(relay)?);
    let said = String::from_utf8(applied.stderr)?;
    ensure!(
        !applied.status.success() && said.contains("wait-cycle") && said.contains(&fix),
        "{fix}: {said}"
    );
    stage.cluster().apply(&fixed)?;
    ["coredns", "cilium", "metrics-server"]
        .iter()
        .try_for_each(|name| stage.wait_for_release("tenant", name, "InstallSucceeded"))
}

fn release_of(chart: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {chart}, namespace: default}}\nspec:\n  \
         interval: 10m\n  timeout: 1m\n  chart: {{spec: {{chart: {chart}, sourceRef: {{kind: HelmRepository, name: {chart}}}}}}}\n"
    )
}

/// The webhook is registered, and its backend is not ready until the test exposes it.
fn start_the_webhook(stage: &Stage) -> Result<()> {
    stage.cluster().apply(&release_of("aws-load-balancer-controller"))?;
    stage.wait_for("mutatingwebhookconfiguration load-balancer", ".webhooks[0].name", "mservice")
}

fn the_race_is_lost(stage: &Stage) -> Result<()> {
    start_the_webhook(stage)?;
    stage.cluster().apply(&release_of("external-dns"))?;
    stage.wait_for_release("default", "external-dns", "failed calling webhook")?;
    stage.wait_for_release("default", "external-dns", "RetriesExceeded")?;
    delete_releases(stage, "default")
}

fn the_race_is_warned_of_and_its_fix_converges(stage: &mut Stage, backend: &Webhook) -> Result<()> {
    start_the_webhook(stage)?;
    let said =
        String::from_utf8(stage.apply(&release_of("external-dns"), &["--dry-run=server"])?.stderr)?;
    let (fixed, fix) = stage
        .fixed(&["aws-load-balancer-controller", "external-dns"].map(release_of).join("---\n"))?;
    ensure!(
        said.contains("Warning:") && said.contains("webhook-race") && said.contains(&fix),
        "{fix}: {said}"
    );
    stage.cluster().apply(&fixed)?;
    stage.wait_for_release("default", "external-dns", "False")?;
    stage.node.expose(&backend.address().to_string(), 9443)?;
    stage.wait_for_release("default", "external-dns", "InstallSucceeded")?;
    delete_releases(stage, "default")
}

fn a_broken_hook_is_denied_at_its_release_secret(stage: &Stage) -> Result<()> {
    let install = |hook: &str| {
        let chart = stage.chart("hooked", "hooked", &json!({"hook": hook}))?;
        run(stage
            .cluster()
            .command("helm")?
            .args(["install", "hooked", "--namespace=apps", "--timeout=1m"])
            .arg(chart))
    };
    let said = install("pre-install").err().map(|error| error.to_string()).unwrap_or_default();
    ensure!(said.contains("denied") && said.contains("hook-order"), "{said}");
    install("post-install").map(drop)
}

/// Whether a release that depends on itself is denied.
fn is_denied(stage: &Stage, namespace: &str) -> Result<bool> {
    let mut release = releases::release("looped", &["looped"]);
    release["metadata"]["namespace"] = namespace.into();
    Ok(String::from_utf8(stage.apply(&release.to_string(), &["--dry-run=server"])?.stderr)?
        .contains("wait-cycle"))
}

/// The other team's policy fails closed. It is our module too, as there is no other at hand.
fn a_module_that_cannot_be_pulled_stops_no_other_policy(stage: &Stage) -> Result<()> {
    let module =
        format!("registry://{}/waitknot-admission:v{}", stage.registry, env!("CARGO_PKG_VERSION"));
    let policy = json!({
        "apiVersion": "policies.kubewarden.io/v1", "kind": "AdmissionPolicy",
        "metadata": {"name": "other", "namespace": "other"},
        "spec": {
            "module": module, "mutating": false, "failurePolicy": "Fail", "backgroundAudit": false,
            "settings": {"context": []},
            "rules": [{"apiGroups": ["helm.toolkit.fluxcd.io"], "apiVersions": ["v2"], "resources": ["helmreleases"], "operations": ["CREATE"]}],
        },
    });
    stage.cluster().apply(&policy.to_string())?;
    stage.wait_for("admissionpolicy other -n other", ".status.policyStatus", "active")?;
    stage.install_waitknot(&format!("{}/absent", stage.registry))?;
    let own_pods = "pods -n kubewarden --selector=kubewarden/policy-server=waitknot";
    stage.wait_for(own_pods, ".items[*].status.containerStatuses[*].lastState", "exitCode")?;

    let mut release = releases::release("plain", &[]);
    release["metadata"]["namespace"] = "other".into();
    ensure!(
        stage.apply(&release.to_string(), &["--dry-run=server"])?.status.success(),
        "{}",
        stage.state()
    );
    ensure!(is_denied(stage, "other")? && !is_denied(stage, "apps")?, "{}", stage.state());
    Ok(())
}

/// A request that had to wait for longer than the webhook's timeout would be allowed.
fn an_audit_leaves_room_for_admission(stage: &Stage) -> Result<()> {
    let cluster = stage.cluster();
    let workload = |index: usize| {
        let labels = json!({"app": format!("w{index}")});
        let spec = json!({"containers": [{"name": "main", "image": "shop"}], "nodeSelector": {"pool": "absent"}});
        json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": labels["app"], "namespace": "fleet"},
            "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}},
        })
    };
    cluster.apply(&json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter((0..AUDITED).map(workload))}).to_string())?;
    cluster.kubectl(&[
        "create",
        "job",
        "audit",
        "--from=cronjob/audit-scanner",
        "--namespace=kubewarden",
    ])?;
    let (started, mut slowest, mut asked) = (Instant::now(), Duration::ZERO, 0);
    while cluster.kubectl(&[
        "get",
        "job/audit",
        "-n",
        "kubewarden",
        "--output=jsonpath={.status.succeeded}",
    ])? != "1"
    {
        let sent = Instant::now();
        ensure!(
            is_denied(stage, "apps")?,
            "a loop passed after {:?}\n{}",
            sent.elapsed(),
            stage.state()
        );
        ensure!(
            started.elapsed() < Duration::from_secs(600),
            "the audit does not end\n{}",
            stage.state()
        );
        (slowest, asked) = (slowest.max(sent.elapsed()), asked + 1);
    }
    let reports: Value = serde_json::from_str(&cluster.kubectl(&[
        "get",
        "reports",
        "-n",
        "fleet",
        "--output=json",
    ])?)?;
    let judged = reports["items"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|report| report["summary"]["pass"] == 1)
        .count();
    ensure!(judged == AUDITED, "{judged} workloads passed the audit: {}", reports["items"][0]);
    eprintln!(
        "the audit took {:?}; the slowest of {asked} denials during it took {slowest:?}",
        started.elapsed()
    );
    Ok(())
}

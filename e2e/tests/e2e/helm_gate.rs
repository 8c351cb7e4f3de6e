//! The release gate: the real helm, a real API server, and the admission module behind a webhook.

use std::fs;
use std::process::{Output, Stdio};
use std::sync::Arc;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use waitknot_e2e::{
    Cluster, ClusterOptions, Webhook, built, has_programs, isolated, repository, run, wait_until,
};
use waitknot_host::metadata::Metadata;
use waitknot_host::{Callbacks, MemoryStore, Options, Policy};

use crate::charts::write_chart;

/// Given as a value to every install. Nothing that the policy says may hold it.
const CANARY: &str = "canary-7f3a";

#[test]
fn helm_is_stopped_only_before_a_first_install_that_cannot_finish() -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) || !has_programs(&["flux", "helm", "gzip"]) {
        return Ok(());
    }
    isolated(|| {
        let cluster = Cluster::start(ClusterOptions::default())?;
        cluster.install_flux_crds()?;
        let _webhook = install_gate(&cluster)?;
        a_hook_that_cannot_run_is_refused_and_leaves_nothing(&cluster)?;
        its_fix_installs_and_no_later_change_is_refused(&cluster)?;
        a_parent_of_releases_that_wait_for_each_other_is_refused(&cluster)?;
        a_lookup_of_its_own_claim_gets_a_warning(&cluster)?;
        a_record_that_cannot_be_read_is_allowed_with_a_warning(&cluster)
    })
}

fn install_gate(cluster: &Cluster) -> Result<Webhook> {
    let wasm = fs::read(built("waitknot-admission.wasm")?)?;
    let grants = Metadata::from_module(&wasm)?.expect("the module is annotated").grants();
    let (policy, callbacks) = (
        Policy::new(&wasm, Options::default())?,
        Callbacks::new(Arc::new(MemoryStore::new()), grants),
    );
    let webhook = Webhook::admission(move |request| {
        let reply = policy.validate(
            json!({"request": request, "settings": {}}).to_string().as_bytes(),
            &callbacks,
        );
        json!({"allowed": reply.accepted, "status": {"message": reply.message}, "warnings": reply.warnings})
    })?;
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "resources": ["secrets"], "operations": ["CREATE"]});
    // It fails closed here, so that a broken webhook cannot pass for one that allows.
    let configuration = json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "gate"},
        "webhooks": [{
            "name": "gate.waitknot.dev", "clientConfig": webhook.client_config(), "rules": [rule],
            "objectSelector": {"matchLabels": {"owner": "helm"}}, "failurePolicy": "Fail", "timeoutSeconds": 30,
            "sideEffects": "None", "admissionReviewVersions": ["v1"],
        }],
    });
    cluster.apply(&configuration.to_string())?;
    wait_until("the gate answers", || Ok(create_record(cluster, b"")?.contains("waitknot")))?;
    Ok(webhook)
}

/// Runs helm while standing in for the Job controller. Returns whether it succeeded, and all that it said.
fn helm(cluster: &Cluster, arguments: &[&str]) -> Result<(bool, String)> {
    let mut command = cluster.command("helm")?;
    command.current_dir(repository().join("e2e/cases")).args(arguments);
    if arguments[0] != "rollback" {
        command.args([format!("--set=image={CANARY},pool={CANARY}"), "--create-namespace".into()]);
    }
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    wait_until("helm ends", || Ok(complete_jobs(cluster).is_ok() && child.try_wait()?.is_some()))?;
    let output = child.wait_with_output()?;
    Ok((output.status.success(), said(&output)))
}

fn said(output: &Output) -> String {
    let text =
        String::from_utf8_lossy(&[&output.stdout[..], &output.stderr[..]].concat()).into_owned();
    assert!(!text.contains(CANARY), "{text}");
    text
}

fn complete_jobs(cluster: &Cluster) -> Result<()> {
    let time = "2020-01-01T00:00:00Z";
    let conditions =
        ["SuccessCriteriaMet", "Complete"].map(|kind| json!({"type": kind, "status": "True"}));
    let patch = json!({"status": {"startTime": time, "completionTime": time, "succeeded": 1, "conditions": conditions}});
    let jobs: Value =
        serde_json::from_str(&cluster.kubectl(&["get", "--raw=/apis/batch/v1/jobs"])?)?;
    for job in
        jobs["items"].as_array().into_iter().flatten().filter(|job| job["status"]["succeeded"] != 1)
    {
        let [namespace, name] =
            ["namespace", "name"].map(|key| job["metadata"][key].as_str().unwrap_or_default());
        let patch = format!("--patch={patch}");
        cluster.kubectl(&[
            "patch",
            "job",
            name,
            "-n",
            namespace,
            "--subresource=status",
            "--type=merge",
            &patch,
        ])?;
    }
    Ok(())
}

fn objects_in(cluster: &Cluster, namespace: &str) -> Result<String> {
    cluster.kubectl(&[
        "get",
        "secrets,serviceaccounts,jobs,deployments,helmreleases",
        "-n",
        namespace,
        "-o",
        "name",
    ])
}

fn a_hook_that_cannot_run_is_refused_and_leaves_nothing(cluster: &Cluster) -> Result<()> {
    let (succeeded, said) =
        helm(cluster, &["install", "app", "helm-hook-needs-service-account/broken", "-n", "app"])?;
    let explains = ["denied", "error[hook-order]", "Job migrate", "app-sa"]
        .iter()
        .all(|word| said.contains(word));
    assert!(!succeeded && explains, "{said}");
    assert_eq!(objects_in(cluster, "app")?, "");
    Ok(())
}

fn its_fix_installs_and_no_later_change_is_refused(cluster: &Cluster) -> Result<()> {
    let (succeeded, said) =
        helm(cluster, &["install", "app", "helm-hook-needs-service-account/fixed", "-n", "app"])?;
    assert!(succeeded && !said.contains("hook-order"), "{said}");
    assert!(objects_in(cluster, "app")?.contains("deployment.apps/tickets"));

    let broken = [
        "upgrade",
        "app",
        "helm-hook-needs-service-account/broken",
        "-n",
        "app",
        "--set=serviceAccountName=new",
    ];
    let (succeeded, said) = helm(cluster, &broken)?;
    assert!(succeeded && said.contains("[hook-order]"), "{said}");
    // The second rollback is to the revision that was warned about.
    for revision in ["1", "2"] {
        let (succeeded, said) = helm(cluster, &["rollback", "app", revision, "-n", "app"])?;
        assert!(succeeded && !said.contains("hook-order"), "{said}");
    }
    Ok(())
}

fn a_parent_of_releases_that_wait_for_each_other_is_refused(cluster: &Cluster) -> Result<()> {
    let install = |example: &str| {
        let releases = fs::read_to_string(
            repository().join(format!("examples/relay/{example}/releases.yaml")),
        )?;
        write_chart(cluster.folder(), "addons", &[("templates/releases.yaml", &releases)])?;
        helm(
            cluster,
            &[
                "install",
                "addons",
                &cluster.folder().join("addons").to_string_lossy(),
                "-n",
                "tenant",
            ],
        )
    };
    let (succeeded, said) = install("broken")?;
    assert!(
        !succeeded
            && ["error[wait-cycle]", "cilium", "coredns"].iter().all(|word| said.contains(word)),
        "{said}"
    );
    assert_eq!(objects_in(cluster, "tenant")?, "");

    let (succeeded, said) = install("fixed")?;
    assert!(succeeded && objects_in(cluster, "tenant")?.contains("/coredns"), "{said}");
    Ok(())
}

fn a_lookup_of_its_own_claim_gets_a_warning(cluster: &Cluster) -> Result<()> {
    let release = ["harbour", "helm-lookup-of-own-claim/broken", "-n", "harbour-cluster"];
    let (succeeded, said) = helm(cluster, &[&["install"], &release[..]].concat())?;
    assert!(
        succeeded && said.contains("warning[self-lookup]") && said.contains("harbour-pod-cidr"),
        "{said}"
    );
    assert!(!said.contains("0.0.0.0"), "{said}");

    // The warning is true: the fallback was installed.
    let range = [
        "get",
        "configmap",
        "harbour-network",
        "-n",
        "harbour-cluster",
        "-o=jsonpath={.data.podRange}",
    ];
    assert_eq!(cluster.kubectl(&range)?, "0.0.0.0/24");
    Ok(())
}

fn a_record_that_cannot_be_read_is_allowed_with_a_warning(cluster: &Cluster) -> Result<()> {
    let file = cluster.folder().join("record");
    fs::write(&file, CANARY.repeat(2 << 20))?;
    run(std::process::Command::new("gzip").arg(&file))?;
    let oversized = fs::read(file.with_extension("gz"))?;
    let foreign = json!({"name": [CANARY]}).to_string();
    for (record, cause) in
        [(&oversized[..], "16 MiB"), (&oversized[..99], "corrupt"), (foreign.as_bytes(), "format")]
    {
        let said = create_record(cluster, record)?;
        assert!(said.contains("allowed without a full check") && said.contains(cause), "{said}");
    }
    Ok(())
}

/// Creates a release Secret, which must be allowed, and returns what kubectl said.
fn create_record(cluster: &Cluster, record: &[u8]) -> Result<String> {
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
        "metadata": {"generateName": "record-", "labels": {"owner": "helm", "status": "pending-install"}},
        "stringData": {"release": STANDARD.encode(record)},
    });
    let file = cluster.folder().join("secret.json");
    fs::write(&file, secret.to_string())?;
    let output = cluster.command("kubectl")?.args(["create", "--filename"]).arg(file).output()?;
    assert!(output.status.success(), "{output:?}");
    Ok(said(&output))
}

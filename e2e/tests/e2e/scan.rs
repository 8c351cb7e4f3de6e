//! `waitknot scan` against a real API server. No controller runs there, so the tests write each status themselves.

mod incident;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use waitknot_e2e::releases::release;
use waitknot_e2e::{
    Cluster, ClusterOptions, built, free_port, has_programs, isolated, repository, run_with_input,
    shared, skip, wait_until,
};

struct Ran {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn of(command: &mut Command) -> Result<Self> {
        let output = command.output()?;
        let (stdout, stderr) =
            (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
        Ok(Self { status: output.status.code(), stdout, stderr })
    }

    fn list(&self, key: &str) -> Result<Vec<Value>> {
        let mut report: Value =
            serde_json::from_str(&self.stdout).with_context(|| self.stderr.clone())?;
        Ok(serde_json::from_value(report[key].take())?)
    }

    fn has_gap(&self, words: &str) -> Result<bool> {
        Ok(self
            .list("gaps")?
            .iter()
            .any(|gap| gap["message"].as_str().is_some_and(|gap| gap.contains(words))))
    }
}

fn waitknot(kubeconfig: &Path, arguments: &str) -> Result<Ran> {
    let mut command = Command::new(built("waitknot")?);
    command.env("KUBECONFIG", kubeconfig).env_remove("KUBERNETES_SERVICE_HOST");
    Ran::of(
        command.current_dir(kubeconfig.parent().context("no folder")?).args(arguments.split(' ')),
    )
}

fn with_cluster(body: impl FnOnce() -> Result<()>) -> Result<()> {
    if has_programs(Cluster::PROGRAMS) && has_programs(&["flux", "helm"]) {
        isolated(body)
    } else {
        Ok(())
    }
}

fn list_of(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

/// Stores the releases, each with the status that helm-controller would give it for this reason.
fn store(
    cluster: &Cluster,
    releases: &[Value],
    reason_of: impl Fn(&Value) -> &'static str,
) -> Result<()> {
    let with_status = |release: &Value| {
        let reason = reason_of(release);
        let ready = json!({
            "type": "Ready", "status": if reason == "InstallSucceeded" { "True" } else { "False" },
            "reason": reason, "message": reason, "lastTransitionTime": "2026-01-01T00:00:00Z",
        });
        let mut release = release.clone();
        release["status"] = json!({"conditions": [ready]});
        release
    };
    cluster.apply(&list_of(releases))?;
    let mut kubectl = cluster.command("kubectl")?;
    kubectl.args(["apply", "--server-side", "--subresource=status", "--filename=-"]);
    run_with_input(&mut kubectl, &list_of(&releases.iter().map(with_status).collect::<Vec<_>>()))
        .map(drop)
}

fn stuck(release: &Value) -> &'static str {
    match release["metadata"]["name"].as_str() {
        Some(name) if name.ends_with("cilium") => "UpgradeFailed",
        _ if release["spec"]["dependsOn"][0].is_object() => "DependencyNotReady",
        _ => "InstallSucceeded",
    }
}

/// A cluster that is ready for the example's broken releases, and those.
fn cluster_with(example: &Path, namespace: &str) -> Result<(Cluster, Vec<Value>)> {
    let cluster = Cluster::start(ClusterOptions::default())?;
    cluster.install_flux_crds()?;
    cluster.kubectl(&["create", "namespace", namespace])?;
    let releases: Vec<Value> =
        serde_saphyr::from_multiple(&fs::read_to_string(example.join("broken/releases.yaml"))?)?;
    Ok((cluster, releases))
}

/// `behind` names a release that is no part of the loop, and waits for it.
fn a_stuck_tenant_is_one_finding(example: &Path, namespace: &str, behind: &str) -> Result<()> {
    let (cluster, releases) = cluster_with(example, namespace)?;
    store(&cluster, &releases, stuck)?;
    let admin = cluster.kubeconfig("admin");

    let scanned = waitknot(&admin, "scan --format json")?;
    let findings = scanned.list("findings")?;
    assert_eq!((scanned.status, findings.len()), (Some(1), 1), "{}", scanned.stdout);
    assert_eq!(
        (&findings[0]["rule"], &findings[0]["scenario"]),
        (&json!("wait-cycle"), &json!("now"))
    );
    assert!(findings[0]["heldUp"].as_u64() > Some(0));
    let text = waitknot(&admin, "scan")?.stdout;
    assert!(text.starts_with("Stuck now\n") && !text.contains("Would stick"), "{text}");
    assert!(
        text.lines().last().is_some_and(|line| line.starts_with("1 error") && line.contains("gap")),
        "{text}"
    );

    for command in ["scan".to_owned(), format!("why HelmRelease/{behind} --namespace {namespace}")]
    {
        let report: Value =
            serde_json::from_str(&waitknot(&admin, &format!("{command} --format json"))?.stdout)?;
        let named = &report["coverage"]["cluster"];
        assert_eq!(named["server"], cluster.url(), "{command}");
        let line = format!(
            "Cluster: context {} at {}.",
            named["context"].as_str().context("no context")?,
            cluster.url()
        );
        assert!(waitknot(&admin, &command)?.stdout.contains(&line), "{command}");
    }

    fs::write(cluster.folder().join("earlier.json"), &scanned.stdout)?;
    let again = waitknot(&admin, "scan --baseline earlier.json")?;
    assert!(
        again.status == Some(0) && again.stdout.contains("1 in the baseline"),
        "{}",
        again.stdout
    );

    let why = waitknot(&admin, &format!("why HelmRelease/{behind} --namespace {namespace}"))?;
    for words in [behind, "wait-cycle", "hubble-relay", "coredns"] {
        assert!(why.stdout.contains(words), "{words}: {}{}", why.stdout, why.stderr);
    }

    let dump = cluster.kubectl(&["get", "helmreleases", "--all-namespaces", "--output=yaml"])?;
    fs::write(cluster.folder().join("dump.yaml"), dump)?;
    let checked = waitknot(&admin, "check dump.yaml --format json")?.list("findings")?;
    assert_eq!(checked.len(), 1);
    for key in ["rule", "severity", "scenario", "message", "members", "heldUp"] {
        assert_eq!(checked[0][key], findings[0][key]);
    }

    // kubectl finds a plugin by its name on PATH.
    symlink(built("waitknot")?, cluster.folder().join("kubectl-waitknot"))?;
    let as_plugin = Ran::of(
        cluster.command("kubectl")?.env("PATH", cluster.folder()).args(["waitknot", "scan"]),
    )?;
    assert_eq!((as_plugin.status, as_plugin.stdout), (Some(1), text));

    store(&cluster, &releases, |_| "InstallSucceeded")?;
    let running = waitknot(&admin, "scan")?;
    assert!(running.stdout.starts_with("Would stick on a rebuild\n"), "{}", running.stdout);
    assert_eq!(
        (running.status, waitknot(&admin, "scan --fail-on warning")?.status),
        (Some(0), Some(1))
    );
    Ok(())
}

#[test]
fn the_commands_that_it_prints_work() -> Result<()> {
    with_cluster(|| {
        let (cluster, releases) = cluster_with(&repository().join("examples/relay"), "tenant")?;
        store(&cluster, &releases, |_| "InstallSucceeded")?;
        each_command_ends_the_finding(&cluster, &releases)
    })
}

/// And none applies to an object that has changed since the scan.
fn each_command_ends_the_finding(cluster: &Cluster, releases: &[Value]) -> Result<()> {
    let hostile = cluster.folder().join("it's $(here)");
    fs::copy(cluster.kubeconfig("admin"), &hostile)?;
    let scan = |format: &str| {
        let mut command = Command::new(built("waitknot")?);
        Ran::of(
            command
                .env("KUBECONFIG", &hostile)
                .args(["scan", format, "--kubeconfig"])
                .arg(&hostile),
        )
    };
    let shell = |line: &str| {
        Ran::of(
            Command::new("sh")
                .args(["-c", line])
                .env("KUBECONFIG", cluster.folder().join("absent")),
        )
    };
    let (text, findings) =
        (scan("--format=text")?.stdout, scan("--format=json")?.list("findings")?);
    let fixes = findings[0]["fixes"].as_array().context("no fixes")?;
    assert_eq!(fixes.len(), 3);
    for fix in fixes.iter().rev() {
        let line = fix["commands"][0].as_str().context("no command")?;
        assert!(text.contains(line), "{text}");
        assert_eq!(scan("--format=json")?.list("findings")?.len(), 1);
        let patched = shell(line)?;
        assert_eq!(patched.status, Some(0), "{line}: {}", patched.stderr);
        assert_eq!(scan("--format=json")?.list("findings")?, [] as [Value; 0]);
        let edited = &fix["edits"][0]["object"];
        let [namespace, name] =
            ["namespace", "name"].map(|key| edited[key].as_str().unwrap_or_default());
        cluster.kubectl(&["delete", "helmrelease", "--namespace", namespace, name])?;
        store(cluster, releases, |_| "InstallSucceeded")?;
    }
    let mut changed = releases.to_vec();
    for release in changed.iter_mut().filter(|release| release["spec"]["dependsOn"].is_array()) {
        release["spec"]["dependsOn"] = json!([{"name": "another"}]);
    }
    cluster.apply(&list_of(&changed))?;
    assert_eq!(shell(fixes[0]["commands"][0].as_str().unwrap_or_default())?.status, Some(1));
    Ok(())
}

#[test]
fn the_stuck_example_is_one_finding() -> Result<()> {
    with_cluster(|| {
        a_stuck_tenant_is_one_finding(
            &repository().join("examples/relay"),
            "tenant",
            "metrics-server",
        )
    })
}

#[test]
fn cozystacks_stuck_tenant_is_one_finding() -> Result<()> {
    let Some(shared) = shared() else {
        skip("../shared and $WAITKNOT_SHARED are absent");
        return Ok(());
    };
    let example = shared.join("corpus/cilium-coredns");
    with_cluster(|| a_stuck_tenant_is_one_finding(&example, "tenant-demo", "kubernetes-demo-csi"))
}

#[test]
fn what_cannot_be_read_is_a_gap_and_nothing_is_written() -> Result<()> {
    with_cluster(|| {
        let audit = tempfile::tempdir()?;
        let (policy, log) = (audit.path().join("policy.json"), audit.path().join("log"));
        let rules = json!([{"level": "Metadata", "users": ["reader", "tenant"], "omitStages": ["RequestReceived"]}]);
        fs::write(
            &policy,
            json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}).to_string(),
        )?;
        let flags = [
            format!("--audit-policy-file={}", policy.display()),
            format!("--audit-log-path={}", log.display()),
        ];
        let cluster = Cluster::start(ClusterOptions {
            users: &["reader", "tenant"],
            flags: &[&flags[0], &flags[1]],
        })?;
        let (reader, tenant) = (cluster.kubeconfig("reader"), cluster.kubeconfig("tenant"));

        let refused = waitknot(&tenant, "scan")?;
        assert!(
            refused.status == Some(2) && refused.stderr.contains("can list nothing"),
            "{}",
            refused.stderr
        );
        cluster.kubectl(&[
            "create",
            "clusterrolebinding",
            "reader",
            "--clusterrole=cluster-admin",
            "--user=reader",
        ])?;
        wait_until(
            "the binding takes effect",
            || Ok(waitknot(&reader, "scan")?.status == Some(0)),
        )?;
        assert!(waitknot(&reader, "scan --format json")?.has_gap("HelmRelease")?);

        store_two_namespaces(&cluster)?;
        a_namespace_filters_the_whole_cluster(&cluster, &reader)?;
        a_tenant_sees_no_false_finding(&cluster, &tenant)?;

        let events = fs::read_to_string(log)?
            .lines()
            .map(serde_json::from_str)
            .collect::<Result<Vec<Value>, _>>()?;
        assert!(
            events.iter().any(|event| event["requestURI"].to_string().contains("continue=")),
            "no second page"
        );
        for event in events {
            let resource = &event["objectRef"]["resource"];
            assert!(
                event["verb"] == "list" || (event["verb"] == "get" && resource != "secrets"),
                "{event}"
            );
        }
        Ok(())
    })
}

/// `apps` is healthy and depends on `platform`, which has a loop beyond the first page of releases.
fn store_two_namespaces(cluster: &Cluster) -> Result<()> {
    cluster.install_flux_crds()?;
    let in_platform = |mut release: Value| {
        release["metadata"]["namespace"] = json!("platform");
        release
    };
    let mut web = release("web", &[]);
    web["spec"]["dependsOn"] = json!([{"name": "database", "namespace": "platform"}]);
    for namespace in ["apps", "platform"] {
        cluster.kubectl(&["create", "namespace", namespace])?;
    }
    store(cluster, &[web, in_platform(release("database", &[]))], |_| "InstallSucceeded")?;
    cluster.apply(&list_of(
        &(0..550).map(|n| release(&format!("app-{n}"), &[])).collect::<Vec<_>>(),
    ))?;
    store(cluster, &[release("yin", &["yang"]), release("yang", &["yin"])].map(in_platform), stuck)
}

fn a_namespace_filters_the_whole_cluster(cluster: &Cluster, reader: &Path) -> Result<()> {
    for (arguments, expected) in [("scan", 1), ("scan -n platform", 1), ("scan -n apps", 0)] {
        let ran = waitknot(reader, &format!("{arguments} --format json"))?;
        assert_eq!(
            (ran.status, ran.list("findings")?.len()),
            (Some(expected), expected as usize),
            "{}",
            ran.stdout
        );
    }
    assert!(waitknot(reader, "scan -n apps")?.stdout.contains("1 finding outside namespace apps"));
    let mistyped = waitknot(reader, "scan -n aps")?;
    assert!(
        mistyped.status == Some(2) && mistyped.stderr.contains("no namespace aps"),
        "{}",
        mistyped.stderr
    );
    assert!(mistyped.stderr.contains(cluster.url()), "{}", mistyped.stderr);

    let mut held_up = release("held-up", &[]);
    held_up["spec"]["dependsOn"] = json!([{"name": "yin", "namespace": "platform"}]);
    store(cluster, &[held_up], stuck)?;
    let ran = waitknot(reader, "scan -n apps")?;
    assert!(ran.status == Some(1) && ran.stdout.contains("platform/yang"), "{}", ran.stdout);
    Ok(())
}

fn a_tenant_sees_no_false_finding(cluster: &Cluster, tenant: &Path) -> Result<()> {
    cluster.kubectl(&[
        "create",
        "role",
        "tenant",
        "-n=apps",
        "--verb=list",
        "--resource=helmreleases",
    ])?;
    cluster.kubectl(&[
        "create",
        "rolebinding",
        "tenant",
        "-n=apps",
        "--role=tenant",
        "--user=tenant",
    ])?;
    let scan = || waitknot(tenant, "scan -n apps --format json");
    wait_until("the binding takes effect", || Ok(!scan()?.stdout.is_empty()))?;
    let ran = scan()?;
    assert!(
        ran.status == Some(2) && ran.list("gaps")?.iter().any(|gap| gap["kind"] == "forbidden"),
        "{}",
        ran.stdout
    );
    let allowed = waitknot(tenant, "scan -n apps --allow-incomplete")?;
    assert!(
        allowed.status == Some(0) && allowed.stdout.contains("not read: Deployment objects"),
        "{}",
        allowed.stdout
    );
    assert_eq!(waitknot(tenant, "why hr/web -n apps")?.status, Some(2));
    for command in [
        "scan --format=text",
        "scan --format=json",
        "scan --format=sarif",
        "scan --format=github",
        "why hr/web",
        "why hr/web --format=json",
    ] {
        let ran = waitknot(tenant, &format!("{command} -n apps"))?;
        assert!(
            ran.stdout.contains("https://127.0.0.1:") && ran.stdout.contains("forbidden"),
            "{command}: {}",
            ran.stdout
        );
    }
    // Its own status shows that one release waits. The dependency of the other is not called missing.
    let found = |one: &Value| json!([one["rule"], one["severity"], one["subject"]["name"]]);
    let findings: Value = ran.list("findings")?.iter().map(found).collect();
    assert_eq!(findings, json!([["failed-root", "warning", "held-up"]]));
    assert!(
        ran.has_gap("HelmRelease objects could be listed only in namespace apps")?,
        "{}",
        ran.stdout
    );
    assert!(ran.has_gap("Deployment objects could not be listed: forbidden")?, "{}", ran.stdout);

    store(cluster, &[release("itself", &["itself"])], stuck)?;
    let ran = scan()?;
    assert_eq!(
        (ran.status, found(&ran.list("findings")?[0])),
        (Some(1), json!(["wait-cycle", "error", "itself"]))
    );
    Ok(())
}

#[test]
fn helm_release_secrets_are_read_only_on_request() -> Result<()> {
    with_cluster(|| {
        let cluster = Cluster::start(ClusterOptions::default())?;
        let chart = repository().join("e2e/cases/helm-hook-needs-service-account/broken");
        // Its hook waits for a ServiceAccount that comes after it, so Helm gives up.
        let failed =
            cluster.helm(&["install", "tickets", &chart.to_string_lossy(), "--timeout=2s"]);
        assert!(failed.is_err_and(|error| error.to_string().contains("pre-install")));
        let admin = cluster.kubeconfig("admin");

        let without = waitknot(&admin, "scan --format json")?;
        assert!(
            without.has_gap("--helm-releases")? && !without.stdout.contains("hook-order"),
            "{}",
            without.stdout
        );
        let with = waitknot(&admin, "scan --format json --helm-releases")?;
        assert!(
            with.list("findings")?.iter().any(|finding| finding["rule"] == "hook-order"),
            "{}",
            with.stdout
        );
        Ok(())
    })
}

#[test]
fn without_a_cluster_it_says_why() -> Result<()> {
    isolated(|| {
        let folder = tempfile::tempdir()?;
        let server = format!("http://127.0.0.1:{}", free_port()?);
        let down = json!({
            "current-context": "down",
            "clusters": [{"name": "down", "cluster": {"server": server}}],
            "contexts": [{"name": "down", "context": {"cluster": "down"}}],
        });
        fs::write(folder.path().join("down"), down.to_string())?;
        fs::write(folder.path().join("empty"), "")?;
        fs::write(folder.path().join("broken"), "users:\n- user: {token: do-not-repeat-this\n")?;
        for (arguments, expected) in [
            ("scan", "no current context"),
            ("scan --kubeconfig absent", "absent: No such file"),
            ("scan --kubeconfig broken", "malformed at line"),
            ("scan --kubeconfig down --context up", "no context named up"),
            (
                "scan --kubeconfig down",
                &format!("cannot read the cluster at {server}: Connection refused"),
            ),
        ] {
            let ran = waitknot(&folder.path().join("empty"), arguments)?;
            assert!(
                ran.status == Some(2) && ran.stderr.contains(expected),
                "{arguments}: {}",
                ran.stderr
            );
            assert!(!ran.stderr.contains("do-not-repeat-this"));
        }
        Ok(())
    })
}

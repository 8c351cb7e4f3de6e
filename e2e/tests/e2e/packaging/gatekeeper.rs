//! `helm install` beside a real Gatekeeper, which serves the constraints' kind only once it has seen their template.

use std::path::Path;
use std::{env, thread};

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::chart::{self, of_kind};
use waitknot_e2e::{Cluster, ClusterOptions, has_programs, isolated, run, skip, wait_until};

use super::engines::{helm, switch_off, validate, variable};
use super::{read, strings};
use crate::provider::gatekeeper::{MANIFEST, start_gatekeeper};

const PROVIDER: &str = "system:serviceaccount:gatekeeper-system:waitknot";

#[test]
fn one_helm_install_gets_the_constraints_into_a_real_gatekeeper() -> Result<()> {
    let Some(manifest) = variable(MANIFEST) else { return Ok(()) };
    if !has_programs(Cluster::PROGRAMS) || !has_programs(&["helm", "gatekeeper"]) {
        return Ok(());
    }
    isolated(|| {
        if env::var_os("WAITKNOT_ISOLATED").is_none() {
            skip(
                "Gatekeeper's metrics bind every address, and there is no network namespace to keep them in",
            );
            return Ok(());
        }
        let cluster = Cluster::start(ClusterOptions { users: &[PROVIDER], ..Default::default() })?;
        cluster.kubectl(&["create", "namespace", "gatekeeper-system"])?;
        let _gatekeeper = start_gatekeeper(&cluster, Path::new(&manifest))?;
        thread::scope(|scope| {
            let install = scope.spawn(|| helm(&cluster, "install", "gatekeeper", &[]));
            let job = run_the_waiting_job(&cluster, || install.is_finished());
            install.join().expect("helm does not panic").and(job)
        })?;

        let get = |what: &str, path: &str| {
            cluster.kubectl(&["get", what, &format!("--output=jsonpath={path}")])
        };
        let action = || get("waitknot/waitknot-deny", "{.spec.enforcementAction}");
        let authority = get("provider/waitknot", "{.spec.caBundle}")?;
        assert_eq!(action()?, "warn");
        // The kind is served now, so no Job is in the way.
        let notes = helm(&cluster, "upgrade", "gatekeeper", &["mode=enforce"])?;
        assert_eq!(
            (action()?.as_str(), &get("provider/waitknot", "{.spec.caBundle}")?),
            ("deny", &authority)
        );
        cluster.helm(&["rollback", "waitknot", "--namespace=gatekeeper-system"])?;
        assert_eq!(action()?, "warn");

        validate(
            &cluster,
            &read("policies/manifests/gatekeeper.yaml")?.replace("CA_BUNDLE", &authority),
        )?;
        validate(&cluster, &read("policies/manifests/gatekeeper-constraints.yaml")?)?;
        validate(
            &cluster,
            &chart::template("gatekeeper", &["excludedNamespaces={a},gatekeeper.deletes=true"])?,
        )?;
        switch_off(&cluster, &notes)?;
        assert_eq!(get("waitknot", "{.items}")?, "[]");
        Ok(())
    })
}

/// Plays the kubelet and the Job controller: runs the Job's own arguments as its account, then marks it complete.
fn run_the_waiting_job(cluster: &Cluster, has_helm_ended: impl Fn() -> bool) -> Result<()> {
    let objects = chart::render("gatekeeper", &[])?;
    let arguments: &Value =
        &of_kind(&objects, "Job")[0]["spec"]["template"]["spec"]["containers"][0]["args"];
    let job = ["job/waitknot-wait", "--namespace=gatekeeper-system"];
    wait_until("Helm creates the Job", || {
        Ok(has_helm_ended() || cluster.kubectl(&["get", job[0], job[1]]).is_ok())
    })?;
    wait_until("the Job's command succeeds", || {
        Ok(has_helm_ended()
            || run(cluster.command_as(PROVIDER, "kubectl")?.args(strings(arguments))).is_ok())
    })?;
    let (time, met) = ("2020-01-01T00:00:00Z", |kind| json!({"type": kind, "status": "True"}));
    let conditions = [met("SuccessCriteriaMet"), met("Complete")];
    let done = json!({"status": {"startTime": time, "completionTime": time, "succeeded": 1, "conditions": conditions}});
    let patch = format!("--patch={done}");
    cluster
        .kubectl(&["patch", job[0], job[1], "--subresource=status", "--type=merge", &patch])
        .map(drop)
}

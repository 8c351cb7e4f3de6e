//! `helm install` and the plain manifests, against the engines' own CRDs. Those are not ours to ship.

use std::env;

use anyhow::Result;
use waitknot_e2e::chart;
use waitknot_e2e::{Cluster, ClusterOptions, has_programs, isolated, run, run_with_input, skip};

use super::read;

/// Names `charts/kubewarden-crds/templates/crds` of Kubewarden's source.
pub const KUBEWARDEN_CRDS: &str = "WAITKNOT_KUBEWARDEN_CRDS";

pub fn variable(name: &str) -> Option<String> {
    env::var(name).inspect_err(|_| skip(&format!("{name} is not set"))).ok()
}

pub fn helm(cluster: &Cluster, verb: &str, engine: &str, values: &[&str]) -> Result<String> {
    run(chart::select(cluster.command("helm")?.arg(verb), engine, values))
}

/// Field validation is strict, so a misspelt field fails too.
pub fn validate(cluster: &Cluster, manifests: &str) -> Result<String> {
    let mut kubectl = cluster.command("kubectl")?;
    kubectl.args([
        "apply",
        "--server-side",
        "--force-conflicts",
        "--dry-run=server",
        "--validate=strict",
        "-f",
        "-",
    ]);
    run_with_input(&mut kubectl, manifests)
}

/// A cluster with Kubewarden's namespace, and the CRDs in this folder.
pub fn cluster_with_crds(crds: &str) -> Result<Cluster> {
    let cluster = Cluster::start(ClusterOptions::default())?;
    cluster.kubectl(&["apply", "--server-side", "--filename", crds])?;
    cluster.kubectl(&["wait", "--for=condition=Established", "--timeout=120s", "crd", "--all"])?;
    cluster.kubectl(&["create", "namespace", "kubewarden"])?;
    Ok(cluster)
}

#[test]
fn the_chart_installs_into_kubewardens_crds_and_changes_mode_both_ways() -> Result<()> {
    let Some(crds) = variable(KUBEWARDEN_CRDS) else { return Ok(()) };
    if !has_programs(Cluster::PROGRAMS) || !has_programs(&["helm"]) {
        return Ok(());
    }
    isolated(|| {
        let cluster = cluster_with_crds(&crds)?;
        let manifests = read("policies/manifests/kubewarden.yaml")?;
        validate(&cluster, &manifests)?;
        assert!(validate(&cluster, &manifests.replace("timeoutSeconds", "timeout")).is_err());
        validate(
            &cluster,
            &chart::template("kubewarden", &["excludedNamespaces={a},readSecrets=true"])?,
        )?;

        let modes = || {
            cluster.kubectl(&[
                "get",
                "clusteradmissionpolicies",
                "--output=jsonpath={.items[*].spec.mode}",
            ])
        };
        helm(&cluster, "install", "kubewarden", &[])?;
        assert_eq!(modes()?, ["monitor"; 4].join(" "));
        helm(&cluster, "upgrade", "kubewarden", &["mode=enforce"])?;
        assert_eq!(modes()?, ["protect"; 4].join(" "));
        let notes = helm(&cluster, "upgrade", "kubewarden", &["mode=monitor"])?;
        assert_eq!(modes()?, ["monitor"; 4].join(" "));

        switch_off(&cluster, &notes)?;
        assert_eq!(modes()?, "");
        Ok(())
    })
}

/// Runs the command that Helm's notes give for an emergency.
pub fn switch_off(cluster: &Cluster, notes: &str) -> Result<()> {
    let command = notes.lines().find_map(|line| line.trim().strip_prefix("kubectl ")).expect(notes);
    cluster.kubectl(&command.split(' ').collect::<Vec<_>>()).map(drop)
}

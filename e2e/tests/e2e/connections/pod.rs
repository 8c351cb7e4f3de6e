//! In a pod, which here is a mount namespace with a service account's files in it.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;
use waitknot_e2e::{built, run, skip};

use super::helpers::{Setup, TOKEN, outcome};

const MOUNT_AND_RUN: &str = r#"mount -t tmpfs none /var/run && mkdir -p /var/run/secrets/kubernetes.io &&
    cp -r account /var/run/secrets/kubernetes.io/serviceaccount && exec "$@""#;

pub fn falls_back_only_without_a_kubeconfig(setup: &Setup) -> Result<()> {
    fs::create_dir_all(setup.path("account"))?;
    fs::write(setup.path("account/token"), TOKEN)?;
    fs::write(setup.path("account/namespace"), "default")?;
    fs::copy(setup.cluster.folder().join("server.crt"), setup.path("account/ca.crt"))?;
    let port = setup.cluster.url().rsplit(':').next().context("no port")?;
    let in_pod = |kubeconfig: &str| -> Result<Command> {
        let mut command = Command::new("unshare");
        let service = [("KUBERNETES_SERVICE_HOST", "127.0.0.1"), ("KUBERNETES_SERVICE_PORT", port)];
        setup.prepare(&mut command, &service)?;
        command.env("KUBECONFIG", kubeconfig).args([
            "--mount",
            "--map-root-user",
            "sh",
            "-c",
            MOUNT_AND_RUN,
            "sh",
        ]);
        Ok(command)
    };
    if run(in_pod("")?.arg("true")).is_err() {
        skip("the cases in a pod need a mount namespace, which this system does not allow");
        return Ok(());
    }
    let scan = |kubeconfig, flags: &[&str]| {
        outcome(in_pod(kubeconfig)?.arg(built("waitknot")?).arg("scan").args(flags))
    };
    let fails = |kubeconfig, flags, cause: &str| -> Result<()> {
        let scanned = scan(kubeconfig, flags)?;
        assert!(
            scanned.as_ref().is_err_and(|error| error.contains(cause)),
            "expected {cause}: {scanned:?}"
        );
        Ok(())
    };

    let shown = scan("", &[])?.unwrap();
    assert!(shown.contains(&format!("this pod's cluster at {}", setup.cluster.url())), "{shown}");
    fails("", &["--context=prod"], "no context named prod")?;

    fs::write(setup.path("unknown"), json!({"current-context": "staging"}).to_string())?;
    fs::write(setup.path("empty"), "")?;
    fails("broken", &[], "broken: the kubeconfig is malformed")?;
    fails("unknown", &[], "no context named staging")?;
    fails("empty", &[], "no current context")?;
    fails("absent", &[], "no file that KUBECONFIG names exists: absent")?;
    fs::create_dir_all(setup.path(".kube"))?;
    fs::copy(setup.path("broken"), setup.path(".kube/config"))?;
    fails("", &[], ".kube/config: the kubeconfig is malformed")
}

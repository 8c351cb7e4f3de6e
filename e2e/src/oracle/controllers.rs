//! Flux's controllers and Argo CD, as processes beside the node.

use std::{env, fs};

use anyhow::{Context, Result};

use super::{Node, file};
use crate::{find_program, program};

/// The folder with the CRDs of those controllers, from the source that they were built from.
const CRDS: &str = "WAITKNOT_CONTROLLER_CRDS";
const FLUX: [&str; 3] = ["source-controller", "kustomize-controller", "helm-controller"];
const ARGO_CD: [&str; 3] = ["argocd", "git-verify-wrapper.sh", "redis-server"];

/// The controllers that an install takes.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// It has an object of Flux's.
    pub flux: bool,
    /// It has an Application.
    pub argo_cd: bool,
}

impl Needs {
    /// What is missing to run them, if anything.
    pub fn missing(self) -> Option<String> {
        let flux = FLUX.iter().filter(|_| self.flux);
        let mut programs = flux.chain(ARGO_CD.iter().filter(|_| self.argo_cd)).peekable();
        if programs.peek().is_some() && env::var_os(CRDS).is_none() {
            return Some(format!("{CRDS} is not set"));
        }
        programs
            .find(|name| find_program(name).is_none())
            .map(|name| format!("{name} is not on PATH"))
    }
}

/// Starts controllers on a node.
pub struct Controllers<'n>(pub &'n mut Node);

impl Controllers<'_> {
    /// With retries every few seconds, and a worker for each install of a round.
    pub fn start(&mut self, needs: Needs) -> Result<()> {
        if needs.flux || needs.argo_cd {
            let crds = env::var(CRDS).with_context(|| format!("{CRDS} is not set"))?;
            self.0.cluster.kubectl(&["apply", "--server-side", "--filename", &crds])?;
            self.0.cluster.wait_for_crds()?;
        }
        if needs.flux {
            self.start_flux()?;
        }
        if needs.argo_cd {
            self.start_argo_cd()?;
        }
        Ok(())
    }

    fn start_flux(&mut self) -> Result<()> {
        for (name, health_port) in FLUX.into_iter().zip(9440..) {
            let mut command = program(name)?;
            command.args([
                "--concurrent=200",
                "--min-retry-delay=2s",
                "--max-retry-delay=5s",
                "--requeue-dependency=3s",
            ]);
            command.args([
                "--metrics-addr=0",
                &format!("--health-addr=127.0.0.1:{health_port}"),
                "--log-level=error",
            ]);
            if name == "source-controller" {
                fs::create_dir("/run/artifacts")?;
                command.args(["--storage-path=/run/artifacts", "--storage-addr=127.0.0.1:9090"]);
                command.arg("--storage-adv-addr=127.0.0.1:9090");
            }
            self.0.serve(name, command)?;
        }
        Ok(())
    }

    fn start_argo_cd(&mut self) -> Result<()> {
        self.0.cluster.apply(&fs::read_to_string(file("argocd.yaml"))?)?;
        let mut redis = program("redis-server")?;
        redis.args(["--bind", "127.0.0.1", "--save", ""]);
        self.0.serve("redis", redis)?;
        let repo_server = [
            "--address=127.0.0.1",
            "--metrics-address=127.0.0.1",
            "--disable-tls",
            "--client-ca-path=",
        ];
        let controller = [
            "--namespace=argocd",
            "--application-namespaces=*",
            "--repo-server=127.0.0.1:8081",
            "--repo-server-plaintext",
            "--app-resync=10",
            "--app-resync-jitter=0",
        ];
        for (name, flags) in [
            ("argocd-repo-server", &repo_server[..]),
            ("argocd-application-controller", &controller),
        ] {
            let mut command = program("argocd")?;
            command
                .args(flags)
                .args(["--redis=127.0.0.1:6379", "--loglevel=warn"])
                .env("ARGOCD_BINARY_NAME", name);
            command
                .env("ARGOCD_FAKE_IN_CLUSTER", "true")
                .env("ARGOCD_GPG_ENABLED", "false")
                .env("TMPDIR", "/run");
            self.0.serve(name, command)?;
        }
        Ok(())
    }
}

//! Runs kubectl and `waitknot scan` with one kubeconfig and one environment.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;
use waitknot_e2e::{Cluster, built, find_program, program, run};

/// Every password, token and key here has this in it, and no output may.
pub const CONFIDENTIAL: &str = "do-not-repeat-this";
pub const TOKEN: &str = "token-do-not-repeat-this";

pub type Variables<'a> = &'a [(&'a str, &'a str)];

pub struct Setup {
    pub cluster: Cluster,
    pub folder: TempDir,
}

impl Setup {
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes `config`, whose cluster is the test's but for these fields.
    pub fn write_kubeconfig(&self, mut cluster: Value, user: Value) -> Result<()> {
        cluster["certificate-authority"] = json!(self.cluster.folder().join("server.crt"));
        if cluster["server"].is_null() {
            cluster["server"] = json!(self.cluster.url());
        }
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "prod",
            "clusters": [{"name": "prod", "cluster": cluster}],
            "users": [{"name": "me", "user": user}],
            "contexts": [{"name": "prod", "context": {"cluster": "prod", "user": "me"}}],
        });
        Ok(fs::write(self.path("config"), kubeconfig.to_string())?)
    }

    /// Nothing of the developer's environment is left but `PATH`.
    pub fn prepare(&self, command: &mut Command, variables: Variables) -> Result<()> {
        let kubectl = find_program("kubectl").context("no kubectl")?;
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(
            kubectl.parent().map(PathBuf::from).into_iter().chain(env::split_paths(&inherited)),
        )?;
        command
            .current_dir(&self.folder)
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.folder.path());
        command.env("KUBECONFIG", "config").envs(variables.iter().copied());
        Ok(())
    }

    pub fn kubectl(&self, variables: Variables) -> Result<String> {
        let mut command = program("kubectl")?;
        self.prepare(&mut command, variables)?;
        run(command.args(["get", "--raw=/api/v1/namespaces/default"]))
    }

    /// What it prints if it exits with 0, or its error if it exits with 2.
    pub fn scan(&self, variables: Variables) -> Result<Result<String, String>> {
        let mut command = Command::new(built("waitknot")?);
        self.prepare(&mut command, variables)?;
        outcome(command.arg("scan"))
    }

    pub fn both_connect(&self, variables: Variables) -> Result<String> {
        self.kubectl(variables)?;
        self.scan(variables)?.map_err(|error| anyhow::anyhow!("with {variables:?}: {error}"))
    }

    pub fn both_fail(&self, variables: Variables, cause: &str) -> Result<()> {
        assert!(self.kubectl(variables).is_err(), "kubectl connects in spite of {cause}");
        self.scan_fails(variables, cause)
    }

    pub fn scan_fails(&self, variables: Variables, cause: &str) -> Result<()> {
        let scanned = self.scan(variables)?;
        assert!(
            scanned.as_ref().is_err_and(|error| error.contains(cause)),
            "expected {cause}: {scanned:?}"
        );
        Ok(())
    }
}

pub fn outcome(command: &mut Command) -> Result<Result<String, String>> {
    let output = command.output()?;
    let text = String::from_utf8([output.stdout, output.stderr].concat())?;
    assert!(!text.contains(CONFIDENTIAL), "{text}");
    assert!(matches!(output.status.code(), Some(0 | 2)), "{}: {text}", output.status);
    Ok(if output.status.success() { Ok(text) } else { Err(text) })
}

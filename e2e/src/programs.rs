//! Finds other projects' programs, and says so when a test cannot run without one.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::skip;

/// Finds a program by its variable (`WAITKNOT_KUBE_APISERVER` for `kube-apiserver`), or else on `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    env::var_os(variable(name)).map(PathBuf::from).or_else(|| {
        env::split_paths(&env::var_os("PATH")?)
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())
    })
}

/// A command for that program. Its `KUBECONFIG` is empty, so that it cannot reach the developer's own cluster.
pub fn program(name: &str) -> Result<Command> {
    let mut command = Command::new(find_program(name).with_context(|| how_to_provide(name))?);
    command.env("KUBECONFIG", "/dev/null").env_remove("KUBERNETES_SERVICE_HOST");
    Ok(command)
}

/// Whether all of these programs are there. If not, the test counts as skipped.
pub fn has_programs(names: &[&str]) -> bool {
    let missing = names.iter().find(|name| find_program(name).is_none());
    missing.inspect(|name| skip(&how_to_provide(name))).is_none()
}

fn variable(name: &str) -> String {
    format!("WAITKNOT_{}", name.to_uppercase().replace('-', "_"))
}

fn how_to_provide(name: &str) -> String {
    format!("{name} is not on PATH, and {} is not set", variable(name))
}

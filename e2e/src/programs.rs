//! Finds other projects' programs, and says so when a test cannot run without one.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;
use std::{env, thread};

use anyhow::{Context, Result};

/// Finds a program by its variable (`WAITKNOT_KUBE_APISERVER` for `kube-apiserver`), or else on `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    env::var_os(variable(name))
        .map(PathBuf::from)
        .or_else(|| env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file()))
}

/// A command for that program. Its `KUBECONFIG` is empty, so that it cannot reach the developer's own cluster.
pub fn program(name: &str) -> Result<Command> {
    let mut command = Command::new(find_program(name).with_context(|| how_to_provide(name))?);
    command.env("KUBECONFIG", "/dev/null").env_remove("KUBERNETES_SERVICE_HOST");
    Ok(command)
}

/// Whether all of these programs are there. If not, announces that the test is skipped.
pub fn has_programs(names: &[&str]) -> bool {
    let missing = names.iter().find(|name| find_program(name).is_none());
    missing.inspect(|name| skip(&how_to_provide(name))).is_none()
}

/// Announces that the current test is skipped.
pub fn skip(reason: &str) {
    // The test runner hides `eprintln!` when a test passes, but not a direct write.
    let line = format!("SKIPPED {}: {reason}\n", thread::current().name().unwrap_or("a test"));
    let _ = io::stderr().write_all(line.as_bytes());
}

fn variable(name: &str) -> String {
    format!("WAITKNOT_{}", name.to_uppercase().replace('-', "_"))
}

fn how_to_provide(name: &str) -> String {
    format!("{name} is not on PATH, and {} is not set", variable(name))
}

//! The namespaces that keep a kubelet off the machine.

use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};

use crate::{has_programs, skip, wait_until};

const IS_ISOLATED: &str = "WAITKNOT_NODE_ISOLATED";

/// Runs a command to its end under `e2e/oracle/isolate.sh`.
pub fn in_isolation(command: &Command) -> Result<Output> {
    let mut outer = Command::new("unshare");
    // A range of users can be mapped only from outside, so the shell waits for that.
    outer.args(["--user", "sh", "-c", r#"read -r _ && exec "$@""#, "sh"]);
    outer.args([
        "unshare",
        "--mount",
        "--net",
        "--pid",
        "--fork",
        "--ipc",
        "--uts",
        "--kill-child",
        "--mount-proc",
    ]);
    outer.arg(super::file("isolate.sh")).arg(command.get_program()).args(command.get_args());
    outer
        .env(IS_ISOLATED, "1")
        .env("KUBECONFIG", "/dev/null")
        .env_remove("KUBERNETES_SERVICE_HOST");
    for proxy in ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"] {
        outer.env_remove(proxy);
    }
    let child = outer.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (process, own) = (format!("/proc/{}", child.id()), fs::read_link("/proc/self/ns/user")?);
    let mapped = wait_until("it has a user namespace", || {
        Ok(fs::read_link(format!("{process}/ns/user"))? != own)
    })
    .and_then(|()| Ok(fs::write(format!("{process}/uid_map"), "0 0 65536")?))
    .and_then(|()| Ok(fs::write(format!("{process}/gid_map"), "0 0 65536")?))
    .and_then(|()| Ok(child.stdin.as_ref().context("it has no input")?.write_all(b"\n")?));
    let output = child.wait_with_output()?;
    mapped.context("cannot make a user namespace with 65,536 users, which takes root")?;
    Ok(output)
}

pub(super) fn ensure_isolated() -> Result<()> {
    ensure!(
        env::var_os(IS_ISOLATED).is_some(),
        "a kubelet may start only under e2e/oracle/isolate.sh"
    );
    Ok(())
}

/// Whether the programs are there, and the machine allows the namespaces. If not, the test counts as skipped.
pub fn can_run_pods() -> bool {
    if ensure_isolated().is_ok() {
        return true;
    }
    if !has_programs(super::Node::PROGRAMS) {
        return false;
    }
    let problem = match in_isolation(&Command::new("true")) {
        _ if env::var_os(super::node::PARTS).is_none() => {
            format!("{} is not set", super::node::PARTS)
        }
        Ok(output) if output.status.success() => return true,
        Ok(_) => "the machine does not allow the mounts that isolate a kubelet".to_owned(),
        Err(error) => format!("{error:#}"),
    };
    skip(&problem);
    false
}

/// Runs a test's body where it may start a [`Node`](super::Node). Do nothing else in the test.
pub fn isolated_test(body: impl FnOnce() -> Result<()>) -> Result<()> {
    if ensure_isolated().is_ok() {
        return body();
    }
    if !can_run_pods() {
        return Ok(());
    }
    let test = thread::current().name().context("call it from the test's thread")?.to_owned();
    let output = in_isolation(Command::new(env::current_exe()?).args([
        &test,
        "--exact",
        "--include-ignored",
        "--nocapture",
    ]))?;
    // Quoted, so that its totals are not counted as those of this run.
    let report = format!("| {}", String::from_utf8_lossy(&output.stdout).replace('\n', "\n| "));
    ensure!(output.status.success() && report.contains(" 1 passed"), "in its cluster:\n{report}");
    Ok(())
}

//! Keeps a test's servers off the machine's network.

use std::net::{Ipv4Addr, TcpListener};
use std::process::{Command, Stdio};
use std::{env, thread};

use anyhow::{Result, ensure};

use crate::skips::record;

const ISOLATED: &str = "WAITKNOT_ISOLATED";

/// Runs a test's body in a network namespace that has only loopback, or in place where the system allows none.
///
/// The test program runs this one test again inside the namespace, so that servers in the test's own process are there
/// too. Call it from the test's thread, and do nothing else in the test.
pub fn isolated(body: impl FnOnce() -> Result<()>) -> Result<()> {
    let thread = thread::current();
    let test = match thread.name() {
        Some(test) if test != "main" && env::var_os(ISOLATED).is_none() => test,
        _ => return body(),
    };
    if !can_isolate() {
        // All of the test still runs, so it is no skip.
        record("UNISOLATED", "the system allows no network namespace");
        return body();
    }
    let mut again = in_namespace();
    again.arg(env::current_exe()?).args([test, "--exact", "--include-ignored"]).env(ISOLATED, "1");
    let output = again.stderr(Stdio::inherit()).output()?;
    // Quoted, so that its totals are not counted as those of this run.
    let report = format!("| {}", String::from_utf8_lossy(&output.stdout).replace('\n', "\n| "));
    ensure!(
        output.status.success() && report.contains(" 1 passed"),
        "in its network namespace:\n{report}"
    );
    Ok(())
}

/// A loopback port that nothing listens on just now.
pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

fn can_isolate() -> bool {
    in_namespace().arg("true").output().is_ok_and(|output| output.status.success())
}

fn in_namespace() -> Command {
    let mut command = Command::new("unshare");
    command.args([
        "--net",
        "--map-root-user",
        "sh",
        "-c",
        r#"ip link set lo up && exec "$@""#,
        "sh",
    ]);
    command
}

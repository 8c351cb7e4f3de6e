//! Scratch copies are private, and a signal leaves neither them nor a program behind.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use anyhow::Result;
use waitknot_e2e::{run, wait_until};

use super::Folder;
use crate::charts::write_chart;

/// Stands for a slow program behind a version manager's script.
const SLOW: &str = "#!/bin/sh\nsleep 600 &\necho $$ $! >\"$STARTED.new\"\nmv \"$STARTED.new\" \"$STARTED\"\nwait\n";

fn is_running(id: &str) -> bool {
    fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|status| !status.contains(") Z "))
}

#[test]
fn copies_are_private_and_go_with_the_programs_on_a_signal() -> Result<()> {
    let folder = Folder::of(&[
        ("overlay/kustomization.yaml", "secretGenerator: [{name: s, envs: [s.env]}]"),
        ("overlay/s.env", "PASSWORD=CANARY"),
        ("values.yaml", "password: CANARY"),
        ("slow", SLOW),
    ])?;
    write_chart(folder.path(), "shop", &[])?;
    // Written by another process, since a file that any thread here has open for writing cannot be run.
    for name in ["helm", "kustomize"] {
        run(Command::new("install")
            .args(["-D", "slow", &format!("bin/{name}")])
            .current_dir(folder.path()))?;
    }
    let path = format!("{}/bin:{}", folder.path().display(), std::env::var("PATH")?);
    for (signal, arguments) in
        [(15, "overlay"), (15, "shop -f values.yaml"), (2, "overlay"), (1, "shop -f values.yaml")]
    {
        let (scratch, started) = (tempfile::tempdir()?, folder.path().join("started"));
        // Whatever runs the tests may have signals ignored.
        let mut command = Command::new("env");
        command
            .arg("--default-signal")
            .arg(waitknot_e2e::built("waitknot")?)
            .arg("check")
            .args(arguments.split(' '));
        command.current_dir(folder.path()).env("PATH", &path).env_remove("WAITKNOT_KUSTOMIZE");
        let mut child = command
            .env("TMPDIR", scratch.path())
            .env("STARTED", &started)
            .stdout(Stdio::piped())
            .spawn()?;
        wait_until("the program has started", || Ok(started.exists()))?;
        let copies = run(Command::new("grep").args(["-rl", "CANARY"]).arg(scratch.path()));
        let modes = fs::read_dir(&scratch)?
            .map(|entry| Ok(entry?.metadata()?.permissions().mode() & 0o777));
        let modes: Result<Vec<u32>> = modes.collect();

        run(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]))?;
        assert_eq!(child.wait()?.signal(), Some(signal));
        assert_eq!((copies?.lines().count(), modes?), (1, vec![0o700]));
        assert_eq!(fs::read_dir(&scratch)?.count(), 0);
        let programs = fs::read_to_string(&started)?;
        wait_until("the programs have ended", || Ok(!programs.split_whitespace().any(is_running)))?;
        fs::remove_file(started)?;
    }
    Ok(())
}

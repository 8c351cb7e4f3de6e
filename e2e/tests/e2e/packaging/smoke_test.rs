//! The pod of `helm test`. `main_job` runs it on a cluster.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};

use anyhow::{Context, Result};
use serde_json::Value;
use waitknot_e2e::chart::{of_kind, select};
use waitknot_e2e::{built, has_programs, program, run};

use super::{items, strings};

fn container(values: &[&str]) -> Result<Option<Value>> {
    let rendered = run(select(program("helm")?.arg("template"), "kubewarden", values))?;
    let objects: Vec<Value> = serde_saphyr::from_multiple(&rendered)?;
    Ok(of_kind(&objects, "Pod").first().map(|pod| pod["spec"]["containers"][0].clone()))
}

/// Runs the container's command, with a curl that is this script.
fn run_with(container: &Value, curl: &str) -> Result<Output> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("curl"), format!("#!/bin/sh\n{curl}\n"))?;
    fs::set_permissions(folder.path().join("curl"), fs::Permissions::from_mode(0o755))?;
    let mut shell = Command::new("sh");
    shell.args(strings(&container["command"]).skip(1));
    shell.envs(
        items(&container["env"]).filter_map(|one| one["name"].as_str().zip(one["value"].as_str())),
    );
    shell.env("PATH", format!("{}:{}", folder.path().display(), std::env::var("PATH")?));
    shell.env("ACCOUNT", folder.path()).env("WAITKNOT", built("waitknot")?);
    Ok(shell.env("SECONDS_TO_WAIT", "0").output()?)
}

#[test]
fn it_passes_only_on_a_finding_from_a_full_check() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let policy = r#"echo "$OBJECT" | "$WAITKNOT" admit -"#;
    for values in [&[][..], &["policies.workloads=false"], &["settings.rules.drain-block=off"]] {
        let container = container(values)?.context("there is no test")?;
        for (curl, status, words) in [
            (policy.to_owned(), 0, "The policy answers, with"),
            (r#"echo "201 Created $OBJECT""#.to_owned(), 1, "did not answer"),
            (format!("echo allowed without a full check; {policy}"), 1, "could not read"),
        ] {
            let output = run_with(&container, &curl)?;
            assert_eq!(output.status.code(), Some(status), "{values:?}: {output:?}");
            assert!(String::from_utf8(output.stdout)?.contains(words), "{values:?}: {words}");
        }
    }
    assert_eq!(container(&["policies.workloads=false,policies.flux=false"])?, None);
    Ok(())
}

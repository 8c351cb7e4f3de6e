//! Output for other programs, and what runs `check` in CI.

mod action;
mod colour;
mod github;
mod hook;
mod sarif;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use waitknot_e2e::built;
use waitknot_e2e::releases::release;

/// Two releases that wait for each other, one to a line from the first and the third.
fn ring(first: &str, second: &str) -> String {
    format!("{}\n---\n{}\n", release(first, &[second]), release(second, &[first]))
}

/// A warning: it depends on what nothing creates.
fn dead_end(name: &str, missing: &str) -> String {
    format!("{}\n", release(name, &[missing]))
}

/// A Git checkout with these files. Those that start with `#!` can be run.
fn checkout(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join(".git")).unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        if text.starts_with("#!") {
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }
    folder
}

#[derive(Debug)]
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn of(command: &mut Command) -> Self {
        let output = command.env("KUBECONFIG", "/dev/null").output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The lines that GitHub's runner would obey.
    fn commands(&self) -> Vec<&str> {
        let lines = self.stdout.split(['\n', '\r']).chain(self.stderr.split(['\n', '\r']));
        lines.filter(|line| line.trim_start().starts_with("::") || line.contains("##[")).collect()
    }
}

fn waitknot(folder: impl AsRef<Path>, arguments: &[&str]) -> Ran {
    Ran::of(Command::new(built("waitknot").unwrap()).current_dir(&folder).args(arguments))
}

#[test]
fn commands_that_list_no_findings_refuse_the_formats_that_do() {
    let folder = checkout(&[("ring.yaml", &ring("a", "b"))]);
    for command in [&["admit", "ring.yaml"][..], &["why", "hr/a", "ring.yaml"]] {
        assert_eq!(waitknot(&folder, &[command, &["--format=json"]].concat()).json()["version"], 1);
        for format in ["--format=sarif", "--format=github"] {
            let ran = waitknot(&folder, &[command, &[format]].concat());
            assert!(
                ran.status == 2 && ran.stderr.contains("[possible values: text, json]"),
                "{ran:?}"
            );
        }
    }
    for command in ["check", "scan"] {
        assert!(waitknot(&folder, &[command, "-h"]).stdout.contains("sarif"));
    }
}

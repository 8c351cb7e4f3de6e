//! The pre-commit hooks, run from `.pre-commit-hooks.yaml` as pre-commit would, with a stand-in for `cargo`.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::Value;
use waitknot_e2e::{built, repository};

use super::{Ran, checkout, dead_end, ring};

const CARGO: &str = r#"#!/bin/sh
set -e
[ "$1 $2 $3 $4 $5 $6" = "install --quiet --locked --path cli --root" ] && [ -x scripts/from-source ]
mkdir -p "$7/bin"
ln -s "$BUILT" "$7/bin/waitknot"
"#;

#[test]
fn each_hook_fails_on_an_error_alone_and_builds_at_most_once() {
    let read = |path| fs::read_to_string(repository().join(path)).unwrap();
    let hooks: Vec<Value> = serde_saphyr::from_str(&read(".pre-commit-hooks.yaml")).unwrap();
    let clone =
        checkout(&[("scripts/from-source", &read("scripts/from-source")), ("bin/cargo", CARGO)]);
    let program = built("waitknot").unwrap();
    symlink(&program, clone.path().join("bin/waitknot")).unwrap();
    let path = format!("{}/bin:{}", clone.path().display(), std::env::var("PATH").unwrap());

    assert_eq!(hooks.len(), 2);
    for hook in hooks {
        let (entry, subcommand) = hook["entry"].as_str().unwrap().split_once(' ').unwrap();
        let entry =
            if hook["language"] == "script" { clone.path().join(entry) } else { entry.into() };
        for (text, status) in [(ring("a", "b"), 1), (dead_end("a", "b"), 0)] {
            let (folder, mut command) = (checkout(&[("apps/a.yaml", &text)]), Command::new(&entry));
            command
                .arg(subcommand)
                .args(hook["args"].as_array().unwrap().iter().filter_map(Value::as_str));
            let ran =
                Ran::of(command.current_dir(&folder).env("PATH", &path).env("BUILT", &program));
            assert!(ran.status == status && ran.stdout.contains("apps/a.yaml:1"), "{ran:?}");
            assert_eq!(
                ran.stderr.contains("Building waitknot"),
                status == 1 && hook["language"] == "script"
            );
        }
    }
}

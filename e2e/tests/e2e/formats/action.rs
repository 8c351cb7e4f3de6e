//! The GitHub Action's step, run from `action.yml` as the runner would, with a stand-in for `gh`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use waitknot_e2e::{built, repository};

use super::{Ran, checkout, dead_end, ring};

/// Makes an archive as `scripts/archive` does, around a script that runs the built program.
const GH: &str = r#"#!/bin/sh
set -e
[ "$1 $2 $3 $4 $5 $GH_TOKEN" = "release download v0.1.0 --repo owner/waitknot token" ]
cd "$7"
name="${9%.tar.gz}"
mkdir -p "$name/dist"
printf '#!/bin/sh\n[ -z "$INPUT_TOKEN$GH_TOKEN" ] && exec "$BUILT" "$@"\n' >"$name/dist/waitknot"
chmod +x "$name/dist/waitknot"
tar -czf "$9" "$name"
rm -r "$name"
{ sha256sum "$9" 2>/dev/null || shasum -a 256 "$9"; } >"${11}"
[ ! -e "$GITHUB_WORKSPACE/tamper" ] || echo >>"$9"
"#;

fn step(workspace: impl AsRef<Path>, inputs: &[(&str, &str)]) -> Ran {
    let workspace = workspace.as_ref();
    let action: Value =
        serde_saphyr::from_str(&fs::read_to_string(repository().join("action.yml")).unwrap())
            .unwrap();
    let [_cache, step] = &action["runs"]["steps"].as_array().unwrap()[..] else {
        panic!("{action:#}")
    };
    let script = step["run"].as_str().unwrap();
    assert!(
        !script.contains("${{")
            && inputs.iter().all(|(name, _)| action["inputs"][name].is_object())
    );
    let value = |expression: &str| match expression.trim_matches(['$', '{', '}', ' ']) {
        "github.action_ref" => "v0.1.0",
        "github.action_repository" => "owner/waitknot",
        "inputs.token" => "token",
        other => {
            let name = other.strip_prefix("inputs.").unwrap();
            let given = inputs.iter().find(|(input, _)| *input == name).map(|(_, value)| *value);
            given.or(action["inputs"][name]["default"].as_str()).unwrap_or_default()
        }
    };
    let runner = checkout(&[("gh", GH)]);
    let mut bash = Command::new("bash");
    bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script])
        .current_dir(workspace)
        .env_remove("GH_TOKEN");
    bash.envs(
        step["env"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, written)| (name, value(written.as_str().unwrap()))),
    );
    bash.env("PATH", format!("{}:{}", runner.path().display(), std::env::var("PATH").unwrap()));
    bash.env("GITHUB_ACTION_PATH", repository()).env("GITHUB_WORKSPACE", workspace);
    bash.env("GITHUB_OUTPUT", workspace.join("output")).env("RUNNER_TEMP", runner.path());
    Ran::of(bash.env("BUILT", built("waitknot").unwrap()))
}

#[test]
fn the_action_downloads_its_release_annotates_and_writes_sarif() {
    let folder = checkout(&[("ring.yaml", &ring("a", "b"))]);
    let ran = step(&folder, &[("sarif-file", "out/waitknot.sarif")]);
    assert!(ran.status == 1 && ran.commands()[0].starts_with("::error file=ring.yaml,"), "{ran:?}");
    let read = |path| fs::read_to_string(folder.path().join(path)).unwrap();
    assert_eq!(read("output"), "status=1\n");
    let log: Value = serde_json::from_str(&read("out/waitknot.sarif")).unwrap();
    assert_eq!(log["runs"][0]["results"][0]["ruleId"], "wait-cycle");
}

#[test]
fn each_input_reaches_the_program() {
    let folder = checkout(&[
        ("my apps/a.yaml", &dead_end("a", "b")),
        ("off", "rules: {missing-dependency: 'off'}"),
    ]);
    let program = built("waitknot").unwrap().display().to_string();
    let status = |inputs: &[(&str, &str)]| {
        step(
            &folder,
            &[inputs, &[("program", &program), ("paths", "\n my apps/a.yaml\r\n")]].concat(),
        )
        .status
    };
    assert_eq!(status(&[]), 0);
    assert_eq!(status(&[("fail-on", "warning")]), 1);
    assert_eq!(
        status(&[("fail-on", "warning"), ("config", "off"), ("cluster-domain", "cozy.local")]),
        0
    );
    assert_eq!(status(&[("fail-on", "warning"), ("arguments", "-v\n--config\noff")]), 0);
    assert_eq!(status(&[("baseline", "off")]), 2);
}

#[test]
fn what_could_not_be_read_fails_the_step_unless_that_is_allowed() {
    let folder =
        checkout(&[("a.yaml", &dead_end("a", "b")), ("torn.yaml", "apiVersion: v1\nkind: [")]);
    let program = built("waitknot").unwrap().display().to_string();
    for (allowed, status) in [("false", 2), ("true", 0)] {
        let ran = step(
            &folder,
            &[("program", &program), ("sarif-file", "log"), ("allow-incomplete", allowed)],
        );
        assert!(
            ran.status == status && ran.stdout.contains("could not read::torn.yaml"),
            "{ran:?}"
        );
        let log: Value =
            serde_json::from_str(&fs::read_to_string(folder.path().join("log")).unwrap()).unwrap();
        assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], status == 0);
    }
    assert_eq!(step(&folder, &[("program", &program), ("allow-incomplete", "yes")]).status, 2);
}

#[test]
fn no_input_is_read_as_shell() {
    let folder = checkout(&[("ring.yaml", &ring("a", "b"))]);
    for input in [
        "paths",
        "fail-on",
        "config",
        "baseline",
        "cluster-domain",
        "arguments",
        "sarif-file",
        "version",
        "program",
    ] {
        let ran = step(&folder, &[(input, "\"; touch ran; '$(touch ran)' `touch ran` *")]);
        assert!(ran.status != 0 && !folder.path().join("ran").exists(), "{input}: {ran:?}");
    }
}

#[test]
fn a_download_that_is_absent_or_altered_is_refused() {
    let refusal =
        |ran: Ran, why: &str| assert!(ran.status == 2 && ran.stdout.contains(why), "{ran:?}");
    refusal(step(checkout(&[("tamper", "")]), &[]), "does not match its checksum");
    refusal(step(checkout(&[]), &[("version", "v9.9.9")]), "could not be downloaded");
    refusal(step(checkout(&[]), &[("version", "main")]), "must be the tag of a release");
}

#[test]
fn the_action_fetches_unless_it_is_told_not_to_and_always_gives_its_status() {
    let folder = checkout(&[("program", "#!/bin/sh\necho \"$XDG_CACHE_HOME $*\" >said\n")]);
    let program = folder.path().join("program");
    fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let read = |path| fs::read_to_string(folder.path().join(path)).unwrap();
    let said = |inputs: &[(&str, &str)]| {
        step(&folder, &[&[("program", program.to_str().unwrap())], inputs].concat());
        read("said")
    };
    let by_default = said(&[]);
    assert!(
        by_default.contains("/waitknot-cache ") && by_default.contains(" --fetch "),
        "{by_default}"
    );
    assert!(said(&[("fetch", "charts")]).contains(" --fetch-charts "));
    assert!(!said(&[("fetch", "false")]).contains("--fetch"));
    said(&[("fetch", "perhaps")]);
    assert!(read("output").ends_with("status=2\n"));
}

//! `--format sarif`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use waitknot::Rule;

use super::{checkout, dead_end, ring, waitknot};

fn run_of(folder: impl AsRef<Path>, arguments: &[&str]) -> Value {
    let mut log = waitknot(folder, &[&["check", "--format=sarif"], arguments].concat()).json();
    assert_eq!(log["version"], "2.1.0");
    log["runs"][0].take()
}

fn artifact(run: &Value) -> &Value {
    &run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]
}

fn fingerprints(text: &str, file: &str) -> Vec<String> {
    let run = run_of(checkout(&[(file, text)]), &[file]);
    let fingerprint =
        |result: &Value| result["partialFingerprints"]["knot/v1"].as_str().unwrap().to_owned();
    run["results"].as_array().unwrap().iter().map(fingerprint).collect()
}

#[test]
fn a_result_has_its_rule_its_place_and_its_chain() {
    let folder = checkout(&[("ring.yaml", &ring("a", "b"))]);
    assert_eq!(waitknot(&folder, &["check", "--format=sarif", "ring.yaml"]).status, 1);
    let run = run_of(&folder, &["ring.yaml"]);
    let [result] = &run["results"].as_array().unwrap()[..] else { panic!("{run:#}") };
    assert_eq!([&result["ruleId"], &result["level"]], ["wait-cycle", "error"]);
    let text = result["message"]["text"].as_str().unwrap();
    assert!(
        text.starts_with("a and b wait for each other") && text.contains("fix (verified)"),
        "{text}"
    );
    assert_eq!(
        result["locations"][0]["logicalLocations"][0]["fullyQualifiedName"],
        "HelmRelease/apps/a"
    );
    let line =
        |location: &Value| location["physicalLocation"]["region"]["startLine"].as_u64().unwrap();
    assert_eq!(
        result["relatedLocations"].as_array().unwrap().iter().map(line).collect::<Vec<_>>(),
        [1, 3]
    );

    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert_eq!(rules.len(), Rule::ALL.len());
    let rule = &rules[result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!([&rule["id"], &rule["help"]["markdown"]], ["wait-cycle", Rule::WaitCycle.page()]);
    // GitHub's limit.
    assert!(
        rules
            .iter()
            .all(|rule| (20..1024)
                .contains(&rule["fullDescription"]["text"].as_str().unwrap().len()))
    );
}

#[test]
fn a_clean_run_has_no_results_and_tells_of_its_gaps() {
    let release = waitknot_e2e::releases::release("a", &[]).to_string();
    let folder = checkout(&[("a.yaml", &release), ("bad.yaml", "apiVersion: v1\nkind: [")]);
    let run = run_of(&folder, &["."]);
    assert_eq!(run["results"], json!([]));
    assert!(
        run["invocations"][0]["toolExecutionNotifications"].to_string().contains("bad.yaml"),
        "{run:#}"
    );
}

#[test]
fn a_uri_is_encoded_and_starts_at_the_top_of_the_repository() {
    let folder = checkout(&[("my apps/é#1%:.yaml", &ring("a", "b")), ("other/empty", "")]);
    let absolute = folder.path().join("my apps/é#1%:.yaml").display().to_string();
    for (from, path) in
        [("", "."), ("my apps", "é#1%:.yaml"), ("other", "../my apps"), ("", &absolute)]
    {
        let expected = json!({"uri": "my%20apps/%C3%A9%231%25%3A.yaml", "uriBaseId": "%SRCROOT%"});
        assert_eq!(
            artifact(&run_of(folder.path().join(from), &[path])),
            &expected,
            "{path} from {from}"
        );
    }
    let outside = run_of(checkout(&[]), &[&absolute]);
    let uri = artifact(&outside)["uri"].as_str().unwrap();
    assert!(
        uri.starts_with("file:///")
            && uri.contains("/my%20apps/")
            && artifact(&outside)["uriBaseId"].is_null()
    );
}

#[test]
fn a_fingerprint_follows_the_knot_and_not_the_text() {
    let first = fingerprints(&ring("a", "b"), "ring.yaml");
    let moved = format!("# Moved\n{}---\n{}", ring("b", "a"), dead_end("behind", "a"));
    assert_eq!(fingerprints(&moved, "renamed.yaml"), first);
    assert_ne!(fingerprints(&ring("a", "c"), "ring.yaml"), first);
    assert_ne!(
        fingerprints(&dead_end("a", "x"), "a.yaml"),
        fingerprints(&dead_end("a", "y"), "a.yaml")
    );
}

#[test]
fn what_a_baseline_has_is_left_out_and_with_v_is_suppressed() {
    let folder = checkout(&[("old.yaml", &ring("a", "b")), ("new.yaml", &ring("c", "d"))]);
    fs::write(
        folder.path().join("baseline"),
        waitknot(&folder, &["check", "--format=json", "old.yaml"]).stdout,
    )
    .unwrap();
    let run = run_of(&folder, &["--baseline=baseline", "old.yaml", "new.yaml"]);
    assert_eq!(
        (run["results"].as_array().unwrap().len(), &artifact(&run)["uri"]),
        (1, &json!("new.yaml"))
    );
    let run = run_of(&folder, &["--baseline=baseline", "old.yaml", "new.yaml", "-v"]);
    assert_eq!(run["results"][0]["suppressions"][0]["kind"], "external");
    assert_eq!(run["results"][1]["suppressions"], json!([]));
}

#[test]
fn a_name_is_neither_a_link_nor_a_placeholder() {
    let run = run_of(checkout(&[("ring.yaml", &ring("[a](1)", "{0}"))]), &["ring.yaml"]);
    let text = run["results"][0]["message"]["text"].as_str().unwrap();
    assert!(text.starts_with(r"\[a\](1) and {{0}} wait"), "{text}");
}

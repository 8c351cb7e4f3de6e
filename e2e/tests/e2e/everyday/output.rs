//! Text, files, and the formats of other CI systems than GitHub's.

use std::fs;

use crate::unread::{Folder, PLAIN, TORN, knot, release};

#[test]
fn a_finding_shows_its_source_lines_in_short_lines() {
    let folder = Folder::with(&[("a.yaml", &knot())]);
    folder
        .run("check")
        .exits(1)
        .prints("a.yaml:5  spec.dependsOn[0]\n      5 | dependsOn: [{name: db}]\n");

    let (first, second) = ("a".repeat(60), "b".repeat(60));
    let long = [(&first, &second), (&second, &first)]
        .map(|(own, other)| release(own, &format!("{{name: {other}}}")));
    folder.write("a.yaml", &long.join("---\n"));
    let ran = folder.run("check");
    assert!(ran.exits(1).stdout.lines().skip(1).all(|line| line.len() <= 160), "{}", ran.stdout);
}

#[test]
fn the_report_goes_to_a_file_without_colours() {
    let folder = Folder::with(&[("a.yaml", &knot())]);
    assert_eq!(folder.run("check --output report.txt").exits(1).stdout, "");
    let written = fs::read_to_string(folder.0.path().join("report.txt")).unwrap();
    assert_eq!(written, folder.run("check").stdout);
    folder.run("check -o nowhere/report.txt").exits(2).complains("cannot write nowhere/report.txt");
}

#[test]
fn junit_has_a_failure_for_a_finding_and_an_error_for_what_was_unread() {
    let folder = Folder::with(&[("ok.yaml", PLAIN)]);
    folder.run("check --format junit").exits(0).prints(r#"tests="1" failures="0" errors="0""#);
    folder.write("a.yaml", &knot().replace("name: api", "name: a<b>&c"));
    folder.write("torn.yaml", TORN);
    let ran = folder.run("check --format junit");
    ran.exits(1).prints(r#"tests="2" failures="1" errors="1""#).prints(r#"file="a.yaml" line="5""#);
    ran.prints("a&lt;b&gt;&amp;c and db");
    assert!(!ran.stdout.contains("<b>"));
}

#[test]
fn gitlab_gets_a_place_and_a_fingerprint_that_outlasts_moved_lines() {
    let folder = Folder::with(&[("a.yaml", &knot()), ("torn.yaml", TORN)]);
    let issues = folder.run("check --format gitlab").exits(1).json();
    assert_eq!([&issues[0]["check_name"], &issues[1]["check_name"]], ["wait-cycle", "unread"]);
    assert_eq!(issues[0]["location"], serde_json::json!({"path": "a.yaml", "lines": {"begin": 5}}));
    folder.write("a.yaml", &format!("\n\n{}", knot()));
    assert_eq!(
        folder.run("check --format gitlab").json()[0]["fingerprint"],
        issues[0]["fingerprint"]
    );
}

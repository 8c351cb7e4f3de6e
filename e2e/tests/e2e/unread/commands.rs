//! A failure to read shows in every command and format, without `-v`.

use super::{Folder, PLAIN, TORN, knot};

fn folder() -> Folder {
    Folder::with(&[("ok.yaml", PLAIN), ("torn.yaml", TORN)])
}

#[test]
fn every_format_of_check_shows_it() {
    let folder = folder();
    folder
        .run("check .")
        .exits(2)
        .prints("not read: torn.yaml:3")
        .prints("0 notes in what could be read.");
    assert_eq!(folder.check(".").json()["complete"], false);
    assert_eq!(folder.check("ok.yaml").json()["complete"], true);
    folder.run("check . --diff").exits(2).complains("torn.yaml:3");
    for (arguments, status, level) in
        [(".", 2, "error"), ("torn.yaml", 2, "error"), (". --allow-incomplete", 0, "warning")]
    {
        let github = folder.run(&format!("check --format=github {arguments}"));
        github
            .exits(status)
            .prints(&format!("::{level} title=waitknot could not read::torn.yaml:3"));
        let log = folder.run(&format!("check --format=sarif {arguments}")).exits(status).json();
        let invocation = &log["runs"][0]["invocations"][0];
        assert_eq!(invocation["executionSuccessful"], status == 0, "{arguments}");
        let notification = &invocation["toolExecutionNotifications"][0];
        assert_eq!(
            [&notification["level"], &notification["properties"]["kind"]],
            [level, "invalid"]
        );
    }
}

#[test]
fn why_graph_and_admit_show_it_and_do_not_pass() {
    let folder = folder();
    folder
        .run("why cm/ok .")
        .exits(2)
        .prints("is not stuck in what could be read")
        .prints("not read: torn.yaml:3");
    folder.run("why cm/other .").exits(2).complains("torn.yaml:3");
    folder
        .run("admit .")
        .exits(2)
        .prints("not read: torn.yaml:3")
        .prints("0 warned in what could be read");
    for command in ["why cm/ok .", "admit .", "admit ok.yaml --context torn.yaml"] {
        folder.run(&format!("{command} --format=json")).exits(2).has_gap("invalid", "torn.yaml:3");
        folder.run(&format!("{command} --allow-incomplete")).exits(0);
    }
    for format in ["svg", "dot", "mermaid"] {
        folder
            .run(&format!("graph . --format={format}"))
            .exits(2)
            .prints("could be read")
            .complains("torn.yaml:3");
    }
    folder.run("graph . --allow-incomplete").exits(0).complains("torn.yaml:3");

    folder.write("knot.yaml", &knot());
    for command in ["why hr/api .", "admit ."] {
        folder.run(command).exits(1).prints("not read: torn.yaml:3");
    }
}

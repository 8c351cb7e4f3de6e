//! `--format github`.

use std::fs;

use super::{checkout, dead_end, ring, waitknot};

#[test]
fn each_finding_is_one_annotation_on_its_line() {
    let folder = checkout(&[
        ("apps/ring.yaml", &ring("a", "b")),
        ("apps/end.yaml", &format!("\n{}", dead_end("c", "x"))),
    ]);
    let ran = waitknot(
        folder.path().join("apps"),
        &["check", "--format=github", "ring.yaml", "end.yaml"],
    );
    let [error, warning] = ran.commands()[..] else { panic!("{ran:?}") };
    assert!(
        error.starts_with(
            "::error file=apps/ring.yaml,line=1,title=waitknot wait-cycle::a and b wait"
        ),
        "{error}"
    );
    assert!(error.contains("%0A  fix (verified): "), "{error}");
    assert!(
        warning
            .starts_with("::warning file=apps/end.yaml,line=2,title=waitknot missing-dependency::"),
        "{warning}"
    );
    assert!(ran.status == 1 && ran.stdout.contains("\n1 error, 1 warning"), "{ran:?}");
}

#[test]
fn what_a_baseline_has_is_a_notice_at_most() {
    let folder = checkout(&[("ring.yaml", &ring("a", "b"))]);
    fs::write(
        folder.path().join("baseline"),
        waitknot(&folder, &["check", "--format=json", "."]).stdout,
    )
    .unwrap();
    let check = ["check", "--format=github", "--baseline=baseline", "ring.yaml"];
    assert_eq!(waitknot(&folder, &check).commands(), [""; 0]);
    let verbose = waitknot(&folder, &[&check[..], &["-v"]].concat());
    assert!(verbose.status == 0 && verbose.commands()[0].starts_with("::notice "), "{verbose:?}");
}

#[test]
fn no_name_can_start_a_command_or_end_a_property() {
    let ring = ring("::stop-commands::a%0A\n::add-mask::b", "##[error]c\r::debug::d");
    let broken = "apiVersion: v1\nkind: [";
    let folder =
        checkout(&[("a,line=9::b%.yaml", &ring), ("x\n::error::y ##[error]z.yaml", broken)]);
    let ran = waitknot(&folder, &["check", "--format=github", "-v", "."]);
    let [only, unread] = ran.commands()[..] else { panic!("{ran:?}") };
    assert!(only.starts_with("::error file=a%2Cline=9%3A%3Ab%25.yaml,line="), "{only}");
    assert!(
        only.contains("a%250A")
            && unread.starts_with("::error title=waitknot could not read::x\\n"),
        "{ran:?}"
    );

    // Text and errors end up in a workflow's log too.
    assert_eq!(waitknot(&folder, &["check", "-v", "."]).commands(), [""; 0]);
    assert_eq!(waitknot(&folder, &["check", "x\n::error::y"]).commands(), [""; 0]);
}

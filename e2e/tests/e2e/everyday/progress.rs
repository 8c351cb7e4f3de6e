//! What a long run shows meanwhile.

use std::process::Command;

use waitknot_e2e::{built, has_programs};

use crate::unread::{Folder, Ran, knot};

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_is_shown_what_a_long_run_does_and_a_pipe_is_not() {
    if !has_programs(&["script"]) {
        return;
    }
    let folder = Folder::with(&[("knot.yaml", &knot())]);
    // The input comes only once the terminal has shown the word.
    let line = r#"{ timeout 120 sh -c 'until grep -q Reading shown; do sleep 0.1; done'; cat knot.yaml; } | "$WAITKNOT" check -"#;
    let mut script = Command::new("script");
    script.args(["--quiet", "--flush", "--command", line, "shown"]).current_dir(&folder.0);
    let ran = Ran::of(script.env("WAITKNOT", built("waitknot").unwrap()).env("TERM", "xterm"));
    ran.prints("Reading").prints("wait-cycle");

    let mut shell = Command::new("sh");
    shell
        .args(["-c", r#"{ sleep 2; cat knot.yaml; } | "$0" check -"#])
        .arg(built("waitknot").unwrap());
    assert_eq!(Ran::of(shell.current_dir(&folder.0)).exits(1).stderr, "");
}

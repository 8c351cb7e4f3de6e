//! Colour, on a pseudo-terminal and off one.

use std::process::{Command, Stdio};

use waitknot_e2e::{built, has_programs};

use super::{Ran, checkout, ring};

/// Whether the command's output sets a colour or a style.
fn is_styled(arguments: &str, on_terminal: bool, variables: &[(&str, &str)]) -> bool {
    let (folder, line) =
        (checkout(&[("ring.yaml", &ring("a", "b"))]), format!(r#""$WAITKNOT" {arguments}"#));
    let mut command = Command::new(if on_terminal { "script" } else { "sh" });
    match on_terminal {
        true if cfg!(target_os = "linux") => {
            command.args(["--quiet", "--command", &line, "/dev/null"])
        }
        true => command.args(["-q", "/dev/null", "sh", "-c", &line]),
        false => command.args(["-c", &line]),
    };
    command
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .env("TERM", "xterm");
    command.env("WAITKNOT", built("waitknot").unwrap()).envs(variables.iter().copied());
    let ran = Ran::of(command.current_dir(&folder).stdin(Stdio::null()));
    let output = ran.stdout + &ran.stderr;
    assert!(["wait", "absent"].iter().any(|word| output.contains(word)), "{output}");
    let is_style = |sequence: &str| {
        sequence.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').starts_with('m')
    };
    output.split("\x1b[").skip(1).any(is_style)
}

#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    if !has_programs(&["script"]) {
        return;
    }
    for arguments in
        ["check .", "check absent.yaml", "why hr/a ring.yaml", "admit ring.yaml", "--help"]
    {
        assert!(is_styled(arguments, true, &[]), "{arguments}");
        assert!(!is_styled(arguments, true, &[("NO_COLOR", "1")]), "{arguments}");
    }
    assert!(is_styled("check .", true, &[("NO_COLOR", "")]));
    assert!(!is_styled("check .", true, &[("TERM", "dumb")]));
    assert!(!is_styled("check . --format=sarif", true, &[]));
}

#[test]
fn a_pipe_gets_colour_only_by_force() {
    assert!(!is_styled("check .", false, &[]));
    assert!(is_styled("check .", false, &[("CLICOLOR_FORCE", "1")]));
    assert!(!is_styled("check .", false, &[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

//! A test that did not run is never counted as passed.

use std::env;
use std::process::Command;

use anyhow::Result;
use waitknot_e2e::{has_programs, repository};

/// Set for the runs of this test program that the tests below start.
const ROLE: &str = "WAITKNOT_SKIPS_ROLE";

/// Runs one test of this file under `scripts/count-tests`. Returns the exit status, and what it printed.
fn count(test: &str, role: &str, no_skips: &str) -> Result<(Option<i32>, String)> {
    let mut command = Command::new(repository().join("scripts/count-tests"));
    command.arg(env::current_exe()?).args(["--exact", &format!("skips::{test}")]);
    let output = command.env(ROLE, role).env("WAITKNOT_NO_SKIPS", no_skips).output()?;
    Ok((output.status.code(), String::from_utf8(output.stdout)?))
}

/// Acts as a test that passes, skips, fails or crashes.
fn play(role: &str) {
    if role.contains("skip") {
        assert!(!has_programs(&["no-such-program"]) && !has_programs(&["nor-this-one"]));
    }
    assert!(!role.contains("fail"));
    if role == "crash" {
        std::process::exit(7);
    }
}

#[test]
fn each_test_is_counted_once_as_passed_failed_or_skipped() -> Result<()> {
    if let Ok(role) = env::var(ROLE) {
        play(&role);
        return Ok(());
    }
    let test = "each_test_is_counted_once_as_passed_failed_or_skipped";
    for (role, no_skips, status, totals) in [
        ("pass", "1", 0, "1 passed, 0 failed, 0 skipped"),
        ("skip", "", 0, "0 passed, 0 failed, 1 skipped"),
        ("skip", "1", 101, "0 passed, 1 failed, 0 skipped"),
        ("skip, then fail", "", 101, "0 passed, 1 failed, 0 skipped"),
        ("crash", "", 7, "0 passed, 1 failed, 0 skipped"),
    ] {
        let (actual, printed) = count(test, role, no_skips)?;
        assert_eq!((actual, printed.lines().last()), (Some(status), Some(totals)), "{role}");
        let is_listed =
            printed.contains(&format!("SKIPPED skips::{test}: no-such-program is not on PATH"));
        assert_eq!(is_listed, totals.ends_with("1 skipped"), "{role}");
    }
    Ok(())
}

#[test]
fn an_ignored_test_is_listed_and_counted_as_skipped() -> Result<()> {
    let cargo = "running 2 tests\ntest a ... ok\ntest b ... ignored, it is slow\n\n\
                 test result: ok. 1 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out";
    let output =
        Command::new(repository().join("scripts/count-tests")).args(["echo", cargo]).output()?;
    let printed = String::from_utf8(output.stdout)?;
    assert!(printed.ends_with("\nSKIPPED b: ignored, it is slow\n1 passed, 0 failed, 1 skipped\n"));
    Ok(())
}

//! Records the tests that could not run. Rust's test runner counts them as passed; `scripts/count-tests` does not.

use std::fs::File;
use std::io::{self, Write};
use std::{env, thread};

/// Counts the current test as skipped, even if only a part of it is. With `WAITKNOT_NO_SKIPS=1`, fails it.
pub fn skip(reason: &str) {
    let is_forbidden =
        env::var_os("WAITKNOT_NO_SKIPS").is_some_and(|value| !value.is_empty() && value != "0");
    assert!(!is_forbidden, "WAITKNOT_NO_SKIPS is set, and this test would be skipped: {reason}");
    record("SKIPPED", reason);
}

/// Adds a line about the current test to the file `$WAITKNOT_TEST_LOG`, or else to standard error.
pub(crate) fn record(label: &str, reason: &str) {
    let line = format!(
        "{label} {}: {}\n",
        thread::current().name().unwrap_or("unnamed"),
        reason.replace('\n', " ")
    );
    let written = match env::var_os("WAITKNOT_TEST_LOG") {
        // One write in append mode, so that the lines of parallel tests do not mix.
        Some(log) => File::options()
            .create(true)
            .append(true)
            .open(log)
            .and_then(|mut log| log.write_all(line.as_bytes())),
        // The test runner hides `eprintln!` when a test passes, but not a direct write.
        None => io::stderr().write_all(line.as_bytes()),
    };
    written.expect("a skip that is not recorded would count as a pass");
}

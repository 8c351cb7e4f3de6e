//! Text for people, and JSON, SARIF and GitHub's annotations for programs.

pub mod coverage;
pub mod decisions;
pub mod finding;
mod github;
mod place;
pub mod report;
mod sarif;
pub mod unread;

use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use serde::Serialize;
use waitknot::text::plain;

/// Of the JSON format. Keys may be added without changing it.
pub const FORMAT_VERSION: u32 = 1;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default();

/// Styles are dropped unless the output is a terminal. A reader that has gone, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the output")
        }
        _ => Ok(()),
    }
}

/// Prints the keys of `body` after the format's version.
pub fn print_json(body: &impl Serialize) -> Result<()> {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        version: u32,
        #[serde(flatten)]
        body: &'a T,
    }
    print(&(serde_json::to_string_pretty(&Versioned { version: FORMAT_VERSION, body })? + "\n"))
}

pub fn complain(label: &str, message: &str) {
    let lines: Vec<String> = message.lines().map(plain).collect();
    // With nowhere to report to, the exit status is all that is left.
    let _ = writeln!(anstream::stderr(), "{BOLD}{label}:{BOLD:#} {}", lines.join("\n  "));
}

/// `1 error`, `2 errors`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

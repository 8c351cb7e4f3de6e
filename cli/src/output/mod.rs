//! Text for people, and JSON and the formats of CI systems for programs.

pub mod coverage;
pub mod decisions;
pub mod excerpt;
pub mod finding;
mod fingerprint;
mod github;
mod gitlab;
mod junit;
pub mod page;
mod place;
pub mod report;
mod sarif;
pub mod unread;

use std::io::{ErrorKind, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use serde::Serialize;
use waitknot::text::plain;
use waitknot_load::Progress;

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

/// To a file if one is named, which gets no styles.
pub fn deliver(text: &str, file: Option<&Path>) -> Result<()> {
    let Some(file) = file else { return print(text) };
    std::fs::write(file, anstream::adapter::strip_str(text).to_string())
        .with_context(|| format!("cannot write {}", file.display()))
}

/// The columns that prose may take.
pub fn width() -> usize {
    const NARROWEST: usize = 60;
    const WIDEST: usize = 160;
    let of_terminal = terminal_size::terminal_size_of(std::io::stdout());
    of_terminal.map_or(WIDEST, |(width, _)| usize::from(width.0).clamp(NARROWEST, WIDEST))
}

pub fn print_json(body: &impl Serialize) -> Result<()> {
    print(&json(body)?)
}

/// The keys of `body` after the format's version.
fn json(body: &impl Serialize) -> Result<String> {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        version: u32,
        #[serde(flatten)]
        body: &'a T,
    }
    Ok(serde_json::to_string_pretty(&Versioned { version: FORMAT_VERSION, body })? + "\n")
}

pub fn complain(label: &str, message: &str) {
    let lines: Vec<String> = message.lines().map(plain).collect();
    // With nowhere to report to, the exit status is all that is left.
    let _ = Progress::aside(|| {
        writeln!(anstream::stderr(), "{BOLD}{label}:{BOLD:#} {}", lines.join("\n  "))
    });
}

/// `1 error`, `2 errors`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

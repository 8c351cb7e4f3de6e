//! What could not be read. Every command shows it, with `-v` or without.

use std::fmt::{self, Write};

use waitknot::Gap;
use waitknot::text::plain;

use super::{DIM, RED};

/// One missing program can be the cause of hundreds.
const MOST_SHOWN: usize = 10;

pub fn failures(gaps: &[Gap]) -> impl Iterator<Item = &Gap> {
    gaps.iter().filter(|gap| gap.kind.is_failure())
}

/// The other gaps if `with_others`, then the failures.
pub fn write_gaps(text: &mut String, gaps: &[Gap], with_others: bool) -> fmt::Result {
    for gap in gaps.iter().filter(|gap| with_others && !gap.kind.is_failure()) {
        writeln!(text, "{DIM}gap:{DIM:#} {}", plain(&gap.message))?;
    }
    let mut failures = failures(gaps);
    for gap in failures.by_ref().take(if with_others { usize::MAX } else { MOST_SHOWN }) {
        let lines: Vec<String> = gap.message.lines().map(plain).collect();
        writeln!(text, "{RED}not read:{RED:#} {}", lines.join("\n  "))?;
    }
    match failures.count() {
        0 => Ok(()),
        more => writeln!(text, "{RED}not read:{RED:#} {more} more (-v lists them)"),
    }
}

/// To follow a verdict, which holds only of what was read.
pub fn qualifier(gaps: &[Gap]) -> &'static str {
    if failures(gaps).next().is_some() { " in what could be read" } else { "" }
}

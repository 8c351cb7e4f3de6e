//! Admission decisions.

use std::fmt::Write;

use anyhow::Result;
use serde_json::json;
use waitknot::text::plain;
use waitknot::{Gap, Object};

use super::coverage::Origin;
use super::unread::{failures, qualifier, write_gaps};
use super::{GREEN, RED, YELLOW, count};
use crate::options::{Format, Presentation};

pub struct Decision<'a> {
    pub object: &'a Object,
    pub allowed: bool,
    pub message: Option<String>,
    pub warnings: Vec<String>,
}

pub fn print(
    decisions: &[Decision<'_>],
    gaps: &[Gap],
    origin: &Origin,
    presentation: &Presentation,
) -> Result<()> {
    if presentation.format == Format::Json {
        let entry = |Decision { object, allowed, message, warnings }: &Decision<'_>| {
            json!({
                "kind": object.kind(), "namespace": object.namespace(), "name": object.name(),
                "allowed": allowed, "message": message, "warnings": warnings,
            })
        };
        let (decisions, complete): (Vec<_>, _) =
            (decisions.iter().map(entry).collect(), failures(gaps).next().is_none());
        return super::print_json(
            &json!({"decisions": decisions, "gaps": gaps, "complete": complete, "coverage": origin}),
        );
    }
    let mut text = String::new();
    for decision in decisions {
        let (style, verdict) = match (decision.allowed, decision.warnings.is_empty()) {
            (false, _) => (RED, "denied "),
            (true, false) => (YELLOW, "warned "),
            (true, true) => (GREEN, "allowed"),
        };
        writeln!(text, "{style}{verdict}{style:#} {}", plain(&decision.object.to_string()))?;
        let is_repeated = |warning: &&String| {
            decision.message.as_ref().is_some_and(|message| message.contains(*warning))
        };
        for line in decision
            .message
            .iter()
            .chain(decision.warnings.iter().filter(|warning| !is_repeated(warning)))
        {
            // A reply is one line, because it travels in a header. A terminal has room for a line to each clause.
            let clauses = plain(line).replace("; ", "\n    ").replace(". ", "\n    ");
            writeln!(text, "  {clauses}")?;
        }
    }
    write_gaps(&mut text, gaps, presentation.verbose)?;
    origin.write(&mut text)?;
    let denied = decisions.iter().filter(|decision| !decision.allowed).count();
    let warned = decisions
        .iter()
        .filter(|decision| decision.allowed && !decision.warnings.is_empty())
        .count();
    writeln!(
        text,
        "{}: {denied} denied, {warned} warned{}.",
        count(decisions.len(), "request"),
        qualifier(gaps)
    )?;
    super::print(&text)
}

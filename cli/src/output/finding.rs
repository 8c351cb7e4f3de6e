//! One finding, as text.

use std::collections::HashSet;
use std::fmt::{self, Write};

use anstyle::Style;
use waitknot::text::plain;
use waitknot::{Finding, Fix, Location, Severity, Step, Subject};

use super::excerpt::{Excerpts, words};
use super::{BOLD, DIM, GREEN, RED, YELLOW, count, width};

/// A longer chain is cut short, unless the output is verbose.
const MOST_STEPS: usize = 24;
const MOST_NAMES: usize = 8;
const PLAIN: Style = Style::new();

pub struct Layout {
    verbose: bool,
    width: usize,
    excerpts: Option<Excerpts>,
}

impl Layout {
    pub fn for_people(verbose: bool) -> Self {
        Self { verbose, width: width(), excerpts: Some(Excerpts::default()) }
    }

    /// They wrap lines and show the source themselves.
    pub fn for_programs(verbose: bool) -> Self {
        Self { verbose, width: usize::MAX, excerpts: None }
    }

    pub fn write_finding(
        &mut self,
        text: &mut String,
        finding: &Finding,
        clusters: &[&str],
    ) -> fmt::Result {
        let style = match finding.severity {
            Severity::Error => RED,
            Severity::Warning => YELLOW,
            Severity::Note => BOLD,
        };
        let label = format!("{style}{}[{}]{style:#}: ", finding.severity, finding.rule);
        self.write_wrapped(text, &label, BOLD, &finding.message)?;
        let most = |most: usize| if self.verbose { usize::MAX } else { most };
        let (steps, further) = finding.chain.split_at(finding.chain.len().min(most(MOST_STEPS)));
        if !clusters.is_empty() {
            let (shown, rest) = clusters.split_at(clusters.len().min(most(MOST_NAMES)));
            let more =
                if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            self.write_wrapped(text, "  ", DIM, &format!("in {}{more}", shown.join(", ")))?;
        }
        let (best, other_fixes) = finding.fixes.split_at(finding.fixes.len().min(1));
        best.iter().try_for_each(|fix| self.write_fix(text, fix))?;
        self.write_steps(text, steps)?;
        if !further.is_empty() {
            writeln!(text, "  ... and {} (-v shows them)", count(further.len(), "more wait"))?;
        }
        if !finding.stuck_behind.is_empty() {
            self.write_wrapped(text, "  stuck behind it: ", PLAIN, &names(&finding.stuck_behind))?;
        }
        for fix in other_fixes {
            self.write_fix(text, fix)?;
        }
        for note in &finding.notes {
            self.write_wrapped(text, "  ", DIM, &format!("note: {note}"))?;
        }
        writeln!(text)
    }

    pub fn write_steps(&mut self, text: &mut String, steps: &[Step]) -> fmt::Result {
        let said: HashSet<&str> = steps.iter().flat_map(|step| words(&step.reason)).collect();
        let mut last = None;
        for step in steps {
            self.write_wrapped(text, "  ", PLAIN, &step.reason)?;
            let place = place(&step.location);
            if !place.is_empty() {
                writeln!(text, "      {DIM}{}{DIM:#}", plain(&place))?;
            }
            let is_new = last.replace(&step.location) != Some(&step.location);
            let excerpts = self.excerpts.as_mut().filter(|_| is_new);
            let excerpt = excerpts.and_then(|excerpts| excerpts.of(&step.location, &said));
            excerpt
                .unwrap_or_default()
                .lines()
                .try_for_each(|line| writeln!(text, "      {line}"))?;
        }
        Ok(())
    }

    fn write_fix(&self, text: &mut String, fix: &Fix) -> fmt::Result {
        let (style, label) = match (fix.verified, fix.advice) {
            (true, _) => (GREEN, "fix (verified)"),
            (false, false) => (GREEN, "fix (not tried)"),
            (false, true) => (BOLD, "advice"),
        };
        self.write_wrapped(text, &format!("  {style}{label}:{style:#} "), PLAIN, &fix.description)?;
        for (label, detail) in [("price", &fix.price), ("not verified", &fix.unverified)] {
            if let Some(detail) = detail {
                self.write_wrapped(text, "      ", DIM, &format!("{label}: {detail}"))?;
            }
        }
        // A command stays on one line, so that it can be pasted.
        fix.commands.iter().try_for_each(|command| writeln!(text, "      {}", plain(command)))
    }

    fn write_wrapped(
        &self,
        text: &mut String,
        lead: &str,
        style: Style,
        prose: &str,
    ) -> fmt::Result {
        let taken = " ".repeat(textwrap::core::display_width(lead));
        let further = " ".repeat(lead.len() - lead.trim_start().len() + 2);
        let options = textwrap::Options::new(self.width)
            .initial_indent(&taken)
            .subsequent_indent(&further)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .break_words(false);
        for (number, line) in textwrap::wrap(&plain(prose), options).iter().enumerate() {
            let lead = if number == 0 { lead } else { &further };
            // What was within a line may start one now.
            writeln!(text, "{lead}{style}{}{style:#}", plain(line.trim_start()))?;
        }
        Ok(())
    }
}

/// The first few, by kind and name.
pub fn names(objects: &[Subject]) -> String {
    let name = |one: &Subject| {
        plain(&format!(
            "{} {}",
            one.kind,
            format!("{}/{}", one.namespace, one.name).trim_start_matches('/')
        ))
    };
    let more = (objects.len() > MOST_NAMES).then(|| "and more (the JSON has them)".to_owned());
    objects.iter().take(MOST_NAMES).map(name).chain(more).collect::<Vec<_>>().join(", ")
}

pub fn place(location: &Location) -> String {
    let file = location
        .file
        .as_ref()
        .map(|file| location.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")));
    file.into_iter()
        .chain(location.field.as_deref().map(str::to_owned))
        .collect::<Vec<_>>()
        .join("  ")
}

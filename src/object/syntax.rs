//! Parses YAML and JSON within limits, and says in plain words why it cannot.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Options};

use super::document::{Document, Located};
use crate::Error;

/// Deep enough for a CRD's schema, shallow enough for a module's stack.
const MAX_DEPTH: usize = 128;
const MOST_DOCUMENTS: usize = 1_000_000;
/// What aliases may add, beyond what the length of the text accounts for.
const ALIASED_NODES: usize = 250_000;
/// Templates read thousands of short texts, so those get less.
const ALIASED_NODES_PER_BYTE: usize = 100;

/// The documents that are not empty.
pub(super) fn documents<const IS_OUTER: bool>(text: &str, file: &str) -> Result<Vec<Document>, Error> {
    let text = without_marks(text);
    let error = match yaml::<IS_OUTER>(&text) {
        Ok(documents) => return Ok(documents),
        Err(error) => error,
    };
    // JSON values may follow each other with no `---`.
    let mut stream = serde_json::Deserializer::from_str(&text).into_iter::<IgnoredAny>();
    let (mut documents, mut start, mut above) = (Vec::new(), 0, 0);
    while text[start..].trim_start().starts_with(['{', '[']) {
        match stream.next() {
            Some(Err(error)) if start > 0 => return Err(Error::new(file, Some(error.line() as u64), bare(&error))),
            Some(Ok(_)) => {}
            _ => break,
        }
        let value = &text[start..stream.byte_offset()];
        for mut document in yaml::<IS_OUTER>(value).map_err(|error| explained(&error, file, above))? {
            document.move_down(above);
            documents.push(document);
        }
        (start, above) = (stream.byte_offset(), above + value.matches('\n').count() as u64);
    }
    if text[start..].trim().is_empty() { Ok(documents) } else { Err(explained(&error, file, 0)) }
}

/// Files that each start with a byte order mark are often joined by `cat`.
fn without_marks(text: &str) -> Cow<'_, str> {
    const WITHIN: &str = "\n\u{feff}";
    let text = text.trim_start_matches('\u{feff}');
    if !text.is_ascii() && text.contains(WITHIN) { text.replace(WITHIN, "\n").into() } else { text.into() }
}

fn yaml<const IS_OUTER: bool>(text: &str) -> Result<Vec<Document>, serde_saphyr::Error> {
    let documents = serde_saphyr::from_multiple_with_options::<Located<IS_OUTER>>(text, options(text.len()))?;
    Ok(documents.into_iter().map(|located| located.0).collect())
}

fn options(length: usize) -> Options {
    let mut options = Options::default();
    // Charts often render a key twice, and Kubernetes takes the last.
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.with_snippet = false;
    options.legacy_octal_numbers = true;
    options.strict_indentation = false;
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    if let Some(budget) = &mut options.budget {
        // Limits grow with the text, so that a cluster's dump fits and an alias bomb does not.
        let room = length.saturating_add(ALIASED_NODES.min(length.saturating_mul(ALIASED_NODES_PER_BYTE)) + 1);
        (budget.max_nodes, budget.max_aliases, budget.max_anchors, budget.max_merge_keys) = (room, room, room, room);
        (budget.max_events, budget.max_recorded_anchor_events) = (room.saturating_mul(4), room.saturating_mul(4));
        budget.max_total_scalar_bytes = length.saturating_mul(8).saturating_add(16 * (room - length));
        budget.max_recorded_anchor_bytes = budget.max_total_scalar_bytes;
        (budget.max_depth, budget.max_documents) = (MAX_DEPTH, MOST_DOCUMENTS);
        budget.enforce_alias_anchor_ratio = false;
    }
    options
}

/// `above` is the number of lines before the text that was parsed.
fn explained(error: &serde_saphyr::Error, file: &str, above: u64) -> Error {
    use serde_saphyr::Error::{AliasError, AliasReplayLimitExceeded, AliasReplayStackDepthExceeded, Budget};
    let mut root = error;
    while let AliasError { error, .. } = root {
        root = error;
    }
    let (own_words, too_deep) = (bare(&root.render()), format!("it nests more than {MAX_DEPTH} levels deep"));
    let cause = match root {
        Budget { breach: BudgetBreach::Depth { .. }, .. } => too_deep,
        // The scanner looks ahead, and so may come to its own, higher limit first.
        _ if own_words == "recursion limit exceeded" => too_deep,
        Budget { breach: BudgetBreach::Documents { .. }, .. } => format!("it has more than {MOST_DOCUMENTS} documents"),
        Budget { .. } | AliasReplayLimitExceeded { .. } | AliasReplayStackDepthExceeded { .. } => {
            "its aliases expand to far more than its own size".to_owned()
        }
        _ => own_words,
    };
    Error::new(file, error.location().map(|location| location.line() + above), cause)
}

/// A parser's message without the place, which [`Error`] gives.
fn bare(message: &dyn std::fmt::Display) -> String {
    let message = message.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned()
}

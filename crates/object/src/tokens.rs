//! A YAML stream as tokens, with each alias replaced by what it repeats.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, Tag};

/// Deep enough for a CRD's schema. A module's stack holds it, and serde_json, which unpacks objects, reads no more.
const MAX_DEPTH: usize = 127;
/// What aliases may add, beyond what the length of the text accounts for.
const ALIASED_NODES: usize = 250_000;
/// Templates read thousands of short texts, so those get less.
const ALIASED_NODES_PER_BYTE: usize = 100;
/// A repeated scalar counts once more for each this many bytes.
const BYTES_PER_NODE: usize = 16;

/// Why a text cannot be read.
pub(super) struct Fault {
    pub line: u64,
    pub cause: String,
}

#[derive(Clone)]
pub(super) enum Token<'t> {
    Scalar(Cow<'t, str>, Form),
    List,
    Map,
    /// Of a list, a map or the stream.
    End,
}

/// How a scalar's text is to be taken.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// As a number, a boolean or null if it looks like one.
    Plain,
    Text,
    Base64,
}

pub(super) struct Tokens<'t> {
    parser: Parser<'t, StrInput<'t>>,
    /// Of the last token, or of the alias that it came from.
    pub line: u64,
    /// The tokens of anchored nodes, and where in them each node is.
    recorded: Vec<Token<'t>>,
    anchors: HashMap<usize, Range<usize>>,
    /// The anchored nodes that have not ended: each one's anchor, depth and first token.
    open: Vec<(usize, usize, usize)>,
    depth: usize,
    repeating: Range<usize>,
    /// It grows with the text, so that a cluster's dump fits and an alias bomb does not.
    room: usize,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        let room = text
            .len()
            .saturating_add(ALIASED_NODES.min(text.len().saturating_mul(ALIASED_NODES_PER_BYTE)));
        let (line, recorded, anchors, open, depth, repeating) = Default::default();
        Self {
            parser: Parser::new_from_str(text),
            line,
            recorded,
            anchors,
            open,
            depth,
            repeating,
            room,
        }
    }

    pub fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault { line: self.line, cause: cause.into() }
    }

    pub fn next(&mut self) -> Result<Token<'t>, Fault> {
        let (token, anchor) = match self.repeating.next() {
            Some(position) => (self.repeat(position)?, 0),
            None => self.parse()?,
        };
        if anchor != 0 {
            self.open.push((anchor, self.depth, self.recorded.len()));
        }
        match token {
            Token::List | Token::Map if self.depth == MAX_DEPTH => {
                return Err(self.fault(too_deep()));
            }
            Token::List | Token::Map => self.depth += 1,
            Token::End => self.depth = self.depth.saturating_sub(1),
            Token::Scalar(..) => {}
        }
        if !self.open.is_empty() {
            self.recorded.push(token.clone());
        }
        if let Some((anchor, _, first)) = self.open.pop_if(|open| open.1 == self.depth) {
            self.anchors.insert(anchor, first..self.recorded.len());
        }
        Ok(token)
    }

    fn repeat(&mut self, position: usize) -> Result<Token<'t>, Fault> {
        let token = &self.recorded[position];
        let cost = match token {
            Token::Scalar(text, _) => 1 + text.len() / BYTES_PER_NODE,
            Token::List | Token::Map => 1,
            Token::End => 0,
        };
        let left = self.room.checked_sub(cost);
        self.room =
            left.ok_or_else(|| self.fault("its aliases expand to far more than its own size"))?;
        Ok(token.clone())
    }

    /// The next token of the text, and its anchor or zero.
    fn parse(&mut self) -> Result<(Token<'t>, usize), Fault> {
        while let Some(parsed) = self.parser.next_event() {
            let (event, span) = parsed.map_err(|error| Fault {
                line: error.marker().line() as u64,
                cause: cause(&error),
            })?;
            self.line = span.start.line() as u64;
            return Ok(match event {
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    (Token::Scalar(value, form(style, tag.as_deref())), anchor_id)
                }
                Event::SequenceStart { anchor_id, .. } => (Token::List, anchor_id),
                Event::MappingStart { anchor_id, .. } => (Token::Map, anchor_id),
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => (Token::End, 0),
                Event::Alias { anchor_id, .. } => {
                    let repeated = self
                        .anchors
                        .get(&anchor_id)
                        .ok_or_else(|| self.fault("an alias repeats a node that holds it"))?;
                    self.repeating = repeated.start + 1..repeated.end;
                    (self.repeat(repeated.start)?, 0)
                }
                _ => continue,
            });
        }
        Ok((Token::End, 0))
    }
}

fn too_deep() -> String {
    format!("it nests more than {MAX_DEPTH} levels deep")
}

/// The parser looks ahead, and so may meet its own limit on nesting before ours is reached.
fn cause(error: &ScanError) -> String {
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        too_deep()
    } else {
        error.info()
    }
}

/// Other programs' tags, such as CloudFormation's, are passed over.
fn form(style: ScalarStyle, tag: Option<&Tag>) -> Form {
    let core = tag.and_then(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:"));
    match core.as_deref() {
        Some("binary") => Form::Base64,
        Some("bool" | "float" | "int" | "null") => Form::Plain,
        None if matches!(style, ScalarStyle::Plain { .. }) => Form::Plain,
        _ => Form::Text,
    }
}

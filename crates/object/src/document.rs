//! One YAML or JSON document with its lines.
//!
//! It is built from the parser's events. Going through serde would make a policy module a fifth larger.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::body::Body;
use crate::lines::Lines;
use crate::scalar;
use crate::tokens::{Fault, Form, Token, Tokens};

pub(super) const MOST_DOCUMENTS: usize = 1_000_000;
/// The API server takes no object over 3 MiB, and the largest CRDs have some 50,000.
const MOST_FIELDS: usize = 1_000_000;

#[derive(Default)]
pub(super) struct Document {
    pub body: Body,
    pub lines: Lines,
    /// The elements of a document that is a sequence, or of its `items`. The body has an empty sequence for them.
    /// Each is packed as soon as it is read, so that a list of a whole cluster takes no more room than a stream.
    pub items: Vec<Document>,
}

impl Document {
    /// With its items back in their place.
    pub fn into_body(self) -> Body {
        if self.items.is_empty() {
            return self.body;
        }
        let items = self.items.into_iter().map(|item| item.into_body().into_value()).collect();
        match self.body.into_value() {
            Value::Object(mut fields) => {
                fields.insert("items".into(), items);
                Value::Object(fields).into()
            }
            _ => items.into(),
        }
    }

    pub fn move_down(&mut self, lines: u64) {
        self.lines.move_down(lines);
        self.items.iter_mut().for_each(|item| item.move_down(lines));
    }

    /// Takes the elements out of a sequence, however it was read.
    fn take_items(&mut self) -> Vec<Self> {
        let values = self.body.as_array_mut().map(std::mem::take).unwrap_or_default();
        values.into_iter().map(Self::of).chain(std::mem::take(&mut self.items)).collect()
    }

    fn of(value: impl Into<Value>) -> Self {
        Self { body: value.into().into(), ..Self::default() }
    }
}

/// The documents that are not empty. Each may be an object or a list of them if `is_outer`, and else is a plain value.
pub(super) fn read_all(text: &str, is_outer: bool) -> Result<Vec<Document>, Fault> {
    let (mut reader, mut documents) = (Reader { tokens: Tokens::new(text) }, Vec::new());
    while let Some(document) = reader.node(is_outer)? {
        documents.extend((!document.body.is_empty()).then_some(document));
        if documents.len() > MOST_DOCUMENTS {
            return Err(reader
                .tokens
                .fault(format!("it has more than {MOST_DOCUMENTS} documents")));
        }
    }
    Ok(documents)
}

struct Reader<'t> {
    tokens: Tokens<'t>,
}

impl<'t> Reader<'t> {
    /// `None` at the end of what holds it.
    fn node(&mut self, is_outer: bool) -> Result<Option<Document>, Fault> {
        let token = self.tokens.next()?;
        self.node_from(token, is_outer)
    }

    fn node_from(&mut self, token: Token<'t>, is_outer: bool) -> Result<Option<Document>, Fault> {
        let line = self.tokens.line;
        let document = match token {
            Token::End => None,
            Token::Scalar(text, form) => Some(Document::of(scalar::value(text.into_owned(), form))),
            Token::List => Some(self.list(is_outer)?),
            Token::Map => Some(self.map(is_outer)?),
        };
        Ok(document.map(|mut document| {
            document.lines.own = line;
            document
        }))
    }

    fn list(&mut self, is_outer: bool) -> Result<Document, Fault> {
        let (mut values, mut lines, mut items) = (Vec::new(), Lines::default(), Vec::new());
        while let Some(element) = self.node(is_outer)? {
            if is_outer {
                items.push(element);
                self.at_most(items.len(), "items in one list")?;
            } else {
                lines.add(&values.len().to_string(), element.lines);
                values.push(element.body.into_value());
                self.at_most(lines.count(), "fields in one document")?;
            }
        }
        values.shrink_to_fit();
        Ok(Document { lines, items, ..Document::of(values) })
    }

    fn map(&mut self, is_outer: bool) -> Result<Document, Fault> {
        let (mut map, mut lines, mut items) = (Map::new(), Lines::default(), Vec::new());
        let mut merged = BTreeSet::new();
        let mut add = |name: String, mut field: Document, line, is_merged: bool| {
            // Charts often render a key twice, and Kubernetes takes the last. A merge only fills in.
            let is_there = map.contains_key(&name);
            if is_merged && !is_there {
                merged.insert(name.clone());
            } else if !is_merged && is_there && !name.is_empty() && !merged.remove(&name) {
                lines.add_doubled(&name, line);
            }
            if !(is_merged && is_there) {
                field.lines.own = line;
                lines.add(&name, std::mem::take(&mut field.lines));
                if is_outer && name == "items" {
                    items = if field.body.is_array() { field.take_items() } else { Vec::new() };
                }
                map.insert(name, field.into_body().into_value());
            }
            lines.count()
        };
        loop {
            let token = self.tokens.next()?;
            let line = self.tokens.line;
            let name = match token {
                Token::Scalar(text, Form::Plain) if text == "<<" => {
                    for (name, value) in self.merged()? {
                        self.at_most(
                            add(name, Document::of(value), line, true),
                            "fields in one document",
                        )?;
                    }
                    continue;
                }
                Token::Scalar(text, _) => text.into_owned(),
                Token::End => break,
                // No manifest has a list or a map for a key.
                other => self.node_from(other, false).map(|_| String::new())?,
            };
            let field = self.node(is_outer && name == "items")?.unwrap_or_default();
            self.at_most(add(name, field, line, false), "fields in one document")?;
        }
        let body = if is_outer { Body::packed(map.into()) } else { Value::from(map).into() };
        Ok(Document { body, lines: if is_outer { lines.sorted() } else { lines }, items })
    }

    /// The fields that the value of a merge key brings, those that win first.
    fn merged(&mut self) -> Result<Vec<(String, Value)>, Fault> {
        let sources = match self.node(false)?.unwrap_or_default().body.into_value() {
            Value::Array(sources) => sources,
            source => vec![source],
        };
        let mut fields = Vec::new();
        for source in sources {
            match source {
                Value::Object(more) => fields.extend(more),
                Value::Null => {}
                _ => return Err(self.tokens.fault("a merge key takes a map, or a list of maps")),
            }
        }
        Ok(fields)
    }

    fn at_most(&self, count: usize, what: &str) -> Result<(), Fault> {
        if count > MOST_FIELDS {
            Err(self.tokens.fault(format!("there are more than {MOST_FIELDS} {what}")))
        } else {
            Ok(())
        }
    }
}

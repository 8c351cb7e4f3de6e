//! Parses YAML and JSON within limits, and says in plain words why it cannot.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use crate::Error;
use crate::document::{Document, read_all};
use crate::error::without_place;
use crate::tokens::Fault;

/// The documents that are not empty.
pub(super) fn documents(text: &str, file: &str, is_outer: bool) -> Result<Vec<Document>, Error> {
    let text = without_marks(text);
    #[cfg(not(target_arch = "wasm32"))]
    if let Some(documents) = crate::pieces::read_side_by_side(&text, is_outer) {
        return Ok(documents);
    }
    let error = match read_all(&text, is_outer) {
        Ok(documents) => return Ok(documents),
        Err(error) => error,
    };
    // JSON values may follow each other with no `---`.
    let mut stream = serde_json::Deserializer::from_str(&text).into_iter::<IgnoredAny>();
    let (mut documents, mut start, mut above) = (Vec::new(), 0, 0);
    while text[start..].trim_start().starts_with(['{', '[']) {
        match stream.next() {
            Some(Err(error)) if start > 0 => {
                return Err(Error::new(file, Some(error.line() as u64), without_place(&error)));
            }
            Some(Ok(_)) => {}
            _ => break,
        }
        let value = &text[start..stream.byte_offset()];
        for mut document in
            read_all(value, is_outer).map_err(|error| explained(&error, file, above))?
        {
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
    if !text.is_ascii() && text.contains(WITHIN) {
        text.replace(WITHIN, "\n").into()
    } else {
        text.into()
    }
}

/// `above` is the number of lines before the text that was parsed.
fn explained(fault: &Fault, file: &str, above: u64) -> Error {
    Error::new(file, Some(fault.line + above), &fault.cause)
}

//! From the bytes of a file to its text.

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8};

/// The first would pass for UTF-16's mark.
const UTF_32_MARKS: [[u8; 4]; 2] = [[0xff, 0xfe, 0, 0], [0, 0, 0xfe, 0xff]];

/// UTF-8, or UTF-16 with a byte order mark as PowerShell's `>` writes it: what kustomize reads too. The mark is
/// dropped. Stray bytes, as in a Latin-1 comment, are replaced.
pub fn decode(bytes: Vec<u8>) -> Result<String> {
    ensure!(
        !UTF_32_MARKS.iter().any(|mark| bytes.starts_with(mark)),
        "it is UTF-32, which kustomize and Flux cannot read; save it as UTF-8"
    );
    let text = match String::from_utf8(bytes) {
        // Most files need no copy.
        Ok(text) if Encoding::for_bom(text.as_bytes()).is_none() => text,
        Ok(text) => UTF_8.decode(text.as_bytes()).0.into_owned(),
        Err(error) => UTF_8.decode(error.as_bytes()).0.into_owned(),
    };
    ensure!(!text.contains('\0'), "it is not a text file in UTF-8, or in UTF-16 with a byte order mark");
    Ok(text)
}

/// Whether it is UTF-16 with a byte order mark, which helm does not read everywhere.
pub fn is_wide(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// As UTF-8 if it is wide text, and otherwise as it is.
pub fn narrowed(bytes: Vec<u8>) -> Vec<u8> {
    if !is_wide(&bytes) {
        return bytes;
    }
    decode(bytes.clone()).map_or(bytes, String::into_bytes)
}

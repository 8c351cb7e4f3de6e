//! From the bytes of a file to its text.

use anyhow::{Result, ensure};

const BOM: char = '\u{feff}';

/// UTF-8, the UTF-16 that PowerShell's `>` writes, or UTF-32, told apart as YAML says: by a byte order mark, which is
/// dropped, or by where the zeros of the first character are. Stray bytes, as in a Latin-1 comment, are replaced.
pub fn decode(bytes: Vec<u8>) -> Result<String> {
    let mut text = match bytes[..] {
        [0xff, 0xfe, 0, 0, ..] | [b'\t'..=b'~', 0, 0, 0, ..] => utf32(&bytes, u32::from_le_bytes),
        [0, 0, 0xfe, 0xff, ..] | [0, 0, 0, b'\t'..=b'~', ..] => utf32(&bytes, u32::from_be_bytes),
        [0xff, 0xfe, ..] | [b'\t'..=b'~', 0, ..] => utf16(&bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, b'\t'..=b'~', ..] => utf16(&bytes, u16::from_be_bytes),
        _ => String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    };
    ensure!(!text.contains('\0'), "it is not a text file");
    text.drain(..text.len() - text.trim_start_matches(BOM).len());
    Ok(text)
}

/// Whether it is UTF-16 or UTF-32 with a byte order mark, which helm and kustomize do not read.
pub fn is_wide(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 0, 0xfe, 0xff, ..])
}

/// As UTF-8 if it is wide text, and otherwise as it is.
pub fn narrowed(bytes: Vec<u8>) -> Vec<u8> {
    is_wide(&bytes).then(|| decode(bytes.clone()).ok()).flatten().map_or(bytes, String::into_bytes)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = bytes.as_chunks().0.iter().map(|&pair| unit(pair));
    char::decode_utf16(units).map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> String {
    bytes.as_chunks().0.iter().map(|&four| char::from_u32(unit(four)).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

//! From the bytes of a file to its text, and back to the same bytes after an edit.

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE};

/// The first would pass for UTF-16's mark.
const UTF_32_MARKS: [[u8; 4]; 2] = [[0xff, 0xfe, 0, 0], [0, 0, 0xfe, 0xff]];
/// A byte that is not UTF-8 goes through an edit as this private character plus its value.
const STRAY_BYTES: u32 = 0x10_fe00;

/// UTF-8, or UTF-16 with a byte order mark as PowerShell's `>` writes it: what kustomize reads too. The mark is
/// dropped. Stray bytes, as in a Latin-1 comment, are replaced.
pub fn decode(bytes: &[u8]) -> Result<String> {
    ensure!(
        !UTF_32_MARKS.iter().any(|mark| bytes.starts_with(mark)),
        "it is UTF-32, which kustomize cannot read; save it as UTF-8"
    );
    let (text, ..) = UTF_8.decode(bytes);
    ensure!(
        !text.contains('\0'),
        "it is not a text file in UTF-8, or in UTF-16 with a byte order mark"
    );
    Ok(text.into_owned())
}

/// Whether it is UTF-16 with a byte order mark, which helm does not read everywhere.
pub fn is_wide(bytes: &[u8]) -> bool {
    Spelling::of(bytes).encoding != UTF_8
}

/// As UTF-8 if it is wide text, and otherwise as it is.
pub fn narrowed(bytes: Vec<u8>) -> Vec<u8> {
    if !is_wide(&bytes) {
        return bytes;
    }
    decode(&bytes).map_or(bytes, String::into_bytes)
}

/// How a file spells its text: its encoding, and the byte order mark that says so.
#[derive(Clone)]
pub struct Spelling {
    encoding: &'static Encoding,
    mark: Vec<u8>,
}

impl Spelling {
    fn of(bytes: &[u8]) -> Self {
        let (encoding, length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        Self { encoding, mark: bytes[..length].to_vec() }
    }

    /// Like [`decode`], but it is an error unless [`Self::encode`] gives the very bytes back.
    pub fn decode_to_edit(bytes: &[u8]) -> Result<(String, Self)> {
        let (mut text, spelling) = (decode(bytes)?, Self::of(bytes));
        if spelling.encoding == UTF_8 && text.contains(char::REPLACEMENT_CHARACTER) {
            let stray = |&byte: &u8| char::from_u32(STRAY_BYTES + u32::from(byte));
            let chunks = bytes[spelling.mark.len()..].utf8_chunks();
            text = chunks
                .flat_map(|one| one.valid().chars().chain(one.invalid().iter().filter_map(stray)))
                .collect();
        }
        let name = spelling.encoding.name();
        ensure!(
            spelling.encode(&text) == bytes,
            "it holds bytes that would not survive an edit as {name}"
        );
        Ok((text, spelling))
    }

    /// encoding_rs does not write UTF-16.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let mut bytes = self.mark.clone();
        if self.encoding != UTF_8 {
            let unit = if self.encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
            bytes.extend(text.encode_utf16().flat_map(unit));
            return bytes;
        }
        for character in text.chars() {
            match u8::try_from(u32::from(character).wrapping_sub(STRAY_BYTES)) {
                Ok(stray) => bytes.push(stray),
                Err(_) => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::Spelling;

    #[test]
    fn what_would_not_come_back_is_refused_with_the_cause() {
        for (bytes, cause) in [
            (&b"\xff\xfea\0\x00\xd8"[..], "would not survive an edit as UTF-16LE"),
            (b"\xfe\xff\0a\0", "would not survive an edit as UTF-16BE"),
            (b"\xff\xfe\0\0a\0\0\0", "it is UTF-32"),
            (b"a\0b\0", "not a text file"),
            ("# \u{10fee9}".as_bytes(), "would not survive an edit as UTF-8"),
        ] {
            assert!(
                Spelling::decode_to_edit(bytes)
                    .is_err_and(|error| error.to_string().contains(cause)),
                "{cause}"
            );
        }
    }
}

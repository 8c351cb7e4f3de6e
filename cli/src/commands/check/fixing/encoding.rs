//! From a file's bytes to a text that can be edited, and back to the same bytes.

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE};

/// A byte that is not UTF-8, as in a Latin-1 comment, travels as this private character plus its value.
const STRAY_BYTES: u32 = 0x10_fe00;

/// UTF-8, unless a byte order mark says UTF-16.
pub fn of(bytes: &[u8]) -> &'static Encoding {
    Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding)
}

/// The text, with its byte order mark. It is an error unless [`encode`] gives the bytes back.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let encoding = of(bytes);
    let text = match encoding.decode_without_bom_handling_and_without_replacement(bytes) {
        None if encoding == UTF_8 => with_stray_bytes(bytes),
        text => text.with_context(|| format!("it is not valid {}", encoding.name()))?.into_owned(),
    };
    ensure!(!text.contains('\0'), "it is not UTF-8, or UTF-16 with a byte order mark");
    ensure!(encode(&text, encoding) == bytes, "it holds private-use characters that would not survive an edit");
    Ok(text)
}

fn with_stray_bytes(bytes: &[u8]) -> String {
    let stray = |&byte: &u8| char::from_u32(STRAY_BYTES + u32::from(byte));
    bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().filter_map(stray))).collect()
}

/// encoding_rs does not write UTF-16.
pub fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding != UTF_8 {
        let unit = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
        return text.encode_utf16().flat_map(unit).collect();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match u8::try_from(u32::from(character).wrapping_sub(STRAY_BYTES)) {
            Ok(stray) => bytes.push(stray),
            Err(_) => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_would_not_come_back_is_refused_with_the_cause() {
        for (bytes, cause) in [
            (&b"\xff\xfea\0\x00\xd8"[..], "not valid UTF-16LE"),
            (b"\xfe\xff\0a\0", "not valid UTF-16BE"),
            (b"\xff\xfe\0\0a\0\0\0", "not UTF-8, or UTF-16"),
            (b"a\0b\0", "not UTF-8, or UTF-16"),
            ("# \u{10fee9}".as_bytes(), "would not survive"),
        ] {
            assert!(super::decode(bytes).is_err_and(|error| error.to_string().contains(cause)), "{cause}");
        }
    }
}

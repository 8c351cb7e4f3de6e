//! Reads files so that they can be written back byte for byte, and replaces them atomically.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;
use waitknot::fix::{Rewrite, Sources};

/// A byte that is not UTF-8, as in a Latin-1 comment, travels as this private character plus its value.
const STRAY_BYTES: u32 = 0x10_fe00;

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Utf8,
    Utf16 { is_big_endian: bool },
}

pub struct Disk {
    /// A patch is lines of bytes, which UTF-16 is not.
    is_for_a_patch: bool,
    encodings: RefCell<HashMap<String, Encoding>>,
}

/// One file's bytes, before and after.
pub struct Replacement {
    /// With no symbolic link in it, so that links stay links.
    pub path: PathBuf,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

impl Disk {
    pub fn new(is_for_a_patch: bool) -> Self {
        Self { is_for_a_patch, encodings: RefCell::default() }
    }

    pub fn replacement(&self, rewrite: &Rewrite) -> Result<Replacement> {
        let encoding = self.encodings.borrow().get(&rewrite.file).copied().unwrap_or(Encoding::Utf8);
        let path = fs::canonicalize(&rewrite.file).with_context(|| rewrite.file.clone())?;
        Ok(Replacement { path, old: encoding.encode(&rewrite.old), new: encoding.encode(&rewrite.new) })
    }

    fn text(&self, file: &str) -> Result<String> {
        ensure!(Path::new(file).is_file(), "it is not a file, so there is nothing to patch");
        let bytes = fs::read(file)?;
        let encoding = Encoding::of(&bytes);
        let text = encoding.decode(&bytes);
        ensure!(encoding.encode(&text) == bytes, "its encoding would not survive an edit");
        if self.is_for_a_patch {
            ensure!(encoding == Encoding::Utf8, "a patch cannot hold UTF-16; --fix can change the file");
        } else {
            ensure!(!fs::metadata(file)?.permissions().readonly(), "it is read-only");
        }
        self.encodings.borrow_mut().insert(file.to_owned(), encoding);
        Ok(text)
    }
}

impl Sources for Disk {
    fn read(&self, file: &str) -> Result<String, String> {
        self.text(file).map_err(|error| error.to_string())
    }

    fn identify(&self, file: &str) -> String {
        fs::canonicalize(file).map_or_else(|_| file.to_owned(), |real| real.to_string_lossy().into_owned())
    }
}

impl Encoding {
    fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0xff, 0xfe, ..] => Self::Utf16 { is_big_endian: false },
            [0xfe, 0xff, ..] => Self::Utf16 { is_big_endian: true },
            _ => Self::Utf8,
        }
    }

    fn decode(self, bytes: &[u8]) -> String {
        let Self::Utf16 { is_big_endian } = self else {
            let stray = |&byte: &u8| char::from_u32(STRAY_BYTES + u32::from(byte));
            let chunks = bytes.utf8_chunks();
            return chunks
                .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().filter_map(stray)))
                .collect();
        };
        let unit = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    }

    fn encode(self, text: &str) -> Vec<u8> {
        if let Self::Utf16 { is_big_endian } = self {
            return text
                .encode_utf16()
                .flat_map(if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes })
                .collect();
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
}

impl Replacement {
    pub fn reversed(self) -> Self {
        Self { path: self.path, old: self.new, new: self.old }
    }

    /// The new bytes in a hidden file beside the old one, with its owner and mode.
    fn stage(&self) -> Result<NamedTempFile> {
        let metadata = fs::metadata(&self.path)?;
        let mut staged =
            NamedTempFile::with_prefix_in(".waitknot-", self.path.parent().context("it is in no folder")?)?;
        staged.write_all(&self.new)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away; others keep at least its group.
            let _ = fchown(&staged, Some(metadata.uid()), Some(metadata.gid()))
                .or_else(|_| fchown(&staged, None, Some(metadata.gid())));
        }
        staged.as_file().set_permissions(metadata.permissions())?;
        staged.as_file().sync_all()?;
        ensure!(fs::read(&self.path)? == self.old, "it has changed since it was read");
        Ok(staged)
    }
}

/// No file is replaced until all are ready to be.
pub fn replace(replacements: &[Replacement]) -> Result<()> {
    let failed = |one: &Replacement| format!("cannot write {}", one.path.display());
    // Closed at once, since there may be more of them than a process can hold open.
    let stage = |one: &Replacement| one.stage().map(NamedTempFile::into_temp_path).with_context(|| failed(one));
    let staged: Vec<_> = replacements.iter().map(stage).collect::<Result<_>>()?;
    staged
        .into_iter()
        .zip(replacements)
        .try_for_each(|(staged, one)| staged.persist(&one.path).with_context(|| failed(one)))
}

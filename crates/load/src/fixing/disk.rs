//! The user's files as the planner sees them: which may be edited, and with what text.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use waitknot::fix::{Rewrite, Sources};

use super::writing::Replacement;
use crate::encoding::{Spelling, is_wide};

/// Why a file, or a part of it, is left alone.
#[derive(Clone)]
pub struct Refusal {
    /// With no symbolic link in it.
    pub path: PathBuf,
    /// The bytes of its text, unless it is all of it.
    pub part: Option<Range<usize>>,
    pub cause: String,
}

#[derive(Default)]
pub struct Disk {
    /// A patch is lines of bytes, which UTF-16 is not.
    is_for_a_patch: bool,
    /// Why no file may be edited.
    pub refusal_of_all: Option<String>,
    refusals: HashMap<PathBuf, Vec<Refusal>>,
    spellings: RefCell<HashMap<String, Spelling>>,
}

impl Disk {
    pub fn new(is_for_a_patch: bool) -> Self {
        Self { is_for_a_patch, ..Self::default() }
    }

    pub fn refuse(&mut self, refusal: Refusal) {
        self.refusals.entry(refusal.path.clone()).or_default().push(refusal);
    }

    pub fn replacement(&self, rewrite: &Rewrite) -> Result<Replacement> {
        let spelling = self
            .spellings
            .borrow()
            .get(&rewrite.file)
            .cloned()
            .context("a file was edited unread")?;
        let path = fs::canonicalize(&rewrite.file).with_context(|| rewrite.file.clone())?;
        let [old, new] = [&rewrite.old, &rewrite.new].map(|text| spelling.encode(text));
        Ok(Replacement { path, old, new })
    }

    fn text(&self, file: &str) -> Result<String> {
        ensure!(Path::new(file).is_file(), "it is not a file, so there is nothing to patch");
        if let Some(cause) = &self.refusal_of_all {
            bail!("{cause}");
        }
        let bytes = fs::read(file)?;
        let (text, spelling) = Spelling::decode_to_edit(&bytes)?;
        if self.is_for_a_patch {
            ensure!(!is_wide(&bytes), "a patch cannot hold UTF-16; --fix can edit the file");
        } else {
            ensure!(!fs::metadata(file)?.permissions().readonly(), "it is read-only");
        }
        self.spellings.borrow_mut().insert(file.to_owned(), spelling);
        Ok(text)
    }
}

impl Sources for Disk {
    fn read(&self, file: &str) -> Result<String, String> {
        self.text(file).map_err(|error| error.to_string())
    }

    fn identify(&self, file: &str) -> String {
        fs::canonicalize(file)
            .map_or_else(|_| file.to_owned(), |real| real.to_string_lossy().into_owned())
    }

    fn refusal(&self, file: &str, bytes: Range<usize>) -> Option<String> {
        if self.refusals.is_empty() {
            return None;
        }
        let overlaps = |part: &Range<usize>| part.start < bytes.end && bytes.start < part.end;
        let refusals = self.refusals.get(&fs::canonicalize(file).ok()?)?;
        Some(
            refusals
                .iter()
                .find(|refusal| refusal.part.as_ref().is_none_or(overlaps))?
                .cause
                .clone(),
        )
    }
}

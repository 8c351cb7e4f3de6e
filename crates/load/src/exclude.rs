//! `exclude`: the files and folders that the user wants left unread.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use waitknot::{Gap, GapKind};

/// The patterns of `exclude`. By default there are none.
#[derive(Clone, Default)]
pub struct Exclusions {
    patterns: Option<Gitignore>,
    /// The paths on the command line, which are read whatever the patterns say of them.
    named: Vec<PathBuf>,
}

impl Exclusions {
    /// The patterns are as in a `.gitignore` in the folder `top`.
    pub fn new(top: &Path, patterns: &[String], named: &[PathBuf]) -> Result<Self> {
        if patterns.is_empty() {
            return Ok(Self::default());
        }
        let refused = |error| anyhow!("exclude: {error}");
        let mut builder = GitignoreBuilder::new(real(top));
        for pattern in patterns {
            builder.add_line(None, pattern).map_err(refused)?;
        }
        let named = named.iter().map(|path| real(path)).collect();
        Ok(Self { patterns: Some(builder.build().map_err(refused)?), named })
    }

    /// Whether a pattern matches the path, or a folder around it.
    pub fn holds(&self, path: &Path) -> bool {
        let Some(patterns) = &self.patterns else { return false };
        let is_named = |part: &Path| self.named.iter().any(|named| named.starts_with(part));
        let is_matched = |path: PathBuf| {
            path.ancestors().take_while(|part| !is_named(part)).any(|part| {
                // Outside the top, only a pattern without a slash can match.
                let name = Path::new(part.file_name().unwrap_or_default());
                patterns
                    .matched(part.strip_prefix(patterns.path()).unwrap_or(name), !part.is_file())
                    .is_ignore()
            })
        };
        is_matched(real(path))
            || (path.is_symlink() && in_real_folder(path).is_some_and(is_matched))
    }

    pub(crate) fn gap(name: &str) -> Gap {
        Gap::new(GapKind::Excluded, format!("{name} is excluded"))
    }
}

/// What does not exist keeps its name, so that it can be excluded too.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().ok().or_else(|| in_real_folder(path)).unwrap_or_else(|| path.to_owned())
}

/// A link itself, and not what it leads to.
fn in_real_folder(path: &Path) -> Option<PathBuf> {
    Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

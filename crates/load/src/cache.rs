//! Files in the user's cache folder, each by the hash of its key.
//!
//! A file starts with the hash of the rest, so that a damaged one is as good as none. It is moved into place whole,
//! since other runs share the folder.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use ring::digest::{SHA256, SHA256_OUTPUT_LEN, digest};

use crate::cleanup::Temporary;

pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// `None` for a user without a home.
    pub fn of(part: &str) -> Option<Self> {
        let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let top = chosen
            .filter(|folder| folder.is_absolute())
            .or_else(|| Some(env::home_dir()?.join(".cache")));
        Some(Self { folder: top?.join("waitknot").join(part) })
    }

    fn file(&self, key: &str) -> PathBuf {
        let hash = digest(&SHA256, key.as_bytes());
        self.folder.join(hash.as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    }

    pub fn read(&self, key: &str) -> Option<Vec<u8>> {
        let stored = fs::read(self.file(key)).ok()?;
        let (hash, content) = stored.split_at_checked(SHA256_OUTPUT_LEN)?;
        (digest(&SHA256, content).as_ref() == hash).then(|| content.to_vec())
    }

    pub fn write(&self, key: &str, content: &[u8]) -> Result<()> {
        let mut folders = fs::DirBuilder::new();
        folders.recursive(true);
        // Private charts and repositories are kept here.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        let write = || {
            folders.create(&self.folder)?;
            let scratch = Temporary::folder_in(&self.folder)?;
            scratch.write("new", [digest(&SHA256, content).as_ref(), content].concat())?;
            fs::rename(scratch.path().join("new"), self.file(key))
        };
        write().with_context(|| format!("cannot write to {}", self.folder.display()))
    }
}

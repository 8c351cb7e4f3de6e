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

    fn file(&self, key: &[u8]) -> PathBuf {
        let hash = digest(&SHA256, key);
        self.folder.join(hash.as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    }

    pub fn read(&self, key: &[u8]) -> Option<Vec<u8>> {
        let stored = fs::read(self.file(key)).ok()?;
        let (hash, content) = stored.split_at_checked(SHA256_OUTPUT_LEN)?;
        (digest(&SHA256, content).as_ref() == hash).then(|| content.to_vec())
    }

    pub fn write(&self, key: &[u8], content: &[u8]) -> Result<()> {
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

    /// Removes the oldest files that are past this size in all.
    pub fn trim(&self, most_bytes: u64) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let described = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let mut files: Vec<_> = entries.filter_map(described).collect();
        files.sort();
        let mut bytes = 0;
        for (_, size, file) in files.into_iter().rev() {
            bytes += size;
            if bytes > most_bytes {
                // Another run may have removed it.
                let _ = fs::remove_file(file);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn trimming_keeps_the_newest() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let cache = Cache { folder: folder.path().to_owned() };
        for (age, key) in [(2, b"b"), (1, b"a"), (3, b"c")] {
            cache.write(key, &[0; 100])?;
            fs::File::open(cache.file(key))?.set_modified(UNIX_EPOCH + Duration::from_secs(age))?;
        }
        cache.trim(300);
        assert_eq!([b"a", b"b", b"c"].map(|key| cache.read(key).is_some()), [false, true, true]);
        Ok(())
    }
}

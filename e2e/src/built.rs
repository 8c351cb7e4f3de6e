//! Where the files under test are.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// The top of the repository.
pub fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// A file that `make build` leaves in `dist/`. Its absence is a failure, never a skip.
pub fn built(name: &str) -> Result<PathBuf> {
    let path = repository().join("dist").join(name);
    ensure!(path.is_file(), "dist/{name} is missing: run `make build`");
    Ok(path)
}

/// The folder of other projects' manifests, which are not ours to ship: `$WAITKNOT_SHARED`, or `../shared`.
pub fn shared() -> Option<PathBuf> {
    let folder = env::var_os("WAITKNOT_SHARED").unwrap_or_else(|| "../shared".into());
    Some(repository().join(folder)).filter(|folder| folder.is_dir())
}

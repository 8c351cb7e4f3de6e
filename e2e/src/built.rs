//! Where the files under test are.

use std::path::{Path, PathBuf};
use std::{env, fs};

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

/// The name of each policy module, such as `admission`: the folders of `policies/` that have a `metadata.yml`.
pub fn modules() -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(repository().join("policies"))? {
        let entry = entry?;
        if entry.path().join("metadata.yml").is_file() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

/// The folder of other projects' manifests, which are not ours to ship: `$WAITKNOT_SHARED`, or `../shared`.
pub fn shared() -> Option<PathBuf> {
    let folder = env::var_os("WAITKNOT_SHARED").unwrap_or_else(|| "../shared".into());
    Some(repository().join(folder)).filter(|folder| folder.is_dir())
}

//! Plain manifests: a file, a folder or standard input.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use waitknot::Object;

use super::encoding::decode;
use super::walk::{Again, is_visible, walk};

pub const STANDARD_INPUT: &str = "<stdin>";
const NO_FILE: &str = "it is not a regular file";
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// Of one file, or of what a program prints.
pub const MOST_BYTES: u64 = 512 << 20;
/// So much is enough to tell a text from a device or an archive.
const SAMPLE_BYTES: u64 = 4 << 10;

#[derive(Default)]
pub struct Manifests {
    pub objects: Vec<Object>,
    /// Files of a folder that could not be read, each with its line and cause.
    pub skipped: Vec<String>,
}

/// A file that is named must be readable. A folder may hold templates and other things that are not.
pub fn read(path: &Path) -> Result<Manifests> {
    if path == Path::new("-") {
        return Ok(Manifests { objects: read_standard_input()?, skipped: Vec::new() });
    }
    if !path.is_dir() {
        return Ok(Manifests { objects: read_file(path)?, skipped: Vec::new() });
    }
    let mut manifests = Manifests::default();
    for file in manifest_files(path) {
        match file.and_then(|file| read_file(&file)) {
            Ok(objects) => manifests.objects.extend(objects),
            Err(error) => manifests.skipped.push(format!("{error:#}")),
        }
    }
    match manifests.skipped.first() {
        Some(cause) if manifests.objects.is_empty() => Err(anyhow!("{cause}")),
        _ => Ok(manifests),
    }
}

/// The YAML and JSON files below a folder, by name, without hidden ones.
pub fn manifest_files(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    walk(folder, Again::Skip, is_visible).filter_map(|entry| manifest_in(entry).transpose())
}

/// The path of an entry of a folder, if it is a manifest. It is an error if one may have been missed.
pub fn manifest_in(entry: walkdir::Result<walkdir::DirEntry>) -> Result<Option<PathBuf>> {
    match entry {
        Ok(entry) if entry.file_type().is_dir() || !is_manifest(entry.path()) => Ok(None),
        Ok(entry) if entry.file_type().is_file() => Ok(Some(entry.into_path())),
        Ok(entry) => bail!("{}: {NO_FILE}", entry.path().display()),
        Err(error) => match error.path().zip(error.io_error()) {
            Some((path, _)) if error.depth() > 0 && !path.is_dir() && !is_manifest(path) => Ok(None),
            Some((path, cause)) => bail!("{}: {cause}", path.display()),
            None => bail!("{error}"),
        },
    }
}

pub fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

pub fn read_file(path: &Path) -> Result<Vec<Object>> {
    let name = path.strip_prefix(".").unwrap_or(path).display().to_string();
    Ok(waitknot::read_objects(&read_text(path)?, &name)?)
}

/// A path that the user named, which may be a pipe.
pub fn read_text(path: &Path) -> Result<String> {
    let read = || {
        let file = std::fs::File::open(path)?;
        check_size(file.metadata()?.len())?;
        read_all(file)
    };
    read().with_context(|| path.display().to_string())
}

/// A path that was found or referred to. Opening a pipe there might never end.
pub fn read_found_text(path: &Path) -> Result<String> {
    if path.exists() && !path.is_file() {
        return Err(anyhow!(NO_FILE).context(path.display().to_string()));
    }
    read_text(path)
}

fn read_standard_input() -> Result<Vec<Object>> {
    let text = read_all(std::io::stdin().lock()).context(STANDARD_INPUT)?;
    // Otherwise a failed `helm template` at the head of a pipe would pass the check.
    if text.trim().is_empty() {
        bail!("{STANDARD_INPUT}: it is empty; did the command before the pipe fail?");
    }
    Ok(waitknot::read_objects(&text, STANDARD_INPUT)?)
}

fn read_all(mut source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.by_ref().take(SAMPLE_BYTES).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == SAMPLE_BYTES {
        decode(bytes.clone())?;
        source.take(MOST_BYTES - SAMPLE_BYTES + 1).read_to_end(&mut bytes)?;
        check_size(bytes.len() as u64)?;
    }
    decode(bytes)
}

fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MOST_BYTES, "it is larger than {} MiB; split it into several files", MOST_BYTES >> 20);
    Ok(())
}

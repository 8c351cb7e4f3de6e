//! Plain manifests: a file, a folder or standard input.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use waitknot::Object;
use walkdir::WalkDir;

const STANDARD_INPUT: &str = "<stdin>";
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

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
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible);
    entries.filter_map(move |entry| match entry {
        Ok(entry) => (entry.file_type().is_file() && is_manifest(entry.path())).then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(anyhow!("{error}"))),
    })
}

pub fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

pub fn read_file(path: &Path) -> Result<Vec<Object>> {
    let name = path.strip_prefix(".").unwrap_or(path).display().to_string();
    Ok(waitknot::read_objects(&read_text(path)?, &name)?)
}

pub fn read_text(path: &Path) -> Result<String> {
    std::fs::read(path)
        .map_err(anyhow::Error::from)
        .and_then(|bytes| decode(&bytes))
        .with_context(|| path.display().to_string())
}

fn read_standard_input() -> Result<Vec<Object>> {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).context(STANDARD_INPUT)?;
    // Otherwise a failed `helm template` at the head of a pipe would pass the check.
    if bytes.is_empty() {
        bail!("{STANDARD_INPUT}: it is empty; did the command before the pipe fail?");
    }
    Ok(waitknot::read_objects(&decode(&bytes).context(STANDARD_INPUT)?, STANDARD_INPUT)?)
}

/// UTF-8, or the UTF-16 that PowerShell's `>` writes. Stray bytes, as in a Latin-1 comment, are replaced.
fn decode(bytes: &[u8]) -> Result<String> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks::<2>().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    if text.contains('\0') {
        bail!("it is not a text file");
    }
    Ok(text)
}

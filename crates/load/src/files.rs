//! Plain manifests: a file, a folder or standard input.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use waitknot::{Gap, GapKind, Object};

use super::encoding::decode;
use super::unparsed::Unparsed;
use super::walk::{Again, gap_of_link, is_visible, walk, walk_noting};
use super::{Exclusions, doubled, edited};

pub(crate) const STANDARD_INPUT: &str = "<stdin>";
const NO_FILE: &str = "it is not a regular file";
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// Of one file, or of what a program prints.
pub(crate) const MOST_BYTES: u64 = 512 << 20;
/// So much is enough to tell a text from a device or an archive.
const SAMPLE_BYTES: u64 = 4 << 10;

/// What a path holds, taken as it is written.
#[derive(Default)]
pub struct Manifests {
    /// In the order of their files.
    pub objects: Vec<Object>,
    /// What could not be read, each with its file, line and cause.
    pub gaps: Vec<Gap>,
}

impl Manifests {
    fn add(&mut self, read: Result<Vec<Object>>, gap: impl FnOnce(String) -> Gap) {
        match read {
            Ok(objects) => {
                let lost = objects.iter().filter_map(doubled::missing_separator);
                self.gaps.extend(lost.map(|message| Gap::new(GapKind::Invalid, message)));
                self.objects.extend(objects);
            }
            Err(error) => self.gaps.push(gap(format!("{error:#}"))),
        }
    }
}

/// A path that is named must exist. A folder may hold templates and other things that are no manifests.
pub fn read(path: &Path, exclusions: &Exclusions) -> Result<Manifests> {
    ensure_exists(path)?;
    let mut manifests = Manifests::default();
    if !path.is_dir() {
        let read =
            read_named(path).and_then(|text| Ok(waitknot::read_objects(&text, &name(path))?));
        manifests.add(read, |cause| Gap::new(GapKind::Invalid, cause));
        return Ok(manifests);
    }
    let mut excluded = Vec::new();
    let is_wanted = |entry: &walkdir::DirEntry| {
        let is_excluded = is_visible(entry) && exclusions.holds(entry.path());
        if is_excluded && (entry.file_type().is_dir() || is_manifest(entry.path())) {
            excluded.push(Exclusions::gap(&name(entry.path())));
        }
        is_visible(entry) && !is_excluded
    };
    let mut links = Vec::new();
    let leads_out =
        |link: &walkdir::DirEntry| links.extend(gap_of_link(link, &name(link.path()), exclusions));
    for entry in walk_noting(path, Again::Skip, is_wanted, leads_out) {
        if entry
            .as_ref()
            .is_err_and(|error| error.path().is_some_and(|path| exclusions.holds(path)))
        {
            continue;
        }
        match manifest_in(entry) {
            Ok(Some(file)) => {
                manifests.add(read_file(&file), |cause| Unparsed::of(&file).gap(&cause))
            }
            Ok(None) => {}
            Err(error) => manifests.gaps.push(Gap::new(GapKind::Unreadable, error.to_string())),
        }
    }
    manifests.gaps.extend(excluded.into_iter().chain(links));
    Ok(manifests)
}

/// A mistyped path is a mistake in the command, and not input that could not be read.
pub(crate) fn ensure_exists(path: &Path) -> Result<()> {
    if path != Path::new("-") {
        path.metadata().with_context(|| path.display().to_string())?;
    }
    Ok(())
}

/// How reports name a path from the command line.
pub(crate) fn name(path: &Path) -> String {
    if path == Path::new("-") {
        return STANDARD_INPUT.into();
    }
    path.strip_prefix(".")
        .ok()
        .filter(|rest| *rest != Path::new(""))
        .unwrap_or(path)
        .display()
        .to_string()
}

/// The YAML and JSON files below a folder, by name, without hidden ones.
pub(crate) fn manifest_files(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    walk(folder, Again::Skip, is_visible).filter_map(|entry| manifest_in(entry).transpose())
}

/// The path of an entry of a folder, if it is a manifest. It is an error if one may have been missed.
pub(crate) fn manifest_in(entry: walkdir::Result<walkdir::DirEntry>) -> Result<Option<PathBuf>> {
    match entry {
        Ok(entry) if entry.file_type().is_dir() || !is_manifest(entry.path()) => Ok(None),
        Ok(entry) if entry.file_type().is_file() => Ok(Some(entry.into_path())),
        Ok(entry) => bail!("{}: {NO_FILE}", entry.path().display()),
        Err(error) => match error.path().zip(error.io_error()) {
            Some((path, _)) if error.depth() > 0 && !path.is_dir() && !is_manifest(path) => {
                Ok(None)
            }
            Some((path, cause)) => bail!("{}: {cause}", path.display()),
            None => bail!("{error}"),
        },
    }
}

pub(crate) fn is_manifest(path: &Path) -> bool {
    path.extension()
        .is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

pub(crate) fn read_file(path: &Path) -> Result<Vec<Object>> {
    Ok(waitknot::read_objects(&read_text(path)?, &name(path))?)
}

/// A path that the user named, which may be a pipe.
pub fn read_text(path: &Path) -> Result<String> {
    let read = || {
        if let Some(bytes) = edited::bytes(path) {
            return decode(&bytes);
        }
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

/// A path on the command line, where `-` is standard input.
pub(crate) fn read_named(path: &Path) -> Result<String> {
    if path != Path::new("-") {
        return read_text(path);
    }
    let text = read_all(std::io::stdin().lock()).context(STANDARD_INPUT)?;
    // Otherwise a failed `helm template` at the head of a pipe would pass the check.
    if text.trim().is_empty() {
        bail!("{STANDARD_INPUT}: it is empty; did the command before the pipe fail?");
    }
    Ok(text)
}

fn read_all(mut source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.by_ref().take(SAMPLE_BYTES).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == SAMPLE_BYTES {
        decode(&bytes)?;
        source.take(MOST_BYTES - SAMPLE_BYTES + 1).read_to_end(&mut bytes)?;
        check_size(bytes.len() as u64)?;
    }
    decode(&bytes)
}

fn check_size(bytes: u64) -> Result<()> {
    ensure!(
        bytes <= MOST_BYTES,
        "it is larger than {} MiB; split it into several files",
        MOST_BYTES >> 20
    );
    Ok(())
}

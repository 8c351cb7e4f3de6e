//! The files of a chart, from its folder or its archive.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Component, Path};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::GzDecoder;
use waitknot::Chart;

use crate::encoding::{decode, is_wide, narrowed};
use crate::walk::{Again, walk};

/// Helm's own limit on an unpacked chart.
const MOST_BYTES: u64 = 100 << 20;
const DEEPEST_ARCHIVE: usize = 8;
const ANALYSED: [&str; 6] = ["Chart.yaml", "values.yaml", "requirements.yaml", "templates", "charts", "crds"];

/// Contents by path within the chart. Packaged subcharts are unpacked in place.
type Files = BTreeMap<String, Vec<u8>>;

pub fn open(path: &Path) -> Result<Chart> {
    open_as(path, path)
}

/// Findings name its files as if it were at `shown`.
pub fn open_as(path: &Path, shown: &Path) -> Result<Chart> {
    let texts = read(path, false)?.into_iter().filter_map(|(name, bytes)| Some((name, decode(bytes).ok()?)));
    let shown = shown.strip_prefix(".").unwrap_or(shown).display().to_string();
    Ok(Chart::new(&shown, texts.collect())?)
}

pub fn has_wide_text(path: &Path) -> Result<bool> {
    Ok(read(path, false)?.values().any(|bytes| is_wide(bytes)))
}

/// Writes the whole chart into a folder, unpacked and in UTF-8.
pub fn copy(path: &Path, folder: &Path) -> Result<()> {
    for (name, bytes) in read(path, true)? {
        let file = folder.join(name);
        std::fs::create_dir_all(file.parent().unwrap_or(folder))?;
        std::fs::write(file, narrowed(bytes))?;
    }
    Ok(())
}

/// A chart may be a repository's root, so the files that only `.Files` reads are left out unless `is_whole`.
fn read(path: &Path, is_whole: bool) -> Result<Files> {
    let mut reader = Reader { files: Files::new(), room: MOST_BYTES };
    let outcome = match path.is_dir() {
        true => reader.add_folder(path, is_whole),
        false => std::fs::File::open(path).map_err(Into::into).and_then(|mut file| reader.unpack(&mut file, "", 0)),
    };
    outcome.with_context(|| path.display().to_string())?;
    Ok(reader.files)
}

struct Reader {
    files: Files,
    room: u64,
}

impl Reader {
    fn add_folder(&mut self, folder: &Path, is_whole: bool) -> Result<()> {
        let is_wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() != 1 || ANALYSED.contains(&&*name) || (is_whole && name != ".git")
        };
        for entry in walk(folder, Again::Enter, is_wanted) {
            // Helm reports what it cannot read, unless .helmignore excuses it.
            let Ok(entry) = entry else { continue };
            let name = slashed(entry.path().strip_prefix(folder)?).unwrap_or_default();
            if entry.file_type().is_file() {
                let mut file = std::fs::File::open(entry.path()).with_context(|| name.clone())?;
                self.add(name, &mut file, 0)?;
            }
        }
        Ok(())
    }

    fn unpack(&mut self, packed: &mut dyn Read, into: &str, depth: usize) -> Result<()> {
        let mut inflated = GzDecoder::new(packed).take(self.room);
        let outcome = self.add_archive(&mut inflated, into, depth);
        // An archive that is cut off at the limit would pass for a corrupt one.
        ensure!(inflated.limit() > 0, too_large());
        outcome
    }

    fn add_archive(&mut self, archive: &mut dyn Read, into: &str, depth: usize) -> Result<()> {
        const NO_CHART: &str = "it is not a packaged chart";
        for entry in tar::Archive::new(archive).entries().context(NO_CHART)? {
            let mut entry = entry.context(NO_CHART)?;
            let Some(path) = slashed(&entry.path()?) else { bail!("it holds a path that leaves the chart") };
            // Everything lies in one folder, named after the chart.
            if let Some((_, name)) = path.split_once('/').filter(|_| entry.header().entry_type().is_file()) {
                self.add(format!("{into}{name}"), &mut entry, depth)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, name: String, content: &mut dyn Read, depth: usize) -> Result<()> {
        let is_in_charts = name.rsplit('/').nth(1) == Some("charts");
        if let Some(folder) = name.strip_suffix(".tgz").filter(|_| is_in_charts && depth < DEEPEST_ARCHIVE) {
            return self.unpack(content, &format!("{folder}/"), depth + 1).with_context(|| name.clone());
        }
        let mut bytes = Vec::new();
        let size = content.take(self.room).read_to_end(&mut bytes).with_context(|| name.clone())?;
        self.room -= size as u64;
        ensure!(self.room > 0, too_large());
        self.files.insert(name, bytes);
        Ok(())
    }
}

fn too_large() -> String {
    format!("it unpacks to more than {} MiB", MOST_BYTES >> 20)
}

/// A relative path that stays inside its root, with forward slashes.
fn slashed(path: &Path) -> Option<String> {
    let parts = path.components().filter(|part| *part != Component::CurDir).map(|part| match part {
        Component::Normal(name) => Some(name.to_string_lossy()),
        _ => None,
    });
    Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
}

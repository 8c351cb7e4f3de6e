//! The files of a chart, from its folder or its archive.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::GzDecoder;
use ignore::gitignore::Gitignore;
use waitknot::{Chart, Gap, GapKind};

use super::{Failure, schema};
use crate::cleanup::Temporary;
use crate::edited;
use crate::encoding::{decode, is_wide, narrowed};
use crate::walk::{Again, Checkout, walk_within};

/// Helm's own limit on an unpacked chart.
pub const MOST_BYTES: u64 = 100 << 20;
/// What a file counts for beside its content, as in an archive.
pub const FILE_BYTES: u64 = 512;
const DEEPEST_ARCHIVE: usize = 8;
const ANALYSED: [&str; 7] = [
    "Chart.yaml",
    "values.yaml",
    schema::FILE_NAME,
    "requirements.yaml",
    "templates",
    "charts",
    "crds",
];

/// Contents by path within the chart. Packaged subcharts are unpacked in place.
type Files = BTreeMap<String, Vec<u8>>;

pub struct Package {
    pub path: PathBuf,
    /// Findings name its files as if it were here.
    pub shown: String,
    checkout: Checkout,
    /// A chart may be a repository's root, so the files that only `.Files` reads are not among these.
    files: Files,
    /// The links that lead out of the checkout, which helm would follow.
    links_out: Vec<String>,
    /// The schemas that helm must not see.
    unused_schemas: Vec<String>,
    /// What helm will not get of it.
    pub gaps: Vec<Gap>,
}

impl Package {
    pub fn open(path: &Path, shown: &Path, checkout: Checkout) -> Result<Self> {
        let shown = shown.strip_prefix(".").unwrap_or(shown).display().to_string();
        let Reader { files, links_out, .. } =
            read(path, &checkout, is_analysed).with_context(|| shown.clone())?;
        let (path, unused_schemas, gaps) = (path.to_owned(), Vec::new(), Vec::new());
        let mut package = Self { path, shown, checkout, files, links_out, unused_schemas, gaps };
        let is_used = package.is_used();
        for link in package.links_out.iter().filter(|link| is_used(link)) {
            let message =
                format!("{} leads out of the checkout, and was not read", package.name(link));
            // The rest would be another chart.
            ensure!(!is_analysed(link), Failure::unread(GapKind::Unreadable, message));
            package.gaps.push(Gap::new(GapKind::NotInInput, message));
        }
        let is_safe =
            |name: &String| package.text(name).is_some_and(|text| schema::is_self_contained(&text));
        package.unused_schemas = package.schemas().filter(|name| !is_safe(name)).collect();
        for name in &package.unused_schemas {
            let message = format!(
                "the values were not checked: {} is not a whole schema by itself",
                package.name(name)
            );
            package.gaps.push(Gap::new(GapKind::Remote, message));
        }
        Ok(package)
    }

    pub fn skip_schemas(&mut self) {
        self.unused_schemas = self.schemas().collect();
    }

    fn schemas(&self) -> impl Iterator<Item = String> {
        self.files.keys().filter(|name| name.rsplit('/').next() == Some(schema::FILE_NAME)).cloned()
    }

    fn name(&self, within: &str) -> String {
        Path::new(&self.shown).join(within).display().to_string()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        decode(self.files.get(name)?).ok()
    }

    pub fn texts(&self) -> impl Iterator<Item = (&String, String)> {
        self.files.keys().filter_map(|name| Some((name, self.text(name)?)))
    }

    pub fn chart(&self) -> Result<Chart> {
        let texts = self.texts().filter(|(name, _)| !name.ends_with(schema::FILE_NAME));
        Ok(Chart::new(&self.shown, texts.map(|(name, text)| (name.clone(), text)).collect())?)
    }

    /// Whether helm must not, or cannot, read it where it is.
    pub fn needs_copy(&self) -> bool {
        !self.links_out.is_empty()
            || !self.unused_schemas.is_empty()
            || self.files.values().any(|bytes| is_wide(bytes))
    }

    /// Writes the chart into a folder of `scratch`: unpacked, in UTF-8, and without what helm must not see.
    pub fn copy(&self, scratch: &Temporary, folder: &Path) -> Result<()> {
        for (name, bytes) in read(&self.path, &self.checkout, self.is_used())?.files {
            if !self.unused_schemas.contains(&name) {
                scratch
                    .write(folder.join(name), narrowed(bytes))
                    .context("cannot write to a temporary folder")?;
            }
        }
        Ok(())
    }

    /// Every file of the chart, or of its copy, that helm could read.
    pub fn all_files(&self, copy: Option<&Path>) -> Option<Files> {
        let read = match copy {
            Some(copy) => read(copy, &super::checkout_of(copy), |_| true),
            None => read(&self.path, &self.checkout, |_| true),
        };
        read.ok().filter(|read| read.links_out.is_empty()).map(|read| read.files)
    }

    /// Whether a file matters. `.helmignore` is close enough to Git's format to pass over a build's output.
    fn is_used(&self) -> impl Fn(&str) -> bool + use<> {
        let rules = self.path.join(".helmignore");
        let is_readable = self.checkout.holds(&rules) && rules.is_file();
        let ignored = if is_readable { Gitignore::new(rules).0 } else { Gitignore::empty() };
        move |name| {
            let is_ignored = name != ".helmignore"
                && ignored.matched_path_or_any_parents(name, false).is_ignore();
            is_analysed(name) || !is_ignored
        }
    }
}

fn is_analysed(name: &str) -> bool {
    name.split('/').next().is_some_and(|top| ANALYSED.contains(&top))
}

/// `is_wanted` chooses among the files of a folder.
fn read(path: &Path, checkout: &Checkout, is_wanted: impl Fn(&str) -> bool) -> Result<Reader> {
    let mut reader = Reader { files: Files::new(), links_out: Vec::new(), room: MOST_BYTES };
    if path.is_dir() {
        reader.add_folder(path, checkout, is_wanted)?;
    } else {
        reader.unpack(&mut std::fs::File::open(path)?, "", 0)?;
    }
    Ok(reader)
}

struct Reader {
    files: Files,
    links_out: Vec<String>,
    room: u64,
}

impl Reader {
    fn add_folder(
        &mut self,
        folder: &Path,
        checkout: &Checkout,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let name_of =
            |path: &Path| path.strip_prefix(folder).ok().and_then(slashed).unwrap_or_default();
        let mut links_out = Vec::new();
        let leads_out = |link: &walkdir::DirEntry| links_out.push(name_of(link.path()));
        for entry in walk_within(
            checkout.clone(),
            folder,
            Again::Enter,
            |entry| entry.file_name() != ".git",
            leads_out,
        ) {
            // Helm reports what it cannot read, unless .helmignore excuses it.
            let Ok(entry) = entry else { continue };
            let name = name_of(entry.path());
            if entry.file_type().is_file() && is_wanted(&name) {
                let mut file = edited::open(entry.path()).with_context(|| name.clone())?;
                self.add(name, &mut file, 0)?;
            }
        }
        self.links_out = links_out;
        Ok(())
    }

    fn unpack(&mut self, packed: &mut dyn Read, into: &str, depth: usize) -> Result<()> {
        let mut inflated = GzDecoder::new(packed).take(self.room);
        let outcome = self.add_archive(&mut inflated, into, depth);
        // An archive that is cut off at the limit would pass for a corrupt one.
        ensure!(inflated.limit() > 0, too_large());
        // What was passed over counts too.
        self.room = self.room.min(inflated.limit());
        outcome
    }

    fn add_archive(&mut self, archive: &mut dyn Read, into: &str, depth: usize) -> Result<()> {
        const NO_CHART: &str = "it is not a packaged chart";
        for entry in tar::Archive::new(archive).entries().context(NO_CHART)? {
            let mut entry = entry.context(NO_CHART)?;
            // Helm takes a backslash for a separator too.
            let path = entry.path()?.to_string_lossy().replace('\\', "/");
            let Some(path) = slashed(Path::new(&path)) else {
                bail!("it holds a path that leaves the chart")
            };
            // Everything lies in one folder, named after the chart.
            if let Some((_, name)) =
                path.split_once('/').filter(|_| entry.header().entry_type().is_file())
            {
                self.add(format!("{into}{name}"), &mut entry, depth)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, name: String, content: &mut dyn Read, depth: usize) -> Result<()> {
        let is_in_charts = name.rsplit('/').nth(1) == Some("charts");
        if let Some(folder) = name.strip_suffix(".tgz").filter(|_| is_in_charts) {
            let too_deep = format!("it has more than {DEEPEST_ARCHIVE} archives within each other");
            ensure!(depth < DEEPEST_ARCHIVE, Failure::unread(GapKind::Limit, too_deep));
            return self
                .unpack(content, &format!("{folder}/"), depth + 1)
                .with_context(|| name.clone());
        }
        let mut bytes = Vec::new();
        let size = content.take(self.room).read_to_end(&mut bytes).with_context(|| name.clone())?;
        self.room = self.room.saturating_sub(size as u64 + FILE_BYTES);
        ensure!(self.room > 0, too_large());
        self.files.insert(name, bytes);
        Ok(())
    }
}

pub fn too_large() -> Failure {
    Failure::unread(GapKind::Limit, format!("it unpacks to more than {} MiB", MOST_BYTES >> 20))
}

/// A relative path that stays inside its root, with forward slashes.
fn slashed(path: &Path) -> Option<String> {
    let parts =
        path.components().filter(|part| *part != Component::CurDir).map(|part| match part {
            Component::Normal(name) => Some(name.to_string_lossy()),
            _ => None,
        });
    Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
}

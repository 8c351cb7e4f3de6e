//! A chart with the dependencies that its `charts/` folder lacks.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::{Value, json};
use waitknot::GapKind;
use waitknot_object::Json;
use waitknot_object::json::scalar;

use super::fetch::Remote;
use super::{Failure, package};
use crate::cleanup::Temporary;
use crate::fetch::{Fetcher, versions};
use crate::repository::tree::walk;
use crate::walk::Checkout;
use crate::{edited, files};

/// This ends the copying when charts depend on each other.
const MAX_NESTING: usize = 4;
const COPY: &str = "chart";

/// A copy of a chart. An empty chart stands in for each dependency that could not be had.
pub struct Completed {
    scratch: Temporary,
    /// The `Chart.yaml` of each dependency that is a chart of the repository.
    pub used: Vec<PathBuf>,
    pub unread: Vec<Dependency>,
}

/// One that is somewhere else.
pub struct Dependency {
    /// As `Chart.yaml` has it, at the version of the lock file.
    pub entry: Value,
    /// The keys under which the values of the chart that needs it are.
    pub parents: Vec<String>,
}

impl Completed {
    pub fn of(chart: &Path, shown: &str, checkout: &Checkout, fetcher: &Fetcher) -> Result<Self> {
        let completed =
            Self { scratch: Temporary::folder()?, used: Vec::new(), unread: Vec::new() };
        let mut copier = Copier { completed, shown, checkout, fetcher, room: package::MOST_BYTES };
        copier.add(&chart.canonicalize()?, Path::new(COPY), &[])?;
        Ok(copier.completed)
    }

    pub fn path(&self) -> PathBuf {
        self.scratch.path().join(COPY)
    }

    pub fn drop_defaults(&self) -> Result<()> {
        Ok(self.scratch.write(Path::new(COPY).join("values.yaml"), "")?)
    }
}

impl Dependency {
    pub fn name(&self) -> &str {
        self.entry.text("name").unwrap_or_default()
    }

    /// Its part of a release's values, unless those switch it off.
    pub fn values<'v>(&self, all: &'v Value) -> Option<&'v Value> {
        let parent = self.parents.iter().fold(all, |values, key| &values[key]);
        let conditions = self.entry.text("condition").unwrap_or_default().split(',');
        let by_condition = conditions.filter_map(|path| parent.at(path.trim()).as_bool()).next();
        let by_tags = self.entry.strings("tags").filter_map(|tag| all["tags"][tag].as_bool()).max();
        let key = self.entry.text("alias").unwrap_or(self.name());
        by_condition.or(by_tags).unwrap_or(true).then(|| &parent[key])
    }
}

pub fn first_document(file: &Path) -> Value {
    let text = files::read_found_text(file).unwrap_or_default();
    waitknot::read_values(&text, "").ok().and_then(|all| all.into_iter().next()).unwrap_or_default()
}

/// The dependencies that `helm dependency build` would have to add.
pub fn lacking(chart: &Path) -> Vec<Value> {
    let listed = |names: [&str; 2]| names.map(|name| first_document(&chart.join(name)));
    let wanted = listed(["Chart.yaml", "requirements.yaml"]);
    let wanted: Vec<&Value> = wanted.iter().flat_map(|file| file.items("dependencies")).collect();
    if wanted.is_empty() {
        return Vec::new();
    }
    let locks = listed(["Chart.lock", "requirements.lock"]);
    let there: Vec<String> = walk(&chart.join("charts"), |entry| entry.depth() == 1)
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    let is_there = |name: &str| {
        let is_version =
            |rest: &str| rest.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
        there.iter().any(|file| {
            file == name
                || file
                    .strip_prefix(name)
                    .and_then(|rest| rest.strip_prefix('-'))
                    .is_some_and(is_version)
        })
    };
    let locked = |wanted: &Value| {
        let mut locks = locks.iter().flat_map(|lock| lock.items("dependencies"));
        let mut entry = wanted.clone();
        entry["version"] =
            locks.find(|one| one["name"] == wanted["name"]).unwrap_or(wanted)["version"].clone();
        entry
    };
    let is_lacking = |wanted: &&Value| {
        wanted.text("repository").and(wanted.text("name")).is_some_and(|name| !is_there(name))
    };
    wanted.into_iter().filter(is_lacking).map(locked).collect()
}

struct Copier<'a> {
    completed: Completed,
    shown: &'a str,
    checkout: &'a Checkout,
    fetcher: &'a Fetcher,
    room: u64,
}

impl Copier<'_> {
    fn add(&mut self, chart: &Path, copy: &Path, parents: &[String]) -> Result<()> {
        let files = walk(chart, |_| true).map(walkdir::DirEntry::into_path);
        for file in files.chain([chart.join(".helmignore")]).filter(|file| file.is_file()) {
            let within = file.strip_prefix(chart)?;
            if !self.checkout.holds(&file) {
                let name = Path::new(self.shown).join(within);
                bail!(Failure::unread(
                    GapKind::Unreadable,
                    format!("{} leads out of the checkout", name.display())
                ));
            }
            self.copy(&file, &copy.join(within))?;
        }
        for (index, entry) in lacking(chart).into_iter().enumerate() {
            let [name, url] =
                ["name", "repository"].map(|field| entry.text(field).unwrap_or_default());
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || c == '-');
            let target = copy.join("charts").join(if is_plain {
                name.to_owned()
            } else {
                index.to_string()
            });
            if let Some(path) = url.strip_prefix("file://") {
                if parents.len() == MAX_NESTING {
                    let message = format!("its dependencies nest more than {MAX_NESTING} deep");
                    bail!(Failure::unread(GapKind::Limit, message));
                }
                let folder = chart.join(path).canonicalize().ok();
                let Some(folder) = folder.filter(|folder| self.checkout.holds(folder)) else {
                    bail!(Failure::unread(
                        GapKind::NotInInput,
                        format!("its dependency {name} is not at {path}")
                    ));
                };
                self.completed.used.push(folder.join("Chart.yaml"));
                if !self.completed.scratch.path().join(&target).exists() {
                    let key = entry.text("alias").unwrap_or(name).to_owned();
                    self.add(&folder, &target, &[parents, &[key]].concat())?;
                }
                continue;
            }
            let version = scalar(&entry["version"]);
            match self.fetcher.get(&Remote::new(url, name, version.as_deref(), false)) {
                Ok(Some(archive)) => self.copy(&archive, &target.with_extension("tgz"))?,
                Err(gap) if gap.kind.is_failure() => bail!(Failure::Unread(gap)),
                Ok(None) | Err(_) => {
                    let version =
                        version.filter(|it| versions::is_exact(it)).unwrap_or("0.0.0".into());
                    let empty = json!({"apiVersion": "v2", "name": name, "version": version});
                    self.completed.scratch.write(target.join("Chart.yaml"), empty.to_string())?;
                    self.completed.unread.push(Dependency { entry, parents: parents.to_vec() });
                }
            }
        }
        Ok(())
    }

    fn copy(&mut self, source: &Path, target: &Path) -> Result<()> {
        let size = source.metadata()?.len() + package::FILE_BYTES;
        self.room = self.room.checked_sub(size).ok_or_else(package::too_large)?;
        Ok(self.completed.scratch.write(target, edited::read(source)?)?)
    }
}

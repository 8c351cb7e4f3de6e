//! Terraform modules and plans.

pub(crate) mod calls;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::IgnoredAny;
use waitknot::tools::terraform::{self, Files};
use waitknot::{Gap, GapKind, Install};
use walkdir::{DirEntry, WalkDir};

use crate::Exclusions;
use crate::files::{self, read_text};
use crate::walk::{Checkout, is_visible};

/// What is known of the modules beyond their files.
#[derive(Default)]
pub struct Options {
    /// Values for the root modules' variables, as Terraform's `-var-file`.
    pub var_files: Vec<PathBuf>,
    /// The output of `juju status --format json`.
    pub juju_status: Option<PathBuf>,
}

impl Options {
    /// A file that is named and missing is a mistake, whether or not a module turns up to use it.
    pub(crate) fn ensure_files(&self) -> Result<()> {
        for path in self.var_files.iter().chain(&self.juju_status) {
            let found = path.metadata().with_context(|| path.display().to_string())?;
            ensure!(!found.is_dir(), "{}: it is a folder", path.display());
        }
        Ok(())
    }
}

struct Disk<'a> {
    exclusions: &'a Exclusions,
    checkout: Checkout,
    /// The files of `--var-file`, which may be anywhere.
    named: &'a [String],
    /// Where the files that were asked for really are.
    read: RefCell<HashSet<PathBuf>>,
    /// What `file()` asked for outside the checkout. The evaluator takes it for unknown, and says nothing.
    outside: RefCell<BTreeSet<String>>,
}

impl Files for Disk<'_> {
    fn list(&self, folder: &str) -> Vec<String> {
        files_in(Path::new(if folder.is_empty() { "." } else { folder }), self.exclusions)
    }

    fn read(&self, path: &str) -> Result<String, String> {
        if !self.checkout.admits(Path::new(path)) && !self.named.iter().any(|named| named == path) {
            if !terraform::is_module_file(path) {
                self.outside.borrow_mut().insert(path.to_owned());
            }
            return Err("it is outside the checkout, and was not read".to_owned());
        }
        self.read.borrow_mut().extend(Path::new(path).canonicalize());
        files::read_found_text(Path::new(path)).map_err(|error| error.root_cause().to_string())
    }
}

/// Whether a folder has modules, and no manifest or chart outside of them.
pub(crate) fn is_mainly_terraform(folder: &Path, exclusions: &Exclusions) -> bool {
    let modules: HashSet<PathBuf> = module_folders(folder, exclusions).into_iter().collect();
    let is_loose = |file: &Path| {
        !file.ancestors().any(|around| modules.contains(around)) && !exclusions.holds(file)
    };
    let has_objects = |file: &Path| files::read_file(file).is_ok_and(|objects| !objects.is_empty());
    let holds_objects =
        |file: PathBuf| is_loose(&file) && (file.ends_with("Chart.yaml") || has_objects(&file));
    !modules.is_empty() && !files::manifest_files(folder).flatten().any(holds_objects)
}

/// Whether it is a module's file, or a folder with one somewhere below.
pub(crate) fn has_modules(path: &Path) -> bool {
    is_module_file(path) || !module_folders(path, &Exclusions::default()).is_empty()
}

/// Adds every root module at or below `path`. One that cannot be read is a gap, and hides no other.
/// Returns the files that the modules read, such as the manifests that they apply.
pub(crate) fn load_modules(
    path: &Path,
    options: &Options,
    exclusions: &Exclusions,
    install: &mut Install,
) -> HashSet<PathBuf> {
    let (named, folders) = match path.parent() {
        // Terraform reads whole folders.
        Some(folder) if !path.is_dir() => (folder, vec![folder.to_owned()]),
        _ => (path, module_folders(path, exclusions)),
    };
    let names = |paths: &[PathBuf]| paths.iter().map(|path| name(path)).collect::<Vec<_>>();
    let var_files = names(&options.var_files);
    let checkout =
        Checkout::around(if named.as_os_str().is_empty() { Path::new(".") } else { named });
    let disk = Disk {
        exclusions,
        checkout,
        named: &var_files,
        read: RefCell::default(),
        outside: RefCell::default(),
    };
    for error in
        terraform::add_roots(&disk, &names(&folders), Some(&name(named)), &var_files, install)
    {
        install.add_gap(Gap::new(GapKind::Invalid, error.to_string()));
    }
    for path in disk.outside.into_inner() {
        install.add_gap(Gap::new(
            GapKind::NotInInput,
            format!("{path} is outside the checkout, and was not read"),
        ));
    }
    disk.read.into_inner()
}

pub(crate) fn load_juju_status(options: &Options, install: &mut Install) -> Result<()> {
    if let Some(status) = &options.juju_status {
        terraform::add_juju_status(&read_text(status)?, &name(status), install)?;
    }
    Ok(())
}

/// Whether JSON that is no plan was written by Terraform all the same.
pub(crate) fn is_state(text: &str) -> bool {
    serde_json::from_str::<HashMap<String, IgnoredAny>>(text)
        .is_ok_and(|keys| keys.contains_key("terraform_version"))
}

/// A path as the library takes it.
pub fn name(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

pub(crate) fn is_module_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| terraform::is_module_file(&name.to_string_lossy()))
}

fn files_in(folder: &Path, exclusions: &Exclusions) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.path().is_file() && !exclusions.holds(&entry.path()))
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect()
}

/// The modules at and below a folder.
fn module_folders(top: &Path, exclusions: &Exclusions) -> Vec<PathBuf> {
    let is_searched = |entry: &DirEntry| {
        let is_folder = entry.file_type().is_dir() && entry.file_name() != "node_modules";
        entry.depth() == 0 || (is_folder && is_visible(entry) && !exclusions.holds(entry.path()))
    };
    let is_module = |folder: &PathBuf| {
        files_in(folder, exclusions).iter().any(|file| terraform::is_module_file(file))
    };
    WalkDir::new(top)
        .into_iter()
        .filter_entry(is_searched)
        .flatten()
        .map(DirEntry::into_path)
        .filter(is_module)
        .collect()
}

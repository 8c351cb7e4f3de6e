//! Terraform modules and plans.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use waitknot::Install;
use waitknot::terraform::{self, Files};
use walkdir::WalkDir;

use super::files::{self, read_text};
use super::walk::is_visible;

#[derive(clap::Args)]
#[group(id = "terraform")]
pub struct Options {
    /// Values for the root module's variables, as Terraform's -var-file; repeatable
    #[arg(long, value_name = "FILE", help_heading = "Terraform")]
    var_file: Vec<PathBuf>,
    /// The output of `juju status --format json`, to see whether a stall has happened
    #[arg(long, value_name = "FILE", help_heading = "Terraform")]
    juju_status: Option<PathBuf>,
}

struct Disk;

impl Files for Disk {
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(if folder.is_empty() { "." } else { folder }).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.path().is_file())
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect()
    }

    fn read(&self, path: &str) -> Result<String, String> {
        files::read_found_text(Path::new(path)).map_err(|error| error.root_cause().to_string())
    }
}

/// A module's folder or one of its files, a plan, or a folder that holds modules and no other manifests or charts.
pub fn is_terraform(path: &Path) -> bool {
    if !path.is_dir() {
        return is_module_file(path) || is_plan(path);
    }
    let modules = module_folders(path);
    let is_loose = |file: &Path| !modules.iter().any(|module| file.starts_with(module));
    let has_objects = |file: &Path| files::read_file(file).is_ok_and(|objects| !objects.is_empty());
    let holds_objects = |file: PathBuf| is_loose(&file) && (file.ends_with("Chart.yaml") || has_objects(&file));
    !modules.is_empty() && !files::manifest_files(path).flatten().any(holds_objects)
}

pub fn load(path: &Path, options: &Options, install: &mut Install) -> Result<()> {
    let folders = match path.parent() {
        _ if path.is_dir() => module_folders(path),
        // Terraform reads whole folders.
        Some(folder) if is_module_file(path) && path.is_file() => vec![folder.to_owned()],
        _ => {
            terraform::add_plan(&read_text(path)?, &name(path), install)?;
            Vec::new()
        }
    };
    let names = |paths: &[PathBuf]| paths.iter().map(|path| name(path)).collect::<Vec<_>>();
    terraform::add_modules(&Disk, &names(&folders), &names(&options.var_file), install)?;
    if let Some(status) = &options.juju_status {
        terraform::add_juju_status(&read_text(status)?, &name(status), install)?;
    }
    Ok(())
}

/// A path as the library takes it.
pub fn name(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn is_module_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| terraform::is_module_file(&name.to_string_lossy()))
}

fn is_plan(path: &Path) -> bool {
    // A cluster's dump may be large, and a plan says what it is at its start, in UTF-8 or UTF-16.
    let mut start = Vec::new();
    let _ = path.is_file().then(|| fs::File::open(path).and_then(|file| file.take(512).read_to_end(&mut start)));
    start.retain(|&byte| byte != 0);
    let start = String::from_utf8_lossy(&start);
    ["\"format_version\"", "\"applyable\"", "\"configuration\""].iter().any(|key| start.contains(key))
        && !start.contains("apiVersion")
}

/// The folder itself if it is a module, or else the modules below it.
fn module_folders(path: &Path) -> Vec<PathBuf> {
    let is_module = |folder: &Path| Disk.list(&name(folder)).iter().any(|file| terraform::is_module_file(file));
    if is_module(path) {
        return vec![path.to_owned()];
    }
    let folders = WalkDir::new(path).into_iter().filter_entry(|entry| entry.file_type().is_dir() && is_visible(entry));
    folders.flatten().map(walkdir::DirEntry::into_path).filter(|folder| is_module(folder)).collect()
}

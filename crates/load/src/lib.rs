//! From paths on the command line to installs, one for each cluster.

#![allow(missing_docs)]

pub mod chart;

mod encoding;
pub mod files;
mod program;
mod repository;
pub mod terraform;
pub mod walk;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use rayon::prelude::*;
use waitknot::{Explanation, Gap, GapKind, Install, Object, Report, Settings};

pub use repository::fields::INSTALLERS;
use repository::{Contents, Part};

const MOST_OBJECTS: usize = 500_000;

#[derive(Args)]
pub struct Input {
    /// Files, folders, repositories, or - for standard input; together they are one install
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(short, long)]
    namespace: Option<String>,
    /// What applies the objects that belong to no Flux or Argo CD object [default: inferred from annotations]
    #[arg(long, value_enum)]
    installer: Option<Installer>,
    /// Helm runs with --wait
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    repository: repository::Options,
    #[command(flatten)]
    chart: chart::Options,
    #[command(flatten)]
    terraform: terraform::Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum Installer {
    Helm,
    Argocd,
    Kubectl,
}

/// One cluster of a repository, or something else that is installed on its own.
pub struct Loaded {
    /// The folder or file that tells it from the others.
    pub name: String,
    pub install: Install,
}

impl Loaded {
    /// Its findings and gaps.
    pub fn analyse(&self, settings: &Settings) -> Report {
        waitknot::analyse(&self.install, settings)
    }

    /// What holds each of the `wanted` objects.
    pub fn why(&self, settings: &Settings, wanted: impl Fn(&Object) -> bool) -> Vec<Explanation> {
        waitknot::why(&self.install, settings, wanted)
    }
}

impl Input {
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// There is always at least one, and some object among them.
    pub fn load(&self) -> Result<Vec<Loaded>> {
        let loaded = self.load_paths()?;
        let count = |one: &Loaded| one.install.objects().iter().filter(|object| !is_stand_in(object)).count();
        let most = loaded.iter().map(count).max().unwrap_or_default();
        ensure!(most > 0 || self.paths.is_empty(), nothing_in(&self.paths));
        ensure!(most <= MOST_OBJECTS, "there are more than {MOST_OBJECTS} objects in one install; check it in parts");
        Ok(loaded)
    }

    fn load_paths(&self) -> Result<Vec<Loaded>> {
        let is_folder = |path: &Path| path.is_dir() && !chart::is_chart(path);
        let is_repository =
            |path: &Path| is_folder(path) && (!terraform::is_terraform(path) || repository::has_installers(path));
        let repositories: BTreeSet<&PathBuf> = self.paths.iter().filter(|path| is_repository(path)).collect();
        let follows_paths = self.repository.is_used() || !repositories.is_empty();

        let (mut common, mut searched) = (self.empty_install(), Vec::new());
        for path in &self.paths {
            if repositories.contains(path) {
                searched.push(path.clone());
            } else if chart::is_chart(path) {
                self.load_chart(path, &mut common)?;
            } else if terraform::is_terraform(path) {
                terraform::load(path, &self.terraform, &mut common)?;
            } else {
                let objects = files::read(path)?.objects;
                if path == Path::new("-") && objects.iter().any(|object| object.template().is_some()) {
                    complain(
                        "note",
                        "rendered output does not show a chart's lookups; give the chart's folder to check those",
                    );
                }
                if objects.is_empty() {
                    common.add_gap(Gap::new(GapKind::Empty, holds_nothing(path)));
                } else if follows_paths && path.is_file() && path.canonicalize().is_ok() {
                    searched.push(path.clone());
                } else {
                    common.extend(objects);
                }
            }
        }
        if searched.is_empty() {
            return Ok(vec![Loaded { name: String::new(), install: common }]);
        }
        self.assemble(repository::load(&searched, &self.repository)?, common, &searched)
    }

    /// `common` holds what was given beside the folders, and joins each cluster.
    fn assemble(&self, contents: Contents, mut common: Install, searched: &[PathBuf]) -> Result<Vec<Loaded>> {
        let Contents { mut parts, charts, terraform_modules, mut faults } = contents;
        let progress = repository::progress_bar();
        progress.set_length((charts.len() + terraform_modules.len()) as u64);
        let load_alone = |path: &PathBuf, load: &dyn Fn(&mut Install) -> Result<()>| {
            let mut install = self.empty_install();
            let fault = load(&mut install).err().map(|error| format!("{error:#}"));
            progress.inc(1);
            if let Some(fault) = &fault {
                install = self.empty_install();
                install.add_gap(Gap::new(GapKind::Invalid, format!("skipped {fault}")));
            }
            (Loaded { name: path.display().to_string(), install }, fault)
        };
        let charts = charts.par_iter().map(|path| load_alone(path, &|install| self.load_chart(path, install)));
        let modules = terraform_modules.par_iter();
        let modules = modules.map(|path| {
            let (loaded, fault) = load_alone(path, &|install| terraform::load(path, &self.terraform, install));
            (Loaded { name: format!("{} (Terraform)", loaded.name), ..loaded }, fault)
        });
        let (alone, more_faults): (Vec<Loaded>, Vec<Option<String>>) = charts.chain(modules).unzip();
        progress.finish_and_clear();
        faults.extend(more_faults.into_iter().flatten());

        let is_empty = parts.iter().all(|part| part.objects.is_empty())
            && alone.iter().all(|loaded| loaded.install.objects().is_empty());
        if is_empty {
            if let Some(fault) = faults.first() {
                bail!("{fault}");
            }
            searched.iter().for_each(|path| common.add_gap(Gap::new(GapKind::Empty, holds_nothing(path))));
        }
        complain_of(&faults.into_iter().collect());
        if parts.iter().all(|part| part.is_unreached) && (is_empty || !common.objects().is_empty()) {
            parts.push(Part::default());
        }
        let objects = parts.iter().flat_map(|part| &part.objects);
        let installers = objects.filter(|object| parts.len() > 1 && repository::fields::is_any(object, &INSTALLERS));
        let everywhere = Arc::new(installers.map(|object| (object.kind().into(), object.name().into())).collect());
        let clusters = parts.into_iter().map(|part| self.cluster(part, &common, &everywhere));
        Ok(clusters.chain(alone).collect())
    }

    fn cluster(&self, part: Part, common: &Install, everywhere: &Arc<HashSet<(String, String)>>) -> Loaded {
        let mut install = if part.is_unreached { self.empty_install() } else { common.clone() };
        let is_by_hand = part.has_installers || (part.is_unreached && !part.is_overlay);
        if is_by_hand && self.installer.is_none() && install.objects().is_empty() {
            install.set_installer(waitknot::Installer::Kubectl);
        }
        if part.is_whole {
            install.set_whole();
        }
        if part.is_unreached {
            install.set_unreached();
        }
        install.set_installers_elsewhere(everywhere.clone());
        part.unread.iter().for_each(|installer| install.set_unread(installer));
        install.extend(part.objects);
        part.gaps.into_iter().for_each(|gap| install.add_gap(gap));
        part.charts.into_iter().for_each(|(installer, chart)| install.add_chart(&installer, chart));
        part.preinstalled_charts.iter().for_each(|chart| install.add_preinstalled_chart(chart));
        Loaded { name: part.name, install }
    }

    fn load_chart(&self, path: &Path, install: &mut Install) -> Result<()> {
        let by_argo_cd = matches!(self.installer, Some(Installer::Argocd));
        chart::load(path, &self.chart, self.namespace(), by_argo_cd, install)
    }

    fn empty_install(&self) -> Install {
        let mut install = Install::default();
        if let Some(namespace) = &self.namespace {
            install.set_namespace(namespace);
        }
        if let Some(installer) = self.installer {
            install.set_installer(match installer {
                Installer::Helm => waitknot::Installer::Helm,
                Installer::Argocd => waitknot::Installer::ArgoCd,
                Installer::Kubectl => waitknot::Installer::Kubectl,
            });
        }
        if self.wait {
            install.set_helm_waits();
        }
        install
    }
}

/// Each is a gap too, so a few are enough to show.
fn complain_of(faults: &BTreeSet<String>) {
    const MOST_SHOWN: usize = 3;
    faults.iter().take(MOST_SHOWN).for_each(|fault| complain("skipped", fault));
    if faults.len() > MOST_SHOWN {
        complain("skipped", &format!("{} more (-v lists them as gaps)", faults.len() - MOST_SHOWN));
    }
}

fn holds_nothing(path: &Path) -> String {
    let shown = if path == Path::new("-") { files::STANDARD_INPUT.into() } else { path.display().to_string() };
    match () {
        () if chart::is_chart(path) => format!("{shown} renders no objects with these values"),
        () if terraform::is_terraform(path) => format!("{shown} holds no Terraform resources"),
        () => format!("{shown} holds no Kubernetes objects"),
    }
}

/// A mistyped path or a failed step before this one must not look like a pass.
pub fn nothing_in(paths: &[PathBuf]) -> String {
    match paths {
        [only] => holds_nothing(only),
        _ => format!("none of the {} paths holds a Kubernetes object", paths.len()),
    }
}

/// What stands for a run of Helm or Terraform is there however little the input holds.
fn is_stand_in(object: &Object) -> bool {
    object.group() == "waitknot.dev" || (object.group(), object.kind()) == ("terraform.waitknot.dev", "Plan")
}

fn complain(label: &str, message: &str) {
    eprintln!("{label}: {}", waitknot::text::plain(message));
}

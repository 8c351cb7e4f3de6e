//! From paths on the command line to installs, one for each cluster.

mod assemble;
mod cache;
mod checked;
mod cleanup;
mod doubled;
mod edited;
mod encoding;
mod exclude;
mod fetch;
pub mod files;
pub mod fixing;
mod loaded;
mod memory;
mod past;
mod program;
mod progress;
mod repository;
pub mod settings_file;
pub mod tools;
pub mod unknown;
mod unparsed;
pub mod walk;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use waitknot::{Gap, GapKind, Install, Installer, Object, Settings};

pub use checked::{Checked, without_repeats};
pub use exclude::Exclusions;
pub use fetch::{Fetcher, Fetching};
pub use loaded::{Loaded, NothingRead};
pub use past::Past;
pub use program::Outputs;
pub use progress::Progress;
pub use repository::Options as RepositoryOptions;
pub use tools::helm::Options as ChartOptions;
pub use tools::helm::{Capabilities, learn};
use tools::{helm, helmfile, terraform};

const MOST_OBJECTS: usize = 500_000;

/// The paths to check, and how to read them.
#[derive(Default)]
pub struct Input {
    /// Files, folders, repositories, or `-` for standard input. Together they are one install.
    pub paths: Vec<PathBuf>,
    /// The namespace of objects that name none.
    pub namespace: Option<String>,
    /// What applies the objects that belong to no installer. `None` leaves it to their annotations.
    pub installer: Option<Installer>,
    /// Helm runs with `--wait`.
    pub wait: bool,
    /// For folders.
    pub repository: RepositoryOptions,
    /// For charts.
    pub chart: ChartOptions,
    /// For modules and plans.
    pub terraform: terraform::Options,
}

impl Input {
    /// With no path, it is the current folder.
    pub fn or_here(self) -> Self {
        if self.paths.is_empty() { Self { paths: vec![".".into()], ..self } } else { self }
    }

    /// Whether `--fetch` would read more.
    pub fn could_fetch(&self, loaded: &[Loaded]) -> bool {
        self.repository.fetcher.fetching() == Fetching::Nothing
            && loaded.iter().any(Loaded::has_remote_content)
    }

    /// There is always at least one, and some object among them, or else the error is [`NothingRead`].
    /// What cannot be read is a gap, and hides nothing beside it.
    pub fn load(&self, exclusions: &Exclusions) -> Result<Vec<Loaded>> {
        (self.paths.iter().filter(|path| !helm::is_reference(path)))
            .try_for_each(|path| files::ensure_exists(path))?;
        self.chart.read_values()?;
        self.terraform.ensure_files()?;
        let mut loaded = Progress::during("Reading", || self.load_paths(exclusions))?;
        let most = loaded.iter().map(Loaded::object_count).max().unwrap_or_default();
        if most == 0 {
            let gaps = loaded.iter().flat_map(|one| one.analyse(&Settings::default()).gaps);
            return Err(nothing_in(&self.paths, gaps).into());
        }
        ensure!(
            most <= MOST_OBJECTS,
            "there are more than {MOST_OBJECTS} objects in one install; check it in parts"
        );
        for Loaded { install, .. } in &mut loaded {
            unknown::gaps(install.objects()).into_iter().for_each(|gap| install.add_gap(gap));
        }
        Ok(loaded)
    }

    fn load_paths(&self, exclusions: &Exclusions) -> Result<Vec<Loaded>> {
        let is_repository = |path: &Path| {
            let is_folder = path.is_dir() && !helm::is_chart(path);
            is_folder
                && (!terraform::is_mainly_terraform(path, exclusions)
                    || repository::has_installers(path, exclusions))
        };
        let repositories: BTreeSet<&PathBuf> =
            self.paths.iter().filter(|path| is_repository(path)).collect();
        let follows_paths = self.repository.fetcher.fetching() != Fetching::Nothing
            || !self.repository.sources.is_empty()
            || !self.repository.entries.is_empty()
            || !repositories.is_empty();

        let (mut common, mut searched, mut apart) = (self.empty_install(), Vec::new(), Vec::new());
        for path in &self.paths {
            if repositories.contains(path) || helmfile::is_state_file(path) {
                searched.push(path.clone());
            } else if helm::is_chart(path) {
                let unread = self.load_chart(path, &mut common);
                // It was asked for by name, so it cannot pass unread, even for want of a dependency.
                for Gap { kind, message, .. } in
                    unread.unwrap_or_else(|error| vec![assemble::unrendered(&error)])
                {
                    common.add_gap(Gap::new(
                        if kind.is_failure() { kind } else { GapKind::Invalid },
                        message,
                    ));
                }
            } else if path.is_dir() || terraform::is_module_file(path) {
                let taken = terraform::load_modules(path, &self.terraform, exclusions, &mut common);
                terraform::load_juju_status(&self.terraform, &mut common)?;
                if path.is_dir() && self.repository.entries.is_empty() {
                    apart.extend(self.beside_modules(path, exclusions, &taken)?);
                }
            } else {
                let objects = self.load_file(path, &mut common)?;
                if !objects.is_empty()
                    && follows_paths
                    && path.is_file()
                    && path.canonicalize().is_ok()
                {
                    searched.push(path.clone());
                } else {
                    for object in &objects {
                        if let Some(message) = doubled::missing_separator(object) {
                            self.add_missing_separator(
                                &message,
                                object.template().is_some(),
                                &mut common,
                            );
                        }
                    }
                    common.extend(objects);
                }
            }
        }
        let mut loaded = if searched.is_empty() {
            vec![Loaded::new(String::new(), common)]
        } else {
            let contents =
                repository::load(&searched, &self.repository, exclusions, &HashSet::new())?;
            self.assemble(contents, common, &searched, exclusions)?
        };
        loaded.extend(apart);
        Ok(loaded)
    }

    /// The manifests and charts among modules that those do not apply. They are installed by other means.
    fn beside_modules(
        &self,
        folder: &Path,
        exclusions: &Exclusions,
        taken: &HashSet<PathBuf>,
    ) -> Result<Vec<Loaded>> {
        let mut contents =
            repository::load(&[folder.to_owned()], &self.repository, exclusions, taken)?;
        contents.modules.clear();
        self.assemble(contents, self.empty_install(), &[], exclusions)
    }

    /// The objects of a file, a pipe or standard input. A plan, or a gap, goes into the install.
    fn load_file(&self, path: &Path, install: &mut Install) -> Result<Vec<Object>> {
        let name = files::name(path);
        let read = files::read_named(path).and_then(|text| {
            if waitknot::tools::terraform::is_plan(&text) {
                let name = if path == Path::new("-") { name.clone() } else { terraform::name(path) };
                waitknot::tools::terraform::add_plan(&text, &name, install)?;
                return Ok(None);
            }
            let objects = waitknot::read_objects(&text, &name)?;
            if objects.is_empty() && terraform::is_state(&text) {
                bail!("{name}: this is not a plan, but Terraform's state; give `terraform show -json` a plan file");
            }
            Ok(Some(objects))
        });
        match read {
            Ok(Some(objects)) if objects.is_empty() => {
                install.add_gap(Gap::new(GapKind::Empty, holds_nothing(path)))
            }
            Ok(Some(objects)) => {
                if path == Path::new("-")
                    && objects.iter().any(|object| object.template().is_some())
                {
                    note(
                        "rendered output does not show a chart's lookups; give the chart's folder to check those",
                    );
                }
                return Ok(objects);
            }
            Ok(None) => terraform::load_juju_status(&self.terraform, install)?,
            Err(error) => install.add_gap(Gap::new(GapKind::Invalid, format!("{error:#}"))),
        }
        Ok(Vec::new())
    }

    /// kubectl, Helm and Argo CD apply the last object, and so it passes if one of them is known to be the installer.
    /// Otherwise kustomize may be, and the first object is simply unread.
    fn add_missing_separator(&self, message: &str, is_rendered: bool, install: &mut Install) {
        if is_rendered || self.installer.is_some() {
            note(message);
            install.add_gap(Gap::new(GapKind::Stray, message));
        } else {
            install.add_gap(Gap::new(GapKind::Invalid, message));
        }
    }

    /// Returns a gap for each dependency that is somewhere else.
    fn load_chart(&self, path: &Path, install: &mut Install) -> Result<Vec<Gap>> {
        let is_only_rendered = self.installer == Some(Installer::ArgoCd);
        let before = install.objects().len();
        let (namespace, fetcher) = (self.namespace.as_deref(), &self.repository.fetcher);
        let unread = helm::load(path, &self.chart, namespace, is_only_rendered, fetcher, install)?;
        let messages: Vec<String> =
            install.objects()[before..].iter().filter_map(doubled::missing_separator).collect();
        messages.iter().for_each(|message| self.add_missing_separator(message, true, install));
        Ok(unread)
    }

    fn empty_install(&self) -> Install {
        let mut install = Install::default();
        if let Some(namespace) = &self.namespace {
            install.set_namespace(namespace);
        }
        if let Some(installer) = self.installer {
            install.set_installer(installer);
        }
        if self.wait {
            install.set_helm_waits();
        }
        install
    }
}

fn holds_nothing(path: &Path) -> String {
    let shown = if path == Path::new("-") {
        files::STANDARD_INPUT.into()
    } else {
        path.display().to_string()
    };
    match () {
        () if helm::is_chart(path) => format!("{shown} renders no objects with these values"),
        () if terraform::has_modules(path) => format!("{shown} holds no Terraform resources"),
        () => format!("{shown} holds no Kubernetes objects"),
    }
}

/// Why the paths gave no object: the failures among their gaps, or else that they hold none and what was skipped.
pub fn nothing_in(paths: &[PathBuf], gaps: impl IntoIterator<Item = Gap>) -> NothingRead {
    let (failures, others): (Vec<Gap>, Vec<Gap>) =
        gaps.into_iter().partition(|gap| gap.kind.is_failure());
    if !failures.is_empty() {
        return NothingRead { gaps: failures };
    }
    let summary = match paths {
        [only] => holds_nothing(only),
        _ => format!("none of the {} paths holds a Kubernetes object", paths.len()),
    };
    let skipped =
        others.into_iter().filter(|gap| gap.kind != GapKind::Empty).map(|gap| gap.message);
    NothingRead {
        gaps: [summary]
            .into_iter()
            .chain(skipped)
            .map(|cause| Gap::new(GapKind::Unreadable, cause))
            .collect(),
    }
}

fn note(message: &str) {
    // The trial of an edit reads everything a second time.
    if !edited::is_being_tried() {
        Progress::aside(|| eprintln!("note: {}", waitknot::text::plain(message)));
    }
}

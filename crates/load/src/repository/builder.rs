//! What the loader asks of a tool. No method has a default, so a new tool answers every question.

use std::path::{Path, PathBuf};

use anyhow::Result;
use waitknot::Object;
use waitknot_object::Id;
use waitknot_object::kinds::Kind;

use super::Repository;
use super::build::Build;
use super::cluster::Cluster;
use super::sources::Sources;
use super::survey::Survey;

/// Every document of a repository, with its file.
pub type Written = [(PathBuf, Object)];

/// Turns the installers of one kind into the objects that they apply.
pub trait Builder: Sync {
    fn profile(&self) -> Profile;

    /// How many of the things that its build reads are not in view yet. Those that lack the least are built first.
    fn unseen_inputs(&self, cluster: &Cluster<'_>, installer: &Object) -> usize;

    /// What cannot be built is in the result. An error is a fault of this machine.
    fn build(&self, cluster: &Cluster<'_>, installer: &Object) -> Result<Build>;

    /// The folders and files of this repository that it would build, found without building.
    fn targets(&self, repository: &Repository, installer: &Object) -> Vec<PathBuf>;

    /// What it wants from Git repositories.
    fn uses(&self, sources: &Sources, installer: &Object) -> Vec<Use>;

    /// Whether its chart is in a registry or a chart repository.
    fn has_remote_chart(&self, installer: &Object) -> bool;

    /// The names under which a script may install its chart beforehand.
    fn chart_names<'o>(&self, installer: &'o Object) -> Vec<&'o str>;

    /// The Secret with which it decrypts what it applies.
    fn decryption_key(&self, installer: &Object) -> Option<Id>;
}

/// What holds for every installer of a kind.
pub struct Profile {
    pub kind: Kind<'static>,
    /// It points at folders.
    pub leads: bool,
    /// A cluster reaches it from one entry point. Otherwise any may be applied by hand.
    pub needs_entry: bool,
    /// What it brings is its own, and it may wait for that. Otherwise it only generates.
    pub applies: bool,
}

/// A path that an installer wants from a repository.
pub struct Use {
    pub url: String,
    pub revision: String,
    pub path: Option<String>,
}

/// How a tool's repositories are laid out.
pub trait Layout: Sync {
    /// Where clusters start, the surest first. A later one may turn out to be part of an earlier one.
    fn entries(
        &self,
        repository: &Repository,
        objects: &Written,
        manifests: &[PathBuf],
    ) -> Vec<Entry>;

    /// What people render and apply by hand, and that no manifest describes.
    fn roots(&self, repository: &Repository, survey: &Survey) -> Vec<Root>;

    /// The entry point that the tool's installer would make of a folder.
    fn entry_at(&self, repository: &Repository, objects: &Written, folder: &Path) -> Option<Entry>;

    /// Whether a file that does not parse may be where a cluster starts.
    fn may_be_entry(&self, file: &Path, text: &str) -> bool;

    /// Whether the object is a source that installers refer to by name, and then its URL and revision if it has one.
    fn named_source(&self, object: &Object) -> Option<Option<(String, String)>>;

    /// Whether the object holds the tool's own settings, which matter to the installers around it.
    fn is_settings(&self, object: &Object) -> bool;

    /// Whether the object may bring installers that others can depend on, and that are not in view.
    fn may_hide_installers(&self, cluster: &Cluster<'_>, object: &Object) -> bool;
}

/// The installers that a chart or a file gives for one environment.
pub struct Root {
    /// It names the install.
    pub path: PathBuf,
    pub environment: Option<String>,
    /// Its first file is the one that makes it a root, unless an installer builds that.
    pub build: Build,
    /// Its installers point at folders.
    pub leads: bool,
}

/// Where a cluster starts: an installer that was applied by hand, and that applies the rest.
pub struct Entry {
    /// What that installer builds.
    pub folder: PathBuf,
    /// The top of the repository.
    pub root: PathBuf,
    pub installer: Object,
    pub source_id: Id,
    pub source: Option<Object>,
    pub url: Option<String>,
    /// The Secret with which it first fetches, which is made by hand even if the repository takes it over later.
    pub first_secret: Option<Object>,
    /// The file that holds the installer, unless the tool makes that when it is installed.
    pub file: Option<PathBuf>,
    /// It has the name that the tool gives to entry points, so it is one even if another builds its file.
    pub has_usual_name: bool,
    /// Only the layout says that a cluster starts here.
    pub is_guess: bool,
    /// Given `folder`, whether a file is one that the tool wrote there when it was installed.
    pub is_generated: fn(&Path, &Path) -> bool,
}

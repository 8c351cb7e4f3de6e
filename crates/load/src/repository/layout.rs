//! How the units that no entry point reaches belong together.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use waitknot::Object;

use super::Repository;
use super::documents::{file_name, is_dumped};
use super::survey::Unit;
use crate::tools::{self, LAYOUTS};
use waitknot_object::Id;

/// A unit, and what its documents say before anything is built.
pub struct Candidate {
    pub unit: Unit,
    /// It holds an installer that points at folders.
    pub leads: bool,
    /// It holds an installer of a kind that is often applied by hand.
    pub needs_no_entry: bool,
    /// It holds a release or a tool's settings, which matter to the installers around it.
    pub is_company: bool,
    /// The folders and files of this repository that its installers build.
    pub targets: Vec<PathBuf>,
}

impl Candidate {
    pub fn new(repository: &Repository, unit: Unit) -> Self {
        let mut objects = unit.documents(&repository.documents);
        objects.retain(|object| !is_dumped(object));
        let installers =
            || objects.iter().filter_map(|object| Some((tools::builder(object)?, object)));
        let profiles = || installers().map(|(builder, _)| builder.profile());
        let has_settings =
            objects.iter().any(|object| LAYOUTS.iter().any(|layout| layout.is_settings(object)));
        Self {
            leads: profiles().any(|profile| profile.leads),
            needs_no_entry: profiles().any(|profile| !profile.needs_entry),
            is_company: has_settings || profiles().any(|profile| !profile.leads),
            targets: installers()
                .flat_map(|(builder, installer)| builder.targets(repository, installer))
                .collect(),
            unit,
        }
    }
}

/// For each candidate, whether it lies in what another one builds.
pub fn shadowed(candidates: &[Candidate]) -> Vec<bool> {
    let mut builders: HashMap<&Path, Vec<usize>> = HashMap::new();
    for (index, candidate) in candidates.iter().enumerate() {
        candidate.targets.iter().for_each(|target| builders.entry(target).or_default().push(index));
    }
    let builders_of = |index: usize| {
        let unit = &candidates[index].unit;
        let around = unit.files.first().unwrap_or(&unit.path).ancestors();
        around
            .filter_map(|path| builders.get(path))
            .flatten()
            .copied()
            .filter(move |&other| other != index)
    };
    (0..candidates.len())
        .map(|index| builders_of(index).any(|other| !builders_of(other).any(|back| back == index)))
        .collect()
}

/// Sorts units into groups that can be one cluster, by the folder or file that tells each from the others.
///
/// Two units that define the same installer are for different clusters, and so are the children of `clusters`.
pub fn groups(units: &[(&Unit, &[Object])]) -> BTreeMap<Option<PathBuf>, Vec<usize>> {
    let mut owners: HashMap<Id, &Path> = HashMap::new();
    let mut apart: HashSet<PathBuf> = HashSet::new();
    for (unit, objects) in units {
        for installer in objects.iter().filter(|object| tools::is_installer(object)) {
            let other = *owners.entry(Id::clone(&installer.id)).or_insert(&unit.path);
            let shared =
                other.components().zip(unit.path.components()).take_while(|(a, b)| a == b).count();
            let branches =
                [other, &unit.path].map(|path| path.components().take(shared + 1).collect());
            if other != unit.path {
                apart.extend(branches);
            }
        }
    }
    let is_cluster = |path: &Path| {
        path.is_dir() && path.parent().is_some_and(|parent| file_name(parent) == "clusters")
    };
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, (unit, _)) in units.iter().enumerate() {
        let label = unit.path.ancestors().find(|path| apart.contains(*path) || is_cluster(path));
        groups.entry(label.map(Path::to_owned)).or_default().push(index);
    }
    groups
}

//! How the units that no Flux entry point reaches belong together.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use waitknot::Object;

use super::documents::file_name;
use super::fields::{
    APPLICATION, APPLICATION_SET, CONFIG_MAP, Fields, GIT_REPOSITORY, HELM_RELEASE, INSTALLERS, KUSTOMIZATION, Key,
    LEADERS, is, is_any, is_dumped,
};
use super::survey::Unit;
use super::tree::Tree;
use super::{Repository, argocd, flux, kustomize};

/// A unit, and what its documents say before anything is built.
pub struct Candidate {
    pub unit: Unit,
    /// It holds a Kustomization, an Application or an ApplicationSet.
    pub leads: bool,
    pub is_for_argo_cd: bool,
    /// It holds a HelmRelease or Argo CD's settings, which matter to the installers around it.
    pub is_company: bool,
    /// The folders and files of this repository that its installers build.
    pub targets: Vec<PathBuf>,
}

impl Candidate {
    pub fn new(repository: &Repository, unit: Unit) -> Self {
        let mut objects = unit.documents(&repository.documents);
        objects.retain(|object| !is_dumped(object));
        let holds = |kinds: &[_]| objects.iter().any(|object| is_any(object, kinds));
        let has_settings = objects.iter().any(|object| is(object, CONFIG_MAP) && object.name() == "argocd-cm");
        Self {
            leads: holds(&LEADERS),
            is_for_argo_cd: holds(&[APPLICATION, APPLICATION_SET]),
            is_company: has_settings || holds(&[HELM_RELEASE]),
            targets: objects.iter().flat_map(|object| targets(repository, object)).collect(),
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
        around.filter_map(|path| builders.get(path)).flatten().copied().filter(move |&other| other != index)
    };
    (0..candidates.len())
        .map(|index| builders_of(index).any(|other| !builders_of(other).any(|back| back == index)))
        .collect()
}

fn targets(repository: &Repository, object: &Object) -> Vec<PathBuf> {
    let with_inputs = |tree: &Tree, folder: PathBuf| {
        let overlays =
            if kustomize::file_in(&folder).is_some() { vec![folder.clone()] } else { flux::scan(tree, &folder) };
        let overlays = overlays.iter().filter(|path| path.is_dir());
        let inputs = overlays.flat_map(|overlay| kustomize::inputs(tree, overlay, &repository.documents));
        inputs.chain([folder.clone()]).collect::<Vec<_>>()
    };
    match (object.group(), object.kind()) {
        KUSTOMIZATION => {
            let path = object.text("spec.path").unwrap_or(".");
            let name =
                object.text("spec.sourceRef.name").filter(|_| object.at("spec.sourceRef.kind") == GIT_REPOSITORY.1);
            let root = name.and_then(|name| repository.home.root_of_source(name, path));
            let tree = root.map(|root| Tree::checkout(&root));
            tree.and_then(|tree| Some(with_inputs(&tree, tree.folder(path)?))).unwrap_or_default()
        }
        APPLICATION => {
            let of_source = |source: &serde_json::Value| {
                let tree = argocd::tree(repository, object, source)?;
                Some(with_inputs(&tree, tree.folder(source.text("path")?)?))
            };
            argocd::sources(object.at("spec")).iter().filter_map(of_source).flatten().collect()
        }
        APPLICATION_SET => {
            let applications = argocd::application_set::expand(repository, object).objects;
            applications.iter().flat_map(|application| targets(repository, application)).collect()
        }
        _ => Vec::new(),
    }
}

/// Sorts units into groups that can be one cluster, by the folder or file that tells each from the others.
///
/// Two units that define the same installer are for different clusters, and so are the children of `clusters`.
pub fn groups(units: &[(&Unit, &[Object])]) -> BTreeMap<Option<PathBuf>, Vec<usize>> {
    let mut owners: HashMap<Key, &Path> = HashMap::new();
    let mut apart: HashSet<PathBuf> = HashSet::new();
    for (unit, objects) in units {
        for installer in objects.iter().filter(|object| is_any(object, &INSTALLERS)) {
            let other = *owners.entry(Key::of(installer)).or_insert(&unit.path);
            let shared = other.components().zip(unit.path.components()).take_while(|(a, b)| a == b).count();
            let branches = [other, &unit.path].map(|path| path.components().take(shared + 1).collect());
            apart.extend(branches.into_iter().filter(|_| other != unit.path));
        }
    }
    let is_cluster = |path: &Path| path.is_dir() && path.parent().is_some_and(|parent| file_name(parent) == "clusters");
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, (unit, _)) in units.iter().enumerate() {
        let label = unit.path.ancestors().find(|path| apart.contains(*path) || is_cluster(path));
        groups.entry(label.map(Path::to_owned)).or_default().push(index);
    }
    groups
}

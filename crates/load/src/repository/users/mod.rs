//! What uses a file, anywhere in its checkout. A check may have been given only a part of that.

mod installers;
mod scope;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::json;
use waitknot::Install;
use walkdir::{DirEntry, WalkDir};

use super::documents::{Documents, file_name};
use super::kustomize::{self, Kustomize, When};
use super::tree::Tree;
use crate::tools::terraform::calls::Calls;
use crate::tools::{helm, terraform};
use crate::{Exclusions, Input, Loaded, files};
use installers::Installers;
use scope::Scope;

/// Folders that tools fill.
const NOT_SEARCHED: [&str; 3] = [".git", ".terraform", "node_modules"];

/// What uses some files that are about to be edited.
#[derive(Default)]
pub struct Users {
    /// The kustomize overlays that read one, whether or not they were checked.
    pub overlays: Vec<Overlay>,
    /// The files that no edit can be shown to be safe in, each with the cause.
    pub out_of_sight: Vec<(PathBuf, String)>,
}

pub struct Overlay {
    pub name: String,
    /// The edited files that it reads.
    pub edited: Vec<PathBuf>,
    /// No other overlay builds on it.
    pub is_top: bool,
    /// It is a part of what was checked.
    pub is_checked: bool,
    folder: PathBuf,
    checkout: PathBuf,
}

/// For each file, the edited files that it is, or leads to.
type Reach = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

impl Users {
    /// The paths of the `edited` files must have no symbolic link in them. `loaded` is what `input` gave.
    pub fn find(
        input: &Input,
        exclusions: &Exclusions,
        edited: &[PathBuf],
        loaded: &[Loaded],
    ) -> Self {
        let scope = Scope::new(input, exclusions, loaded);
        let (mut users, mut by_checkout) = (Self::default(), BTreeMap::<_, Vec<PathBuf>>::new());
        for file in edited {
            match scope.checkout_of(file) {
                Some(checkout) => by_checkout.entry(checkout).or_default().push(file.clone()),
                None => {
                    users.out_of_sight.push((file.clone(), "it is outside the checkout".to_owned()))
                }
            }
        }
        for (checkout, edited) in by_checkout {
            users.search(&scope, &checkout, &edited);
        }
        users
    }

    /// What each overlay builds from the files as they are read now, or why it does not.
    pub fn build_overlays(&self) -> Vec<Result<Install, String>> {
        let (documents, kustomize) = (documents(), Kustomize::new(Arc::default()));
        let build = |overlay: &Overlay| {
            let build = kustomize.build(
                &Tree::checkout(&overlay.checkout),
                &overlay.folder,
                &json!({}),
                &documents,
                None,
                When::Now,
            );
            let build = build.map_err(|error| format!("{error:#}"))?;
            let failures = build.failures.iter().map(|failure| &failure.cause);
            let unread =
                build.gaps.iter().filter(|gap| gap.kind.is_failure()).map(|gap| &gap.message);
            if let Some(cause) = failures.chain(&build.faults).chain(unread).next() {
                return Err(waitknot::text::without_logins(cause));
            }
            let mut install = Install::default();
            install.extend(build.objects);
            Ok(install)
        };
        self.overlays.par_iter().map(build).collect()
    }

    fn search(&mut self, scope: &Scope<'_>, checkout: &Path, edited: &[PathBuf]) {
        let (documents, tree) = (documents(), Tree::checkout(checkout));
        let found: BTreeSet<PathBuf> = scope
            .folders_to_search(checkout, edited)
            .iter()
            .flat_map(|folder| files_in(folder))
            .collect();
        let (modules, others): (Vec<&PathBuf>, Vec<&PathBuf>) =
            found.iter().partition(|file| terraform::is_module_file(file));
        self.add_unchecked_callers(scope, edited, &modules, &documents);
        let (kustomizations, manifests): (Vec<&PathBuf>, Vec<&PathBuf>) =
            others.into_iter().partition(|file| kustomize::is_file_name(file_name(file)));
        let inputs = |file: &&PathBuf| {
            kustomize::inputs(&tree, file.parent().unwrap_or(checkout), &documents)
        };
        let inputs: Vec<Vec<PathBuf>> = kustomizations.par_iter().map(inputs).collect();
        let installers: Vec<Installers> = manifests
            .par_iter()
            .filter_map(|file| Installers::in_file(file, &tree, &documents))
            .collect();

        let mut reach: Reach =
            edited.iter().map(|file| (file.clone(), [file.clone()].into())).collect();
        let mut is_growing = true;
        while is_growing {
            is_growing = false;
            for (file, inputs) in kustomizations.iter().zip(&inputs) {
                let used =
                    inputs.iter().filter_map(|input| reach.get(input)).flatten().cloned().collect();
                is_growing |= extend(&mut reach, file, used);
            }
            for one in &installers {
                let used = reach
                    .iter()
                    .filter(|(file, _)| one.applies(file))
                    .flat_map(|(_, edited)| edited);
                let used = used.cloned().collect();
                is_growing |= extend(&mut reach, &one.file, used);
            }
        }

        for one in &installers {
            let problem = match one.is_parsed {
                true if !scope.has_read(&one.file) => {
                    "uses it too, and was not checked; check the whole checkout"
                }
                false if !scope.exclusions.holds(&one.file) => {
                    "may use it too, and cannot be parsed"
                }
                _ => continue,
            };
            let cause = format!("{} {problem}", documents.name(&one.file));
            let used =
                reach.iter().filter(|(file, _)| one.applies(file)).flat_map(|(_, edited)| edited);
            self.out_of_sight.extend(used.map(|file| (file.clone(), cause.clone())));
        }
        // The first input of each is its own kustomization file.
        let built_on: HashSet<&PathBuf> =
            inputs.iter().flat_map(|inputs| inputs.iter().skip(1)).collect();
        for (&file, inputs) in kustomizations.iter().zip(&inputs) {
            let Ok(fields) = documents.values(file) else {
                if !scope.exclusions.holds(file) {
                    self.add_unparsed(file, &reach, &documents);
                }
                continue;
            };
            let read: Vec<PathBuf> =
                edited.iter().filter(|one| inputs.contains(one)).cloned().collect();
            if read.is_empty() || fields.first().is_some_and(|fields| fields["kind"] == "Component")
            {
                continue;
            }
            let folder = file.parent().unwrap_or(checkout).to_owned();
            self.overlays.push(Overlay {
                name: documents.name(&folder),
                edited: read,
                is_top: !built_on.contains(file),
                is_checked: scope.has_read(file) || installers.iter().any(|one| one.applies(file)),
                folder,
                checkout: checkout.to_owned(),
            });
        }
    }

    /// A root that was not checked may give a module other inputs, and need the wait that the edit removes.
    fn add_unchecked_callers(
        &mut self,
        scope: &Scope<'_>,
        edited: &[PathBuf],
        modules: &[&PathBuf],
        documents: &Documents,
    ) {
        if !edited.iter().any(|file| terraform::is_module_file(file)) {
            return;
        }
        let calls = Calls::in_files(modules, documents);
        for file in edited.iter().filter(|file| terraform::is_module_file(file)) {
            let callers = calls.roots_above(file.parent().unwrap_or(file));
            if let Some(caller) =
                callers.into_iter().find(|caller| !scope.has_read_module_of(caller))
            {
                let name = documents.name(caller);
                let cause = format!(
                    "{name} calls its module too, and was not checked; check the whole checkout"
                );
                self.out_of_sight.push((file.clone(), cause));
            }
        }
    }

    /// A kustomization that does not parse may lead to whatever it names, and to the overlays around it.
    fn add_unparsed(&mut self, kustomization: &Path, reach: &Reach, documents: &Documents) {
        let text = documents.text(kustomization).ok();
        let cause =
            format!("{} may use it too, and cannot be parsed", documents.name(kustomization));
        for (file, edited) in reach {
            let is_overlay = kustomize::is_file_name(file_name(file));
            let named = if is_overlay { file.parent().unwrap_or(file) } else { file };
            if kustomization.starts_with(named)
                || text.as_ref().is_none_or(|text| text.contains(file_name(named)))
            {
                self.out_of_sight.extend(edited.iter().map(|file| (file.clone(), cause.clone())));
            }
        }
    }
}

/// They name files from the working folder, and exclude none.
fn documents() -> Documents {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    Documents::new(vec![(here, ".".into())], Exclusions::default())
}

/// Says whether it has grown.
fn extend(reach: &mut Reach, file: &Path, edited: BTreeSet<PathBuf>) -> bool {
    if edited.is_empty() {
        return false;
    }
    let known = reach.entry(file.to_owned()).or_default();
    let count = known.len();
    known.extend(edited);
    known.len() > count
}

/// The manifests, kustomization files and Terraform files below a folder, hidden ones too, but for those of charts.
fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_searched = |entry: &DirEntry| {
        let path = entry.path();
        let is_templates =
            file_name(path) == "templates" && path.parent().is_some_and(helm::is_chart);
        entry.depth() == 0 || !(is_templates || NOT_SEARCHED.contains(&file_name(path)))
    };
    let entries = WalkDir::new(folder).into_iter().filter_entry(is_searched).flatten();
    let paths = entries.filter(|entry| entry.file_type().is_file()).map(DirEntry::into_path);
    paths.filter(|path| {
        files::is_manifest(path)
            || terraform::is_module_file(path)
            || kustomize::is_file_name(file_name(path))
    })
}

//! Finds the clusters: the entry points, then what is applied by hand, then what nothing reaches.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use waitknot::{Gap, GapKind, Object};

use super::bootstrap::{self, Bootstrap};
use super::build::Build;
use super::builder::{Entry, Root};
use super::cluster::Cluster;
use super::layout::{self, Candidate};
use super::shelved::Shelved;
use super::survey::{Survey, Unit};
use super::{Contents, Part, Repository, strays};
use crate::doubled;
use crate::tools::{self, LAYOUTS};
use waitknot_object::Id;

struct Search<'a> {
    repository: &'a Repository,
    survey: &'a Survey,
    given: &'a [PathBuf],
    /// Every document of the survey.
    objects: &'a [(PathBuf, Object)],
    contents: Contents,
    /// The files that installers apply.
    built: HashSet<PathBuf>,
    roots: BTreeSet<PathBuf>,
    shelved: Shelved<'a>,
    /// The files that do not parse, in a repository with an entry point.
    unparsed: Vec<(PathBuf, Gap)>,
}

/// `chosen` are the paths of `--entry`.
pub fn run(
    mut repository: Repository,
    survey: &Survey,
    given: &[PathBuf],
    chosen: &[PathBuf],
) -> Result<Contents> {
    let objects = survey.objects(&repository.documents);
    let mut entries: Vec<Entry> = LAYOUTS
        .iter()
        .flat_map(|layout| layout.entries(&repository, &objects, &survey.manifests))
        .collect();
    let mut roots: Vec<Root> =
        LAYOUTS.iter().flat_map(|layout| layout.roots(&repository, survey)).collect();
    roots.retain(|root| chosen.is_empty() || chosen.iter().any(|path| root.path.starts_with(path)));
    let rendered = roots
        .iter()
        .flat_map(|root| root.build.objects.iter().map(|one| (root.path.clone(), one.clone())));
    let all: Vec<_> = objects.iter().cloned().chain(rendered).collect();
    let urls = entries.iter().map(|entry| (entry.url.as_deref(), &*entry.root));
    repository.sources.learn(&all, &urls.collect::<Vec<_>>());

    let contents = Contents {
        gaps: survey.gaps.clone(),
        has_entries: !chosen.is_empty(),
        ..Contents::default()
    };
    let tops = repository
        .sources
        .roots()
        .chain(given.iter().filter(|path| path.is_dir()))
        .cloned()
        .collect();
    let (built, unparsed) = Default::default();
    let mut search = Search {
        repository: &repository,
        survey,
        given,
        objects: &objects,
        contents,
        built,
        roots: tops,
        shelved: Shelved::find(survey, given, &repository.documents),
        unparsed,
    };
    if chosen.is_empty() {
        search.discover(&entries, roots)?;
        strays::excuse_what_is_reported(&mut search.contents.parts);
        search.add_unlisted();
        return Ok(search.contents);
    }
    for path in chosen.iter().filter(|path| roots.iter().all(|root| root.path != **path)) {
        let known = entries
            .iter()
            .position(|entry| entry.folder == *path || entry.file.as_ref() == Some(path));
        search.add_chosen(path, known.map(|index| entries.swap_remove(index)))?;
    }
    roots.retain(|root| chosen.contains(&root.path));
    search.add_roots(roots)?;
    search.add_bootstrap()?;
    search.add_unlisted();
    Ok(search.contents)
}

impl Search<'_> {
    fn discover(&mut self, entries: &[Entry], roots: Vec<Root>) -> Result<()> {
        let (mut guessed, mut names) = (Vec::new(), BTreeSet::new());
        // What is a cluster whatever the others build need not wait for them.
        let repository = self.repository;
        let grow_sure = |entry: &Entry| {
            (entry.file.is_some() && entry.has_usual_name).then(|| Cluster::at(repository, entry))
        };
        let grown: Vec<_> = entries.par_iter().with_max_len(1).map(grow_sure).collect();
        for (entry, grown) in entries.iter().zip(grown) {
            let inside =
                || self.survey.manifests.iter().filter(|file| file.starts_with(&entry.folder));
            let is_part_of_another = match &entry.file {
                Some(file) => !entry.has_usual_name && self.built.contains(file),
                None => inside().next().is_some() && inside().all(|file| self.built.contains(file)),
            };
            if !is_part_of_another {
                names.insert(entry.installer.name());
                guessed.extend(entry.is_guess.then_some(self.contents.parts.len()));
                self.add_entry(entry, grown.unwrap_or_else(|| Cluster::at(repository, entry))?);
            }
        }
        // Two entry points of one name are two clusters. Two of different names may be halves of one.
        self.contents.parts.iter_mut().for_each(|part| part.is_complete &= names.len() == 1);
        let has_entries = !self.contents.parts.is_empty();
        let mut candidates = self.candidates();
        let of_roots: HashSet<PathBuf> =
            roots.iter().flat_map(|root| root.build.files.clone()).collect();
        candidates.retain(|candidate| !candidate.unit.is_among(&of_roots));
        let (leading, others): (Vec<_>, Vec<_>) = roots.into_iter().partition(|root| root.leads);
        if has_entries {
            self.add_extra_paths(&mut candidates)?;
        }
        // What is left over may belong to a cluster whose start was only guessed.
        if candidates.iter().any(|candidate| candidate.leads || candidate.is_company) {
            guessed.into_iter().for_each(|index| self.contents.parts[index].is_complete = false);
        }

        if has_entries
            || !leading.is_empty()
            || candidates.iter().any(|one| !one.targets.is_empty())
        {
            self.contents.has_entries = true;
            self.add_unparsed(&mut candidates)?;
            // An installer that is written out knows the values of a chart, unless the chart is what applies it.
            let targets: HashSet<&PathBuf> =
                candidates.iter().flat_map(|one| &one.targets).collect();
            let (aimed_at, free) = leading.into_iter().partition(|root: &Root| {
                root.build
                    .files
                    .first()
                    .and_then(|file| file.parent())
                    .is_some_and(|own| targets.contains(&own.to_owned()))
            });
            self.add_roots(free)?;
            let tops = self.take_tops(&mut candidates, true);
            let (live, dead) = tops
                .into_iter()
                .partition::<Vec<_>, _>(|top| !has_entries || top.needs_no_entry || !top.leads);
            if live.iter().any(|top| top.leads) {
                self.add_groups(live, false)?;
            } else {
                candidates.extend(live);
            }
            self.add_roots(aimed_at)?;
            self.add_groups(dead, true)?;
            let by_hand = self.add_bootstrap()?;
            candidates.retain(|candidate| candidate.leads || !candidate.unit.is_among(&by_hand));
            while candidates.iter().any(|candidate| candidate.leads) {
                let tops = self.take_tops(&mut candidates, false);
                self.add_groups(tops, true)?;
            }
            self.add_rest(candidates, true)?;
        } else {
            self.add_rest(candidates, false)?;
        }
        self.add_roots(others)?;

        let shown = |path: &PathBuf| PathBuf::from(self.repository.documents.name(path));
        let unused = self
            .survey
            .charts
            .iter()
            .filter(|chart| !self.built.contains(&chart.join("Chart.yaml")));
        self.contents.charts = unused.map(shown).collect();
        self.contents.modules = self.survey.modules.iter().map(shown).collect();
        Ok(())
    }

    /// Each is a cluster, unless an installer builds its chart.
    fn add_roots(&mut self, mut roots: Vec<Root>) -> Result<()> {
        let own = |root: &Root| root.build.files.first().cloned().unwrap_or_default();
        let aims = |root: &Root| -> Vec<PathBuf> {
            let installers =
                root.build.objects.iter().filter_map(|one| Some((tools::builder(one)?, one)));
            let targets =
                installers.flat_map(|(builder, one)| builder.targets(self.repository, one));
            targets.filter(|target| !own(root).starts_with(target)).collect()
        };
        let aimed_at: HashSet<PathBuf> = roots.iter().flat_map(aims).collect();
        roots.sort_by_cached_key(|root| {
            own(root).parent().is_some_and(|folder| aimed_at.contains(folder))
        });
        // One chart is the root of each of its environments.
        let mut taken = HashSet::new();
        for root in roots {
            if self.built.contains(&own(&root)) && !taken.contains(&own(&root)) {
                continue;
            }
            taken.insert(own(&root));
            self.built.extend(root.build.files.iter().cloned());
            let count = self.contents.parts.len();
            let is_shelved = self.shelved.holds(&root.path);
            self.add_loose(
                &root.path,
                root.build,
                Part { is_shelved, is_unreached: is_shelved, ..Part::default() },
            )?;
            if let Some((part, environment)) =
                self.contents.parts.get_mut(count).zip(root.environment)
            {
                part.name = format!("{} ({environment})", part.name);
            }
        }
        Ok(())
    }

    /// Takes out the files that no installer applies and that do not parse.
    fn add_unparsed(&mut self, candidates: &mut Vec<Candidate>) -> Result<()> {
        let documents = &self.repository.documents;
        // What an installer's folder holds is for its build to judge.
        let targets: HashSet<PathBuf> =
            candidates.iter().flat_map(|one| one.targets.iter().cloned()).collect();
        let is_unparsed = |Candidate { unit, .. }: &mut Candidate| {
            !unit.is_overlay && documents.objects(&unit.path).is_err()
        };
        for Candidate { unit, .. } in candidates.extract_if(.., is_unparsed).collect::<Vec<_>>() {
            let is_aimed_at = unit.path.ancestors().any(|path| targets.contains(path));
            let is_stray = is_aimed_at || !strays::may_be_entry(&unit, documents);
            for gap in strays::take_gaps(&mut self.repository.read(&unit)?) {
                self.unparsed
                    .push((unit.path.clone(), if is_stray { strays::as_stray(gap) } else { gap }));
            }
        }
        Ok(())
    }

    /// Adds what the survey could not read, unless a build has met it too.
    fn add_unlisted(&mut self) {
        let unparsed = self.unparsed.drain(..).filter(|(file, _)| !self.built.contains(file));
        self.contents.gaps.extend(unparsed.map(|(_, gap)| gap));
        for (path, fault) in &self.survey.faults {
            let gap = Gap::new(GapKind::Unreadable, fault);
            // A build does not notice a folder that it cannot list.
            let may_be_applied =
                path.is_dir() && self.built.iter().any(|file| file.parent() == path.parent());
            let is_stray = self.contents.has_entries && !may_be_applied;
            self.contents.gaps.push(if is_stray { strays::as_stray(gap) } else { gap });
        }
    }

    fn add_chosen(&mut self, path: &Path, known: Option<Entry>) -> Result<()> {
        let needs_entry = self
            .objects
            .iter()
            .any(|(file, object)| file.starts_with(path) && tools::needs_entry(object));
        self.built.clear();
        let mut inside = self.candidates();
        inside.retain(|candidate| candidate.unit.path.starts_with(path));
        let needs_no_entry = inside.iter().any(|candidate| candidate.needs_no_entry);
        let is_entry = path.is_dir() && (needs_entry || !needs_no_entry);
        let made = || {
            LAYOUTS.iter().find_map(|layout| layout.entry_at(self.repository, self.objects, path))
        };
        match known.or_else(|| is_entry.then(made)?) {
            Some(entry) => {
                self.add_entry(&entry, Cluster::at(self.repository, &entry)?);
                Ok(())
            }
            None => {
                let tops = self.take_tops(&mut inside, true);
                let mut read = Build::default();
                for top in tops {
                    read.absorb(self.repository.read(&top.unit)?);
                }
                if path.is_file() && read.objects.is_empty() {
                    read.read(path.to_owned(), &self.repository.documents);
                }
                ensure!(
                    !read.objects.is_empty() || !read.is_complete(),
                    "--entry: {} holds no Kubernetes objects",
                    path.display()
                );
                self.add_loose(path, read, Part::default())
            }
        }
    }

    fn add_entry(&mut self, entry: &Entry, cluster: Cluster<'_>) {
        self.built.extend(entry.file.clone());
        let generated =
            self.survey.manifests.iter().filter(|file| (entry.is_generated)(&entry.folder, file));
        self.built.extend(generated.cloned());
        self.roots.insert(entry.root.clone());
        let is_complete = cluster.has_every_installer();
        self.add_part(&entry.folder, cluster, Part { is_complete, ..Part::default() });
    }

    fn candidates(&self) -> Vec<Candidate> {
        let repository = self.repository;
        let units = self.survey.units(&repository.disk, &repository.documents, &self.built);
        units.into_par_iter().map(|unit| Candidate::new(repository, unit)).collect()
    }

    /// The paths on the command line are one install, so one that no cluster reads from joins each of them.
    fn add_extra_paths(&mut self, candidates: &mut Vec<Candidate>) -> Result<()> {
        let extras: Vec<&PathBuf> = self
            .given
            .iter()
            .filter(|path| !self.built.iter().any(|file| file.starts_with(path)))
            .collect();
        let is_extra = |candidate: &mut Candidate| {
            extras.iter().any(|path| candidate.unit.path.starts_with(path))
        };
        for candidate in candidates.extract_if(.., is_extra).collect::<Vec<_>>() {
            let mut read = self.repository.read(&candidate.unit)?;
            for part in &mut self.contents.parts {
                part.is_complete &= read.is_complete() && !candidate.leads;
                part.objects.extend(read.objects.iter().cloned());
                part.missing_separators
                    .extend(read.objects.iter().filter_map(doubled::missing_separator));
            }
            self.contents.gaps.extend(strays::take_gaps(&mut read));
        }
        Ok(())
    }

    /// Takes out the installers that no other candidate builds, and on request what is applied along with them.
    fn take_tops(&self, candidates: &mut Vec<Candidate>, with_company: bool) -> Vec<Candidate> {
        candidates.retain(|candidate| !candidate.unit.is_among(&self.built));
        let shadowed = layout::shadowed(candidates);
        let is_ring = candidates
            .iter()
            .zip(&shadowed)
            .all(|(candidate, shadowed)| !candidate.leads || *shadowed);
        let mut shadowed = shadowed.into_iter();
        let is_top = |candidate: &mut Candidate| {
            let is_free = shadowed.next() == Some(false);
            let is_company = candidate.is_company || !candidate.unit.is_overlay;
            if candidate.leads {
                is_free || (is_ring && !with_company)
            } else {
                is_free && with_company && is_company
            }
        };
        candidates.extract_if(.., is_top).collect()
    }

    /// An overlay that holds no installer is applied on its own.
    fn add_rest(&mut self, mut candidates: Vec<Candidate>, is_unreached: bool) -> Result<()> {
        candidates.retain(|candidate| !candidate.unit.is_among(&self.built));
        let is_alone = |candidate: &Candidate| {
            candidate.unit.is_overlay && !candidate.leads && !candidate.is_company
        };
        let (alone, together): (Vec<_>, Vec<_>) = candidates.into_iter().partition(is_alone);
        self.add_groups(together, is_unreached)?;
        for (candidate, read) in alone.iter().zip(self.read_all(&alone)?) {
            let is_shelved = is_unreached && self.shelved.holds(&candidate.unit.path);
            self.add_loose(
                &candidate.unit.path,
                read,
                Part { is_unreached, is_shelved, ..Part::default() },
            )?;
        }
        Ok(())
    }

    fn read_all(&self, candidates: &[Candidate]) -> Result<Vec<Build>> {
        self.repository.read_all(&Vec::from_iter(candidates.iter().map(|one| &one.unit)))
    }

    fn add_groups(&mut self, candidates: Vec<Candidate>, is_unreached: bool) -> Result<()> {
        let is_shelved = |candidate: &Candidate| self.shelved.holds(&candidate.unit.path);
        // With nothing else, it is what the repository is about.
        let has_others = is_unreached || candidates.iter().any(|one| one.leads && !is_shelved(one));
        let (shelved, kept) = candidates.into_iter().partition(|one| has_others && is_shelved(one));
        self.add_groups_of(kept, is_unreached, false)?;
        self.add_groups_of(shelved, true, true)
    }

    fn add_groups_of(
        &mut self,
        mut candidates: Vec<Candidate>,
        is_unreached: bool,
        is_shelved: bool,
    ) -> Result<()> {
        candidates.retain(|candidate| !is_shelved || !candidate.unit.is_among(&self.built));
        let mut reads = self.read_all(&candidates)?;
        // Plain manifests are one install, even if they name something twice.
        let is_plain = !is_unreached
            && candidates.iter().all(|one| !one.unit.is_overlay && one.targets.is_empty());
        let units: Vec<(&Unit, &[Object])> = candidates
            .iter()
            .zip(&reads)
            .map(|(one, read)| (&one.unit, &read.objects[..]))
            .collect();
        let groups = if is_plain {
            [(None, (0..units.len()).collect())].into()
        } else {
            layout::groups(&units)
        };
        for (label, members) in groups {
            let mut read = Build::default();
            members.iter().for_each(|&index| read.absorb(std::mem::take(&mut reads[index])));
            let mut paths = members.iter().map(|&index| candidates[index].unit.path.as_path());
            let Some(first) = paths.next() else { continue };
            let shared = paths.fold(first, |shared, path| {
                shared.ancestors().find(|parent| path.starts_with(parent)).unwrap_or(shared)
            });
            self.add_loose(
                label.as_deref().unwrap_or(shared),
                read,
                Part { is_unreached, is_shelved, ..Part::default() },
            )?;
        }
        Ok(())
    }

    fn add_loose(&mut self, path: &Path, mut read: Build, part: Part) -> Result<()> {
        let mut cluster = Cluster::grow(self.repository, None, std::mem::take(&mut read.objects))?;
        let is_overlay = path.is_dir() && super::kustomize::file_in(path).is_some();
        read.files.clear();
        cluster.log.absorb(read);
        self.add_part(path, cluster, Part { is_overlay, ..part });
        Ok(())
    }

    fn add_part(&mut self, path: &Path, cluster: Cluster<'_>, mut part: Part) {
        let Cluster { loose, built, charts, mut log, unread, own_source, .. } = cluster;
        let has_installers = own_source.is_some() || !built.is_empty();
        // kustomize has refused those of an overlay already.
        let is_told = |message: &String| {
            log.failures.iter().any(|failure| failure.cause.starts_with(message))
        };
        let missing_separators = loose.iter().filter_map(doubled::missing_separator);
        part.missing_separators = missing_separators.filter(|message| !is_told(message)).collect();
        let mut objects = [loose, built].concat();
        bootstrap::drop_encrypted_keys(&mut objects);
        let mut gaps = strays::take_gaps(&mut log);
        let mut outcomes = log.outcomes;
        if part.is_unreached {
            let failed = outcomes
                .failed
                .drain(..)
                .map(|(installer, failure)| format!("{installer}: {}", failure.cause));
            gaps.extend(
                failed
                    .chain(part.missing_separators.drain(..))
                    .map(|cause| Gap::new(GapKind::Invalid, cause)),
            );
            gaps = gaps
                .into_iter()
                .chain(outcomes.passed_over.drain(..))
                .map(strays::as_stray)
                .collect();
        }
        self.built.extend(log.files);
        if !objects.is_empty() || !gaps.is_empty() {
            let name = self.repository.documents.name(path);
            self.contents.parts.push(Part {
                name,
                objects,
                charts,
                gaps,
                unread,
                outcomes,
                has_installers,
                fetched: self.repository.documents.origins(),
                ..part
            });
        }
    }

    /// Gives every cluster what is installed beforehand, and returns the files of that.
    fn add_bootstrap(&mut self) -> Result<HashSet<PathBuf>> {
        let bootstrap = Bootstrap::find(self.repository, self.survey, &self.roots, &self.built)?;
        for part in
            self.contents.parts.iter_mut().filter(|part| part.has_installers && !part.is_unreached)
        {
            let there: HashSet<_> = part
                .objects
                .iter()
                .map(|object| (Id::clone(&object.id), object.locate("").file))
                .collect();
            let is_new = |object: &&Object| {
                !there.contains(&(Id::clone(&object.id), object.locate("").file))
            };
            part.objects.extend(bootstrap.applied_first(&part.objects));
            part.objects.extend(bootstrap.objects.iter().filter(is_new).cloned());
            part.is_complete &= !bootstrap.has_installers;
            part.preinstalled_charts.extend(bootstrap.installed(&part.objects));
        }
        Ok(bootstrap.files)
    }
}

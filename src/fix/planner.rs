//! Chooses a fix for each finding, such that all of them hold together.
//!
//! It works in rounds. In each, a document takes the edits of one fix at most, since indexes shift. The round's
//! patches are tried at once, and halved if that fails. What is left is analysed afresh for the next round.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use waitknot_object::{Id, Json, Object, json, kinds};

use super::comparison::MadeEdit;
use super::files::{DocumentId, Files, Place};
use super::{Outcome, Plan, Resolution, Sources};
use crate::analysis::{self, Effort};
use crate::input::Install;
use crate::report::allowance::{self, Allowance};
use crate::report::{Action, Edit, Finding, Fix, Harm, Identity, value_at};
use crate::settings::Settings;

const MOST_ROUNDS: usize = 32;
/// How many objects all joint tries together may look at, though the first few tries are always made.
const BUDGET: usize = 1_000_000;
const FEWEST_TRIES: usize = 4;
const OUT_OF_TRIES: &str =
    "there is too much to prove in one run; apply these fixes and run it again";

struct Job {
    install: usize,
    /// As it was reported.
    finding: Finding,
    /// Its fixes as things stand.
    fixes: Vec<Fix>,
    rejected: HashSet<String>,
    /// The first reason why a fix could not be made.
    refusal: Option<String>,
    resolution: Option<Resolution>,
}

/// An edit as its document sees it.
type TextEdit = (DocumentId, String, Action);
/// An object, told from every other in every install.
type Who = (usize, Arc<Id>, Option<Arc<Id>>);

/// The edits of one fix, which several findings may share.
struct Patch {
    edits: Vec<TextEdit>,
    texts: Vec<(DocumentId, String)>,
    /// For each edit, the objects that it is made in.
    places: Vec<Vec<Place>>,
    jobs: Vec<(usize, Fix)>,
}

pub(super) struct Planner<'a> {
    settings: &'a Settings,
    files: Files<'a>,
    installs: Vec<Install>,
    /// What each install has now, once it has been needed.
    findings: HashMap<usize, Vec<Finding>>,
    jobs: Vec<Job>,
    made: Vec<MadeEdit>,
    tries_left: usize,
}

impl<'a> Planner<'a> {
    pub fn new(
        work: &[(&Install, Vec<Finding>)],
        settings: &'a Settings,
        sources: &'a dyn Sources,
    ) -> Self {
        let installs: Vec<Install> =
            work.iter().map(|(install, _)| Install::clone(install)).collect();
        let job = |install, finding: &Finding| Job {
            install,
            fixes: finding.fixes.clone(),
            finding: finding.clone(),
            rejected: HashSet::new(),
            refusal: None,
            resolution: None,
        };
        let jobs = work
            .iter()
            .enumerate()
            .flat_map(|(at, (_, findings))| findings.iter().map(move |one| job(at, one)));
        let jobs: Vec<Job> = jobs.collect();
        let objects: usize = installs.iter().map(|install| install.objects.len()).sum();
        let (files, tries_left) = (
            Files::new(sources, &installs),
            (BUDGET / allowance::cost(objects, jobs.len())).max(FEWEST_TRIES),
        );
        Self {
            settings,
            files,
            installs,
            findings: HashMap::new(),
            jobs,
            made: Vec::new(),
            tries_left,
        }
    }

    pub fn run(mut self) -> Plan {
        for round in 1..=MOST_ROUNDS {
            let patches = self.choose();
            if patches.is_empty() {
                break;
            }
            self.settle(patches);
            if self.tries_left == 0 || round == MOST_ROUNDS {
                break;
            }
            self.refresh();
        }
        let rewrites = self.files.into_rewrites();
        let mut remaining: HashMap<usize, Allowance> = self
            .findings
            .iter()
            .map(|(&install, findings)| (install, Allowance::of(findings)))
            .collect();
        let outcome = |job: Job| {
            let mut is_gone =
                || remaining.get_mut(&job.install).is_some_and(|left| !left.take(&job.finding));
            let resolution = match (&rewrites, job.resolution) {
                (Err(cause), _) => Resolution::Refused(cause.clone()),
                (_, Some(fixed @ Resolution::Fixed(_))) => fixed,
                _ if is_gone() => Resolution::Gone,
                (_, resolution) => {
                    resolution.unwrap_or_else(|| Resolution::Refused(OUT_OF_TRIES.to_owned()))
                }
            };
            Outcome { finding: job.finding, resolution }
        };
        let outcomes = self.jobs.into_iter().map(outcome).collect();
        Plan { outcomes, rewrites: rewrites.unwrap_or_default(), edits: self.made }
    }

    /// One patch for each open job whose documents no other patch has taken.
    fn choose(&mut self) -> Vec<Patch> {
        let open: Vec<usize> =
            (0..self.jobs.len()).filter(|&at| self.jobs[at].resolution.is_none()).collect();
        let mut wanted: HashMap<TextEdit, HashSet<Who>> = HashMap::new();
        for job in open.iter().map(|&at| &self.jobs[at]) {
            for edit in job.candidates().flat_map(|fix| &fix.edits) {
                if let Ok(edit_in_text) = text_edit(&mut self.files, edit) {
                    wanted.entry(edit_in_text).or_default().insert(who(job.install, &edit.target));
                }
            }
        }
        let (mut patches, mut taken) = (Vec::<Patch>::new(), HashMap::<DocumentId, usize>::new());
        'jobs: for at in open {
            for fix in self.jobs[at].candidates().cloned().collect::<Vec<_>>() {
                let edits = fix
                    .edits
                    .iter()
                    .map(|edit| text_edit(&mut self.files, edit))
                    .collect::<Result<Vec<_>, _>>();
                if let Some(&earlier) =
                    edits.iter().flatten().find_map(|(document, ..)| taken.get(document))
                {
                    if edits.as_ref() == Ok(&patches[earlier].edits) {
                        patches[earlier].jobs.push((at, fix));
                    }
                    continue 'jobs;
                }
                match edits.and_then(|edits| self.patch(at, fix, edits, &wanted)) {
                    Ok(patch) => {
                        taken.extend(
                            patch
                                .texts
                                .iter()
                                .map(|(document, _)| (document.clone(), patches.len())),
                        );
                        patches.push(patch);
                        continue 'jobs;
                    }
                    Err(cause) => _ = self.jobs[at].refusal.get_or_insert(cause),
                }
            }
            self.jobs[at].give_up();
        }
        patches
    }

    fn patch(
        &self,
        job: usize,
        fix: Fix,
        edits: Vec<TextEdit>,
        wanted: &HashMap<TextEdit, HashSet<Who>>,
    ) -> Result<Patch, String> {
        if edits.is_empty() {
            return Err("its fix has to be written by hand".to_owned());
        }
        let (mut places, mut by_document) =
            (Vec::new(), BTreeMap::<&DocumentId, Vec<&Edit>>::new());
        for (edit, in_text) in fix.edits.iter().zip(&edits) {
            let mut built = self.files.built_from(&in_text.0, &edit.target, &self.installs);
            built.retain(|&(install, at)| is_touched(&self.installs[install].objects[at], edit));
            let touched: HashSet<Who> = built
                .iter()
                .map(|&(install, at)| who(install, &self.installs[install].objects[at]))
                .collect();
            if touched.len() > wanted.get(in_text).map_or(0, HashSet::len) {
                let (file, count) =
                    (edit.location.file.as_deref().unwrap_or_default(), touched.len());
                return Err(format!(
                    "{file}: {count} objects are built from these lines, and not all of them need the edit"
                ));
            }
            places.push(built);
            by_document.entry(&in_text.0).or_default().push(edit);
        }
        let texts = by_document
            .into_iter()
            .map(|(id, edits)| Ok((id.clone(), self.files.edited(id, edits)?)));
        Ok(Patch {
            texts: texts.collect::<Result<_, String>>()?,
            edits,
            places,
            jobs: vec![(job, fix)],
        })
    }

    /// Keeps as many of the patches as hold together.
    fn settle(&mut self, patches: Vec<Patch>) {
        let mut pending = vec![patches];
        while self.tries_left > 0
            && let Some(mut batch) = pending.pop()
        {
            self.tries_left -= 1;
            match self.attempt(&batch) {
                Ok(()) => {
                    for Patch { edits, texts, jobs, .. } in batch {
                        let made = edits.iter().zip(&jobs[0].1.edits);
                        self.made.extend(
                            made.filter_map(|((document, ..), edit)| {
                                self.files.made(document, edit)
                            }),
                        );
                        texts
                            .into_iter()
                            .for_each(|(document, text)| self.files.keep(&document, text));
                        jobs.into_iter().for_each(|(at, fix)| {
                            self.jobs[at].resolution = Some(Resolution::Fixed(fix))
                        });
                    }
                }
                Err(_) if batch.len() > 1 => {
                    pending.extend([batch.split_off(batch.len() / 2), batch])
                }
                Err(objection) => {
                    for (at, fix) in batch.into_iter().flat_map(|patch| patch.jobs) {
                        self.jobs[at].refusal.get_or_insert_with(|| {
                            format!("its fix was tried with the others, and {objection}")
                        });
                        self.jobs[at].rejected.insert(fix.description);
                    }
                }
            }
        }
    }

    /// Applies the patches to the installs, unless a finding of theirs stays or a new one comes.
    fn attempt(&mut self, batch: &[Patch]) -> Result<(), String> {
        let jobs = || batch.iter().flat_map(|patch| &patch.jobs).map(|&(at, _)| &self.jobs[at]);
        let copy = |install: usize| (install, self.installs[install].clone());
        let touched = batch
            .iter()
            .flat_map(|patch| patch.places.iter().flatten())
            .map(|&(install, _)| install);
        let touched: BTreeSet<usize> = touched.chain(jobs().map(|job| job.install)).collect();
        let mut edited: BTreeMap<usize, Install> = touched.into_iter().map(copy).collect();
        for ((_, field, action), places) in
            batch.iter().flat_map(|patch| patch.edits.iter().zip(&patch.places))
        {
            for (install, at) in places {
                if let Some(install) = edited.get_mut(install) {
                    action.apply(install.objects[*at].json_mut(), field);
                }
            }
        }
        let mut findings = Vec::new();
        for (&at, install) in &edited {
            let before = self
                .findings
                .entry(at)
                .or_insert_with(|| analysis::find(&self.installs[at], self.settings).findings);
            let mut allowance = Allowance::of(&*before);
            let own: Vec<&Finding> =
                jobs().filter(|job| job.install == at).map(|job| &job.finding).collect();
            own.iter().for_each(|finding| _ = allowance.take(finding));
            let after = analysis::find(install, self.settings);
            if after.is_incomplete() {
                return Err("the input is too large to judge in full".to_owned());
            }
            if let Some(left) = after.findings.iter().find(|left| allowance.is_exceeded_by(left)) {
                return Err(allowance::objection(own.first().copied(), left));
            }
            findings.push((at, after.findings));
        }
        self.findings.extend(findings);
        edited.into_iter().for_each(|(at, install)| self.installs[at] = install);
        Ok(())
    }

    /// Gives each open job the fixes that hold for its install as that is now.
    fn refresh(&mut self) {
        let mut current: HashMap<usize, HashMap<Identity, Vec<Vec<Fix>>>> = HashMap::new();
        for job in self.jobs.iter_mut().filter(|job| job.resolution.is_none()) {
            let fixes = current.entry(job.install).or_insert_with(|| {
                let mut fixes: HashMap<Identity, Vec<Vec<Fix>>> = HashMap::new();
                for finding in analysis::analyse_trying(
                    &self.installs[job.install],
                    self.settings,
                    Some(Effort::Brief),
                )
                .findings
                .into_iter()
                .rev()
                {
                    fixes.entry(Identity::of(&finding)).or_default().push(finding.fixes);
                }
                fixes
            });
            job.fixes =
                fixes.get_mut(&Identity::of(&job.finding)).and_then(Vec::pop).unwrap_or_default();
        }
    }
}

impl Job {
    /// The best fix, and those no more drastic. A worse one is never made just because it is easier to write.
    fn candidates(&self) -> impl Iterator<Item = &Fix> {
        let ceiling = self
            .best()
            .map_or(Harm::Slight, |best| best.harm)
            .clamp(Harm::Reorders, Harm::Withholds);
        self.fixes.iter().filter(move |fix| {
            !fix.advice && fix.harm <= ceiling && !self.rejected.contains(&fix.description)
        })
    }

    fn best(&self) -> Option<&Fix> {
        self.finding.fixes.iter().find(|fix| !fix.advice)
    }

    fn give_up(&mut self) {
        let cause = self.refusal.take().unwrap_or_else(|| match self.best() {
            Some(Fix { harm: Harm::Hazards, price: Some(price), .. }) => {
                format!("its fix has a price that is yours to weigh: {price}")
            }
            Some(_) => "its fix no longer holds once the others are made".to_owned(),
            None => "there is only advice for it".to_owned(),
        });
        self.resolution = Some(Resolution::Refused(cause));
    }
}

fn text_edit(files: &mut Files<'_>, edit: &Edit) -> Result<TextEdit, String> {
    Ok((files.find(edit)?, edit.field().to_owned(), edit.action.clone()))
}

fn who(install: usize, object: &Object) -> Who {
    (install, object.id.clone(), object.installer.clone())
}

/// Under `count` and `for_each`, the block keeps its order and its instances get its arguments.
fn is_touched(object: &Object, edit: &Edit) -> bool {
    match edit.action {
        _ if !kinds::is_block(object.id.kind()) => true,
        Action::Remove => value_at(object.json(), &json::keys(edit.field())).is_some(),
        _ => object.text("spec.type").is_some(),
    }
}

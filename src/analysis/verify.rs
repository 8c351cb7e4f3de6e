//! Tries each fix: applies it to a copy of the input, and analyses that.

use std::collections::{HashMap, HashSet};

use waitknot_object::Object;

use super::build;
use crate::diagnostic::{Gap, GapKind, Rule, Severity};
use crate::input::Install;
use crate::model::{DraftFix, ObjectIndex, View};
use crate::report::allowance::{self, Allowance};
use crate::report::{Finding, Fix, Harm};
use crate::rules::verdict::Draft;
use crate::settings::Settings;
use crate::tools::TOOLS;

const MOST_FIXES: usize = 3;
/// Each try analyses everything again. Tries stop once together they have looked at this many objects.
const BUDGET: usize = 100_000;
/// A brief effort is this part of that, and at least this many tries.
const BRIEF: (usize, usize) = (32, 8);
/// A denser graph counts as more objects.
const WAITS_PER_OBJECT: usize = 10;
/// How many fixes one fix may join.
const MOST_JOINED: usize = 6;
const TOO_LARGE: &str = "the input is too large to try every fix";

#[derive(Clone, Copy)]
pub(crate) enum Effort {
    Full,
    /// For one of many analyses in a row.
    Brief,
}

enum Outcome {
    Untried,
    Works,
    Fails {
        why: String,
        /// A fix for what is left, if the two may be joined.
        next: Option<DraftFix>,
    },
}

struct Candidate {
    fix: DraftFix,
    outcome: Outcome,
}

struct Verifier<'a> {
    view: &'a View,
    settings: &'a Settings,
    before: Allowance,
    budget: usize,
    tries: usize,
}

/// Gives the findings at the `wanted` places their fixes. Returns a gap if the budget ran out before each had one that works.
pub(super) fn verify(
    drafts: &mut [Draft],
    wanted: impl Fn(usize) -> bool,
    view: &View,
    settings: &Settings,
    effort: Effort,
) -> Option<Gap> {
    let before = Allowance::of(drafts.iter().map(|draft| &draft.finding));
    // What is not compared counts as met, so a partial analysis would pass any change.
    let budget = match effort {
        _ if !view.is_exhaustive() => 0,
        Effort::Full => BUDGET,
        Effort::Brief => (BRIEF.1 * allowance::cost(view.objects.len(), drafts.len()))
            .clamp(BUDGET / BRIEF.0, BUDGET),
    };
    let drafts = drafts.iter_mut().enumerate().filter(|&(at, _)| wanted(at));
    let mut drafts: Vec<&mut Draft> = drafts.map(|(_, draft)| draft).collect();
    let mut verifier = Verifier { view, settings, before, budget, tries: 0 };
    let untried = |fix| Candidate { fix, outcome: Outcome::Untried };
    let mut all: Vec<Vec<Candidate>> =
        drafts.iter_mut().map(|draft| draft.fixes.drain(..).map(untried).collect()).collect();

    // Every finding gets one fix before any gets a choice.
    for wanted in [1, MOST_FIXES] {
        for (draft, candidates) in drafts.iter().zip(&mut all) {
            if draft.finding.severity > Severity::Note {
                verifier.try_until(wanted, &draft.finding, candidates);
            }
        }
    }
    let (tries, mut left_out) = (verifier.tries, 0);
    for (draft, candidates) in drafts.iter_mut().zip(all) {
        let is_note = draft.finding.severity == Severity::Note;
        draft.finding.fixes = offered(candidates, view, (!is_note).then_some(TOO_LARGE));
        left_out += usize::from(
            !is_note && draft.finding.fixes.first().is_some_and(|fix| !fix.verified && !fix.advice),
        );
    }
    let message = format!(
        "verification stopped at try {tries}, with the fixes for {left_out} of the findings untried"
    );
    (left_out > 0).then(|| Gap::new(GapKind::UntriedFixes, message))
}

impl Verifier<'_> {
    /// Goes on, from the least harmful, until `wanted` candidates work.
    fn try_until(&mut self, wanted: usize, finding: &Finding, candidates: &mut Vec<Candidate>) {
        let mut at = 0;
        loop {
            let working =
                candidates.iter().filter(|one| matches!(one.outcome, Outcome::Works)).count();
            if working >= wanted || self.budget == 0 {
                return;
            }
            // Several mild cuts are better than a drastic one, but not than one mild one.
            let is_past_the_mild =
                candidates.get(at).is_none_or(|next| next.fix.harm > Harm::Alters);
            if let Some(joined) =
                (working == 0 && is_past_the_mild).then(|| self.join(finding, candidates)).flatten()
            {
                let place = candidates.partition_point(|other| other.fix.harm <= joined.harm);
                candidates.insert(place, Candidate { fix: joined, outcome: Outcome::Works });
                continue;
            }
            let Some(candidate) = candidates.get_mut(at) else { return };
            if matches!(candidate.outcome, Outcome::Untried) && !candidate.fix.edits.is_empty() {
                candidate.outcome = self.attempt(finding, &candidate.fix);
            }
            at += 1;
        }
    }

    /// Adds to a fix that fell short the one for what it leaves, and so on. Each is a start only once.
    fn join(&mut self, finding: &Finding, candidates: &mut [Candidate]) -> Option<DraftFix> {
        let (mut joined, mut next) =
            candidates.iter_mut().find_map(|candidate| match &mut candidate.outcome {
                Outcome::Fails { next, .. } => {
                    next.take().map(|next| (candidate.fix.clone(), next))
                }
                _ => None,
            })?;
        for _ in 1..MOST_JOINED {
            joined = joined.and(next);
            next = match self.attempt(finding, &joined) {
                Outcome::Works => return Some(joined),
                Outcome::Fails { next, .. } => next?,
                Outcome::Untried => return None,
            };
        }
        None
    }

    fn attempt(&mut self, finding: &Finding, fix: &DraftFix) -> Outcome {
        if self.budget == 0 {
            return Outcome::Untried;
        }
        let changed = Install { objects: fix.applied(self.view), facts: self.view.facts.clone() };
        let catalog = self.settings.catalog();
        let view = View::new(&changed, &catalog, TOOLS);
        let model = build::model(&view, self.settings, &catalog);
        let after = super::judge_counting(&model, 0);
        let waits = model.graph.wait_count();
        self.budget = self.budget.saturating_sub(allowance::cost(
            view.objects.len().max(waits / WAITS_PER_OBJECT),
            after.len(),
        ));
        self.tries += 1;
        if !view.is_exhaustive() {
            return Outcome::Untried;
        }
        let mut allowance = self.before.clone();
        allowance.take(finding);
        // Status still shows the failure that a knot caused, whatever is edited.
        let is_history =
            |left: &Finding| left.rule == Rule::FailedRoot && finding.rule != Rule::FailedRoot;
        let spoils =
            |left: &Draft| !is_history(&left.finding) && allowance.is_exceeded_by(&left.finding);
        let Some(left) = after.into_iter().find(spoils) else { return Outcome::Works };

        let why = allowance::objection(Some(finding), &left.finding);
        // A change that makes a second deadlock is wrong, and not just incomplete.
        let is_within = || {
            HashSet::<_>::from_iter(&left.finding.members)
                .is_subset(&finding.members.iter().collect())
        };
        let may_go_on = left.finding.severity < Severity::Error || is_within();
        let keeps_places = changed.objects.len() >= self.view.objects.len();
        if !may_go_on || !keeps_places {
            return Outcome::Fails { why, next: None };
        }
        let next = left.fixes.iter().find(|next| !next.edits.is_empty());
        let next = next
            .and_then(|next| renumbered(next, &view, &changed.objects[..self.view.objects.len()]));
        Outcome::Fails { why, next }
    }
}

/// The fix, with each object of `view` known by its place among the `objects` that the view was made of.
fn renumbered(fix: &DraftFix, view: &View, objects: &[Object]) -> Option<DraftFix> {
    let key =
        |object: &Object| (object.content_address(), object.id.clone(), object.installer.clone());
    let places: HashMap<_, ObjectIndex> =
        objects.iter().map(key).zip((0..).map(ObjectIndex::new)).collect();
    let mut fix = fix.clone();
    let changes = fix
        .edits
        .drain(..)
        .map(|change| change.renumbered(|old| places.get(&key(&view[old])).copied()));
    fix.edits = changes.collect::<Option<_>>()?;
    Some(fix)
}

/// Those that work, and advice. Other changes are shown only if none works.
fn offered(mut candidates: Vec<Candidate>, view: &View, why_untried: Option<&str>) -> Vec<Fix> {
    let works = |candidate: &Candidate| matches!(candidate.outcome, Outcome::Works);
    if candidates.iter().any(works) {
        candidates.retain(|candidate| works(candidate) || candidate.fix.edits.is_empty());
    }
    let fails = |candidate: &Candidate| matches!(candidate.outcome, Outcome::Fails { .. });
    candidates.sort_by_key(|candidate| {
        (!works(candidate), fails(candidate), candidate.fix.edits.is_empty())
    });
    let offer = |Candidate { fix, outcome }| {
        let shown = Fix { edits: fix.located_edits(view), ..fix.summary() };
        match outcome {
            Outcome::Works => Fix { verified: true, ..shown },
            Outcome::Fails { why, .. } => Fix { advice: true, unverified: Some(why), ..shown },
            Outcome::Untried if shown.advice => shown,
            Outcome::Untried => Fix { unverified: why_untried.map(str::to_owned), ..shown },
        }
    };
    candidates.into_iter().take(MOST_FIXES).map(offer).collect()
}

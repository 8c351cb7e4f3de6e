//! What a rule says of a knot, and the finding that is made of it.

use std::collections::BTreeSet;

use waitknot_object::Object;

use super::knot::Knot;
use super::wording;
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind, Rule, Scenario, Severity};
use crate::graph::MilestoneIndex;
use crate::model::{Advice, DraftFix, LOCAL, Link, Milestone, Model, ObjectIndex, Scope, cuts};
use crate::report::{Finding, Step, Subject};

const IGNORE: &str = "waitknot.dev/ignore";
/// A loop can have thousands of waits, and the first few hold enough to choose from.
const MOST_CUTS: usize = 32;
const MOST_NAMED: usize = 20;
const MOST_DRAFT_FIXES: usize = 12;
const INFERRED: &Doubt =
    &Doubt::new(DoubtKind::Inferred, "one wait is inferred from a command or a setting");

/// A rule's part of a finding.
pub(crate) struct Verdict {
    rule: Rule,
    message: String,
    fixes: Vec<DraftFix>,
    notes: Vec<String>,
    doubts: Vec<Doubt>,
    awaited: Option<String>,
    ceiling: Severity,
    subject: Option<ObjectIndex>,
    scenario: Option<Scenario>,
    is_proven: bool,
    pub counts_fallout: bool,
}

impl Verdict {
    pub fn new(rule: Rule, message: String) -> Self {
        Self {
            rule,
            message,
            fixes: Vec::new(),
            notes: Vec::new(),
            doubts: Vec::new(),
            awaited: None,
            ceiling: Severity::Error,
            subject: None,
            scenario: None,
            is_proven: false,
            counts_fallout: true,
        }
    }

    pub fn fixes(mut self, fixes: impl IntoIterator<Item = DraftFix>) -> Self {
        self.fixes.extend(fixes);
        self
    }

    pub fn advised(mut self, advice: Advice) -> Self {
        self.notes.extend(advice.note.map(str::to_owned));
        self.fixes(advice.fixes)
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// It is a warning at most, and says why.
    pub fn doubted(mut self, doubt: &Doubt) -> Self {
        if !self.doubts.contains(doubt) {
            self.notes.push(format!("unproven: {}", doubt.reason));
            self.doubts.push(doubt.clone());
        }
        Self { ceiling: self.ceiling.min(Severity::Warning), ..self }
    }

    /// What its one wait is for, as [`super::awaited`] spells it.
    pub fn awaiting(self, awaited: String) -> Self {
        Self { awaited: Some(awaited), ..self }
    }

    pub fn at_most(self, ceiling: Severity) -> Self {
        Self { ceiling, ..self }
    }

    /// It bites in this scenario, whichever pass found it.
    pub fn during(self, scenario: Scenario) -> Self {
        Self { scenario: Some(scenario), ..self }
    }

    /// It is an error, though it was found among the unproven waits.
    pub fn proven(self) -> Self {
        Self { is_proven: true, ..self }
    }

    /// Its message already says what it holds up.
    pub fn stands_alone(self) -> Self {
        Self { counts_fallout: false, ..self }
    }

    pub fn about(self, subject: ObjectIndex) -> Self {
        Self { subject: Some(subject), ..self }
    }
}

/// A finding whose fixes are still to be tried.
pub(crate) struct Draft {
    pub finding: Finding,
    /// The least harmful first.
    pub fixes: Vec<DraftFix>,
    pub members: BTreeSet<ObjectIndex>,
    /// The milestones of its knot, and the starting point from which they are stuck.
    pub nodes: Vec<MilestoneIndex>,
    pub scope: Option<Scope>,
}

impl Draft {
    pub fn new(
        model: &Model<'_>,
        mut verdict: Verdict,
        chain: Vec<Step>,
        members: BTreeSet<ObjectIndex>,
        scenario: Scenario,
    ) -> Self {
        let view = model.view;
        let subject = verdict.subject.or(members.first().copied()).unwrap_or_default();
        let located =
            chain.iter().map(|step| &step.location).find(|location| location.file.is_some());
        // In this order first, since those for upstream all come to cost the same.
        verdict.fixes.sort_by_cached_key(|fix| fix.harm);
        verdict.fixes = verdict.fixes.into_iter().map(|fix| fix.unless_upstream(view)).collect();
        verdict.fixes.sort_by_cached_key(|fix| fix.harm);
        let mut seen = BTreeSet::new();
        verdict.fixes.retain(|fix| seen.insert(fix.description.clone()));
        verdict.fixes.truncate(MOST_DRAFT_FIXES);
        let awaited = if chain.len() == 1 { verdict.awaited } else { None };
        let finding = Finding {
            rule: verdict.rule,
            severity: verdict.ceiling,
            scenario,
            cluster: None,
            message: verdict.message,
            subject: Subject::from(&*view[subject].id),
            location: located.cloned().unwrap_or_else(|| view[subject].locate("")),
            chain,
            members: members.iter().map(|&member| Subject::from(&*view[member].id)).collect(),
            held_up: 0,
            stuck_behind: Vec::new(),
            notes: verdict.notes,
            doubts: verdict.doubts,
            awaited,
            fixes: verdict.fixes.iter().take(1).map(DraftFix::summary).collect(),
            assumes_absent: Vec::new(),
        };
        Self { finding, fixes: verdict.fixes, members, nodes: Vec::new(), scope: None }
    }

    /// `fallout` is what is stuck behind the knot, if that was looked for.
    pub fn of_knot(
        knot: &Knot<'_>,
        mut verdict: Verdict,
        fallout: Option<BTreeSet<ObjectIndex>>,
    ) -> Self {
        let model = knot.model;
        let is_stored = knot
            .members
            .iter()
            .any(|&member| model.view[member].stored && !model.view.is_requested(member));
        let (scenario, when) = match (verdict.scenario, knot.scope) {
            (Some(scenario), _) => (scenario, ""),
            (None, Scope::REBUILD) => (Scenario::Rebuild, "on a rebuild, "),
            (None, Scope::RESTART) => (Scenario::Restart, "after a restart, "),
            (None, Scope::TEARDOWN) => (Scenario::Teardown, ""),
            _ if is_stored => (Scenario::Now, ""),
            _ => (Scenario::Install, ""),
        };
        if verdict.counts_fallout && fallout.is_none() {
            verdict
                .notes
                .push("there are too many findings to count what is stuck behind each".to_owned());
        }
        let fallout = fallout.unwrap_or_default();
        // An admission reply only counts them.
        let is_named = scenario == Scenario::Now && model.view.facts.request.is_none();
        let stuck_behind = if is_named { first_of(model, &fallout) } else { Vec::new() };
        let (held_up, noun) = knot.held_up(fallout);
        let them = if knot.objects().len() > 1 { "them" } else { "it" };
        let unseen = model.view.facts.behind_request;
        let behind = match held_up {
            _ if verdict.counts_fallout && unseen.installers > 0 => {
                let is_of_releases = unseen.releases == unseen.installers && noun != "install";
                let noun = if is_of_releases { "release" } else { "install" };
                format!("; up to {} more {noun}s wait for {them}", held_up + unseen.installers)
            }
            0 => String::new(),
            1 => format!("; 1 more {noun} is stuck behind {them}"),
            _ => format!("; {held_up} more {noun}s are stuck behind {them}"),
        };
        verdict.message = format!("{when}{}{behind}", verdict.message);
        let is_proven = knot.proven || verdict.is_proven;
        verdict.ceiling =
            verdict.ceiling.min(if is_proven { Severity::Error } else { Severity::Warning });
        verdict.subject = verdict.subject.or(model.object_of(knot.chain[0].waiter));
        verdict.fixes.extend(cuts::along(model, &knot.chain, &knot.members).take(MOST_CUTS));
        if !is_proven {
            verdict = knot.chain.iter().filter_map(doubt).fold(verdict, Verdict::doubted);
        }
        verdict.notes.extend(assumptions(knot));
        verdict = verdict.awaiting(super::awaited::of_link(model, &knot.chain[0]));

        let chain = knot.chain.iter().map(|link| wording::step(model, link)).collect();
        let mut draft = Self::new(model, verdict, chain, knot.members.clone(), scenario);
        (draft.nodes, draft.scope) = (knot.nodes.clone(), Some(knot.scope));
        (draft.finding.held_up, draft.finding.stuck_behind) = (held_up, stuck_behind);
        draft.finding.assumes_absent = assumed_absent(knot);
        draft
    }

    /// Applies the `rules` setting and the ignore annotation. Returns whether the finding stands.
    pub fn apply_settings(&mut self, model: &Model<'_>) -> bool {
        let view = model.view;
        let rule = self.finding.rule;
        match model.settings.rules.get(&rule) {
            Some(None) => return false,
            Some(Some(severity)) if self.finding.severity > Severity::Note => {
                self.finding.severity = *severity
            }
            _ => {}
        }
        let ignores =
            |object: &Object| object.annotation_list(IGNORE).any(|name| name == rule.name());
        let is_ignored = |&member: &ObjectIndex| {
            ignores(&view[member])
                || view.installer(member).is_some_and(|installer| ignores(&view[installer]))
        };
        !self.members.iter().any(is_ignored)
    }
}

/// Those that are in the cluster, the installers first. A workload stands for its pods.
fn first_of(model: &Model<'_>, fallout: &BTreeSet<ObjectIndex>) -> Vec<Subject> {
    let view = model.view;
    let mut named: Vec<ObjectIndex> = fallout
        .iter()
        .copied()
        .filter(|&at| view[at].stored && view.workload_of(at).is_none())
        .collect();
    named.sort_by_key(|&object| view.profile(object).is_none());
    named.into_iter().take(MOST_NAMED).map(|object| Subject::from(&*view[object].id)).collect()
}

fn assumed_absent(knot: &Knot<'_>) -> Vec<Need> {
    let needs = knot.nodes.iter().filter_map(|&node| match &knot.model.milestones[node] {
        Milestone::Has(LOCAL, need @ (Need::Object(_) | Need::Crd { kind: Some(_), .. })) => {
            Some(need.clone())
        }
        _ => None,
    });
    if knot.scope == Scope::LIVE { needs.collect() } else { Vec::new() }
}

/// What the finding assumes.
fn assumptions(knot: &Knot<'_>) -> Vec<String> {
    let mut notes = Vec::new();
    let mut note = |text: String| {
        if !notes.contains(&text) {
            notes.push(text);
        }
    };
    if knot.scope == Scope::REBUILD {
        note(String::from(
            match knot.members.iter().any(|&member| knot.model.view[member].stored) {
                true => "it works today, because what these wait for is already there",
                false => {
                    "an installer that runs in this cluster already has a network and DNS from somewhere"
                }
            },
        ));
    }
    for need in knot.chain.iter().filter_map(|link| link.need).map(|shared| shared.need) {
        if let Some(word) = need.word()
            && knot.scope != Scope::RESTART
        {
            note(format!(
                "if {need} comes from somewhere else, add {word} to the provided setting"
            ));
        }
    }
    notes
}

fn doubt(link: &Link<'_>) -> Option<&'static Doubt> {
    let is_guessed =
        !link.wait.is_proven() || link.need.is_some_and(|shared| !shared.edge.why.is_proven());
    link.wait.doubt.or(is_guessed.then_some(INFERRED))
}

//! When two findings are the same one. Baselines, SARIF, fixes and admission all ask here.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::json;

use super::{Finding, Subject};

/// What stays the same of a finding when lines move, files are renamed, the wording changes or more gets stuck
/// behind it. It deserialises from a finding of a JSON report.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "Stored")]
pub struct Identity {
    /// A name, since a stored report may hold a rule that this release lacks.
    rule: String,
    members: BTreeSet<Subject>,
    /// One object can have several dead ends, each known by what it waits for.
    dead_end: Option<(Subject, String)>,
}

#[derive(Deserialize)]
struct Stored {
    rule: String,
    subject: Subject,
    #[serde(default)]
    members: BTreeSet<Subject>,
    awaited: Option<String>,
    #[serde(default)]
    chain: Vec<StoredStep>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredStep {
    waits_for: String,
}

impl From<Stored> for Identity {
    fn from(Stored { rule, subject, members, awaited, mut chain }: Stored) -> Self {
        // The reports of 0.1.0 have no `awaited`, and spell `waitsFor` as that is spelt.
        let only_step = if chain.len() == 1 { chain.pop() } else { None };
        let awaited = awaited.or(only_step.map(|step| step.waits_for));
        Self { rule, members, dead_end: awaited.map(|awaited| (subject, awaited)) }
    }
}

impl Identity {
    /// The identity of a finding.
    pub fn of(finding: &Finding) -> Self {
        Self {
            rule: finding.rule.name().to_owned(),
            members: finding.members.iter().cloned().collect(),
            dead_end: finding.awaited.clone().map(|awaited| (finding.subject.clone(), awaited)),
        }
    }

    /// Whether `later` is this finding again, or what is left of this loop.
    pub fn covers(&self, later: &Self) -> bool {
        match later.dead_end {
            Some(_) => self.rule == later.rule && self.dead_end == later.dead_end,
            None => self.has_all_members_of(later),
        }
    }

    /// Whether `later` is of the same rule, and draws in no other object.
    pub fn has_all_members_of(&self, later: &Self) -> bool {
        self.rule == later.rule && later.members.is_subset(&self.members)
    }

    /// The objects to look it up by. One that [covers](Self::covers) it has them all.
    pub fn key_objects(&self) -> Vec<&Subject> {
        match &self.dead_end {
            Some((waiter, _)) => vec![waiter],
            None => self.members.iter().collect(),
        }
    }

    /// Every object that it names.
    pub fn objects(&self) -> impl Iterator<Item = &Subject> {
        self.members.iter().chain(self.dead_end.iter().map(|(waiter, _)| waiter))
    }

    /// The text that SARIF's `knot/v1` fingerprint is a hash of. It must never change.
    pub fn fingerprint_text(&self, cluster: Option<&str>) -> String {
        let awaited = self.dead_end.as_ref().map(|(_, awaited)| awaited);
        json!([self.rule, cluster, self.members, awaited]).to_string()
    }
}

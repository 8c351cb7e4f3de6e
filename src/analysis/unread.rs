//! Keeps a finding from being surer than what was read allows.

use std::collections::HashMap;

use waitknot_object::kinds;

use crate::diagnostic::{Doubt, DoubtKind, Evidence, Rule, Severity};
use crate::model::{Cause, Model, ObjectIndex, Step};
use crate::rules::verdict::Draft;

const UNREACHED: &str =
    "no entry point reaches these files, so what is installed along with them is unknown";

pub(super) fn limit_to_what_was_read(model: &Model<'_>, drafts: &mut [Draft]) {
    let view = model.view;
    let packages = view.of_kind(kinds::UNREAD_CHART).chain(view.of_kind(kinds::REMOTE_BASE));
    let including = packages.filter_map(|package| view.installer(package));
    let unread: Vec<ObjectIndex> =
        view.facts.unread.iter().flat_map(|id| view.given_as(id)).chain(including).collect();
    let behind_unread = behind(model, &unread);
    let is_of_crds = |&installer: &ObjectIndex| view[installer].name().contains("crd");
    let of_crds: Vec<ObjectIndex> = unread.iter().copied().filter(is_of_crds).collect();
    let behind_crds = behind(model, &of_crds);
    for Draft { finding, members, .. } in drafts {
        // What is written down, and a build that fails, hold whatever else is installed.
        let is_declared = finding.chain.iter().all(|step| step.evidence == Evidence::Declared);
        if view.facts.is_unreached {
            finding.notes.push(UNREACHED.to_owned());
            // A loop holds whatever else is installed. What is missing here may well be there.
            if !is_declared || view.facts.is_shelved || finding.severity < Severity::Error {
                finding.doubts.push(Doubt::new(DoubtKind::Unreached, UNREACHED));
                finding.severity = match finding.severity {
                    Severity::Error if !view.facts.is_shelved => Severity::Warning,
                    _ => Severity::Note,
                };
            }
            continue;
        }
        if is_declared || finding.rule == Rule::FailedBuild {
            continue;
        }
        let comes_before = members.iter().filter_map(|member| behind_unread.get(member).copied());
        let is_crd_order = finding.rule == Rule::CrdOrder;
        let brings_crds = unread.iter().position(is_of_crds).filter(|_| is_crd_order);
        // Its author has put something first, and that is a likelier source than the one that was guessed.
        let is_guessed = finding.chain.iter().any(|step| step.evidence == Evidence::Inferred);
        let (firsts, behind_them) =
            if is_guessed { (&unread, &behind_unread) } else { (&of_crds, &behind_crds) };
        let mut earlier = members.iter().filter_map(|member| behind_them.get(member));
        if is_crd_order && earlier.any(|&first| !members.contains(&firsts[first])) {
            finding.severity = Severity::Note;
        }
        if let Some(first) = comes_before.chain(brings_crds).min() {
            let reason = format!(
                "{} was not read in full, and may bring what is waited for",
                view[unread[first]]
            );
            finding.notes.push(format!("unproven: {reason}"));
            finding.doubts.push(Doubt { kind: DoubtKind::Unread, reason: reason.into() });
            finding.severity = finding.severity.min(Severity::Warning);
        }
    }
}

/// The installers that are unread or depend on one that is, each with the first such one's index.
fn behind(model: &Model<'_>, unread: &[ObjectIndex]) -> HashMap<ObjectIndex, usize> {
    let mut behind = HashMap::new();
    if unread.is_empty() {
        return behind;
    }
    let mut dependents: HashMap<ObjectIndex, Vec<ObjectIndex>> = HashMap::new();
    for dependent in model.view.all() {
        let waits = model
            .find(dependent, Step::Started)
            .into_iter()
            .flat_map(|started| model.graph.waits_of(started));
        for &provider in
            waits.filter(|wait| wait.why.cause == Cause::DependsOn).flat_map(|wait| &wait.providers)
        {
            if let Some(dependency) = model.object_of(provider) {
                dependents.entry(dependency).or_default().push(dependent);
            }
        }
    }
    for (index, &installer) in unread.iter().enumerate() {
        let mut pending = vec![installer];
        while let Some(object) = pending.pop() {
            behind.entry(object).or_insert(index);
            pending.extend(dependents.remove(&object).unwrap_or_default());
        }
    }
    behind
}

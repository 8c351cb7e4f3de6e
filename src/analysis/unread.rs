//! Keeps a finding from being surer than what was read allows.

use std::collections::HashMap;

use crate::diagnostic::{Doubt, DoubtKind, Evidence, Rule, Severity};
use crate::model::{Cause, Model, ObjectIndex, Step};
use crate::rules::verdict::Draft;

const UNREACHED: &str =
    "no entry point reaches these files, so what is installed along with them is unknown";

pub(super) fn limit_to_what_was_read(model: &Model<'_>, drafts: &mut [Draft]) {
    let view = model.view;
    let unread: Vec<ObjectIndex> =
        view.facts.unread.iter().flat_map(|id| view.given_as(id)).collect();
    let behind_unread = behind(model, &unread);
    for Draft { finding, members, .. } in drafts {
        // What is written down, and a build that fails, hold whatever else is installed.
        let is_declared = finding.chain.iter().all(|step| step.evidence == Evidence::Declared);
        if view.facts.is_unreached {
            finding.notes.push(UNREACHED.to_owned());
            if !is_declared {
                finding.doubts.push(Doubt::new(DoubtKind::Unreached, UNREACHED));
                finding.severity = if finding.severity == Severity::Error {
                    Severity::Warning
                } else {
                    Severity::Note
                };
            }
            continue;
        }
        if is_declared || finding.rule == Rule::FailedBuild {
            continue;
        }
        let comes_before = members.iter().filter_map(|member| behind_unread.get(member).copied());
        let brings_crds = match finding.rule {
            Rule::CrdOrder => {
                unread.iter().position(|&installer| view[installer].name().contains("crd"))
            }
            _ => None,
        };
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

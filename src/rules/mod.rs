//! From the graph to findings. A rule names and explains a knot; it does not search for loops again.

mod awaited;
mod coverage;
mod crd_order;
mod cuts;
mod depends_on;
mod drain_block;
mod failed_build;
mod failed_root;
mod foreign_cluster_domain;
mod hook_order;
mod knot;
mod missing_dependency;

mod orphaned_dependent;
#[cfg(feature = "pictures")]
pub(crate) mod outline;
mod peer_ordering;
mod quorum_wait;
mod remedies;
mod rollout_standoff;
mod self_lookup;
mod sidecar_job;
mod stale_job;
mod terraform_cuts;
pub(crate) mod trial;
mod unbound_claim;
mod verdict;
mod verify;
mod wait_cycle;
mod webhook_lockout;
mod webhook_race;
mod why;
mod wording;

use std::collections::{BTreeSet, HashSet};

pub(crate) use remedies::Harm;
pub use why::{Explanation, why};

use crate::diagnostic::{Gap, Rule};
use crate::graph::{self, Node, WaitId};
use crate::report::{Finding, Report};
use crate::sort::sort_by_key;
use crate::waits::{self, Model, Scope, View};
use crate::{Install, Settings};
use knot::Knot;
use verdict::{Draft, Verdict};

/// The first to recognise a knot explains it.
const EXPLAINERS: &[fn(&Knot<'_>) -> Option<Verdict>] = &[
    failed_build::explain,
    missing_dependency::explain,
    foreign_cluster_domain::explain,
    stale_job::explain,
    orphaned_dependent::explain,
    failed_root::explain,
    sidecar_job::explain,
    drain_block::explain,
    rollout_standoff::explain,
    quorum_wait::explain,
    webhook_lockout::explain,
    peer_ordering::explain,
    unbound_claim::explain,
    crd_order::explain,
    hook_order::explain,
    wait_cycle::explain,
];

/// Each starting point, and whether only proven waits count. A knot is reported by the first pass that shows it.
const PASSES: [(Scope, bool); 5] = [
    (Scope::LIVE, true),
    (Scope::LIVE, false),
    (Scope::REBUILD, false),
    (Scope::RESTART, false),
    (Scope::TEARDOWN, false),
];

/// Thousands of knots can each hold up thousands of objects. This is how many all of them together may count.
const MOST_COUNTED: usize = 2_000_000;

/// Finds what will wait forever. The order of the objects makes no difference.
pub fn analyse(install: &Install, settings: &Settings) -> Report {
    let view = View::new(install, &settings.catalog());
    let (mut drafts, mut gaps) = draft(&view, settings);
    gaps.extend(self_lookup::gaps(&view));
    gaps.extend(too_large(&view));
    gaps.extend(verify::verify(&mut drafts, &view, settings));
    let findings = drafts.into_iter().map(|draft| draft.finding).collect();
    Report { findings, gaps: gaps.into_iter().collect() }
}

/// The findings alone, each with its least harmful fix, untried.
pub(crate) fn find(install: &Install, settings: &Settings) -> Report {
    let view = View::new(install, &settings.catalog());
    let findings = draft(&view, settings).0.into_iter().map(|draft| draft.finding).collect();
    Report { findings, gaps: Vec::from_iter(too_large(&view)) }
}

fn too_large(view: &View) -> Option<Gap> {
    (!view.is_exhaustive())
        .then(|| Gap::limit("there are too many selectors, webhooks and objects to compare every pair"))
}

fn draft(view: &View, settings: &Settings) -> (Vec<Draft>, BTreeSet<Gap>) {
    let catalog = settings.catalog();
    let model = waits::build(view, settings, &catalog);
    (judge(&model), model.gaps)
}

fn judge(model: &Model<'_>) -> Vec<Draft> {
    judge_counting(model, MOST_COUNTED)
}

fn judge_counting(model: &Model<'_>, countable: usize) -> Vec<Draft> {
    let mut drafts = explain_knots(model, countable);
    drafts.extend(webhook_race::check(model));
    drafts.extend(self_lookup::check(model));

    drafts.retain_mut(|draft| draft.apply_settings(model));
    coverage::limit_to_what_was_read(model, &mut drafts);
    let order = |finding: &Finding| {
        (std::cmp::Reverse(finding.severity), finding.rule, finding.subject.clone(), finding.message.clone())
    };
    sort_by_key(&mut drafts, |draft| order(&draft.finding));
    // Objects of one name in two clusters are two findings.
    let cluster = |draft: &Draft| draft.members.iter().map(|&member| model.view.cluster(member)).max();
    drafts.dedup_by(|a, b| {
        a.finding.subject == b.finding.subject
            && a.finding.message == b.finding.message
            && cluster(a) == cluster(b)
            && (a.finding.rule != Rule::FailedBuild || a.finding.chain[0].reason == b.finding.chain[0].reason)
    });
    drafts
}

fn explain_knots(model: &Model<'_>, mut countable: usize) -> Vec<Draft> {
    let mut drafts = Vec::new();
    let (mut looped, mut ended): (HashSet<Node>, HashSet<WaitId>) = Default::default();
    for (scope, proven) in PASSES {
        let solution = model.solve(scope, proven);
        for found in solution.knots() {
            let is_reported = match &found {
                graph::Knot::Loop(members) => members.iter().any(|member| looped.contains(member)),
                graph::Knot::DeadEnd(wait) => ended.contains(wait),
            };
            let knot = if is_reported { None } else { Knot::new(model, &solution, &found, scope, proven) };
            let Some(knot) = knot else { continue };
            let Some(verdict) = EXPLAINERS.iter().find_map(|explain| explain(&knot)) else { continue };
            let fallout = (countable > 0 && verdict.counts_fallout).then(|| knot.fallout());
            countable = countable.saturating_sub(fallout.as_ref().map_or(0, BTreeSet::len));
            drafts.push(Draft::of_knot(&knot, verdict, fallout));
            match found {
                graph::Knot::Loop(members) => looped.extend(members),
                graph::Knot::DeadEnd(wait) => ended.extend([wait]),
            }
        }
    }
    drafts
}

//! The whole analysis: from an install to its report.

pub(crate) mod build;
mod coverage;
mod timing;
mod unread;
mod verify;
mod why;

use std::collections::{BTreeSet, HashSet};

use crate::diagnostic::{Gap, Rule, Scenario};
use crate::graph::{self, MilestoneIndex, WaitIndex};
use crate::input::Install;
use crate::kubernetes::status;
use crate::model::{Model, Scope, View};
use crate::report::{Finding, Report, Subject};
use crate::rules;
use crate::rules::knot::Knot;
use crate::rules::verdict::Draft;
use crate::settings::Settings;
use crate::tools::TOOLS;

pub use coverage::Coverage;
pub use timing::{Dependency, Leg, Schedule, timing};
pub(crate) use verify::Effort;
pub use why::{Explanation, why};

/// Each starting point, and whether only proven waits count. A knot is reported by the first pass that shows it.
pub(crate) const PASSES: [(Scope, bool); 5] = [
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
    analyse_trying(install, settings, Some(Effort::Full))
}

/// The same at less cost, where no fix is shown: none is tried.
pub fn analyse_without_fixes(install: &Install, settings: &Settings) -> Report {
    analyse_trying(install, settings, None)
}

pub(crate) fn analyse_trying(
    install: &Install,
    settings: &Settings,
    effort: Option<Effort>,
) -> Report {
    let catalog = settings.catalog();
    let view = View::new(install, &catalog, TOOLS);
    let model = build::model(&view, settings, &catalog);
    let mut drafts = judge(&model);
    let unready = unexplained(&model, &drafts);
    let mut gaps = model.into_gaps();
    gaps.extend(view.facts.charts.iter().flat_map(|(_, chart)| chart.gaps()));
    gaps.extend(too_large(&view));
    gaps.extend(
        effort.and_then(|effort| verify::verify(&mut drafts, |_| true, &view, settings, effort)),
    );
    let findings = drafts.into_iter().map(|draft| draft.finding).collect();
    Report { findings, gaps: gaps.into_iter().collect(), unready }
}

/// The findings alone, each with its least harmful fix, untried.
pub(crate) fn find(install: &Install, settings: &Settings) -> Report {
    let catalog = settings.catalog();
    let view = View::new(install, &catalog, TOOLS);
    let findings = judge(&build::model(&view, settings, &catalog))
        .into_iter()
        .map(|draft| draft.finding)
        .collect();
    Report { findings, gaps: Vec::from_iter(too_large(&view)), unready: Vec::new() }
}

fn too_large(view: &View) -> Option<Gap> {
    (!view.is_exhaustive()).then(|| {
        Gap::limit("there are too many selectors, webhooks and objects to compare every pair")
    })
}

/// What is not ready, and is neither in a knot of the present nor behind one.
fn unexplained(model: &Model<'_>, drafts: &[Draft]) -> Vec<Subject> {
    let unready = status::unready(model);
    if unready.is_empty() {
        return Vec::new();
    }
    let present = || drafts.iter().filter(|draft| draft.scope == Some(Scope::LIVE));
    let roots: Vec<MilestoneIndex> =
        present().flat_map(|draft| draft.nodes.iter().copied()).collect();
    let behind = model
        .solve(Scope::LIVE, false)
        .fallout(&roots)
        .into_iter()
        .filter_map(|node| model.object_of(node));
    let explained: HashSet<_> =
        present().flat_map(|draft| draft.members.iter().copied()).chain(behind).collect();
    unready
        .into_iter()
        .filter(|object| !explained.contains(object))
        .map(|at| Subject::from(&*model.view[at].id))
        .collect()
}

pub(crate) fn judge(model: &Model<'_>) -> Vec<Draft> {
    judge_counting(model, MOST_COUNTED)
}

fn judge_counting(model: &Model<'_>, countable: usize) -> Vec<Draft> {
    let mut drafts = explain_knots(model, countable);
    drafts.extend(rules::find_others(model));

    unread::limit_to_what_was_read(model, &mut drafts);
    drafts.retain_mut(|draft| draft.apply_settings(model));
    let order = |finding: &Finding| {
        // During an incident, the root that holds up the most comes first.
        let weight = if finding.scenario == Scenario::Now { finding.held_up } else { 0 };
        (
            std::cmp::Reverse((finding.severity, weight)),
            finding.rule,
            finding.subject.clone(),
            finding.message.clone(),
        )
    };
    drafts.sort_by_cached_key(|draft| order(&draft.finding));
    // Objects of one name in two clusters are two findings.
    let cluster =
        |draft: &Draft| draft.members.iter().map(|&member| model.view.cluster(member)).max();
    drafts.dedup_by(|a, b| {
        a.finding.subject == b.finding.subject
            && a.finding.message == b.finding.message
            && cluster(a) == cluster(b)
            && (a.finding.rule != Rule::FailedBuild
                || a.finding.chain[0].reason == b.finding.chain[0].reason)
    });
    rules::teardown_order::fold(&mut drafts);
    drafts
}

fn explain_knots(model: &Model<'_>, mut countable: usize) -> Vec<Draft> {
    let mut drafts = Vec::new();
    let (mut looped, mut ended): (HashSet<MilestoneIndex>, HashSet<WaitIndex>) = Default::default();
    for (scope, proven) in PASSES {
        let solution = model.solve(scope, proven);
        for found in solution.knots() {
            let is_reported = match &found {
                graph::Knot::Loop(members) => members.iter().any(|member| looped.contains(member)),
                graph::Knot::DeadEnd(wait) => ended.contains(wait),
            };
            if is_reported {
                continue;
            }
            let before = drafts.len();
            for knot in Knot::all_in(model, &solution, &found, scope, proven) {
                let Some(verdict) = rules::explain(&knot) else { continue };
                let fallout = (countable > 0 && verdict.counts_fallout).then(|| knot.fallout());
                countable = countable.saturating_sub(fallout.as_ref().map_or(0, BTreeSet::len));
                drafts.push(Draft::of_knot(&knot, verdict, fallout));
            }
            if drafts.len() == before {
                continue;
            }
            match found {
                graph::Knot::Loop(members) => looped.extend(members),
                graph::Knot::DeadEnd(wait) => ended.extend([wait]),
            }
        }
    }
    drafts
}

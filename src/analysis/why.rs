//! From one object down to the knots that hold it.

use std::collections::{BTreeSet, HashMap, VecDeque};

use serde::Serialize;
use waitknot_object::{Json, Object};

use super::{Effort, build, verify};
use crate::graph::{MilestoneIndex, Solution, WaitIndex};
use crate::input::Install;
use crate::kubernetes::status;
use crate::model::{self, Cause, Link, Model, ObjectIndex, Scope, View, Wait};
use crate::report::{Finding, Step, Subject};
use crate::rules::verdict::Draft;
use crate::rules::wording;
use crate::settings::Settings;
use crate::tools::TOOLS;

/// What an object waits for.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Explanation {
    /// The object.
    pub subject: Subject,
    /// Whether a finding holds it up.
    pub stuck: bool,
    /// What a cluster shows to be wrong with it, or with the first of its objects that is not ready. With this and
    /// without a finding, it may be slow or stuck: nothing that was read tells which.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unready: Option<String>,
    /// If it is stuck, the waits that lead from it to the first finding; empty when it is in that knot itself.
    /// Otherwise, what it waits for directly.
    pub chain: Vec<Step>,
    /// The nearest root cause, then the other findings that the object is a member of.
    pub findings: Vec<Finding>,
}

/// Explains each object that `wanted` picks, which sees them with their namespaces filled in.
pub fn why(
    install: &Install,
    settings: &Settings,
    wanted: impl Fn(&Object) -> bool,
) -> Vec<Explanation> {
    let catalog = settings.catalog();
    let view = View::new(install, &catalog, TOOLS);
    let model = build::model(&view, settings, &catalog);
    let mut drafts = super::judge(&model);
    let explained: Vec<(Explanation, Vec<usize>)> = {
        let index = Index::of(&model, &drafts);
        let objects = view.all().filter(|&object| wanted(&view[object]));
        objects.map(|object| explain(&model, &index, object)).collect()
    };
    let shown: BTreeSet<usize> = explained.iter().flat_map(|(_, found)| found).copied().collect();
    verify::verify(&mut drafts, |at| shown.contains(&at), &view, settings, Effort::Full);
    let with_findings = |(explanation, found): (Explanation, Vec<usize>)| Explanation {
        findings: found.into_iter().map(|at| drafts[at].finding.clone()).collect(),
        ..explanation
    };
    explained.into_iter().map(with_findings).collect()
}

/// What every object's explanation looks up.
struct Index<'m> {
    starts: [Start<'m>; 3],
    milestones: HashMap<ObjectIndex, Vec<MilestoneIndex>>,
    /// The drafts that each is a member of.
    memberships: HashMap<&'m Subject, BTreeSet<usize>>,
}

/// One starting point: its solution, and the draft that each milestone of a knot belongs to.
struct Start<'m> {
    solution: Solution<'m, Wait>,
    knot_at: HashMap<MilestoneIndex, usize>,
}

impl<'m> Index<'m> {
    fn of(model: &'m Model<'m>, drafts: &'m [Draft]) -> Self {
        let starts = [Scope::LIVE, Scope::REBUILD, Scope::RESTART].map(|scope| {
            let in_scope =
                drafts.iter().enumerate().rev().filter(|(_, draft)| draft.scope == Some(scope));
            let knot_at = in_scope
                .flat_map(|(at, draft)| draft.nodes.iter().map(move |&node| (node, at)))
                .collect();
            Start { solution: model.solve(scope, false), knot_at }
        });
        let mut index = Self { starts, milestones: HashMap::new(), memberships: HashMap::new() };
        for (object, node) in
            model.milestones.indices().filter_map(|node| Some((model.object_of(node)?, node)))
        {
            index.milestones.entry(object).or_default().push(node);
        }
        for (at, draft) in drafts.iter().enumerate() {
            draft
                .finding
                .members
                .iter()
                .for_each(|member| _ = index.memberships.entry(member).or_default().insert(at));
        }
        index
    }
}

/// With the places of its findings among the drafts.
fn explain(model: &Model<'_>, index: &Index<'_>, object: ObjectIndex) -> (Explanation, Vec<usize>) {
    let subject = Subject::from(&*model.view[object].id);
    // A pod is stuck for whatever its workload is.
    let steps = [model::Step::Ready, model::Step::Settled, model::Step::Exists];
    let goals = || {
        [object]
            .into_iter()
            .chain(model.view.workload_of(object))
            .flat_map(|at| steps.map(|step| model.find(at, step)))
    };
    let unready = unready(model, object);
    // What would stick on a rebuild is no answer to why something is not ready now.
    let starts = &index.starts[..if unready.is_some() { 1 } else { index.starts.len() }];
    let root = starts
        .iter()
        .find_map(|start| goals().flatten().find_map(|goal| path_to_a_knot(model, start, goal)));
    let chain = match &root {
        Some((path, _)) => Link::along(model, path),
        None => direct_waits(model, index.milestones.get(&object).map_or(&[], Vec::as_slice)),
    };
    let root = root.map(|(_, root)| root);
    let others = index
        .memberships
        .get(&subject)
        .into_iter()
        .flatten()
        .copied()
        .filter(|&other| Some(other) != root);
    let found = root.into_iter().chain(others).collect();
    let explanation = Explanation {
        stuck: root.is_some(),
        unready,
        chain: chain.iter().map(|link| wording::step(model, link)).collect(),
        findings: Vec::new(),
        subject,
    };
    (explanation, found)
}

fn unready(model: &Model<'_>, object: ObjectIndex) -> Option<String> {
    let view = model.view;
    let (mut seen, mut queue) = (BTreeSet::from([object]), VecDeque::from([object]));
    while let Some(next) = queue.pop_front() {
        if let Some(failure) = model.observed.get(&next) {
            return Some(wording::observation(model, &view[next].to_string(), failure));
        }
        let waits = model
            .find(next, model::Step::Settled)
            .into_iter()
            .flat_map(|settled| model.graph.waits_of(settled));
        let below =
            waits.filter(|wait| wait.why.cause == Cause::Observed).flat_map(|wait| &wait.providers);
        queue.extend(
            below
                .filter_map(|&provider| model.object_of(provider))
                .filter(|&child| seen.insert(child)),
        );
    }
    let has_failed =
        view[object].condition("Failed").is_some() || view[object].at("status.phase") == "Failed";
    let state = if has_failed {
        "has failed"
    } else {
        "has not become ready or completed, and reports no failure"
    };
    (has_failed || status::has_yet_to_be_ready(view, object))
        .then(|| format!("{} {state}", view[object]))
}

type Path = Vec<(WaitIndex, Option<MilestoneIndex>)>;

/// The shortest way along unmet waits to a knot that is reported, and that knot's place among the drafts.
fn path_to_a_knot(
    model: &Model<'_>,
    Start { solution, knot_at }: &Start<'_>,
    goal: MilestoneIndex,
) -> Option<(Path, usize)> {
    let mut arrived_by: HashMap<MilestoneIndex, WaitIndex> = HashMap::new();
    let mut queue = VecDeque::from([goal]);
    let (mut node, root) = loop {
        let node = queue.pop_front()?;
        // A need is not an object, so the path goes on to its provider.
        if let Some(&root) = knot_at.get(&node)
            && model.object_of(node).is_some()
        {
            break (node, root);
        }
        for id in solution.unmet_waits(node) {
            for &provider in
                model.graph.wait(id).providers.iter().filter(|&&provider| provider != goal)
            {
                arrived_by.entry(provider).or_insert_with(|| {
                    queue.push_back(provider);
                    id
                });
            }
        }
    };
    let mut path = Vec::new();
    while let Some(&id) = arrived_by.get(&node) {
        path.push((id, Some(node)));
        node = model.graph.wait(id).waiter;
    }
    path.reverse();
    Some((path, root))
}

fn direct_waits<'m>(model: &'m Model<'m>, milestones: &[MilestoneIndex]) -> Vec<Link<'m>> {
    let waits = milestones.iter().flat_map(|&node| model.graph.wait_ids(node)).filter(|&id| {
        let wait = &model.graph.wait(id).why;
        wait.scope.covers(Scope::LIVE) && !matches!(wait.cause, Cause::Creates | Cause::Observed)
    });
    let first_provider = |id: WaitIndex| (id, model.graph.wait(id).providers.first().copied());
    waits
        .flat_map(|id| {
            let (_, provider) = first_provider(id);
            let shared = provider.filter(|&provider| model.object_of(provider).is_none());
            let path: Path = [id]
                .into_iter()
                .chain(shared.and_then(|shared| model.graph.wait_ids(shared).next()))
                .map(first_provider)
                .collect();
            Link::along(model, &path)
        })
        .collect()
}

//! From one object down to the knots that hold it.

use std::collections::{HashMap, VecDeque};

use serde::Serialize;

use super::knot::Link;
use super::{Draft, verify, wording};
use crate::graph::{Node, WaitId};
use crate::report::{Finding, Step, Subject};
use crate::waits::{self, Cause, Model, Obj, Scope, View};
use crate::{Install, Object, Settings};

/// What an object waits for.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Explanation {
    /// The object.
    pub subject: Subject,
    /// Whether a finding holds it up.
    pub stuck: bool,
    /// If it is stuck, the waits that lead from it to the first finding; empty when it is in that knot itself.
    /// Otherwise, what it waits for directly.
    pub chain: Vec<Step>,
    /// The nearest root cause, then the other findings that the object is a member of.
    pub findings: Vec<Finding>,
}

/// Explains each object that `wanted` picks, which sees them with their namespaces filled in.
pub fn why(install: &Install, settings: &Settings, wanted: impl Fn(&Object) -> bool) -> Vec<Explanation> {
    let catalog = settings.catalog();
    let view = View::new(install, &catalog);
    let model = waits::build(&view, settings, &catalog);
    let mut drafts = super::judge(&model);
    verify::verify(&mut drafts, &view, settings);
    view.all().filter(|&object| wanted(&view[object])).map(|object| explain(&model, &drafts, object)).collect()
}

fn explain(model: &Model<'_>, drafts: &[Draft], object: Obj) -> Explanation {
    let subject = Subject::from(&*model.view[object].id);
    let goal = model.find(object, waits::Step::Ready).or(model.find(object, waits::Step::Exists));
    let root = [Scope::LIVE, Scope::REBUILD, Scope::RESTART]
        .into_iter()
        .find_map(|scope| path_to_a_knot(model, drafts, goal?, scope));
    let chain = match &root {
        Some((path, _)) => Link::along(model, path),
        None => direct_waits(model, object),
    };
    let root = root.map(|(_, root)| root);
    let others =
        (0..drafts.len()).filter(|&other| Some(other) != root && drafts[other].finding.members.contains(&subject));
    Explanation {
        stuck: root.is_some(),
        chain: chain.iter().map(|link| wording::step(model, link)).collect(),
        findings: root.into_iter().chain(others).map(|found| drafts[found].finding.clone()).collect(),
        subject,
    }
}

type Path = Vec<(WaitId, Option<Node>)>;

/// The shortest way along unmet waits to a knot that is reported, and that knot's place among the drafts.
fn path_to_a_knot(model: &Model<'_>, drafts: &[Draft], goal: Node, scope: Scope) -> Option<(Path, usize)> {
    let solution = model.solve(scope, false);
    let in_scope = drafts.iter().enumerate().rev().filter(|(_, draft)| draft.scope == Some(scope));
    let knot_at: HashMap<Node, usize> =
        in_scope.flat_map(|(at, draft)| draft.nodes.iter().map(move |&node| (node, at))).collect();
    let mut arrived_by: HashMap<Node, WaitId> = HashMap::new();
    let mut queue = VecDeque::from([goal]);
    let (mut node, root) = loop {
        let node = queue.pop_front()?;
        // A need is not an object, so the path goes on to its provider.
        if let Some(&root) = knot_at.get(&node).filter(|_| model.object_of(node).is_some()) {
            break (node, root);
        }
        for id in solution.unmet_waits(node) {
            for &provider in model.graph.wait(id).providers.iter().filter(|&&provider| provider != goal) {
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

fn direct_waits<'m>(model: &'m Model<'m>, object: Obj) -> Vec<Link<'m>> {
    let own = (0..model.milestones.len()).filter(|&node| model.object_of(node) == Some(object));
    let waits = own.flat_map(|node| model.graph.wait_ids(node)).filter(|&id| {
        let wait = &model.graph.wait(id).why;
        wait.scope.covers(Scope::LIVE) && wait.cause != Cause::Creates
    });
    let first_provider = |id: WaitId| (id, model.graph.wait(id).providers.first().copied());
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

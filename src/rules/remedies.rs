//! Fixes as edits to the input, and their verification: apply, and analyse again.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::knot::Link;
use super::verdict::Draft;
use super::wording::{list_of, short};
use crate::catalog::Need;
use crate::object::pod::Pod;
use crate::object::{Id, Json, json, kinds};
use crate::report::{Finding, Fix};
use crate::waits::kubernetes::nodes::NOT_READY;
use crate::waits::{Cause, Model, Obj, Purpose, Stage, View};
use crate::{Evidence, Install, Rule, Settings, Severity};

const MOST_FIXES: usize = 3;
const MOST_CANDIDATES: usize = 8;
/// Each try analyses every object again. This is how many objects all the tries together may look at.
const BUDGET: usize = 60_000;
const ADMISSION_BUDGET: usize = 6_000;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Remedy {
    pub description: String,
    /// Empty for advice that is no change to the input, and so cannot be verified.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Edit {
    Set(Obj, String, Value),
    Remove(Obj, String),
    Delete(Obj),
    /// Has another installer apply the object.
    Move(Obj, Obj),
    /// Has a new installer beside its own apply the object.
    SplitOff(Obj),
}

impl Remedy {
    pub fn new(description: String, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self { description, edits: edits.into_iter().collect() }
    }
}

/// The ways to cut each wait of a chain, the least drastic first.
pub(super) fn for_chain(model: &Model<'_>, chain: &[Link<'_>]) -> Vec<Remedy> {
    let mut cuts: Vec<(u8, Remedy)> = chain
        .iter()
        .filter_map(|link| super::terraform_cuts::cut(model, link).or_else(|| cut(model, link)))
        .take(MOST_CANDIDATES * 4)
        .collect();
    cuts.sort_by_key(|(rank, _)| *rank);
    cuts.into_iter().map(|(_, remedy)| remedy).take(MOST_CANDIDATES).collect()
}

fn cut(model: &Model<'_>, link: &Link<'_>) -> Option<(u8, Remedy)> {
    let view = model.view;
    let (object, field) = link.wait.origin.clone()?;
    let waiter = model.object_of(link.waiter)?;
    let (name, other) = (short(model, object), view[model.object_of(link.provider?)?].name());
    let remove = |rank, description| Some((rank, Remedy::new(description, [Edit::Remove(object, field.clone())])));
    let set = |rank, object, field: &str, value: Value, why: &str| {
        let description = format!("set {field} to {} on {}{why}", json::scalar(&value)?, short(model, object));
        Some((rank, Remedy::new(description, [Edit::Set(object, field.to_owned(), value)])))
    };
    match (link.cause(), link.need.map(|shared| shared.need)) {
        (Cause::DependsOn, _) => remove(0, format!("remove {other} from the dependsOn of {}", view[object].name())),
        (Cause::HealthCheck, _) => {
            remove(2, format!("remove {other} from the healthChecks of {}", view[object].name()))
        }
        (Cause::Awaits(Stage::AllOrNothing), _) => {
            set(3, object, "spec.wait", json!(false), ", and list what it should await in healthChecks")
        }
        (Cause::Awaits(Stage::Main), _) if view[waiter].is(kinds::HELM_RELEASE) => {
            set(4, waiter, "spec.install.disableWait", json!(true), ", which also hides real failures")
        }
        (Cause::Needs(purpose), Some(Need::Dns)) if *purpose == Purpose::Start || field.ends_with("dnsPolicy") => {
            let policy = Pod::of(&view[object])?.field("dnsPolicy");
            set(1, object, &policy, json!("Default"), ", if the node's resolver knows the names that it needs")
        }
        (Cause::Needs(Purpose::Schedule), Some(Need::NodeLabel(key))) => {
            remove(1, format!("let {name} run on nodes without the label {key}"))
        }
        (Cause::Needs(Purpose::Schedule), Some(need)) => tolerate(model, object, need),
        (Cause::Needs(_), _) if link.wait.evidence == Evidence::Catalog && field.contains("alues.") => {
            remove(2, format!("leave {field} of {name} unset until the cluster is up"))
        }
        (Cause::Needs(Purpose::Begin), _) if field.ends_with(']') => {
            set(5, object, &format!("{field}.optional"), json!(true), ", if it can start without")
        }
        (Cause::Needs(Purpose::Start), Some(Need::Object(_))) => {
            set(5, object, &format!("{field}.optional"), json!(true), ", if it can start without")
        }
        (Cause::Needs(Purpose::BeReady), Some(need)) if link.wait.evidence == Evidence::Declared => {
            remove(6, format!("make {name} independent of {need}, and drop that from its annotation"))
        }
        (Cause::AppliedIn(Stage::AllOrNothing), _) => Some((2, split_off(model, &[object])?)),
        (Cause::Needs(Purpose::Apply(_)), _) => Some((3, split_off(model, &[object])?)),
        (Cause::Blocks, _) => remove(6, format!("have {name} retry by itself instead of blocking on {other}")),
        _ => None,
    }
}

/// Takes objects of one installer out of it.
pub(super) fn split_off(model: &Model<'_>, objects: &[Obj]) -> Option<Remedy> {
    let installer = model.view.installer(*objects.first()?)?;
    let (names, from) = (list_of(model, objects), short(model, installer));
    let into = match model.view[installer].id.kind() {
        kinds::KUSTOMIZATION => "a Kustomization of their own",
        kinds::HELM_RELEASE | kinds::HELM_RUN => "a later release",
        kinds::APPLICATION | kinds::ARGO_SYNC => "an Application of their own",
        _ => return None,
    };
    let into = if objects.len() == 1 { into.replace("their", "its") } else { into.to_owned() };
    Some(Remedy::new(
        format!("move {names} out of {from}, into {into}"),
        objects.iter().map(|&object| Edit::SplitOff(object)),
    ))
}

fn tolerate(model: &Model<'_>, workload: Obj, need: &Need) -> Option<(u8, Remedy)> {
    let pod = Pod::of(&model.view[workload])?;
    let key = match need {
        Need::Taint(key) => key,
        Need::Cni => NOT_READY,
        _ => return None,
    };
    let field = pod.field(&format!("tolerations[{}]", pod.spec.items("tolerations").len()));
    let edit = Edit::Set(workload, field, json!({"key": key, "operator": "Exists"}));
    Some((1, Remedy::new(format!("let {} tolerate the taint {key}", short(model, workload)), [edit])))
}

/// Tries the remedies of each finding, worst first, and keeps those that work.
pub(super) fn verify(drafts: &mut [Draft], view: &View, settings: &Settings) {
    let identity = |finding: &Finding| (finding.rule, finding.members.clone());
    let before: BTreeSet<_> = drafts.iter().map(|draft| identity(&draft.finding)).collect();
    let budget = if view.facts.request.is_some() { ADMISSION_BUDGET } else { BUDGET };
    let mut tries = budget / view.objects.len().max(1);

    for draft in drafts.iter_mut() {
        let finding = &draft.finding;
        let members: BTreeSet<_> = finding.members.iter().collect();
        let spoils = |left: &Finding| {
            let is_same_trouble =
                left.rule == finding.rule && left.members.iter().any(|member| members.contains(member));
            let is_unrelated = identity(left) != identity(finding) && before.contains(&identity(left));
            // Status still shows the failure that a knot caused, whatever is edited.
            let is_history = left.rule == Rule::FailedRoot && finding.rule != Rule::FailedRoot;
            left.severity > Severity::Note
                && !is_unrelated
                && !is_history
                && (is_same_trouble || left.severity == Severity::Error)
        };
        let mut fixes: Vec<Fix> = Vec::new();
        for remedy in &draft.remedies {
            if fixes.iter().filter(|fix| fix.verified).count() == MOST_FIXES
                || fixes.iter().any(|fix| fix.description == remedy.description)
            {
                continue;
            }
            let is_tried = finding.severity > Severity::Note && !remedy.edits.is_empty() && tries > 0;
            tries -= usize::from(is_tried);
            let verified = is_tried && !super::find(&edited(view, &remedy.edits), settings).findings.iter().any(spoils);
            fixes.push(Fix { description: remedy.description.clone(), verified });
        }
        // What was tried in vain may still be one of several cuts that a tangle needs, so it goes only if another works.
        let is_advice = |fix: &Fix| {
            draft.remedies.iter().any(|remedy| remedy.edits.is_empty() && remedy.description == fix.description)
        };
        if fixes.iter().any(|fix| fix.verified) {
            fixes.retain(|fix| fix.verified || is_advice(fix));
        }
        fixes.sort_by_key(|fix| !fix.verified);
        fixes.truncate(MOST_FIXES);
        draft.finding.fixes = fixes;
    }
}

fn edited(view: &View, edits: &[Edit]) -> Install {
    let mut objects = view.objects.clone();
    let mut deleted = BTreeSet::new();
    for edit in edits {
        match edit {
            Edit::Set(at, field, value) => {
                _ = json::edit(Arc::make_mut(&mut objects[*at].json), field, Some(value.clone()))
            }
            Edit::Remove(at, field) => _ = json::edit(Arc::make_mut(&mut objects[*at].json), field, None),
            Edit::Delete(at) => _ = deleted.insert(*at),
            Edit::Move(at, installer) => objects[*at].installer = Some(view[*installer].id.clone()),
            Edit::SplitOff(at) => {
                let Some(mut sibling) = view.installer(*at).map(|installer| view[installer].clone()) else { continue };
                let (name, spec) = (format!("{} (split off)", sibling.name()), &sibling.json["spec"]);
                let spec = json!({"kubeConfig": spec["kubeConfig"], "destination": spec["destination"]});
                (sibling.id, sibling.json) =
                    (Arc::new(Id::new(sibling.id.kind(), sibling.namespace(), &name)), Arc::new(json!({"spec": spec})));
                objects[*at].installer = Some(sibling.id.clone());
                objects.push(sibling);
            }
        }
    }
    let kept = objects.into_iter().enumerate().filter(|(at, _)| !deleted.contains(at));
    Install { objects: kept.map(|(_, object)| object).collect(), facts: view.facts.clone() }
}

//! The ways to cut each wait of a chain, whichever rule explains it.

use serde_json::{Value, json};

use super::knot::{Knot, Link};
use super::remedies::{Change, Harm, Remedy, field_in};
use super::wording::{list_of, short};
use super::{depends_on, terraform_cuts};
use crate::Evidence;
use crate::catalog::Need;
use crate::object::pod::Pod;
use crate::object::{Json, json, kinds};
use crate::waits::kubernetes::nodes::NOT_READY;
use crate::waits::{Cause, Model, Obj, Purpose, Stage};

/// A loop can have thousands of waits, and the first few hold enough to choose from.
const MOST_CUTS: usize = 32;
pub(super) const PRUNED_IF_MOVED: &str = "on a running cluster, the old installer may delete what leaves it";

pub(super) fn for_knot(knot: &Knot<'_>) -> Vec<Remedy> {
    let model = knot.model;
    let cuts = knot.chain.iter().flat_map(|link| match link.cause() {
        Cause::DependsOn => depends_on::cuts(knot, link).unwrap_or_default(),
        _ => Vec::from_iter(terraform_cuts::cut(model, link).or_else(|| cut(model, link))),
    });
    cuts.take(MOST_CUTS).collect()
}

fn cut(model: &Model<'_>, link: &Link<'_>) -> Option<Remedy> {
    let view = model.view;
    let (object, field) = link.wait.origin.clone()?;
    let waiter = model.object_of(link.waiter)?;
    let (name, other) = (short(model, object), view[model.object_of(link.provider?)?].name());
    let remove = |description| Remedy::new(description, [Change::remove(object, &field)]);
    let set = |object, field: &str, value: Value| {
        let description = format!("set {field} to {} on {}", json::scalar(&value)?, short(model, object));
        Some(Remedy::new(description, [Change::set(object, field, value)]))
    };
    let optional = |need: &Need| {
        let price = format!("{name} starts without {need}, and must cope with that");
        Some(set(object, &format!("{field}.optional"), json!(true))?.costs(Harm::Hazards, price))
    };
    Some(match (link.cause(), link.need.map(|shared| shared.need)) {
        (Cause::HealthCheck, _) => remove(format!("remove {other} from the healthChecks of {}", view[object].name()))
            .costs(Harm::Withholds, format!("{name} is ready whatever the state of {other}")),
        (Cause::Awaits(Stage::AllOrNothing), _) => set(object, "spec.wait", json!(false))?
            .costs(Harm::Hazards, "it hides real failures, until what it should await is listed in healthChecks"),
        (Cause::Awaits(Stage::Main), _) if view[waiter].is(kinds::HELM_RELEASE) => {
            let price = format!("it hides real failures: {} is ready whether or not its pods are", view[waiter].name());
            set(waiter, "spec.install.disableWait", json!(true))?.costs(Harm::Hazards, price)
        }
        (Cause::Needs(purpose), Some(Need::Dns)) if *purpose == Purpose::Start || field.ends_with("dnsPolicy") => {
            set(object, &Pod::of(&view[object])?.field("dnsPolicy"), json!("Default"))?
                .costs(Harm::Alters, "its pods use the node's resolver, which knows no Service")
        }
        (Cause::Needs(Purpose::Schedule), Some(Need::NodeLabel(key))) => {
            let description = format!("let {name} run on nodes without the label {key}");
            let remedy = match field.ends_with("nodeSelector") {
                true => Remedy::new(description, [Change::remove(object, field_in(&field, key))]),
                false => remove(description).by_hand(),
            };
            remedy.costs(Harm::Alters, "its pods may land on nodes that were not meant for them")
        }
        (Cause::Needs(Purpose::Schedule), Some(need)) => tolerate(model, object, need)?,
        (Cause::Needs(_), _) if link.wait.evidence == Evidence::Catalog && field.contains("alues.") => {
            remove(format!("leave {field} of {name} unset until the cluster is up"))
                .costs(Harm::Withholds, "what it switches on is missing until then, and every rebuild takes two steps")
        }
        (Cause::Needs(Purpose::Begin), Some(need)) if field.ends_with(']') => optional(need)?,
        (Cause::Needs(Purpose::Start), Some(need @ Need::Object(id))) if id.kind() != kinds::CLAIM => optional(need)?,
        (Cause::Needs(Purpose::BeReady), Some(need)) if link.wait.evidence == Evidence::Declared => {
            remove(format!("make {name} independent of {need}, and drop that from its annotation"))
                .by_hand()
                .costs(Harm::Hazards, "dropping the annotation alone only hides the wait")
        }
        (Cause::AppliedIn(Stage::AllOrNothing) | Cause::Needs(Purpose::Apply(_)), _) => split_off(model, &[object])?,
        (Cause::Blocks, _) => remove(format!("have {name} retry by itself instead of blocking on {other}"))
            .by_hand()
            .costs(Harm::Hazards, format!("it starts before {other} is there, and must cope with that")),
        _ => return None,
    })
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
    let changes = objects.iter().map(|&object| Change::move_to(model.view, object, None));
    Some(
        Remedy::new(format!("move {names} out of {from}, into {into}"), changes)
            .costs(Harm::Restructures, PRUNED_IF_MOVED),
    )
}

fn tolerate(model: &Model<'_>, workload: Obj, need: &Need) -> Option<Remedy> {
    let pod = Pod::of(&model.view[workload])?;
    let key = match need {
        Need::Taint(key) => key,
        Need::Cni => NOT_READY,
        _ => return None,
    };
    let field = pod.field(&format!("tolerations[{}]", pod.spec.items("tolerations").len()));
    let change = Change::set(workload, field, json!({"key": key, "operator": "Exists"}));
    let description = format!("let {} tolerate the taint {key}", short(model, workload));
    Some(Remedy::new(description, [change]).costs(Harm::Alters, "its pods run, and stay, on nodes with that taint"))
}

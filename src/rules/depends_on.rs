//! Fixes that add, drop or move an entry of Flux's `dependsOn`.

use std::collections::BTreeSet;

use serde_json::json;

use super::knot::{Knot, Link};
use super::remedies::{Change, Harm, Remedy};
use super::wording::listed;
use crate::object::Json;
use crate::waits::{Cause, Model, Obj, Step};

/// With more than this to take over, moving a dependency is no small change.
const MOST_INHERITED: usize = 4;

pub(super) fn add(model: &Model<'_>, waiter: Obj, other: Obj) -> Remedy {
    let (name, other_name) = (model.view[waiter].name(), model.view[other].name());
    let change = entry(model, waiter, model.view[waiter].items("spec.dependsOn").len(), other);
    Remedy::new(format!("add {other_name} to the dependsOn of {name}"), [change])
        .costs(Harm::Reorders, format!("{name} is neither installed nor upgraded while {other_name} is not ready"))
}

/// The ways to cut a declared dependency: move it to what the other depends on, drop it, or turn it round.
pub(super) fn cuts(knot: &Knot<'_>, link: &Link<'_>) -> Option<Vec<Remedy>> {
    let (model, view) = (knot.model, knot.model.view);
    let (waiter, field) = link.wait.origin.as_ref().map(|(waiter, field)| (*waiter, field))?;
    let other = model.object_of(link.provider?)?;
    let (name, other_name) = (view[waiter].name(), view[other].name());
    let (removal, description) =
        (Change::remove(waiter, field), format!("remove {other_name} from the dependsOn of {name}"));
    let price = match waiter == other {
        true => "none".to_owned(),
        false => format!("{name} may start before {other_name} is ready, and fail until it is"),
    };
    let mut cuts = Vec::new();

    let own = dependencies(model, waiter);
    let is_lost = |further: &Obj| !own.contains(further) && !knot.members.contains(further);
    let inherited: Vec<Obj> = dependencies(model, other).into_iter().filter(is_lost).collect();
    if (1..=MOST_INHERITED).contains(&inherited.len()) {
        let names = listed(&inherited.iter().map(|&further| view[further].name()).collect::<Vec<_>>());
        // Added first, so that the list is never empty and keeps its place.
        let places = view[waiter].items("spec.dependsOn").len()..;
        let additions = inherited.iter().zip(places).map(|(&further, index)| entry(model, waiter, index, further));
        let description = format!("{description}, and add {names}, which it waited for through {other_name}");
        cuts.push(Remedy::new(description, additions.chain([removal.clone()])).costs(Harm::Reorders, &price));
    }
    cuts.push(Remedy::new(description, [removal.clone()]).costs(Harm::Reorders, price));

    let is_the_only_one = || knot.chain.iter().filter(|link| *link.cause() == Cause::DependsOn).nth(1).is_none();
    let are_nested =
        view.ancestors(waiter).any(|above| above == other) || view.ancestors(other).any(|above| above == waiter);
    if waiter != other && !are_nested && is_the_only_one() {
        let back = add(model, other, waiter);
        let description =
            format!("move the dependency: have {other_name} depend on {name}, and not {name} on {other_name}");
        let changes = [removal].into_iter().chain(back.changes);
        cuts.push(Remedy::new(description, changes).costs(Harm::Reorders, back.price?));
    }
    Some(cuts)
}

fn dependencies(model: &Model<'_>, installer: Obj) -> BTreeSet<Obj> {
    let waits = model.find(installer, Step::Started).into_iter().flat_map(|started| model.graph.waits_of(started));
    let declared = waits.filter(|wait| wait.why.cause == Cause::DependsOn);
    declared.filter_map(|wait| model.object_of(*wait.providers.first()?)).collect()
}

fn entry(model: &Model<'_>, waiter: Obj, index: usize, other: Obj) -> Change {
    let (own, other) = (model.view[waiter].namespace(), &model.view[other]);
    // An entry without a namespace stays right when kustomize moves both.
    let entry = match other.namespace() {
        same if same == own => json!({"name": other.name()}),
        namespace => json!({"name": other.name(), "namespace": namespace}),
    };
    Change::set(waiter, format!("spec.dependsOn[{index}]"), entry)
}

//! Fixes that add, drop or move an entry of Flux's `dependsOn`.

use std::collections::BTreeSet;

use serde_json::json;
use waitknot_object::{FieldPath, Json};

use crate::model::names::listed;
use crate::model::{Cause, DraftEdit, DraftFix, Model, ObjectIndex, Site, Step};
use crate::report::Harm;

/// With more than this to take over, moving a dependency is no small change.
const MOST_INHERITED: usize = 4;

/// An installer can depend only on its own kind.
pub(super) fn follow(
    model: &Model<'_>,
    waiter: ObjectIndex,
    other: ObjectIndex,
) -> Option<DraftFix> {
    model.view[other].is(model.view[waiter].id.kind()).then(|| add(model, waiter, other))
}

fn add(model: &Model<'_>, waiter: ObjectIndex, other: ObjectIndex) -> DraftFix {
    let (name, other_name) = (model.view[waiter].name(), model.view[other].name());
    let change = entry(model, waiter, model.view[waiter].items("spec.dependsOn").len(), other);
    DraftFix::new(format!("add {other_name} to the dependsOn of {name}"), [change]).costs(
        Harm::Reorders,
        format!("{name} is neither installed nor upgraded while {other_name} is not ready"),
    )
}

/// The ways to cut a declared dependency: move it to what the other depends on, drop it, or turn it round.
pub(super) fn cuts(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let Site { model, object: waiter, field, provider: other, .. } = *site;
    let view = model.view;
    let (name, other_name) = (view[waiter].name(), view[other].name());
    let (removal, description) = (
        DraftEdit::remove(waiter, field),
        format!("remove {other_name} from the dependsOn of {name}"),
    );
    let price = match waiter == other {
        true => "none".to_owned(),
        false => format!("{name} may start before {other_name} is ready, and fail until it is"),
    };
    let mut cuts = Vec::new();

    let own = dependencies(model, waiter);
    let is_lost = |further: &ObjectIndex| !own.contains(further) && !site.members.contains(further);
    let inherited: Vec<ObjectIndex> =
        dependencies(model, other).into_iter().filter(is_lost).collect();
    if (1..=MOST_INHERITED).contains(&inherited.len()) {
        let names =
            listed(&inherited.iter().map(|&further| view[further].name()).collect::<Vec<_>>());
        // Added first, so that the list is never empty and keeps its place.
        let places = view[waiter].items("spec.dependsOn").len()..;
        let additions = inherited
            .iter()
            .zip(places)
            .map(|(&further, index)| entry(model, waiter, index, further));
        let description =
            format!("{description}, and add {names}, which it waited for through {other_name}");
        cuts.push(
            DraftFix::new(description, additions.chain([removal.clone()]))
                .costs(Harm::Reorders, &price),
        );
    }
    cuts.push(DraftFix::new(description, [removal.clone()]).costs(Harm::Reorders, price));

    let is_the_only_one =
        || site.chain.iter().filter(|link| *link.cause() == Cause::DependsOn).nth(1).is_none();
    let are_nested = view.ancestors(waiter).any(|above| above == other)
        || view.ancestors(other).any(|above| above == waiter);
    if waiter != other && !are_nested && is_the_only_one() {
        let back = add(model, other, waiter);
        let description = format!(
            "move the dependency: have {other_name} depend on {name}, and not {name} on {other_name}"
        );
        let changes = [removal].into_iter().chain(back.edits);
        cuts.push(DraftFix::new(description, changes).costs(Harm::Reorders, back.price?));
    }
    Some(cuts)
}

fn dependencies(model: &Model<'_>, installer: ObjectIndex) -> BTreeSet<ObjectIndex> {
    let waits = model
        .find(installer, Step::Started)
        .into_iter()
        .flat_map(|started| model.graph.waits_of(started));
    let declared = waits.filter(|wait| wait.why.cause == Cause::DependsOn);
    declared.filter_map(|wait| model.object_of(*wait.providers.first()?)).collect()
}

fn entry(model: &Model<'_>, waiter: ObjectIndex, index: usize, other: ObjectIndex) -> DraftEdit {
    let (own, other) = (model.view[waiter].namespace(), &model.view[other]);
    // An entry without a namespace stays right when kustomize moves both.
    let entry = match other.namespace() {
        same if same == own => json!({"name": other.name()}),
        namespace => json!({"name": other.name(), "namespace": namespace}),
    };
    DraftEdit::set(waiter, FieldPath::item("spec.dependsOn", index), entry)
}

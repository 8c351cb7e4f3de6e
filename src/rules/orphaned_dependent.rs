//! `orphaned-dependent`: a webhook, APIService, conversion or finalizer that outlives the backend it needs.

use waitknot_object::{FieldPath, Json, kinds};

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::graph::MilestoneIndex;
use crate::kubernetes::teardown;
use crate::model::names::{list_of, short};
use crate::model::{Cause, DraftEdit, DraftFix, Milestone, ObjectIndex, Purpose, Step};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, object) = knot.dead_end()?;
    let name = short(knot.model, object);
    match link.cause() {
        Cause::BackendGone(service) => {
            let effect = match knot.model.view[object].id.kind() {
                kinds::CRD => "so its objects cannot be converted between versions",
                kinds::API_SERVICE => "so discovery fails and namespaces cannot finish deleting",
                _ => "so it refuses every request that it matches",
            };
            let service = if link.wait.involves.is_some() {
                format!("the pods behind {service}")
            } else {
                service.to_string()
            };
            let restore = DraftFix::advice(format!("restore {service}"));
            // Deleting a CRD deletes its objects.
            let remove = (!knot.model.view[object].is(kinds::CRD)).then(|| {
                DraftFix::new(format!("delete {name}"), [DraftEdit::delete(object)])
                    .costs(Harm::Hazards, "what it checked, changed or served goes without it")
            });
            let message = format!("{name} has outlived {service}, {effect}");
            Some(Verdict::new(Rule::OrphanedDependent, message).fixes(remove).fixes([restore]))
        }
        Cause::ControllerGone => {
            let (finalizer, _) = teardown::finalizer(knot.model.catalog, &knot.model.view[object])?;
            let message = format!(
                "{name} cannot finish deleting: no controller is left to remove {finalizer}"
            );
            let index = knot.model.view[object]
                .items("metadata.finalizers")
                .iter()
                .position(|one| one == finalizer)?;
            let edit = DraftEdit::remove(object, FieldPath::item("metadata.finalizers", index));
            let remove = DraftFix::new(format!("remove the finalizer {finalizer}"), [edit])
                .costs(Harm::Hazards, "what it guarded is left behind, to clean up by hand");
            Some(
                Verdict::new(Rule::OrphanedDependent, message)
                    .fixes([DraftFix::advice("install its controller again"), remove]),
            )
        }
        Cause::Deleted => would_strand(knot, object),
        _ => None,
    }
}

fn would_strand(knot: &Knot<'_>, deleted: ObjectIndex) -> Option<Verdict> {
    let model = knot.model;
    let stuck = knot.solution.fallout(&knot.nodes);
    let mut stranded: Vec<ObjectIndex> =
        stuck.into_iter().filter_map(|node| dependent(knot, node, deleted)).collect();
    stranded.sort_unstable();
    stranded.dedup();
    let names = list_of(model, &stranded);
    let message =
        format!("deleting {} strands {names}, which nothing else serves", short(model, deleted));
    let fix = DraftFix::advice(format!("delete {names} first"));
    (!stranded.is_empty())
        .then(|| Verdict::new(Rule::OrphanedDependent, message).fixes([fix]).stands_alone())
}

/// The object that stays behind and is broken, if this stuck milestone is one's.
fn dependent(knot: &Knot<'_>, node: MilestoneIndex, deleted: ObjectIndex) -> Option<ObjectIndex> {
    let (model, view) = (knot.model, knot.model.view);
    let Milestone::Of(object, step) = model.milestones[node] else { return None };
    let waits_for = |wanted: Cause| {
        knot.solution.unmet_waits(node).any(|id| model.graph.wait(id).why.cause == wanted)
    };
    if step == Step::Retired {
        return (object != deleted && waits_for(Cause::Needs(Purpose::Finalize))).then_some(object);
    }
    let is_called = view[object].group() == kinds::ADMISSION_GROUP
        || view[object].id.is_any(&[kinds::API_SERVICE, kinds::CRD]);
    // An ordinary uninstall takes the webhook seconds after its backend, and so does garbage collection.
    let is_sibling = view
        .tools
        .stamped_installer(&view[object])
        .is_some_and(|own| view.tools.stamped_installer(&view[deleted]) == Some(own));
    let is_owned = !view[object].items("metadata.ownerReferences").is_empty();
    let stays = knot.solution.reached(model.find(object, Step::Exists)?);
    (is_called && stays && !is_sibling && !is_owned && waits_for(Cause::ServedBy)).then_some(object)
}

//! How to cut a wait that Terraform makes.

use std::collections::BTreeSet;

use serde_json::json;

use super::knot::Link;
use super::remedies::{Change, Harm, Remedy};
use super::wording::listed;
use crate::catalog::Need;
use crate::object::Json;
use crate::waits::terraform::{self, Reason};
use crate::waits::{Cause, Model, Obj, Purpose, Stage, Step};

/// For any link that starts at, ends at or was written in one of Terraform's blocks.
pub(super) fn cut(model: &Model<'_>, link: &Link<'_>) -> Option<Remedy> {
    if !terraform::IS_READ {
        return None;
    }
    let view = model.view;
    let waiter = model.object_of(link.waiter)?;
    let (block, field) = link.wait.origin.clone()?;
    let name = view[block].name();
    let switch_off = |field: &str| {
        let is_atomic = view[block].flag("atomic");
        let edits = [field].into_iter().chain(is_atomic.then_some("atomic"));
        let also = if is_atomic { " and atomic = false" } else { "" };
        Remedy::new(
            format!("set {field} = false{also} on {name}"),
            edits.map(|field| Change::set(block, field, json!(false))),
        )
    };
    let hides = || format!("it hides real failures: an apply succeeds though what {name} creates never comes up");
    let is_release = terraform::resource_type(&view[block]) == Some(terraform::HELM_RELEASE);
    Some(match link.cause() {
        Cause::Terraform(Reason::DependsOn(index)) => remove_depends_on(model, &BTreeSet::from([(block, *index)])),
        Cause::Terraform(Reason::Provider(_)) => match field.as_str() {
            "" => return None,
            "wait" | "wait_for" => {
                Remedy::new(format!("remove the {field} block of {name}"), [Change::remove(block, field)])
                    .costs(Harm::Hazards, hides())
            }
            "wait_until_bound" => {
                switch_off(&field).costs(Harm::Slight, "a claim that cannot bind shows only once a pod uses it")
            }
            _ => switch_off(&field).costs(Harm::Hazards, hides()),
        },
        Cause::Terraform(Reason::Refers) => {
            // The literal stands in for the value, so the manifests stay as they are.
            let other = model.object_of(link.provider?).filter(|&other| !view.members(other).is_empty())?;
            let other = view[other].name();
            let references = view[block].items("spec.references").iter().enumerate();
            let edits = references.filter(|(_, found)| found["field"] == *field).map(|(at, found)| {
                let kept: Vec<&str> = found.strings("blocks").filter(|&address| address != other).collect();
                Change::set(block, format!("spec.references[{at}].blocks"), json!(kept))
            });
            Remedy::new(format!("in {name}, write the name out instead of referring to {other}"), edits)
                .by_hand()
                .costs(Harm::Restructures, "the name is written twice, and Terraform no longer orders the two")
        }
        Cause::Awaits(Stage::Main) if is_release => switch_off("wait").costs(Harm::Hazards, hides()),
        Cause::Needs(Purpose::Begin) if is_release => {
            let description =
                format!("set create_namespace = true on {name}, in place of the namespace's own resource");
            Remedy::new(description, [Change::set(block, "create_namespace", json!(true))])
                .by_hand()
                .costs(Harm::Restructures, "Terraform no longer labels or deletes the namespace")
        }
        Cause::Needs(Purpose::Apply(_)) if view[waiter].is(terraform::PLAN) => apply_separately(model, waiter)?,
        _ if field.starts_with("provisioner[") => {
            let edit = Change::set(block, field.replace("provisioner", "spec.commands"), json!(null));
            Remedy::new(format!("move the wait of {name} to a resource that nothing here depends on"), [edit])
                .by_hand()
                .costs(Harm::Withholds, format!("what follows {name} starts before that wait is over"))
        }
        _ => return None,
    })
}

/// Each entry is a block and an index in its `depends_on`.
pub(super) fn remove_depends_on(model: &Model<'_>, entries: &BTreeSet<(Obj, usize)>) -> Remedy {
    let view = model.view;
    let written =
        |&(block, index): &(Obj, usize)| view[block].at("depends_on")[index].text("field").unwrap_or_default();
    let holder = |&(block, index): &(Obj, usize)| {
        let place = view[block].locate(&format!("depends_on[{index}]"));
        match place.file.zip(place.line) {
            Some((file, line)) => format!("{} ({file}:{line})", view[block].name()),
            None => view[block].name().to_owned(),
        }
    };
    let removals = entries.iter().map(written).collect::<BTreeSet<_>>().into_iter().map(|target| {
        let holders: Vec<String> = entries.iter().filter(|entry| written(entry) == target).map(holder).collect();
        format!("{target} from the depends_on of {}", holders.join(", "))
    });
    // From the last entry to the first, so that the indexes hold.
    let edits = entries.iter().rev().map(|(block, index)| Change::remove(*block, format!("depends_on[{index}]")));
    Remedy::new(format!("remove {}", removals.collect::<Vec<_>>().join("; and ")), edits)
        .costs(Harm::Reorders, "Terraform may create and destroy them in either order")
}

/// Takes out every manifest whose CRD can only come from the apply that the plan is for.
fn apply_separately(model: &Model<'_>, plan: Obj) -> Option<Remedy> {
    let view = model.view;
    let planned = model.find(plan, Step::Ready)?;
    let unplanned = model.graph.solve(|_| true, |node| (node == planned).then_some(false));
    let is_crd = |node| matches!(model.milestones[node], crate::waits::Milestone::Has(_, Need::Crd { .. }));
    let stuck = model
        .graph
        .waits_of(planned)
        .filter(|edge| edge.providers.iter().all(|&node| is_crd(node) && !unplanned.reached(node)));
    let manifests: BTreeSet<Obj> = stuck.filter_map(|edge| edge.why.involves).collect();
    let blocks: Vec<Obj> = manifests.iter().filter_map(|&manifest| view.installer(manifest)).collect();
    let names = listed(&blocks.iter().map(|&block| view[block].name()).collect::<Vec<_>>());
    let description =
        format!("move {names} to a root module that is applied after this one; depends_on cannot delay a plan");
    Some(
        Remedy::new(description, manifests.into_iter().chain(blocks).map(Change::delete))
            .by_hand()
            .costs(Harm::Restructures, "two applies in place of one"),
    )
}

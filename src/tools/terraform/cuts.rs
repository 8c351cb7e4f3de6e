//! How to cut a wait that Terraform makes.

use std::collections::BTreeSet;

use serde_json::json;
use waitknot_object::{FieldPath, Json};

use super::Reason;
use crate::catalog::Need;
use crate::model::names::listed;
use crate::model::{DraftEdit, DraftFix, Milestone, Model, ObjectIndex, Site, Step};
use crate::report::Harm;

pub(super) fn drop_depends_on(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let Reason::DependsOn(index) = site.cause.as_own()? else { return None };
    let removal = remove_depends_on(site.model, &BTreeSet::from([(site.object, *index)]));
    let moves = site.members.iter().filter_map(|&member| move_to_twin(site, member));
    Some(moves.chain([removal]).collect())
}

/// For an instance of the site's block, where the module lets its caller choose another block for it.
fn move_to_twin(site: &Site<'_>, instance: ObjectIndex) -> Option<DraftFix> {
    let view = site.model.view;
    let (block, switch) = (&view[site.object], view[site.object].at("spec.switch"));
    let key =
        view[instance].name().strip_prefix(block.name())?.strip_prefix('[')?.strip_suffix(']')?;
    let file = switch.text("file").filter(|file| view.facts.upstream_of(file).is_none())?;
    let (setting, input) = (switch.text("setting")?, switch.text("input")?);
    let description = format!("set {setting} for {key} in {input} ({file}:{})", switch["line"]);
    let edit = DraftEdit::set(instance, "spec.within", switch["twin"].clone());
    let price = format!("{key} is created as a part of {}", switch.text("twin")?);
    Some(DraftFix::new(description, [edit]).through_input().costs(Harm::Slight, price))
}

/// For a wait that the argument or block in the site's field switches on.
pub(super) fn stop_waiting(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let (block, field) = (site.object, site.field);
    let name = site.model.view[block].name();
    Some(vec![match &**field {
        "" => return None,
        "wait" | "wait_for" => site
            .remove(format!("remove the {field} block of {name}"))
            .costs(Harm::Hazards, hides_failures(name)),
        "wait_until_bound" => switch_off(site, field).costs(
            Harm::Slight,
            "a PersistentVolumeClaim that cannot bind shows only once a pod uses it",
        ),
        _ => switch_off(site, field).costs(Harm::Hazards, hides_failures(name)),
    }])
}

pub(super) fn stop_waiting_for_release(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    Some(vec![
        switch_off(site, &"wait".into())
            .costs(Harm::Hazards, hides_failures(site.model.view[site.waiter].name())),
    ])
}

fn switch_off(site: &Site<'_>, field: &FieldPath) -> DraftFix {
    let block = &site.model.view[site.waiter];
    let is_atomic = block.flag("atomic");
    let fields = [field.clone()].into_iter().chain(is_atomic.then(|| "atomic".into()));
    let also = if is_atomic { " and atomic = false" } else { "" };
    DraftFix::new(
        format!("set {field} = false{also} on {}", block.name()),
        fields.map(|field| DraftEdit::set(site.waiter, field, json!(false))),
    )
}

fn hides_failures(name: &str) -> String {
    format!("it hides real failures: an apply succeeds though what {name} creates never comes up")
}

/// Puts a literal in place of a reference, so the manifests stay as they are.
pub(super) fn write_out(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let (view, block, other) = (site.model.view, site.object, site.provider_name());
    if view.members(site.provider).is_empty() {
        return None;
    }
    let references = view[block].items("spec.references").iter().enumerate();
    let edits =
        references.filter(|(_, found)| found["field"] == **site.field).map(|(at, found)| {
            let kept: Vec<&str> =
                found.strings("blocks").filter(|&address| address != other).collect();
            DraftEdit::set(
                block,
                FieldPath::item("spec.references", at).join("blocks"),
                json!(kept),
            )
        });
    let description =
        format!("in {}, write the name out instead of referring to {other}", view[block].name());
    let price = "the name is written twice, and Terraform no longer orders the two";
    Some(vec![DraftFix::new(description, edits).by_hand().costs(Harm::Restructures, price)])
}

pub(super) fn create_namespace(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let name = site.model.view[site.object].name();
    let description =
        format!("set create_namespace = true on {name}, in place of the namespace's own resource");
    let fix =
        DraftFix::new(description, [DraftEdit::set(site.object, "create_namespace", json!(true))])
            .by_hand();
    Some(vec![fix.costs(Harm::Restructures, "Terraform no longer labels or deletes the namespace")])
}

pub(super) fn move_provisioner(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let name = site.model.view[site.object].name();
    let script = FieldPath::item("spec.commands", site.field.keys().last()?.parse().ok()?);
    let description = format!("move the wait of {name} to a resource that nothing here depends on");
    let fix =
        DraftFix::new(description, [DraftEdit::set(site.object, script, json!(null))]).by_hand();
    Some(vec![
        fix.costs(Harm::Withholds, format!("what follows {name} starts before that wait is over")),
    ])
}

/// Each entry is a block and an index in its `depends_on`.
pub(crate) fn remove_depends_on(
    model: &Model<'_>,
    entries: &BTreeSet<(ObjectIndex, usize)>,
) -> DraftFix {
    let view = model.view;
    let written = |&(block, index): &(ObjectIndex, usize)| {
        view[block].at("depends_on")[index].text("field").unwrap_or_default()
    };
    let holder = |&(block, index): &(ObjectIndex, usize)| {
        let place = view[block].locate(&FieldPath::item("depends_on", index));
        match place.file.zip(place.line) {
            Some((file, line)) => format!("{} ({file}:{line})", view[block].name()),
            None => view[block].name().to_owned(),
        }
    };
    let removals = entries.iter().map(written).collect::<BTreeSet<_>>().into_iter().map(|target| {
        let holders: Vec<String> =
            entries.iter().filter(|entry| written(entry) == target).map(holder).collect();
        format!("{target} from the depends_on of {}", holders.join(", "))
    });
    // From the last entry to the first, so that the indexes hold.
    let edits = entries
        .iter()
        .rev()
        .map(|(block, index)| DraftEdit::remove(*block, FieldPath::item("depends_on", *index)));
    DraftFix::new(format!("remove {}", removals.collect::<Vec<_>>().join("; and ")), edits)
        .costs(Harm::Reorders, "Terraform may create and destroy them in either order")
}

/// Takes out every manifest whose CRD can only come from the apply that the plan is for.
pub(super) fn apply_separately(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let (model, view, plan) = (site.model, site.model.view, site.waiter);
    let planned = model.find(plan, Step::Ready)?;
    let unplanned = model.graph.solve(|_| true, |node| (node == planned).then_some(false));
    let is_crd = |node| matches!(model.milestones[node], Milestone::Has(_, Need::Crd { .. }));
    let stuck = model
        .graph
        .waits_of(planned)
        .filter(|edge| edge.providers.iter().all(|&node| is_crd(node) && !unplanned.reached(node)));
    let manifests: BTreeSet<ObjectIndex> = stuck.filter_map(|edge| edge.why.involves).collect();
    let blocks: Vec<ObjectIndex> =
        manifests.iter().filter_map(|&manifest| view.installer(manifest)).collect();
    let names = listed(&blocks.iter().map(|&block| view[block].name()).collect::<Vec<_>>());
    let description = format!(
        "move {names} to a root module that is applied after this one; depends_on cannot delay a plan"
    );
    let fix =
        DraftFix::new(description, manifests.into_iter().chain(blocks).map(DraftEdit::delete))
            .by_hand();
    Some(vec![fix.costs(Harm::Restructures, "two applies in place of one")])
}

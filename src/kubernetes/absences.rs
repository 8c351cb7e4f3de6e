//! What is waited for, and that nothing creates. It counts only where nothing that went unread could.

use std::collections::HashSet;

use waitknot_object::json::is_unresolved;
use waitknot_object::{FieldPath, Id, kinds};

use crate::catalog::{Need, resemblance};
use crate::diagnostic::{Doubt, DoubtKind};
use crate::graph::MilestoneIndex;
use crate::model::{Cause, ClusterIndex, LOCAL, Model, Named, ObjectIndex, View, Wait};

const MAY_BE_BY_HAND: &Doubt =
    &Doubt::new(DoubtKind::Unread, "it may be created by other means than this repository");

/// For a reference that matches no object. Returns whether that is a wait; otherwise it is unknown, and so met.
pub(crate) fn add_reference(
    model: &mut Model<'_>,
    waiter: MilestoneIndex,
    (holder, field): (ObjectIndex, FieldPath),
    (cluster, target): (ClusterIndex, Id),
    named: Named,
) -> bool {
    let view = model.view;
    if is_unresolved(&target.name) || is_unresolved(&target.namespace) {
        return false;
    }
    let is_of_a_tool = view.tools.all().any(|tool| tool.owns(target.kind()));
    let is_namespaced = is_of_a_tool
        || (kinds::is_built_in(&target.group) && !kinds::is_cluster_scoped(target.kind()))
        || model.catalog.kind(target.kind()).is_some_and(|known| !known.cluster_scoped);
    let doubt = if target.namespace.is_empty() && is_namespaced {
        None
    } else if !view.facts.is_complete || cluster != LOCAL || view.facts.hides(target.kind()) {
        return false;
    } else if kinds::is_installer(target.kind()) {
        None
    } else if is_of_a_tool {
        view.nearest(cluster, &target, holder).is_none().then_some(MAY_BE_BY_HAND)
    } else if !is_namespaced || may_appear_in(model, &target) {
        return false;
    } else {
        Some(MAY_BE_BY_HAND)
    };
    let wait = Wait::declared(Cause::MissingObject(target.into(), named)).at(holder, field);
    model.wait(waiter, Vec::new(), wait.doubted(doubt));
    true
}

/// The namespaces that hold a custom resource, whose controller may create anything there.
struct Operated(HashSet<String>);

fn may_appear_in(model: &Model<'_>, target: &Id) -> bool {
    let view = model.view;
    let operated = model.remember(|| {
        let custom = view.objects.iter().filter(|object| {
            !kinds::is_built_in(object.group()) && view.tools.owner(object).is_none()
        });
        Operated(custom.map(|object| object.namespace().to_owned()).collect())
    });
    // Distributions, and the installers' own controllers, keep their workloads in these.
    target.namespace.ends_with("-system")
        || operated.0.contains(&target.namespace)
        || !view.unread_installers(LOCAL, &target.namespace).is_empty()
}

/// One wait for each group of custom resources whose usual source is nowhere in the cluster.
pub(crate) fn add_crds(model: &mut Model<'_>) {
    let view = model.view;
    if !view.facts.is_complete || view.is_live {
        return;
    }
    let (mut seen, unread) = (HashSet::new(), std::cell::LazyCell::new(|| unread_names(view)));
    for resource in view.all().filter(|&object| view.cluster(object) == LOCAL) {
        let (object, group) = (&view[resource], view[resource].group());
        let Some(&waiter) = model.submitted_at.get(&resource) else { continue };
        let is_custom = !kinds::is_built_in(group) && !super::submission::is_served(view, resource);
        if !is_custom || !seen.insert(group) || model.catalog.may_be_served(group) {
            continue;
        }
        let need = Need::Crd { group: object.group().to_owned(), kind: None };
        let is_unknown = |name: &str| {
            model.catalog.chart(name).is_none() && model.catalog.learned(name).is_none()
        };
        let may_bring = |name: &&str| {
            is_unknown(name)
                && (resemblance::suggests(name, group) || resemblance::holds_any_crds(name))
        };
        if let Some(supplier) = model.catalog.supplier_of(group)
            && !model.is_given(LOCAL, &need)
            && model.providers_of(LOCAL, &need).is_empty()
            && !unread.iter().any(may_bring)
        {
            let cause =
                Cause::MissingCrd { group: group.to_owned(), supplier: supplier.to_owned() };
            let wait = Wait::structural(cause).at(resource, "kind").involving(resource);
            model.wait(waiter, Vec::new(), wait.doubted(Some(MAY_BE_BY_HAND)));
        }
    }
}

/// Of all that installs something which is not in view.
fn unread_names(view: &View) -> Vec<&str> {
    let is_unread = |&at: &ObjectIndex| {
        kinds::is_package(view[at].id.kind())
            || (view.profile(at).is_some() && view.members(at).is_empty())
    };
    let name = |at: ObjectIndex| {
        let chart = view.installer_kind(at).and_then(|kind| kind.chart(&view[at]));
        chart.map_or(view[at].name(), |chart| chart.name)
    };
    // A script's words are taken for charts, with and without this ending.
    let preinstalled = view.facts.preinstalled.iter().map(|name| name.trim_end_matches("-crds"));
    let preinstalled = preinstalled.filter(|name| !name.starts_with("crd"));
    view.all().filter(is_unread).map(name).chain(preinstalled).collect()
}

//! Who brings CRDs that no manifest in view holds: packages, controllers, and software that only its name tells of.

use std::collections::BTreeSet;

use waitknot_object::{Json, kinds};

use crate::catalog::{Need, resemblance};
use crate::diagnostic::Evidence;
use crate::graph::MilestoneIndex;
use crate::model::{Certainty, ClusterIndex, Model, ObjectIndex, Step};

/// The groups of the custom resources in view, each with whether the catalog knows who brings it.
struct CustomGroups(Vec<(String, bool)>);

impl CustomGroups {
    fn of(model: &Model<'_>) -> Self {
        let view = model.view;
        let custom = view.objects.iter().filter(|object| {
            !kinds::is_built_in(object.group())
                && !kinds::is_package(object.id.kind())
                && view.tools.owner(object).is_none()
        });
        let groups: BTreeSet<&str> = custom.map(|object| object.group()).collect();
        let with_supplier =
            |group: &str| (group.to_owned(), model.catalog.supplier_of(group).is_some());
        Self(groups.into_iter().map(with_supplier).collect())
    }
}

fn whole(group: &str) -> Need {
    Need::Crd { group: group.to_owned(), kind: None }
}

/// For a custom resource whose controller creates CRDs for it.
pub(crate) fn add(model: &mut Model<'_>, position: ObjectIndex) {
    let (object, cluster) = (&model.view[position], model.view.cluster(position));
    let Some(supplier) = model.catalog.supplier(object.id.kind()) else { return };
    let exists = model.node(position, Step::Exists);
    if let Some(reference) = supplier.package.as_ref().and_then(|field| object.text(field)) {
        let name = reference.rsplit('/').next().and_then(|name| name.split([':', '@']).next());
        add_package(model, exists, cluster, name.unwrap_or(reference));
    }
    let group = object.text(&supplier.defines_group).unwrap_or(&supplier.defines_group);
    for kind in supplier.defines_kinds.iter().filter_map(|field| object.text(field)) {
        let need = Need::Crd { group: group.to_owned(), kind: Some(kind.to_owned()) };
        model.provide(exists, cluster, need, Certainty::Sure(Evidence::Catalog));
    }
}

/// The CRDs of an OLM or Crossplane package are there some time after `provider`.
pub(super) fn add_package(
    model: &mut Model<'_>,
    provider: MilestoneIndex,
    cluster: ClusterIndex,
    name: &str,
) {
    let Some(entry) = model.catalog.package(name) else {
        let resembles = |group: &str, _| resemblance::suggests(name, group);
        return add_groups(model, provider, cluster, Certainty::Likely, resembles);
    };
    for crds in &entry.crds {
        let kinds = crds.kinds.iter().cloned().map(Some);
        for kind in kinds.chain(crds.kinds.is_empty().then_some(None)) {
            let need = Need::Crd { group: crds.group.clone(), kind };
            model.provide(provider, cluster, need, Certainty::Sure(Evidence::Catalog));
        }
    }
}

/// For a chart or a URL that the catalog does not know.
pub(super) fn add_guess(
    model: &mut Model<'_>,
    provider: MilestoneIndex,
    cluster: ClusterIndex,
    name: &str,
    certainty: Certainty,
) {
    // What is named after known software usually builds on it.
    let may_stand_in = name.contains("crd") || certainty == Certainty::Possible;
    add_groups(model, provider, cluster, certainty, |group, is_known| match may_stand_in {
        true => resemblance::suggests(name, group),
        false => !is_known && resemblance::chart_suggests(name, group),
    });
}

fn add_groups(
    model: &mut Model<'_>,
    provider: MilestoneIndex,
    cluster: ClusterIndex,
    certainty: Certainty,
    is_brought: impl Fn(&str, bool) -> bool,
) {
    // The policy asks the cluster which CRDs it has.
    if model.view.facts.request.is_some() {
        return;
    }
    let groups = model.remember(|| CustomGroups::of(model));
    for (group, _) in groups.0.iter().filter(|(group, is_known)| is_brought(group, *is_known)) {
        model.provide(provider, cluster, whole(group), certainty);
    }
}

/// For manifests at a URL.
pub(super) fn add_url(
    model: &mut Model<'_>,
    run: super::release::Run,
    cluster: ClusterIndex,
    url: &str,
) {
    if let Some(group) = resemblance::group_in_file_name(url) {
        return model.provide(run.defined, cluster, whole(group), Certainty::Possible);
    }
    if let Some(package) = model.catalog.subscribed_at(url) {
        return add_package(model, run.applied, cluster, package);
    }
    let Some(entry) = model.catalog.at_url(url) else {
        return add_guess(model, run.defined, cluster, url, Certainty::Possible);
    };
    // Which of a project's files it is, nobody has looked.
    for crds in &entry.crds {
        model.provide(run.defined, cluster, whole(&crds.group), Certainty::Possible);
    }
    for group in entry.registered_groups() {
        match url.contains("crd") {
            true => model.provide(run.defined, cluster, whole(group), Certainty::Possible),
            false => model.provide(run.applied, cluster, whole(group), Certainty::Likely),
        }
    }
}

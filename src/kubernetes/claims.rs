//! What a volume claim needs in order to bind.

use waitknot_object::pod::Pod;
use waitknot_object::{FieldPath, Json, kinds};

use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind, Evidence, GapKind};
use crate::graph::MilestoneIndex;
use crate::model::search::texts;
use crate::model::{Cause, Certainty, ClusterIndex, Model, ObjectIndex, Purpose, Step, View, Wait};

const CLASS: &str = "volume.beta.kubernetes.io/storage-class";
const IS_DEFAULT: [&str; 2] = [
    "storageclass.kubernetes.io/is-default-class",
    "storageclass.beta.kubernetes.io/is-default-class",
];
const TAKES_THE_DEFAULT: &Doubt = &Doubt::new(
    DoubtKind::Runtime,
    "the PersistentVolumeClaim names no StorageClass, and the cluster may have a newer default",
);
/// Looking through the values of a release counts as this many comparisons.
const VALUES_COST: usize = 10;

pub(super) fn add(model: &mut Model<'_>, claim: ObjectIndex) {
    let view = model.view;
    let bound = model.node(claim, Step::Ready);
    if view.has_volume_for(claim) {
        return;
    }
    let Some(class) = needs_storage(model, bound, claim, &view[claim], &"spec".into()) else {
        return;
    };
    let is_placed = view[claim].annotation("volume.kubernetes.io/selected-node").is_some();
    // A request is not judged on how the claims that are bound today would bind on a rebuild.
    let is_bound = view.facts.request.is_some() && view[claim].at("status.phase") == "Bound";
    if view[class].at("volumeBindingMode") == "WaitForFirstConsumer" && !is_placed && !is_bound {
        add_consumers(model, bound, claim, class);
    }
}

/// A workload that is told a provisioner's name is most likely that provisioner.
pub(super) fn add_provisioner(model: &mut Model<'_>, workload: ObjectIndex, pod: Pod<'_>) {
    for container in pod.containers().filter(|container| container.is_main && !pod.runs_once()) {
        let line = container.command_line();
        let by_flag =
            line.split(' ').filter_map(|word| word.trim_start_matches('-').split_once('='));
        let by_flag = by_flag
            .filter(|(flag, _)| matches!(*flag, "provisioner" | "provisioner-name"))
            .map(|(_, name)| name);
        for name in by_flag.chain(container.env("PROVISIONER_NAME").map(|(_, name)| name)) {
            let ready = model.node(workload, Step::Ready);
            model.provide(
                ready,
                model.view.cluster(workload),
                Need::Storage(name.to_owned()),
                Certainty::Likely,
            );
        }
    }
}

/// The older annotation wins over the field.
fn class_name(claim: &impl Json) -> Option<&str> {
    claim.at("metadata.annotations")[CLASS].as_str().or(claim.at("spec.storageClassName").as_str())
}

/// The class of a claim or a claim's template, if it is in view.
pub(super) fn class_of(
    view: &View,
    cluster: ClusterIndex,
    claim: &impl Json,
) -> Option<ObjectIndex> {
    let is_default = |&class: &ObjectIndex| {
        IS_DEFAULT.iter().any(|key| view[class].annotation(key) == Some("true"))
    };
    let found = match class_name(claim) {
        Some(name) => view.named(cluster, kinds::STORAGE_CLASS, "", name),
        None => {
            let classes = view.in_namespace(cluster, kinds::STORAGE_CLASS, "");
            view.affords(classes.len()).then(|| classes.filter(is_default).collect())?
        }
    };
    (found.len() == 1).then(|| found[0])
}

/// `waiter` waits for the class of a claim and for its provisioner. Returns the class.
pub(super) fn needs_storage(
    model: &mut Model<'_>,
    waiter: MilestoneIndex,
    owner: ObjectIndex,
    claim: &impl Json,
    field: &FieldPath,
) -> Option<ObjectIndex> {
    let view = model.view;
    let cluster = view.cluster(owner);
    if claim.text("spec.volumeName").is_some() {
        return None;
    }
    let class = class_of(view, cluster, claim)?;
    if !view.has_volume_of(cluster, view[class].name()) {
        let wait = Wait::structural(Cause::Needs(Purpose::BeReady))
            .at(owner, field.join("storageClassName"));
        let storage = Need::Storage(view[class].text("provisioner")?.to_owned());
        if class_name(claim).is_some() {
            model.wait_for(waiter, &[class], Step::Exists, wait.clone());
            model.need(waiter, cluster, storage, wait);
        } else if view.installer(class) == view.installer(owner) || view[class].stored {
            // The newest default wins. One that comes later leaves the claim to whichever the cluster has already.
            model.need(
                waiter,
                cluster,
                storage,
                wait.involving(class).doubted(Some(TAKES_THE_DEFAULT)),
            );
        }
    }
    Some(class)
}

fn add_consumers(
    model: &mut Model<'_>,
    bound: MilestoneIndex,
    claim: ObjectIndex,
    class: ObjectIndex,
) {
    let view = model.view;
    if !view.is_exhaustive() {
        return;
    }
    let (cluster, namespace, name) =
        (view.cluster(claim), view[claim].namespace(), view[claim].name());
    let mounts_it = |pod: &Pod<'_>| {
        pod.spec
            .items("volumes")
            .iter()
            .any(|volume| volume.at("persistentVolumeClaim.claimName") == name)
            || pod.claim_prefixes().any(|prefix| name.starts_with(&prefix))
    };
    let candidates = view.pods_that_may_mount(claim).into_iter();
    let pods: Vec<ObjectIndex> =
        candidates.filter(|(_, pod)| mounts_it(pod)).map(|(found, _)| found).collect();

    // A chart that was not read, or an operator's custom resource, may mount it too.
    let (unread, custom) =
        (view.unread_installers(cluster, namespace), view.custom_resources_naming(namespace, name));
    if !view.affords(unread.len() * if pods.is_empty() { VALUES_COST } else { 1 }) {
        return;
    }
    let names_it = |&release: &ObjectIndex| {
        view.profile(release)
            .and_then(|profile| profile.values_field)
            .is_some_and(|field| texts(view[release].at(field)).any(|text| text == name))
    };
    if pods.is_empty() && !unread.iter().any(names_it) {
        return model.gap(GapKind::NotInInput, || {
            format!("nothing in view mounts {}, which binds only once a pod does", view[claim])
        });
    }
    let providers = [
        model.nodes(&pods, Step::PodsCreated),
        model.nodes(&unread, Step::Applied),
        model.nodes(&custom, Step::Exists),
    ];
    let evidence = if pods.is_empty() { Evidence::Inferred } else { Evidence::Structural };
    model.wait(
        bound,
        providers.concat(),
        Wait::new(Cause::FirstConsumer, evidence).at(class, "volumeBindingMode"),
    );
}

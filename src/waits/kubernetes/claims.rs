//! What a volume claim needs in order to bind.

use serde_json::Value;

use super::services;
use crate::Evidence;
use crate::catalog::Need;
use crate::graph::Node;
use crate::object::pod::Pod;
use crate::object::{Json, kinds};
use crate::waits::model::Model;
use crate::waits::terraform;
use crate::waits::view::{Cluster, Obj, View, target_namespace};
use crate::waits::wait::{Cause, Purpose, Step, Wait};

pub(super) fn add(model: &mut Model<'_>, claim: Obj) {
    let view = model.view;
    let spec = view[claim].at("spec");
    let bound = model.node(claim, Step::Ready);
    let Some(class) = needs_storage(model, bound, claim, spec, "spec") else { return };
    let is_placed = view[claim].annotation("volume.kubernetes.io/selected-node").is_some();
    // A request is not judged on how the claims that are bound today would bind on a rebuild.
    let is_bound = view.facts.request.is_some() && view[claim].at("status.phase") == "Bound";
    if view[class].at("volumeBindingMode") == "WaitForFirstConsumer"
        && !is_placed
        && !is_bound
        && view.affords(view.objects.len())
    {
        add_consumers(model, bound, claim, class);
    }
}

/// The class of a claim with this spec, if it is in view.
pub(super) fn class_of(view: &View, cluster: Cluster, spec: &Value) -> Option<Obj> {
    let is_it = |&class: &Obj| match spec["storageClassName"].as_str() {
        Some(name) => view[class].name() == name,
        None => view[class].annotation("storageclass.kubernetes.io/is-default-class") == Some("true"),
    };
    let found: Vec<Obj> = view.in_namespace(cluster, kinds::STORAGE_CLASS, "").filter(is_it).collect();
    (found.len() == 1).then(|| found[0])
}

/// `waiter` waits for the class of the claim in `spec` and for its provisioner. Returns the class.
pub(super) fn needs_storage(model: &mut Model<'_>, waiter: Node, owner: Obj, spec: &Value, field: &str) -> Option<Obj> {
    let view = model.view;
    let cluster = view.cluster(owner);
    let class = class_of(view, cluster, spec).filter(|_| spec.text("volumeName").is_none())?;
    let is_static = |volume| view[volume].text("spec.storageClassName") == Some(view[class].name());
    if !view.in_namespace(cluster, kinds::VOLUME, "").any(is_static) {
        let wait = Wait::structural(Cause::Needs(Purpose::BeReady)).at(owner, format!("{field}.storageClassName"));
        // A claim that names no class takes whichever is the default, and the cluster may have one already.
        if spec["storageClassName"].is_string() {
            model.wait_for(waiter, &[class], Step::Exists, wait.clone());
            model.need(waiter, cluster, Need::Storage(view[class].text("provisioner")?.to_owned()), wait);
        }
    }
    Some(class)
}

fn add_consumers(model: &mut Model<'_>, bound: Node, claim: Obj, class: Obj) {
    let view = model.view;
    let (cluster, namespace, name) = (view.cluster(claim), view[claim].namespace(), view[claim].name());
    let mounts_it = |pod: &Pod<'_>| {
        let from_template = |template: &Value| {
            template
                .text("metadata.name")
                .is_some_and(|prefix| name.starts_with(&format!("{prefix}-{}-", pod.workload.name())))
        };
        pod.spec.items("volumes").iter().any(|volume| volume.at("persistentVolumeClaim.claimName") == name)
            || pod.workload.items("spec.volumeClaimTemplates").iter().any(from_template)
    };
    let pods: Vec<Obj> =
        services::pods_in(view, cluster, namespace).filter(|(_, pod)| mounts_it(pod)).map(|(found, _)| found).collect();

    // A chart that was not read, or an operator's custom resource, may mount it too.
    let names_it = |object: Obj| holds_text(view[object].at("spec"), name);
    let is_unread = |&installer: &Obj| {
        view.members(installer).is_empty()
            && view.target(installer) == cluster
            && target_namespace(&view[installer]).is_none_or(|target| target == namespace)
    };
    let installers = [kinds::HELM_RELEASE, kinds::KUSTOMIZATION, kinds::APPLICATION, kinds::HELM_RUN].into_iter();
    let by_terraform = terraform::resources_of_type(view, terraform::HELM_RELEASE);
    let unread: Vec<Obj> =
        installers.flat_map(|kind| view.of_kind(kind)).chain(by_terraform).filter(is_unread).collect();
    let is_custom = |&object: &Obj| {
        let id = &view[object].id;
        id.namespace == namespace
            && !kinds::is_built_in(&id.group)
            && !kinds::is_installer(id.kind())
            && names_it(object)
    };
    let custom: Vec<Obj> = view.all().filter(is_custom).collect();

    let is_named_by_release = unread
        .iter()
        .any(|&release| ["spec.values", "values"].iter().any(|field| holds_text(view[release].at(field), name)));
    if pods.is_empty() && !is_named_by_release {
        return model.gap(|| format!("nothing in view mounts {}, which binds only once a pod does", view[claim]));
    }
    let providers = [
        model.nodes(&pods, Step::PodsCreated),
        model.nodes(&unread, Step::Applied),
        model.nodes(&custom, Step::Exists),
    ];
    let evidence = if pods.is_empty() { Evidence::Inferred } else { Evidence::Structural };
    model.wait(bound, providers.concat(), Wait::new(Cause::FirstConsumer, evidence).at(class, "volumeBindingMode"));
}

fn holds_text(root: &Value, wanted: &str) -> bool {
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values()),
            _ if value == wanted => return true,
            _ => {}
        }
    }
    false
}

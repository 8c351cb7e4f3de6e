//! What the cluster's objects say of an install.

use anyhow::Result;
use serde_json::Value;
use waitknot_object::{Json, Object, kinds};

use super::Needs;
use crate::Cluster;

/// The objects whose status tells how far an install is, the installers first.
pub(super) fn list(cluster: &Cluster, needs: Needs) -> Result<Vec<Object>> {
    let kinds = [
        needs.flux.then_some("kustomizations,helmreleases"),
        needs.argo_cd.then_some("applications"),
        Some("jobs,deployments,statefulsets,daemonsets,persistentvolumeclaims,pods"),
    ];
    let kinds = kinds.into_iter().flatten().collect::<Vec<_>>().join(",");
    let mut list: Value = serde_json::from_str(&cluster.kubectl(&[
        "get",
        &kinds,
        "--all-namespaces",
        "--output=json",
    ])?)?;
    let items = list["items"].as_array_mut().map(std::mem::take).unwrap_or_default();
    Ok(items.into_iter().filter_map(Object::new).collect())
}

/// Whether it has yet to become what it was made to be.
pub(super) fn is_waiting(object: &Object) -> bool {
    match object.id.kind() {
        kinds::KUSTOMIZATION | kinds::HELM_RELEASE => object.condition("Ready").is_none(),
        // With nothing but hooks it is in sync from the start, and no sync runs.
        kinds::APPLICATION => match object.text("status.operationState.phase") {
            Some(phase) => phase != "Succeeded",
            None => object.at("status.sync.status") != "Synced",
        },
        kinds::JOB => object.condition("Complete").is_none() && !object.flag("spec.suspend"),
        kinds::DEPLOYMENT | kinds::STATEFUL_SET => {
            object.int("status.readyReplicas").unwrap_or(0) < object.replicas()
                && !object.flag("spec.paused")
        }
        kinds::DAEMON_SET => object.int("status.numberReady").unwrap_or(0) == 0,
        kinds::POD => {
            object.items("metadata.ownerReferences").is_empty()
                && object.at("status.phase") == "Pending"
        }
        _ => false,
    }
}

/// A state that was never seen before is progress. A retry only goes through old ones again.
pub(super) fn state(object: &Object) -> String {
    let name = match object.text("metadata.generateName") {
        Some(prefix) => prefix,
        None => object.name(),
    };
    let conditions =
        object.items("status.conditions").iter().filter(|condition| condition["status"] == "True");
    let conditions: Vec<&str> = conditions.filter_map(|condition| condition.text("type")).collect();
    let finished = object
        .items("status.initContainerStatuses")
        .iter()
        .filter(|status| status.flag("ready"))
        .count();
    let synced = object.items("status.operationState.syncResult.resources").len();
    let phases = ["status.phase", "status.operationState.phase"].map(|field| object.text(field));
    format!(
        "{} {}/{name} {conditions:?} {phases:?} {finished} {synced}",
        object.kind(),
        object.namespace()
    )
}

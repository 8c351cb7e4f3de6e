//! A provisioner for every storage class. Its volumes are folders on the node.

use serde_json::{Value, json};
use waitknot_object::{Json, Object, kinds};

pub(super) fn default_class() -> Value {
    json!({
        "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": "waitknot.dev/folders",
        "metadata": {"name": "oracle", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
    })
}

/// A volume for each claim that Kubernetes has handed to a provisioner. It does so only once the class exists, and for
/// a WaitForFirstConsumer class, once a pod is placed.
pub(super) fn for_waiting_claims(objects: &[Object]) -> Vec<Value> {
    let is_waiting = |claim: &&Object| {
        claim.is(kinds::CLAIM)
            && claim.text("spec.volumeName").is_none()
            && claim.annotation("volume.kubernetes.io/storage-provisioner").is_some()
    };
    let volume = |claim: &Object| {
        let uid = claim.text("metadata.uid").unwrap_or_default();
        let class = claim
            .annotation("volume.beta.kubernetes.io/storage-class")
            .or(claim.text("spec.storageClassName"));
        json!({
            "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": format!("pvc-{uid}")},
            "spec": {
                "capacity": claim.at("spec.resources.requests"), "accessModes": claim.at("spec.accessModes"),
                "storageClassName": class,
                "claimRef": {"namespace": claim.namespace(), "name": claim.name(), "uid": uid},
                "hostPath": {"path": format!("/var/lib/volumes/{uid}"), "type": "DirectoryOrCreate"},
            },
        })
    };
    objects.iter().filter(is_waiting).map(volume).collect()
}

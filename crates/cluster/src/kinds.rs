//! What a scan reads, and how much of it.

use std::collections::BTreeSet;

use serde_json::Value;
use waitknot::Settings;

use super::api::{self, Detail};

const BY_GROUP: [(&str, &str); 16] = [
    ("", "ConfigMap Namespace Node PersistentVolumeClaim Secret Service ServiceAccount"),
    ("admissionregistration.k8s.io", "MutatingWebhookConfiguration ValidatingWebhookConfiguration"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"),
    ("apiregistration.k8s.io", "APIService"),
    ("apps", "DaemonSet Deployment StatefulSet"),
    ("argoproj.io", "Application ApplicationSet"),
    ("autoscaling", "HorizontalPodAutoscaler"),
    ("batch", "CronJob Job"),
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
    ("kustomize.toolkit.fluxcd.io", "Kustomization"),
    ("networking.k8s.io", "Ingress IngressClass"),
    ("node.k8s.io", "RuntimeClass"),
    ("policy", "PodDisruptionBudget"),
    ("scheduling.k8s.io", "PriorityClass"),
    ("source.toolkit.fluxcd.io", "Bucket ExternalArtifact GitRepository HelmChart HelmRepository OCIRepository"),
    ("storage.k8s.io", "StorageClass"),
];

/// The ConfigMaps whose data the analysis reads, each in its usual namespace.
pub const CONFIGURATIONS: [(&str, &str); 2] = [("kube-system", "coredns"), ("argocd", "argocd-cm")];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind {
    pub group: String,
    pub name: String,
}

/// The kinds that the analysis knows by name, and those that the catalog describes.
pub fn wanted(settings: &Settings) -> BTreeSet<Kind> {
    let known = BY_GROUP.iter().flat_map(|&(group, names)| names.split(' ').map(move |name| Kind::new(group, name)));
    known.chain(settings.custom_kinds().iter().map(|(group, name)| Kind::new(group, name))).collect()
}

impl Kind {
    pub fn new(group: &str, name: &str) -> Self {
        Self { group: group.into(), name: name.into() }
    }

    fn key(&self) -> (&str, &str) {
        (&self.group, &self.name)
    }

    pub fn detail(&self) -> Detail {
        match self.key() {
            ("", "ConfigMap" | "Secret") => Detail::Metadata,
            _ => Detail::Whole,
        }
    }

    /// Drops the large fields that no rule reads.
    pub fn trim(&self, object: &mut Value) {
        match self.key() {
            ("", "Node") => api::remove(object, "/status", "images"),
            ("apiextensions.k8s.io", _) => {
                let versions = object.pointer_mut("/spec/versions").and_then(Value::as_array_mut);
                versions.into_iter().flatten().for_each(|version| api::remove(version, "", "schema"));
            }
            _ => {}
        }
    }
}

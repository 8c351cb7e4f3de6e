//! The kinds that the analysis knows by name, and what Kubernetes says of its own.

/// An API group and a kind.
pub(crate) type Kind<'a> = (&'a str, &'a str);

pub(crate) const CONFIG_MAP: Kind = ("", "ConfigMap");
pub(crate) const NAMESPACE: Kind = ("", "Namespace");
pub(crate) const NODE: Kind = ("", "Node");
pub(crate) const POD: Kind = ("", "Pod");
pub(crate) const CLAIM: Kind = ("", "PersistentVolumeClaim");
pub(crate) const VOLUME: Kind = ("", "PersistentVolume");
pub(crate) const SECRET: Kind = ("", "Secret");
pub(crate) const SERVICE: Kind = ("", "Service");
pub(crate) const SERVICE_ACCOUNT: Kind = ("", "ServiceAccount");
pub(crate) const DAEMON_SET: Kind = ("apps", "DaemonSet");
pub(crate) const DEPLOYMENT: Kind = ("apps", "Deployment");
pub(crate) const STATEFUL_SET: Kind = ("apps", "StatefulSet");
pub(crate) const CRON_JOB: Kind = ("batch", "CronJob");
pub(crate) const JOB: Kind = ("batch", "Job");
pub(crate) const CRD: Kind = ("apiextensions.k8s.io", "CustomResourceDefinition");
pub(crate) const API_SERVICE: Kind = ("apiregistration.k8s.io", "APIService");
pub(crate) const INGRESS: Kind = ("networking.k8s.io", "Ingress");
pub(crate) const INGRESS_CLASS: Kind = ("networking.k8s.io", "IngressClass");
pub(crate) const PRIORITY_CLASS: Kind = ("scheduling.k8s.io", "PriorityClass");
pub(crate) const RUNTIME_CLASS: Kind = ("node.k8s.io", "RuntimeClass");
pub(crate) const STORAGE_CLASS: Kind = ("storage.k8s.io", "StorageClass");
pub(crate) const AUTOSCALER: Kind = ("autoscaling", "HorizontalPodAutoscaler");
pub(crate) const BUDGET: Kind = ("policy", "PodDisruptionBudget");
pub(crate) const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";
pub(crate) const MUTATING_WEBHOOKS: Kind = (ADMISSION_GROUP, "MutatingWebhookConfiguration");
pub(crate) const VALIDATING_WEBHOOKS: Kind = (ADMISSION_GROUP, "ValidatingWebhookConfiguration");

pub(crate) const HELM_RELEASE: Kind = ("helm.toolkit.fluxcd.io", "HelmRelease");
pub(crate) const KUSTOMIZATION: Kind = ("kustomize.toolkit.fluxcd.io", "Kustomization");
pub(crate) const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
pub(crate) const HELM_CHART: Kind = (SOURCE_GROUP, "HelmChart");
pub(crate) const OCI_REPOSITORY: Kind = (SOURCE_GROUP, "OCIRepository");
pub(crate) const APPLICATION: Kind = ("argoproj.io", "Application");

/// Stands for a run of Helm that no HelmRelease describes.
pub(crate) const HELM_RUN: Kind = ("waitknot.dev", "Release");
/// Stands for a sync by Argo CD that no Application describes.
pub(crate) const ARGO_SYNC: Kind = ("waitknot.dev", "Sync");

/// Its objects stand for Terraform's blocks.
pub(crate) const TERRAFORM_GROUP: &str = "terraform.waitknot.dev";

/// Groups that every API server serves, beyond those without a dot.
const BUILT_IN_GROUPS: [&str; 16] = [
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "authentication",
    "authorization",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
];

const NAMESPACELESS: [&str; 12] = [
    "APIService",
    "CSIDriver",
    "CSINode",
    "CertificateSigningRequest",
    "CustomResourceDefinition",
    "FlowSchema",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PriorityLevelConfiguration",
    "ServiceCIDR",
    "VolumeAttachment",
];

pub(crate) fn group_of(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

pub(crate) fn is_built_in(group: &str) -> bool {
    !group.contains('.') || group.strip_suffix(".k8s.io").is_some_and(|name| BUILT_IN_GROUPS.contains(&name))
}

/// Knows built-in kinds only: a custom kind's scope is in its CRD.
pub(crate) fn is_cluster_scoped((group, kind): Kind<'_>) -> bool {
    is_built_in(group)
        && (group == ADMISSION_GROUP
            || kind.starts_with("Cluster")
            || kind.ends_with("Class")
            || NAMESPACELESS.contains(&kind))
}

/// Whether objects of this kind apply other objects.
pub(crate) fn is_installer(kind: Kind<'_>) -> bool {
    [HELM_RELEASE, KUSTOMIZATION, APPLICATION, HELM_RUN, ARGO_SYNC].contains(&kind)
}

/// The usual plural resource name.
pub(crate) fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.as_bytes() {
        b"endpoints" => kind,
        [.., b's' | b'x'] | [.., b'c' | b's', b'h'] => kind + "es",
        [.., before, b'y'] if !b"aeiou".contains(before) => format!("{}ies", &kind[..kind.len() - 1]),
        _ => kind + "s",
    }
}

/// What findings call an object of this kind.
pub(crate) fn spoken(kind: Kind<'_>) -> &str {
    match kind {
        HELM_RUN => "Helm release",
        ARGO_SYNC => "Argo CD sync",
        (_, kind) => kind,
    }
}

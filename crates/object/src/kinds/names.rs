//! Constants for the kinds that code asks for by name.

#![allow(missing_docs)]

use super::Kind;

pub const CONFIG_MAP: Kind = ("", "ConfigMap");
pub const EVENT: Kind = ("", "Event");
pub const LIMIT_RANGE: Kind = ("", "LimitRange");
pub const QUOTA: Kind = ("", "ResourceQuota");
pub const NAMESPACE: Kind = ("", "Namespace");
pub const NODE: Kind = ("", "Node");
pub const POD: Kind = ("", "Pod");
pub const CLAIM: Kind = ("", "PersistentVolumeClaim");
pub const VOLUME: Kind = ("", "PersistentVolume");
pub const SECRET: Kind = ("", "Secret");
pub const SERVICE: Kind = ("", "Service");
pub const SERVICE_ACCOUNT: Kind = ("", "ServiceAccount");
pub const DAEMON_SET: Kind = ("apps", "DaemonSet");
pub const DEPLOYMENT: Kind = ("apps", "Deployment");
pub const STATEFUL_SET: Kind = ("apps", "StatefulSet");
pub const CRON_JOB: Kind = ("batch", "CronJob");
pub const JOB: Kind = ("batch", "Job");
pub const CRD: Kind = ("apiextensions.k8s.io", "CustomResourceDefinition");
pub const API_SERVICE: Kind = ("apiregistration.k8s.io", "APIService");
pub const INGRESS: Kind = ("networking.k8s.io", "Ingress");
pub const INGRESS_CLASS: Kind = ("networking.k8s.io", "IngressClass");
pub const NETWORK_POLICY: Kind = ("networking.k8s.io", "NetworkPolicy");
pub const HTTP_ROUTE: Kind = ("gateway.networking.k8s.io", "HTTPRoute");
pub const PRIORITY_CLASS: Kind = ("scheduling.k8s.io", "PriorityClass");
pub const RUNTIME_CLASS: Kind = ("node.k8s.io", "RuntimeClass");
pub const STORAGE_CLASS: Kind = ("storage.k8s.io", "StorageClass");
pub const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
pub const ROLE: Kind = (RBAC_GROUP, "Role");
pub const CLUSTER_ROLE: Kind = (RBAC_GROUP, "ClusterRole");
pub const ROLE_BINDING: Kind = (RBAC_GROUP, "RoleBinding");
pub const CLUSTER_ROLE_BINDING: Kind = (RBAC_GROUP, "ClusterRoleBinding");
pub const AUTOSCALER: Kind = ("autoscaling", "HorizontalPodAutoscaler");
pub const BUDGET: Kind = ("policy", "PodDisruptionBudget");
pub const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";
pub const MUTATING_WEBHOOKS: Kind = (ADMISSION_GROUP, "MutatingWebhookConfiguration");
pub const VALIDATING_WEBHOOKS: Kind = (ADMISSION_GROUP, "ValidatingWebhookConfiguration");

pub const HELM_RELEASE: Kind = ("helm.toolkit.fluxcd.io", "HelmRelease");
pub const KUSTOMIZATION: Kind = ("kustomize.toolkit.fluxcd.io", "Kustomization");
pub const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
pub const EXTERNAL_ARTIFACT: Kind = (SOURCE_GROUP, "ExternalArtifact");
pub const GIT_REPOSITORY: Kind = (SOURCE_GROUP, "GitRepository");
pub const HELM_CHART: Kind = (SOURCE_GROUP, "HelmChart");
pub const OCI_REPOSITORY: Kind = (SOURCE_GROUP, "OCIRepository");
pub const APPLICATION: Kind = ("argoproj.io", "Application");
pub const APPLICATION_SET: Kind = ("argoproj.io", "ApplicationSet");

/// Stands for a run of Helm that no HelmRelease describes.
pub const HELM_RUN: Kind = ("waitknot.dev", "Release");
/// Stands for a sync by Argo CD that no Application describes.
pub const ARGO_SYNC: Kind = ("waitknot.dev", "Sync");

/// Its objects stand for Terraform's blocks.
pub const TERRAFORM_GROUP: &str = "terraform.waitknot.dev";
pub const TERRAFORM_PLAN: Kind = (TERRAFORM_GROUP, "Plan");

pub const RESOURCE_SET: Kind = ("fluxcd.controlplane.io", "ResourceSet");
pub const HELMFILE_RELEASE: Kind = ("waitknot.dev", "HelmfileRelease");
pub const UNREAD_CHART: Kind = ("waitknot.dev", "Chart");
pub const REMOTE_BASE: Kind = ("waitknot.dev", "RemoteBase");

//! What waitknot knows of each kind, said once.
//!
//! The policy's field masks, metadata and RBAC, the kinds that `scan` lists and `why`'s short names come from here.
//! Run `make generate` after a change.

use super::names::*;
use super::row::{Bulk, Detail, Meaning, Read, Role, Row};

type Fields = &'static [(&'static str, &'static str)];

const fn list(version: &'static str, fields: Fields) -> Option<Read> {
    Some(Read { verb: "list", version, fields })
}

/// A get asks whether one object exists. Pods, Secrets and ConfigMaps are never listed.
const fn get(fields: Fields) -> Option<Read> {
    Some(Read { verb: "get", version: "v1", fields })
}

const fn bulk(key: &'static str) -> Option<Bulk> {
    Some(Bulk { key, is_nested: false, unless: &[] })
}

const WRITES: &[&str] = &["CREATE", "UPDATE"];
const WRITES_AND_DELETE: &[&str] = &["CREATE", "UPDATE", "DELETE"];
/// An audit sends what is stored as a CREATE.
const AUDITS: &[&str] = &["CREATE"];

/// An empty list of masks would keep everything.
const NAME_ONLY: Fields = &[("", "metadata")];

const FLUX_SPEC: (&str, &str) =
    ("spec", "dependsOn healthCheckExprs kubeConfig suspend targetNamespace");
const FLUX_STATUS: (&str, &str) = ("status", "conditions history.status");

const CONTAINER: &str =
    "args command env envFrom image name ports readinessProbe restartPolicy volumeMounts";
const WORKLOAD: Fields = &[
    (
        "spec",
        "backoffLimit paused podManagementPolicy replicas serviceName strategy suspend template.metadata",
    ),
    ("spec", "ttlSecondsAfterFinished updateStrategy"),
    ("spec.volumeClaimTemplates", "metadata spec.storageClassName spec.volumeName"),
    (
        "spec.template.spec",
        "affinity dnsPolicy hostAliases hostNetwork nodeName nodeSelector priorityClassName",
    ),
    (
        "spec.template.spec",
        "restartPolicy runtimeClassName serviceAccount serviceAccountName tolerations volumes",
    ),
    ("spec.template.spec.containers", CONTAINER),
    ("spec.template.spec.initContainers", CONTAINER),
    ("", "status"),
];
const IMAGES: &[(&str, Meaning)] = &[
    ("spec.template.spec.containers.image", Meaning::Image),
    ("spec.template.spec.initContainers.image", Meaning::Image),
];
const WEBHOOKS: Fields = &[
    ("webhooks", "clientConfig.service failurePolicy matchConditions matchPolicy name"),
    ("webhooks", "namespaceSelector objectSelector rules"),
];

/// An object with the labels of two installers belongs to the one that comes first.
pub const TABLE: &[Row] = &[
    Row {
        role: Role::Installer,
        short_name: Some("hr"),
        admission: list(
            "v2",
            &[
                FLUX_SPEC,
                ("spec.chart.spec", "chart sourceRef valuesFiles version"),
                (
                    "spec",
                    "chartRef driftDetection.mode install releaseName storageNamespace upgrade",
                ),
                (
                    "spec",
                    "postRenderStrategy postRenderers.kustomize.patches.target test valuesFrom waitStrategy",
                ),
                FLUX_STATUS,
            ],
        ),
        summary: Some(&[
            ("spec.chart.spec.chart", Meaning::Chart),
            ("spec.chart.spec.sourceRef", Meaning::Source),
            ("spec.chartRef", Meaning::Source),
            ("spec.dependsOn", Meaning::Dependency),
            ("spec.install.createNamespace", Meaning::CreatesNamespace),
            ("spec.releaseName", Meaning::ReleaseName),
            ("spec.storageNamespace", Meaning::StorageNamespace),
            ("spec.targetNamespace", Meaning::TargetNamespace),
        ]),
        owner_labels: Some(["helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace"]),
        judged: Some(("flux", WRITES_AND_DELETE)),
        ..Row::scanned(HELM_RELEASE)
    },
    Row {
        role: Role::Installer,
        short_name: Some("ks"),
        admission: list(
            "v1",
            &[
                FLUX_SPEC,
                (
                    "spec",
                    "decryption deletionPolicy force healthChecks postBuild.substituteFrom prune sourceRef wait",
                ),
                FLUX_STATUS,
            ],
        ),
        summary: Some(&[
            ("spec.dependsOn", Meaning::Dependency),
            ("spec.healthChecks", Meaning::HealthCheck),
            ("spec.sourceRef", Meaning::Source),
            ("spec.targetNamespace", Meaning::TargetNamespace),
            ("spec.wait", Meaning::AwaitsMembers),
        ]),
        owner_labels: Some([
            "kustomize.toolkit.fluxcd.io/name",
            "kustomize.toolkit.fluxcd.io/namespace",
        ]),
        judged: Some(("flux", WRITES)),
        ..Row::scanned(KUSTOMIZATION)
    },
    Row {
        admission: list(
            "v1",
            &[
                ("spec", "certSecretRef proxySecretRef ref secretRef url verify.secretRef"),
                ("status", "conditions"),
            ],
        ),
        summary: Some(&[("spec.url", Meaning::Chart)]),
        ..Row::scanned(OCI_REPOSITORY)
    },
    Row {
        admission: list(
            "v1",
            &[("spec", "chart sourceRef verify.secretRef version"), ("status", "conditions")],
        ),
        summary: Some(&[("spec.chart", Meaning::Chart)]),
        ..Row::scanned(HELM_CHART)
    },
    Row {
        role: Role::Installer,
        short_name: Some("rset"),
        admission: list("v1", &[("spec", "dependsOn wait"), ("status", "conditions")]),
        judged: Some(("resourcesets", WRITES)),
        ..Row::scanned(RESOURCE_SET)
    },
    Row::scanned((SOURCE_GROUP, "Bucket")),
    Row::scanned(EXTERNAL_ARTIFACT),
    Row::scanned(GIT_REPOSITORY),
    Row::scanned((SOURCE_GROUP, "HelmRepository")),
    Row { role: Role::Installer, short_name: Some("app"), ..Row::scanned(APPLICATION) },
    Row::scanned(APPLICATION_SET),
    // Kubernetes' own kinds.
    Row {
        short_name: Some("deploy"),
        admission: list("v1", WORKLOAD),
        summary: Some(IMAGES),
        judged: Some(("workloads", WRITES_AND_DELETE)),
        ..Row::scanned(DEPLOYMENT)
    },
    Row {
        short_name: Some("sts"),
        admission: list("v1", WORKLOAD),
        summary: Some(IMAGES),
        judged: Some(("workloads", WRITES_AND_DELETE)),
        ..Row::scanned(STATEFUL_SET)
    },
    Row {
        short_name: Some("ds"),
        admission: list("v1", WORKLOAD),
        summary: Some(IMAGES),
        judged: Some(("workloads", WRITES_AND_DELETE)),
        ..Row::scanned(DAEMON_SET)
    },
    Row {
        admission: list("v1", WORKLOAD),
        judged: Some(("workloads", WRITES)),
        ..Row::scanned(JOB)
    },
    Row { judged: Some(("workloads", WRITES)), ..Row::scanned(CRON_JOB) },
    Row {
        short_name: Some("svc"),
        admission: list(
            "v1",
            &[
                (
                    "spec",
                    "clusterIP externalIPs loadBalancerClass ports publishNotReadyAddresses selector type",
                ),
                ("", "status"),
            ],
        ),
        summary: Some(&[]),
        judged: Some(("workloads", &["DELETE"])),
        ..Row::scanned(SERVICE)
    },
    Row { short_name: Some("po"), ..Row::scanned(POD) },
    Row::scanned(EVENT),
    Row {
        short_name: Some("quota"),
        admission: list("v1", &[("", "spec")]),
        ..Row::scanned(QUOTA)
    },
    Row {
        short_name: Some("limits"),
        admission: list("v1", &[("", "spec")]),
        ..Row::scanned(LIMIT_RANGE)
    },
    Row {
        short_name: Some("netpol"),
        admission: list("v1", &[("", "spec")]),
        ..Row::scanned(NETWORK_POLICY)
    },
    Row {
        short_name: Some("ing"),
        admission: list("v1", &[("spec", "ingressClassName")]),
        ..Row::scanned(INGRESS)
    },
    Row::scanned(INGRESS_CLASS),
    Row {
        short_name: Some("pvc"),
        admission: list(
            "v1",
            &[("spec", "accessModes storageClassName volumeName"), ("status", "phase")],
        ),
        ..Row::scanned(CLAIM)
    },
    Row {
        admission: list("v1", &[("", "provisioner volumeBindingMode")]),
        ..Row::scanned(STORAGE_CLASS)
    },
    Row {
        short_name: Some("pdb"),
        admission: list("v1", &[("", "spec")]),
        judged: Some(("workloads", WRITES)),
        ..Row::scanned(BUDGET)
    },
    Row {
        admission: list("v2", &[("spec", "maxReplicas minReplicas scaleTargetRef")]),
        ..Row::scanned(AUTOSCALER)
    },
    Row { admission: list("v1", &[("spec", "taints")]), ..Row::scanned(NODE) },
    Row {
        admission: list("v1", &[("spec", "service")]),
        judged: Some(("webhooks", AUDITS)),
        ..Row::scanned(API_SERVICE)
    },
    Row {
        short_name: Some("crd"),
        admission: list(
            "v1",
            &[(
                "spec",
                "conversion.webhook.clientConfig.service group names scope versions.name versions.served",
            )],
        ),
        bulk: Some(Bulk { key: "openAPIV3Schema", is_nested: true, unless: &[] }),
        judged: Some(("webhooks", AUDITS)),
        ..Row::scanned(CRD)
    },
    Row {
        short_name: Some("ns"),
        admission: list("v1", NAME_ONLY),
        judged: Some(("workloads", &["DELETE"])),
        ..Row::scanned(NAMESPACE)
    },
    Row {
        admission: list("v1", WEBHOOKS),
        judged: Some(("webhooks", AUDITS)),
        ..Row::scanned(MUTATING_WEBHOOKS)
    },
    Row {
        admission: list("v1", WEBHOOKS),
        judged: Some(("webhooks", AUDITS)),
        ..Row::scanned(VALIDATING_WEBHOOKS)
    },
    Row {
        short_name: Some("cm"),
        scan: Some(Detail::Metadata),
        configurations: &[("kube-system", "coredns"), ("argocd", "argocd-cm")],
        admission: get(&[("data", "Corefile")]),
        bulk: Some(Bulk {
            key: "data",
            is_nested: false,
            unless: &["Corefile", "resource.customizations"],
        }),
        ..Row::new(CONFIG_MAP)
    },
    Row {
        scan: Some(Detail::Metadata),
        admission: get(NAME_ONLY),
        judged: Some(("helm", &["CREATE"])),
        ..Row::new(SECRET)
    },
    Row { short_name: Some("sa"), admission: get(NAME_ONLY), ..Row::scanned(SERVICE_ACCOUNT) },
    Row { admission: get(NAME_ONLY), ..Row::scanned(PRIORITY_CLASS) },
    Row { admission: get(NAME_ONLY), ..Row::scanned(RUNTIME_CLASS) },
    Row { bulk: bulk("rules"), ..Row::new(CLUSTER_ROLE) },
    Row { bulk: bulk("rules"), ..Row::new(ROLE) },
    Row::new(CLUSTER_ROLE_BINDING),
    Row::new(ROLE_BINDING),
    // Deleting one takes a controller and its CRDs along.
    Row { judged: Some(("workloads", &["DELETE"])), ..Row::new(("pkg.crossplane.io", "Provider")) },
    // Kinds that charts hold by the hundred, and that nothing waits for.
    Row { bulk: bulk("spec"), ..Row::new(("grafana.integreatly.org", "GrafanaDashboard")) },
    Row { bulk: bulk("spec"), ..Row::new(("monitoring.coreos.com", "PrometheusRule")) },
    Row { bulk: bulk("spec"), ..Row::new(("monitoring.coreos.com", "ServiceMonitor")) },
    // What stands for something that is no Kubernetes object.
    Row { role: Role::Run, spoken: Some("Helm release"), ..Row::new(HELM_RUN) },
    Row { role: Role::Installer, spoken: Some("Helmfile release"), ..Row::new(HELMFILE_RELEASE) },
    Row { spoken: Some("chart"), ..Row::new(UNREAD_CHART) },
    Row { spoken: Some("remote base"), ..Row::new(REMOTE_BASE) },
    Row { role: Role::Run, spoken: Some("Argo CD sync"), ..Row::new(ARGO_SYNC) },
    Row {
        role: Role::Block,
        spoken: Some("Terraform resource"),
        ..Row::new((TERRAFORM_GROUP, "Resource"))
    },
    Row {
        role: Role::Block,
        spoken: Some("Terraform data source"),
        ..Row::new((TERRAFORM_GROUP, "DataSource"))
    },
    Row {
        role: Role::Block,
        spoken: Some("Juju status"),
        ..Row::new((TERRAFORM_GROUP, "JujuStatus"))
    },
    Row {
        role: Role::Group,
        spoken: Some("Terraform module"),
        ..Row::new((TERRAFORM_GROUP, "Module"))
    },
    Row { role: Role::Group, spoken: Some("Terraform plan"), ..Row::new(TERRAFORM_PLAN) },
];

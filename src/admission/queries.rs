//! Every host call that the policy can make. Each distinct list starts a watch in the host, so they are constant.

use waitknot_object::kinds::{self, Kind};
use waitknot_object::{Json, Object};

use crate::settings::{ContextKind, Settings};

/// One way in which the policy reads the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Query {
    /// As in `contextAwareResources`.
    pub api_version: String,
    /// As in `contextAwareResources`.
    pub kind: String,
    /// The plural name that RBAC uses.
    pub resource: String,
    /// `list`, which takes `watch` as well, or `get`.
    pub verb: &'static str,
    /// The fields that are kept, beside `metadata`.
    pub field_masks: Vec<String>,
}

impl Query {
    pub(super) fn kind(&self) -> Kind<'_> {
        (kinds::group_of(&self.api_version), &self.kind)
    }
}

const FLUX: &str = "spec.dependsOn spec.kubeConfig spec.suspend spec.targetNamespace spec.healthCheckExprs \
                    status.conditions status.history.status";
const HELM_RELEASE: &str = "spec.chart.spec.chart spec.chart.spec.sourceRef spec.chartRef spec.driftDetection.mode \
                            spec.install spec.releaseName spec.storageNamespace spec.upgrade \
                            spec.valuesFrom spec.waitStrategy";
const KUSTOMIZATION: &str = "spec.decryption spec.healthChecks spec.postBuild.substituteFrom spec.sourceRef spec.wait";
const WORKLOAD: &str = "spec.replicas spec.paused spec.suspend spec.strategy spec.updateStrategy spec.serviceName \
                        spec.podManagementPolicy spec.backoffLimit spec.ttlSecondsAfterFinished \
                        spec.template.metadata status";
const POD: &str = "affinity dnsPolicy hostAliases hostNetwork nodeName nodeSelector priorityClassName restartPolicy \
                   runtimeClassName serviceAccountName tolerations volumes";
const CONTAINER: &str = "args command env envFrom image name ports readinessProbe restartPolicy volumeMounts.name";
const WEBHOOKS: &str = "webhooks.clientConfig.service webhooks.failurePolicy webhooks.matchConditions \
                        webhooks.matchPolicy webhooks.name webhooks.namespaceSelector webhooks.objectSelector \
                        webhooks.rules";
/// An empty list of masks would keep everything.
const NAME_ONLY: &str = "metadata";

const LISTS: &[(Kind<'static>, &str, &[&str])] = &[
    (kinds::HELM_RELEASE, "v2", &[FLUX, HELM_RELEASE]),
    (kinds::KUSTOMIZATION, "v1", &[FLUX, KUSTOMIZATION]),
    (kinds::OCI_REPOSITORY, "v1", &["spec.url status.conditions"]),
    (kinds::HELM_CHART, "v1", &["spec.chart status.conditions"]),
    (kinds::DEPLOYMENT, "v1", &[WORKLOAD]),
    (kinds::STATEFUL_SET, "v1", &[WORKLOAD]),
    (kinds::DAEMON_SET, "v1", &[WORKLOAD]),
    (kinds::JOB, "v1", &[WORKLOAD]),
    (kinds::SERVICE, "v1", &["spec.clusterIP spec.publishNotReadyAddresses spec.selector spec.type status"]),
    (kinds::CLAIM, "v1", &["spec.accessModes spec.storageClassName spec.volumeName status.phase"]),
    (kinds::STORAGE_CLASS, "v1", &["provisioner volumeBindingMode"]),
    (kinds::BUDGET, "v1", &["spec"]),
    (kinds::AUTOSCALER, "v2", &["spec.maxReplicas spec.minReplicas spec.scaleTargetRef"]),
    (kinds::NODE, "v1", &["spec.taints"]),
    (kinds::API_SERVICE, "v1", &["spec.service"]),
    (
        kinds::CRD,
        "v1",
        &[
            "spec.conversion.webhook.clientConfig.service spec.group spec.names spec.scope spec.versions.name spec.versions.served",
        ],
    ),
    (kinds::NAMESPACE, "v1", &[NAME_ONLY]),
    (kinds::MUTATING_WEBHOOKS, "v1", &[WEBHOOKS]),
    (kinds::VALIDATING_WEBHOOKS, "v1", &[WEBHOOKS]),
];

/// Pods, Secrets and ConfigMaps are never listed. A get asks whether one object exists, or for the Corefile.
const GETS: &[(Kind<'static>, &str)] = &[
    (kinds::CONFIG_MAP, "data.Corefile"),
    (kinds::SECRET, NAME_ONLY),
    (kinds::SERVICE_ACCOUNT, NAME_ONLY),
    (kinds::PRIORITY_CLASS, NAME_ONLY),
    (kinds::RUNTIME_CLASS, NAME_ONLY),
];

/// The queries that these settings allow: those for the kinds in `context`, or without it all.
pub fn queries(settings: &Settings) -> Vec<Query> {
    let known = LISTS.iter().map(|list| list.0).chain(GETS.iter().map(|get| get.0));
    known.chain(custom_kinds(settings)).filter_map(|kind| query(kind, settings)).collect()
}

/// The other custom resources that `context` names. They are listed for their finalizers.
pub(super) fn custom_kinds(settings: &Settings) -> impl Iterator<Item = Kind<'_>> {
    let named =
        settings.context.iter().flatten().map(|granted| (kinds::group_of(&granted.api_version), &*granted.kind));
    named.filter(|&kind| !kinds::is_built_in(kind.0) && LISTS.iter().all(|list| list.0 != kind))
}

/// Without a `context` setting, the objects of any CRD may be listed for their finalizers.
pub(super) fn query_for_crd(crd: &Object) -> Option<Query> {
    let version = crd.items("spec.versions").iter().find(|version| version.flag("served"))?.text("name")?;
    Some(Query {
        api_version: format!("{}/{version}", crd.text("spec.group")?),
        kind: crd.text("spec.names.kind")?.to_owned(),
        resource: crd.text("spec.names.plural")?.to_owned(),
        verb: "list",
        field_masks: vec![NAME_ONLY.to_owned()],
    })
}

pub(super) fn query(kind: Kind<'_>, settings: &Settings) -> Option<Query> {
    let listed =
        LISTS.iter().find(|list| list.0 == kind).map(|&(_, version, masks)| ("list", version, masks.join(" ")));
    let got = || GETS.iter().find(|get| get.0 == kind).map(|&(_, mask)| ("get", "v1", mask.to_owned()));
    let custom = || custom_kinds(settings).any(|custom| custom == kind).then(|| ("list", "", NAME_ONLY.to_owned()));
    let (verb, version, masks) = listed.or_else(got).or_else(custom)?;
    let (api_version, resource) = match &settings.context {
        Some(granted) => {
            let is_it = |granted: &&ContextKind| (kinds::group_of(&granted.api_version), &*granted.kind) == kind;
            let granted = granted.iter().find(is_it)?;
            (granted.api_version.clone(), granted.resource.clone())
        }
        None if kind.0.is_empty() => (version.to_owned(), None),
        None => (format!("{}/{version}", kind.0), None),
    };
    let resource = resource.unwrap_or_else(|| kinds::plural(kind.1));

    let mut field_masks: Vec<String> = masks.split(' ').map(str::to_owned).collect();
    if kind == kinds::HELM_RELEASE {
        let paths = settings.catalog().value_paths();
        // Given a field and one within it, the host keeps only the inner one.
        let is_within_another = |path: &&String| path.match_indices('.').any(|(dot, _)| paths.contains(&path[..dot]));
        field_masks
            .extend(paths.iter().filter(|path| !is_within_another(path)).map(|path| format!("spec.values.{path}")));
    } else if masks == WORKLOAD {
        let of_containers = |list| CONTAINER.split(' ').map(move |field| format!("{list}.{field}"));
        let fields = POD
            .split(' ')
            .map(str::to_owned)
            .chain(["containers", "initContainers"].into_iter().flat_map(of_containers));
        field_masks.extend(fields.map(|field| format!("spec.template.spec.{field}")));
    }
    Some(Query { api_version, kind: kind.1.to_owned(), resource, verb, field_masks })
}

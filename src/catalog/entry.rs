//! The format of a catalog entry, shared by the built-in data and the `catalog` setting.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::Need;

/// Paths and the values they must have. `"*"` stands for any value but null, false and the empty string.
pub(crate) type Values = BTreeMap<String, Value>;

/// What manifests do not say about one piece of software.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Entry {
    pub name: String,
    /// Where these facts were read.
    pub source: String,
    /// Chart names, matched whole.
    pub charts: Vec<String>,
    /// For an entry that was learned by rendering a chart: the versions that were rendered.
    pub versions: Vec<String>,
    /// The chart's dependencies that were not at hand then.
    pub unread_dependencies: Vec<String>,
    /// The names of its OLM or Crossplane packages.
    pub packages: Vec<String>,
    /// Parts of the URLs of its manifests.
    pub urls: Vec<String>,
    /// Parts of URLs after which comes the name of a package that the manifests there subscribe to.
    pub subscription_urls: Vec<String>,
    /// API groups that a distribution or a cloud serves without any manifest.
    pub served_groups: Vec<String>,
    pub suppliers: Vec<Supplier>,
    pub crds: Vec<Crds>,
    pub secrets: Vec<Secret>,
    pub services: Vec<Service>,
    pub components: Vec<Component>,
    pub webhooks: Vec<Webhook>,
    pub kinds: Vec<Kind>,
    pub finalizers: Vec<Finalizer>,
    pub clusters: Vec<Cluster>,
    pub jobs: Vec<Job>,
    pub injector: Option<Injector>,
    pub charms: Vec<Charm>,
    pub resources: Vec<Resource>,
}

/// An API group whose CRDs are among the chart's objects.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Crds {
    pub group: String,
    /// The kinds that it brings, when other software shares the group. Empty means all.
    pub kinds: Vec<String>,
    /// They are in `crds/`, so an installer that skips CRDs leaves them out.
    pub skippable: bool,
    pub when: Values,
    pub unless: Values,
}

/// A custom resource whose controller creates CRDs for it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Supplier {
    pub group: String,
    pub kind: String,
    /// The field that names the package which it installs.
    pub package: Option<String>,
    /// The group of the kinds that it defines, or the field that holds that.
    pub defines_group: String,
    /// The fields that name those kinds.
    pub defines_kinds: Vec<String>,
}

/// A Secret among the chart's objects.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Secret {
    /// `{release}` stands for the release's name, and `{fullname}` for what charts usually make of that and their own.
    pub name: String,
    pub when: Values,
    pub unless: Values,
}

/// A Service that the chart creates, and that a webhook could refuse.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Service {
    /// The labels that do not depend on the release's name. Any other label is unknown.
    pub labels: BTreeMap<String, String>,
    pub when: Values,
    pub unless: Values,
}

/// One workload of the software.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Component {
    pub name: String,
    /// The last segments of image repositories, matched whole.
    pub images: Vec<String>,
    /// Chart values that must all be set for the chart to hold this workload.
    pub when: Values,
    /// Chart values of which any one removes the workload, or voids what is said of it here.
    pub unless: Values,
    /// The events at which it runs, if it is a hook.
    pub hook: Vec<String>,
    /// The chart values that name a Secret without which it does not start.
    pub secrets: Vec<String>,
    pub host_network: bool,
    /// Keys of the NoSchedule taints that the chart's default tolerates, or `"*"`.
    pub tolerates: Vec<String>,
    /// Helm's legacy waiter does not hold for it: a DaemonSet, or no more replicas than `maxUnavailable`.
    pub passes_legacy_wait: bool,
    /// What is there once it is ready.
    pub provides: Vec<Need>,
    /// What it is not ready without. The pod network is implied unless `hostNetwork` is set.
    pub needs: Vec<Need>,
    /// The version of the chart and of the images from which `needs` holds.
    pub needs_since: Option<String>,
    /// In another namespace it may serve something other than the cluster, and so is not sure to provide.
    pub usual_namespace: Option<String>,
    /// It must reach a host by name to be ready, which takes cluster DNS only if its `dnsPolicy` says so.
    pub resolves_names: bool,
    /// The environment variable that tells it the cluster domain.
    pub domain_env: Option<String>,
    pub quorum: Option<Quorum>,
    pub replaces_proxy: Option<ProxyReplacement>,
}

/// Says that with some values a component does kube-proxy's work.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ProxyReplacement {
    pub when: Values,
    /// The values of which any one gives it an address of the API server that needs no proxy.
    pub unless: Values,
}

/// A finalizer that the software puts on objects, and that only its controller removes.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Finalizer {
    /// Its name, or with a slash at the end, how its names start.
    pub name: String,
    /// As in `controller:<group>`.
    pub controller: String,
    /// The kinds of which every object gets it, or leads to one that does.
    pub kinds: Vec<GroupKind>,
    /// The built-in kinds of which some objects get it.
    pub may_be_on: Vec<GroupKind>,
    /// What gets it goes only when the namespace does.
    pub with_namespace: bool,
    /// Fields that name a Secret which the controller logs in with to remove it.
    pub secrets: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GroupKind {
    pub group: String,
    pub kind: String,
}

/// A custom resource that stands for a whole cluster.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Cluster {
    pub group: String,
    pub kind: String,
    /// Its kubeconfig is in the Secret of its name with this after it.
    pub secret_suffix: String,
    /// The field that refers to its control plane.
    pub control_plane: String,
    /// Fields of that object of which any one means that the cluster has no kube-proxy.
    pub without_proxy: Values,
}

/// Says that a pod is not ready until it has found its peers.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Quorum {
    /// Flags or environment variables that name the peers. One of them must be present.
    pub peers: Vec<String>,
    /// Text that marks the readiness probe that needs peers. Empty means any readiness probe.
    pub probe: String,
}

/// A fail-closed webhook that the chart registers along with its backend.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Webhook {
    pub name: String,
    /// The component that answers it.
    pub backend: String,
    /// `rules`, `objectSelector` and `namespaceSelector`, as in a webhook configuration.
    pub matches: Value,
    pub when: Values,
    pub unless: Values,
}

/// A custom resource that the software reconciles.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Kind {
    pub group: String,
    pub kind: String,
    pub cluster_scoped: bool,
    /// Fields that name the Secret it writes. The first that is set counts.
    pub secret: Vec<String>,
    /// Fields of the object of which any one means that it writes no Secret.
    pub no_secret: Values,
    pub after: Option<Reference>,
    /// A field below which each `...secretRef` names a Secret that it logs in with.
    pub logins: Option<String>,
    /// What is there once it is reconciled.
    pub provides: Vec<Need>,
    /// Argo CD ships a health check that holds a wave until it is reconciled.
    pub argocd_health: bool,
}

/// A `{kind, name}` field that points to an object of the same group, which must be ready first.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Reference {
    pub field: String,
    pub default_kind: String,
}

/// A run-once Job that an operator makes for a custom resource, needs, and does not replace.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Job {
    pub owner_group: String,
    pub owner_kind: String,
    pub name_suffix: String,
    /// Fields of the Job that mark the versions of the operator that behave so.
    pub when: Values,
}

/// A proxy that is added to pods on admission. Each map is met by any one of its labels or annotations.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Injector {
    pub container: String,
    /// On the namespace or the pod: turns injection on.
    pub enabled_by: Values,
    /// On the namespace or the pod: turns it off, or makes the proxy a native sidecar.
    pub disabled_by: Values,
    /// Text in a command that stops the proxy when the work is done.
    pub stopped_by: Vec<String>,
    /// The version of the software's images from which the proxy is a native sidecar by default.
    pub native_since: Option<String>,
    /// The control plane's environment variable that switches native sidecars on or off.
    pub native_env: Option<String>,
    /// The setting that keeps the proxy from holding a Job, for the suggested fix: `[annotation, value]`.
    pub fix: Option<(String, String)>,
}

/// A Juju charm that stays blocked until it is related to a peer.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Charm {
    pub name: String,
    /// The sources of Terraform modules that deploy it alone, as `owner/repository//folder`.
    pub modules: Vec<String>,
    /// The endpoint of the relation that it needs.
    pub endpoint: String,
    /// The charms of which it needs one at the other end.
    pub peers: Vec<String>,
    /// Its peers are its workers, and creating them only after it is reported.
    pub coordinates: bool,
}

/// What a Terraform resource brings to a cluster, and what its provider waits for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Resource {
    pub r#type: String,
    /// The type of the resource that creates its cluster. If set, this counts only beside exactly one of those.
    pub cluster: Option<String>,
    /// Arguments that must all be set.
    pub when: Values,
    /// Arguments of which any one voids what is said here.
    pub unless: Values,
    /// What is there once it exists.
    pub provides: Vec<Need>,
    /// What may be there. This can meet a wait, but never makes one.
    pub may_provide: Vec<Need>,
    /// What its creation does not finish without.
    pub needs: Vec<Need>,
}

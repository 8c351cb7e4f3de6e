//! Objects in a line each, and findings as short strings.

use serde_json::{Value, json};
use waitknot::{Finding, Install, Object, Settings, Severity, analyse, read_values};

pub const QUIET: [&str; 0] = [];

pub fn yaml(text: &str) -> Value {
    read_values(text, "test").unwrap().pop().unwrap_or_default()
}

/// `name` is `namespace/name`, or a name in `apps`. `rest` is YAML for the other fields.
pub fn object(kind: &str, name: &str, rest: &str) -> Value {
    let api_version = match kind {
        "HelmRelease" => "helm.toolkit.fluxcd.io/v2",
        "Kustomization" => "kustomize.toolkit.fluxcd.io/v1",
        "GitRepository" | "OCIRepository" => "source.toolkit.fluxcd.io/v1",
        "Application" => "argoproj.io/v1alpha1",
        "Deployment" | "StatefulSet" | "DaemonSet" => "apps/v1",
        "Job" => "batch/v1",
        "PodDisruptionBudget" => "policy/v1",
        "HorizontalPodAutoscaler" => "autoscaling/v2",
        "StorageClass" => "storage.k8s.io/v1",
        "APIService" => "apiregistration.k8s.io/v1",
        "CustomResourceDefinition" => "apiextensions.k8s.io/v1",
        "ValidatingWebhookConfiguration" => "admissionregistration.k8s.io/v1",
        "Certificate" | "Issuer" => "cert-manager.io/v1",
        "ExternalSecret" => "external-secrets.io/v1",
        "NodePool" => "karpenter.sh/v1",
        "Widget" => "example.org/v1",
        _ => "v1",
    };
    let (namespace, name) = name.split_once('/').unwrap_or(("apps", name));
    let metadata = json!({"name": name, "namespace": Some(namespace).filter(|namespace| !namespace.is_empty())});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}).and(rest)
}

pub fn release(name: &str, spec: &str) -> Value {
    object("HelmRelease", name, &format!("spec: {{{spec}}}"))
}

/// A release of the chart of its name, into a remote cluster.
pub fn remote(chart: &str, spec: &str) -> Value {
    release(chart, spec).and(&format!(
        "spec: {{chart: {{spec: {{chart: {chart}}}}}, kubeConfig: {{secretRef: {{name: far}}}}}}"
    ))
}

pub fn layer(name: &str, spec: &str) -> Value {
    object("Kustomization", name, &format!("spec: {{{spec}}}"))
}

/// A workload whose pods have the label `app: <name>` and this spec.
pub fn workload(kind: &str, name: &str, pod: &str) -> Value {
    let app = name.rsplit('/').next().unwrap();
    object(
        kind,
        name,
        &format!("spec: {{template: {{metadata: {{labels: {{app: {app}}}}}, spec: {{{pod}}}}}}}"),
    )
}

pub fn service(name: &str) -> Value {
    object(
        "Service",
        name,
        &format!("spec: {{selector: {{app: {}}}}}", name.rsplit('/').next().unwrap()),
    )
}

/// A fail-closed webhook on the creation of `resource`, with its Service and its backend.
pub fn webhook(namespace: &str, resource: &str, rest: &str) -> [Value; 3] {
    let rule = format!(
        "{{apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE], resources: [{resource}]}}"
    );
    let hook = format!(
        "{{name: {namespace}.example.org, clientConfig: {{service: {{name: guard, namespace: {namespace}}}}}, rules: [{rule}], {rest}}}"
    );
    let name = format!("{namespace}/guard");
    let configuration = object(
        "ValidatingWebhookConfiguration",
        &format!("/{namespace}"),
        &format!("webhooks: [{hook}]"),
    );
    [configuration, service(&name), workload("Deployment", &name, "")]
}

pub const READY: &str = "status: {conditions: [{type: Ready, status: 'True'}]}";
pub const RELAY: &str = "values: {hubble: {relay: {enabled: true}}}";
pub const NEEDS_LOGIN: &str = "containers: [{envFrom: [{secretRef: {name: login}}]}]";

pub trait Fields: Sized {
    /// Merges YAML in.
    fn and(self, text: &str) -> Value;

    fn annotated(self, pairs: &str) -> Value {
        self.and(&format!("metadata: {{annotations: {{{pairs}}}}}"))
    }

    /// Applied by the Kustomization of this name in `apps`.
    fn in_layer(self, name: &str) -> Value {
        self.and(&format!("metadata: {{labels: {{kustomize.toolkit.fluxcd.io/name: {name}, kustomize.toolkit.fluxcd.io/namespace: apps}}}}"))
    }

    fn in_release(self, name: &str) -> Value {
        self.and(&format!(
            "metadata: {{labels: {{helm.toolkit.fluxcd.io/name: {name}, helm.toolkit.fluxcd.io/namespace: apps}}}}"
        ))
    }
}

impl Fields for Value {
    fn and(mut self, text: &str) -> Value {
        merge(&mut self, yaml(text));
        self
    }
}

fn merge(target: &mut Value, patch: Value) {
    match patch {
        Value::Object(fields) if target.is_object() => {
            fields.into_iter().for_each(|(key, value)| merge(&mut target[key], value))
        }
        Value::Null => {}
        other => *target = other,
    }
}

pub fn install(objects: &[Value]) -> Install {
    let mut install = Install::default();
    install.extend(objects.iter().map(|json| Object::new(json.clone()).unwrap()));
    install
}

pub fn settings(text: &str) -> Settings {
    Settings::from_yaml(text, "waitknot.yaml").unwrap()
}

/// The errors and warnings, as `severity rule`. Every error must have a verified fix, unless it is a plain failure.
pub fn verdicts(install: &Install, settings: &Settings) -> Vec<String> {
    let loud = analyse(install, settings)
        .findings
        .into_iter()
        .filter(|finding| finding.severity > Severity::Note);
    loud.map(|finding| {
        let needs_a_fix =
            finding.severity == Severity::Error && finding.rule.name() != "failed-root";
        assert!(
            !needs_a_fix || finding.fixes.iter().any(|fix| fix.verified),
            "no verified fix: {finding:#?}"
        );
        format!("{} {}", finding.severity, finding.rule)
    })
    .collect()
}

pub fn check(objects: &[Value]) -> Vec<String> {
    verdicts(&install(objects), &Settings::default())
}

pub fn first(objects: &[Value]) -> Finding {
    analyse(&install(objects), &Settings::default()).findings.remove(0)
}

//! Moves an install into namespaces of its own, points it at the local servers, and shortens its intervals.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use waitknot_object::{Json, json::edit};

const NAMESPACE_KEYS: [&str; 4] =
    ["namespace", "targetNamespace", "storageNamespace", "helm.toolkit.fluxcd.io/namespace"];
/// The text under these keys may name a namespace.
const SCRIPT_KEYS: [&str; 4] = ["command", "args", "env", "data"];
/// A release that is not retried fails for good when it times out, so it gets as long as the round takes.
const LONG: &str = "30m";
const SHORT: &str = "15s";

pub(super) struct Rewriter {
    /// What is added to the name of each namespace.
    pub suffix: String,
    pub namespaces: BTreeSet<String>,
    /// The names of objects outside namespaces, which get the suffix wherever they stand alone.
    pub shared_names: BTreeSet<String>,
    pub git: String,
    pub charts: String,
    pub registry: String,
}

/// Adds every namespace that a document names.
pub(super) fn collect_namespaces(value: &Value, found: &mut BTreeSet<String>) {
    if value["kind"] == "Namespace" {
        found.extend(value.text("metadata.name").map(str::to_owned));
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        found.extend(
            inner.as_str().filter(|_| NAMESPACE_KEYS.contains(&key.as_str())).map(str::to_owned),
        );
        collect_namespaces(inner, found);
    }
    value.as_array().into_iter().flatten().for_each(|item| collect_namespaces(item, found));
}

impl Rewriter {
    pub fn document(&self, mut document: Value) -> Value {
        if let Some(name) =
            document.text("metadata.name").filter(|_| document["kind"] == "Namespace")
        {
            document["metadata"]["name"] = self.renamed(name).into();
        }
        self.rename(&mut document, false);
        let group = document.text("apiVersion").unwrap_or_default().to_owned();
        if group.contains(".fluxcd.io/") {
            self.flux(&mut document);
        } else if group.starts_with("argoproj.io/") && document["kind"] == "Application" {
            self.application(&mut document);
        }
        document
    }

    pub fn renamed(&self, namespace: &str) -> String {
        format!("{namespace}{}", self.suffix)
    }

    fn rename(&self, value: &mut Value, is_script: bool) {
        match value {
            Value::Object(fields) => {
                for (key, inner) in fields {
                    match inner.as_str() {
                        Some(name) if NAMESPACE_KEYS.contains(&key.as_str()) => {
                            *inner = self.renamed(name).into()
                        }
                        _ => self.rename(inner, is_script || SCRIPT_KEYS.contains(&key.as_str())),
                    }
                }
            }
            Value::Array(items) => {
                let mut follows_flag = false;
                for item in items {
                    match item.as_str() {
                        Some(name) if follows_flag && self.namespaces.contains(name) => {
                            *item = self.renamed(name).into()
                        }
                        _ => self.rename(item, is_script),
                    }
                    follows_flag = item == "-n" || item == "--namespace";
                }
            }
            Value::String(text) if self.shared_names.contains(text) => text.push_str(&self.suffix),
            Value::String(text) if is_script => {
                for namespace in &self.namespaces {
                    for before in [".", "-n ", "--namespace ", "--namespace="] {
                        *text = add_suffix(text, &format!("{before}{namespace}"), &self.suffix);
                    }
                }
            }
            _ => {}
        }
    }

    fn flux(&self, object: &mut Value) {
        let name = object["metadata"]["name"].clone();
        let is_retried = !object.at("spec.install.remediation.retries").is_null()
            || object.at("spec.install.strategy.name") == "RetryOnFailure";
        let changes = match object.text("kind").unwrap_or_default() {
            "GitRepository" => json!({"url": self.git, "ref": {"branch": "main"}}),
            "HelmRepository" => json!({"url": self.charts, "type": "default"}),
            "OCIRepository" => json!({
                "url": format!("{}/{}", self.registry, name.as_str().unwrap_or_default()),
                "ref": {"tag": "1.0.0"}, "insecure": true,
            }),
            "Kustomization" => json!({"retryInterval": "3s", "timeout": "30s"}),
            "HelmRelease" => json!({"timeout": if is_retried { SHORT } else { LONG }}),
            _ => json!({}),
        };
        for (key, value) in changes.as_object().into_iter().flatten() {
            object["spec"][key] = value.clone();
        }
        object["spec"]["interval"] = LONG.into();
        if object.at("spec.chart.spec.sourceRef.kind") == "HelmRepository" {
            edit(object, "spec.chart.spec.chart", Some(name));
            edit(object, "spec.chart.spec.version", None);
        }
        if object.at("spec.install.strategy.name") == "RetryOnFailure" {
            edit(object, "spec.install.strategy.retryInterval", Some("3s".into()));
        }
    }

    fn application(&self, application: &mut Value) {
        let spec = &mut application["spec"];
        spec["project"] = "default".into();
        let point = |source: &mut Value| {
            (source["repoURL"], source["targetRevision"]) = (json!(self.git), json!("main"))
        };
        spec.get_mut("source").map(point);
        spec.get_mut("sources").and_then(Value::as_array_mut).into_iter().flatten().for_each(point);
        // Its five retries span minutes. These keep the span and shorten the pauses.
        let limit = if spec.int("syncPolicy.retry.limit") == Some(0) { 0 } else { 50 };
        let retry = json!({"limit": limit, "backoff": {"duration": "4s", "factor": 1}});
        if spec.at("syncPolicy.automated").is_object() {
            spec["syncPolicy"]["retry"] = retry;
        } else {
            application["operation"] =
                json!({"sync": {"syncOptions": spec.at("syncPolicy.syncOptions")}, "retry": retry});
        }
    }
}

/// After each place where `name` ends a label.
fn add_suffix(text: &str, name: &str, suffix: &str) -> String {
    let mut parts = text.split(name);
    let mut changed = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let goes_on = part.starts_with(|c: char| c.is_alphanumeric() || c == '-');
        changed.extend([name, if goes_on { "" } else { suffix }, part]);
    }
    changed
}

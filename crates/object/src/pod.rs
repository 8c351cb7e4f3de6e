//! The pod that a workload describes.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::kinds::{self, Kind};
use crate::selector::{Labels, Others};
use crate::{FieldPath, Json, Object};

/// A Pod, or the template of a workload.
#[derive(Clone, Copy)]
pub struct Pod<'a> {
    /// The object that holds it.
    pub workload: &'a Object,
    /// Its labels and annotations.
    pub metadata: &'a Value,
    /// Its `PodSpec`.
    pub spec: &'a Value,
    /// The path of the template in the workload. Empty for a Pod.
    pub template: &'static str,
}

/// One of a pod's containers, of either list.
pub struct Container<'a> {
    /// As it is written.
    pub json: &'a Value,
    /// Its place in the workload.
    pub field: FieldPath,
    /// An init container that must exit before the next starts, as opposed to a native sidecar.
    pub is_init: bool,
    /// One of `containers`.
    pub is_main: bool,
}

/// An object that a pod names and cannot do without.
pub struct Reference<'a> {
    /// The kind that is named.
    pub kind: Kind<'static>,
    /// The name, in the pod's namespace.
    pub name: &'a str,
    /// Its place in the workload.
    pub field: FieldPath,
}

impl<'a> Pod<'a> {
    /// `None` for a kind that runs no pods.
    pub fn of(workload: &'a Object) -> Option<Self> {
        let (metadata, spec, template) = match workload.id.kind() {
            kinds::POD => ("metadata", "spec", ""),
            kinds::CRON_JOB => (
                "spec.jobTemplate.spec.template.metadata",
                "spec.jobTemplate.spec.template.spec",
                "spec.jobTemplate.spec.template",
            ),
            kinds::DEPLOYMENT | kinds::STATEFUL_SET | kinds::DAEMON_SET | kinds::JOB => {
                ("spec.template.metadata", "spec.template.spec", "spec.template")
            }
            _ => return None,
        };
        Some(Self { workload, metadata: workload.at(metadata), spec: workload.at(spec), template })
    }

    /// The place in the workload of a field of the pod's spec.
    pub fn field(&self, in_spec: &str) -> FieldPath {
        FieldPath::parse(self.template).join("spec").join(in_spec)
    }

    /// The labels that its pods are sure to have.
    pub fn labels(&self) -> Labels {
        Labels::new(&self.metadata["labels"], Others::OfPods)
    }

    /// How many pods the workload asks for.
    pub fn replicas(&self) -> i64 {
        self.workload.replicas()
    }

    /// What the names of the claims that are made from its templates start with.
    pub fn claim_prefixes(&self) -> impl Iterator<Item = String> + use<'a> {
        let workload = self.workload;
        let templates = workload.items("spec.volumeClaimTemplates").iter();
        templates.filter_map(move |template| {
            Some(format!("{}-{}-", template.text("metadata.name")?, workload.name()))
        })
    }

    /// Whether it is meant to finish rather than to serve.
    pub fn runs_once(&self) -> bool {
        self.workload.group() == "batch"
            || matches!(self.spec.text("restartPolicy"), Some("Never" | "OnFailure"))
    }

    /// Whether it runs without the pod network.
    pub fn host_network(&self) -> bool {
        self.spec.flag("hostNetwork")
    }

    /// Whether it resolves names through the cluster's DNS.
    pub fn uses_cluster_dns(&self) -> bool {
        match self.spec.text("dnsPolicy").unwrap_or("ClusterFirst") {
            "ClusterFirst" => !self.host_network(),
            policy => policy == "ClusterFirstWithHostNet",
        }
    }

    /// Whether it can be placed on a node with this taint. A pod that names its node skips the scheduler.
    pub fn tolerates(&self, key: &str, value: Option<&str>, effect: &str) -> bool {
        let tolerated = self.spec.items("tolerations").iter().any(|toleration| {
            let any_value = toleration["operator"] == "Exists";
            toleration.text("effect").is_none_or(|tolerated| tolerated == effect)
                && toleration.text("key").map_or(any_value, |tolerated| tolerated == key)
                && (any_value
                    || value.is_none_or(|value| {
                        toleration["value"].as_str().unwrap_or_default() == value
                    }))
        });
        tolerated || (effect == "NoSchedule" && self.spec.text("nodeName").is_some())
    }

    /// The init containers, then the others.
    pub fn containers(&self) -> impl Iterator<Item = Container<'a>> + use<'a> {
        let pod = *self;
        ["initContainers", "containers"].into_iter().flat_map(move |list| {
            pod.spec.items(list).iter().enumerate().map(move |(index, json)| Container {
                json,
                field: pod.field(list).index(index),
                is_init: list == "initContainers" && json["restartPolicy"] != "Always",
                is_main: list == "containers",
            })
        })
    }

    /// What the API server demands before it admits the pod.
    pub fn needed_to_be_created(&self) -> Vec<Reference<'a>> {
        let account = if self.spec.text("serviceAccountName").is_some() {
            "serviceAccountName"
        } else {
            "serviceAccount"
        };
        [
            (kinds::SERVICE_ACCOUNT, account),
            (kinds::PRIORITY_CLASS, "priorityClassName"),
            (kinds::RUNTIME_CLASS, "runtimeClassName"),
        ]
        .into_iter()
        .filter_map(|(kind, key)| {
            Some(Reference { kind, name: self.spec.text(key)?, field: self.field(key) })
        })
        .collect()
    }

    /// The Secrets, ConfigMaps and claims without which the kubelet does not start it.
    pub fn needed_to_start(&self) -> Vec<Reference<'a>> {
        // The kubelet sets up only the volumes that some container uses.
        let mounts = self.containers().flat_map(|container| container.json.items("volumeMounts"));
        let mounted: BTreeSet<&str> = mounts.filter_map(|mount| mount.text("name")).collect();
        let mut found = Vec::new();
        let mut note = |kind, parent: &'a Value, key: &str, name_key: &str, field: &FieldPath| {
            let source = parent.at(key);
            if let Some(name) = source.text(name_key)
                && !source.flag("optional")
            {
                found.push(Reference { kind, name, field: field.join(key) });
            }
        };
        for (index, volume) in self.spec.items("volumes").iter().enumerate() {
            let field = self.field("volumes").index(index);
            note(kinds::CLAIM, volume, "persistentVolumeClaim", "claimName", &field);
            if !volume.text("name").is_some_and(|name| mounted.contains(name)) {
                continue;
            }
            note(kinds::SECRET, volume, "secret", "secretName", &field);
            note(kinds::CONFIG_MAP, volume, "configMap", "name", &field);
            for (index, source) in volume.items("projected.sources").iter().enumerate() {
                let field = field.join("projected.sources").index(index);
                note(kinds::SECRET, source, "secret", "name", &field);
                note(kinds::CONFIG_MAP, source, "configMap", "name", &field);
            }
        }
        for container in self.containers() {
            for (index, variable) in container.json.items("env").iter().enumerate() {
                if !variable["valueFrom"].is_null() {
                    let field = container.field.join("env").index(index);
                    note(kinds::SECRET, variable, "valueFrom.secretKeyRef", "name", &field);
                    note(kinds::CONFIG_MAP, variable, "valueFrom.configMapKeyRef", "name", &field);
                }
            }
            for (index, source) in container.json.items("envFrom").iter().enumerate() {
                let field = container.field.join("envFrom").index(index);
                note(kinds::SECRET, source, "secretRef", "name", &field);
                note(kinds::CONFIG_MAP, source, "configMapRef", "name", &field);
            }
        }
        found
    }
}

impl<'a> Container<'a> {
    /// Empty if it names none.
    pub fn image(&self) -> &'a str {
        self.json.text("image").unwrap_or_default()
    }

    /// The literal value of an environment variable, with its index.
    pub fn env(&self, name: &str) -> Option<(usize, &'a str)> {
        let (index, variable) =
            self.json.items("env").iter().enumerate().rfind(|(_, found)| found["name"] == name)?;
        Some((index, variable["value"].as_str()?))
    }

    /// Its command and arguments as one line.
    pub fn command_line(&self) -> String {
        let words = self.json.items("command").iter().chain(self.json.items("args"));
        words.filter_map(crate::json::scalar).collect::<Vec<_>>().join(" ")
    }

    /// The field that a script of its is most likely in.
    pub fn command_field(&self) -> FieldPath {
        self.field.join(if self.json.items("args").is_empty() { "command" } else { "args" })
    }
}

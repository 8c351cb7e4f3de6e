//! The Kubernetes object that a resource creates.

use serde_json::{Map, Value, json};
use waitknot_object::{Json, Object};

use super::block::Block;
use crate::diagnostic::{Gap, GapKind};
use crate::formats::hcl::functions::documents;
use crate::formats::hcl::value::{OPEN, as_bool, holds_unknown, is_unknown, known_text};
use crate::tools::terraform::{HELM_RELEASE, KUBECTL_MANIFEST};

pub(super) use crate::tools::terraform::KUBERNETES_MANIFEST as PLANNED;

/// The typed resources whose objects take part in a wait: the type's stem, its `apiVersion` and its kind.
const KINDS: [(&str, &str, &str); 25] = [
    ("api_service", "apiregistration.k8s.io/v1", "APIService"),
    ("config_map", "v1", "ConfigMap"),
    ("cron_job", "batch/v1", "CronJob"),
    ("daemon_set", "apps/v1", "DaemonSet"),
    ("daemonset", "apps/v1", "DaemonSet"),
    ("deployment", "apps/v1", "Deployment"),
    ("horizontal_pod_autoscaler", "autoscaling/v2", "HorizontalPodAutoscaler"),
    ("ingress", "networking.k8s.io/v1", "Ingress"),
    ("job", "batch/v1", "Job"),
    (
        "mutating_webhook_configuration",
        "admissionregistration.k8s.io/v1",
        "MutatingWebhookConfiguration",
    ),
    ("namespace", "v1", "Namespace"),
    ("network_policy", "networking.k8s.io/v1", "NetworkPolicy"),
    ("persistent_volume", "v1", "PersistentVolume"),
    ("persistent_volume_claim", "v1", "PersistentVolumeClaim"),
    ("pod", "v1", "Pod"),
    ("pod_disruption_budget", "policy/v1", "PodDisruptionBudget"),
    ("priority_class", "scheduling.k8s.io/v1", "PriorityClass"),
    ("role", "rbac.authorization.k8s.io/v1", "Role"),
    ("runtime_class", "node.k8s.io/v1", "RuntimeClass"),
    ("secret", "v1", "Secret"),
    ("service", "v1", "Service"),
    ("service_account", "v1", "ServiceAccount"),
    ("stateful_set", "apps/v1", "StatefulSet"),
    ("storage_class", "storage.k8s.io/v1", "StorageClass"),
    (
        "validating_webhook_configuration",
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
    ),
];

/// Blocks that repeat, and that Kubernetes names in the plural.
const PLURALS: [&str; 12] = [
    "container",
    "init_container",
    "node_selector_term",
    "port",
    "rule",
    "toleration",
    "topology_spread_constraint",
    "volume",
    "volume_claim_template",
    "volume_mount",
    "webhook",
    "path",
];
/// Other blocks that repeat. The rest are single objects.
const LISTS: [&str; 10] = [
    "env",
    "env_from",
    "host_aliases",
    "image_pull_secrets",
    "items",
    "match_expressions",
    "match_fields",
    "sources",
    "preferred_during_scheduling_ignored_during_execution",
    "required_during_scheduling_ignored_during_execution",
];
/// Numbers that the provider keeps as text.
const NUMBERS: [&str; 8] = [
    "replicas",
    "max_surge",
    "max_unavailable",
    "min_available",
    "port",
    "target_port",
    "ttl_seconds_after_finished",
    "toleration_seconds",
];
const SWITCHES: [&str; 4] = ["optional", "host_network", "paused", "suspend"];

pub(super) fn reaches_a_cluster(resource_type: &str) -> bool {
    resource_type.starts_with("kubernetes_")
        || [HELM_RELEASE, KUBECTL_MANIFEST].contains(&resource_type)
}

pub(super) fn is_repeated_block(name: &str) -> bool {
    PLURALS.contains(&name) || LISTS.contains(&name) || name.starts_with("set")
}

pub(super) fn of(block: &Block, gaps: &mut Vec<Gap>) -> Option<Object> {
    let arguments = &block.arguments;
    let mut converter = Converter {
        block,
        lines: block.lines.get("").map(|&line| (String::new(), line)).into_iter().collect(),
    };
    let mut json = match block.resource_type()? {
        PLANNED => {
            let within = block.lines.iter().filter_map(|(field, line)| {
                Some((field.strip_prefix("manifest.")?.to_owned(), *line))
            });
            converter.lines.extend(within);
            arguments["manifest"].clone()
        }
        KUBECTL_MANIFEST => documents(&arguments["yaml_body"])
            .and_then(|all| all.into_iter().next())
            .unwrap_or_default(),
        typed => converter.typed(typed)?,
    };
    let is_known = ["apiVersion", "kind"].iter().all(|field| known_text(&json[field]).is_some());
    let object = (is_known && json["metadata"].is_object()).then(|| {
        if let Some(namespace) = arguments.text("override_namespace") {
            json["metadata"]["namespace"] = namespace.into();
        }
        // A status would pass it off as live, and a Secret's content is of no use.
        let is_secret = json["kind"] == "Secret";
        json.as_object_mut()?.retain(|key, _| {
            key != "status" && !(is_secret && ["data", "stringData"].contains(&key.as_str()))
        });
        assume_the_best(&mut json);
        Object::new(json)
    });
    let Some(object) = object.flatten() else {
        gaps.push(Gap::new(
            GapKind::Unresolved,
            format!("the manifest of {} is not known", block.address),
        ));
        return None;
    };
    let lines = converter.lines.iter().map(|(field, line)| (field.as_str(), *line));
    Some(object.written_in(&block.file, lines))
}

/// Gives each unknown switch the value with which the object waits least, so that it cannot cause a finding.
fn assume_the_best(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(assume_the_best),
        Value::Object(fields) => {
            let decides_on_calls = [
                "failurePolicy",
                "rules",
                "namespaceSelector",
                "objectSelector",
                "matchConditions",
            ];
            if fields.contains_key("clientConfig")
                && decides_on_calls.iter().filter_map(|key| fields.get(*key)).any(holds_unknown)
            {
                fields.insert("failurePolicy".into(), "Ignore".into());
            }
            for (key, value) in fields {
                match key.as_str() {
                    "optional"
                    | "hostNetwork"
                    | "paused"
                    | "suspend"
                    | "publishNotReadyAddresses"
                        if is_unknown(value) =>
                    {
                        *value = true.into()
                    }
                    "replicas" if is_unknown(value) => *value = 0.into(),
                    "podManagementPolicy" if is_unknown(value) => *value = "Parallel".into(),
                    "strategy" if holds_unknown(value) => *value = json!({"type": "Recreate"}),
                    "tolerations" if holds_unknown(value) => {
                        *value = json!([{"operator": "Exists"}])
                    }
                    "nodeSelector" | "affinity" if holds_unknown(value) => *value = Value::Null,
                    _ => assume_the_best(value),
                }
            }
        }
        _ => {}
    }
}

struct Converter<'b> {
    block: &'b Block,
    lines: Vec<(String, u64)>,
}

impl Converter<'_> {
    fn typed(&mut self, resource_type: &str) -> Option<Value> {
        let name = resource_type.strip_prefix("kubernetes_")?;
        let is_version = |last: &str| {
            last.strip_prefix('v')
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        let stem = name
            .rsplit_once('_')
            .filter(|(_, last)| is_version(last))
            .map_or(name, |(stem, _)| stem);
        let &(_, api_version, kind) = KINDS.iter().find(|(known, ..)| *known == stem)?;

        let mut fields = self.fields(self.block.arguments.as_object()?, "", "");
        fields.retain(|key, _| !key.starts_with("wait") && key != "timeouts");
        fields.extend([
            ("apiVersion".to_owned(), api_version.into()),
            ("kind".to_owned(), kind.into()),
        ]);
        if let Some(Value::Object(spec)) = fields.get_mut("spec")
            && kind == "DaemonSet"
        {
            let strategy = spec.remove("strategy");
            spec.extend(strategy.map(|strategy| ("updateStrategy".to_owned(), strategy)));
        }
        // The provider drops an empty name, so the claim gets the default class.
        if let Some(Value::Object(spec)) = fields.get_mut("spec") {
            spec.retain(|key, value| key != "storageClassName" || value != "");
        }
        // A plan fills this in for objects that exist, and the block's stand-in already says so.
        if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
            metadata.remove("resourceVersion");
        }
        Some(fields.into())
    }

    /// `from` and `to` are the body's path in the block and in the manifest, each with its trailing dot.
    fn fields(&mut self, body: &Map<String, Value>, from: &str, to: &str) -> Map<String, Value> {
        let mut fields = Map::new();
        for (name, value) in body.iter().filter(|(name, _)| *name != OPEN) {
            let is_blocks = value[0].is_object();
            let is_plural = PLURALS.contains(&name.as_str())
                && (is_blocks || (is_unknown(value) && !["port", "path"].contains(&name.as_str())));
            let key = format!("{}{}", field_name(name), if is_plural { "s" } else { "" });
            let is_list = is_plural
                || (LISTS.contains(&name.as_str())
                    && !(to.ends_with("nodeAffinity.") && name.starts_with("required")));
            let (from, to) = (format!("{from}{name}"), format!("{to}{key}"));
            self.lines.extend(self.block.lines.get(&from).map(|&line| (to.clone(), line)));

            let converted = match value {
                // A plan shows what is not set in these ways. An empty class means "no class", though.
                Value::Null => continue,
                Value::Array(items) if items.is_empty() => continue,
                Value::String(text) if text.is_empty() && name != "storage_class_name" => continue,
                Value::Array(items) if is_blocks && is_list => {
                    let nth = |(index, item)| {
                        self.nested(item, format!("{from}[{index}]"), format!("{to}[{index}]"))
                    };
                    items.iter().enumerate().map(nth).collect()
                }
                Value::Array(items) if is_blocks => {
                    self.nested(&items[0], format!("{from}[0]"), to)
                }
                Value::String(text) if NUMBERS.contains(&name.as_str()) => {
                    text.parse::<i64>().map_or_else(|_| value.clone(), Value::from)
                }
                _ if SWITCHES.contains(&name.as_str()) => {
                    as_bool(value).map_or_else(|| value.clone(), Value::from)
                }
                _ => value.clone(),
            };
            fields.insert(key, converted);
        }
        fields
    }

    fn nested(&mut self, body: &Value, from: String, to: String) -> Value {
        self.lines.extend(self.block.lines.get(&from).map(|&line| (to.clone(), line)));
        body.as_object().map_or_else(
            || body.clone(),
            |body| self.fields(body, &format!("{from}."), &format!("{to}.")).into(),
        )
    }
}

fn field_name(argument: &str) -> String {
    if argument == "storage_provisioner" {
        return "provisioner".to_owned();
    }
    let mut words = argument.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| match word {
        "ip" | "ipc" | "pid" => name + &word.to_uppercase(),
        "ips" => name + "IPs",
        _ => {
            name + &word
                .chars()
                .take(1)
                .flat_map(char::to_uppercase)
                .chain(word.chars().skip(1))
                .collect::<String>()
        }
    })
}

//! Has every container run `e2e/oracle/stand-in/stand-in`, by a webhook that rewrites pods.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use waitknot_object::Json;

use crate::{Cluster, Webhook};

const IMAGE: &str = "localhost/stand-in:1";
const PROBES: [&str; 3] = ["readinessProbe", "livenessProbe", "startupProbe"];

pub(super) fn register(cluster: &Cluster) -> Result<Webhook> {
    let webhook = Webhook::admission(|request| {
        let patch = json!([{"op": "replace", "path": "/spec", "value": rewritten(&request["object"]["spec"])}]);
        json!({"allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch.to_string())})
    })?;
    let configuration = json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": "stand-in"},
        "webhooks": [{
            "name": "stand-in.waitknot.dev", "clientConfig": webhook.client_config(), "timeoutSeconds": 30,
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
            "sideEffects": "None", "admissionReviewVersions": ["v1"],
        }],
    });
    cluster.apply(&configuration.to_string())?;
    Ok(webhook)
}

fn rewritten(spec: &Value) -> Value {
    let mut spec = spec.clone();
    let keeps_running = spec["restartPolicy"] == "Always";
    spec["terminationGracePeriodSeconds"] = 1.into();
    // An image that is meant to run without root names a user of its own.
    if spec.to_string().contains(r#""runAsNonRoot":true"#)
        && spec.at("securityContext.runAsUser").is_null()
    {
        spec["securityContext"]["runAsUser"] = 65532.into();
    }
    for list in ["initContainers", "containers"] {
        for container in spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            let serves =
                container["restartPolicy"] == "Always" || (list == "containers" && keeps_running);
            rewrite_container(container, serves);
        }
    }
    spec
}

fn rewrite_container(container: &mut Value, serves: bool) {
    let image = container.text("image").unwrap_or_default();
    let image = image
        .rsplit('/')
        .next()
        .and_then(|last| last.split([':', '@']).next())
        .unwrap_or_default()
        .to_owned();
    let probed = PROBES.iter().flat_map(|probe| {
        ["httpGet", "tcpSocket", "grpc"].map(|way| &container[probe][way]["port"])
    });
    let declared = container.items("ports").iter().map(|port| &port["containerPort"]);
    let mut ports: Vec<String> =
        declared.chain(probed).filter(|port| port.is_number()).map(Value::to_string).collect();
    ports.sort();
    ports.dedup();
    let ports = match (serves, ports.is_empty()) {
        (false, _) => String::new(),
        (true, true) => "8080".to_owned(),
        (true, false) => ports.join(" "),
    };
    container["command"] = through_stand_in(&ports, &image, container.items("command"));
    container["image"] = IMAGE.into();
    container["imagePullPolicy"] = "Never".into();
    let Some(fields) = container.as_object_mut() else { return };
    // A loaded machine would fail these.
    fields.retain(|key, _| !["livenessProbe", "startupProbe", "lifecycle"].contains(&key.as_str()));
    if let Some(probe) = fields.get_mut("readinessProbe") {
        let port = ["httpGet", "tcpSocket", "grpc"]
            .iter()
            .map(|way| &probe[way]["port"])
            .find(|port| !port.is_null());
        *probe = match port {
            Some(port) => json!({"tcpSocket": {"port": port}}),
            None => {
                json!({"exec": {"command": through_stand_in("", "", probe.items("exec.command"))}})
            }
        };
        (probe["periodSeconds"], probe["timeoutSeconds"]) = (2.into(), 10.into());
    }
}

fn through_stand_in(ports: &str, image: &str, command: &[Value]) -> Value {
    let own = ["/tools/stand-in", ports, image, if command.is_empty() { "false" } else { "true" }];
    own.into_iter().map(Value::from).chain(command.iter().cloned()).collect()
}

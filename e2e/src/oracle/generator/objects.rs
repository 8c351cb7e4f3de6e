//! Workloads, and the things that they need.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{chance, pick};

pub(super) const NAMESPACE: &str = "shop";

/// Names that are shared by the whole cluster have `unique` in them.
pub(super) fn random(random: &mut Rng, unique: &str) -> Vec<Value> {
    let mut objects = Vec::new();
    let mut servers: Vec<&str> = Vec::new();
    let names = ["store", "migrate", "web"];
    for name in &names[..random.usize(2..=3)] {
        let is_job = *name == "migrate" || chance(random, 15);
        let mut pod =
            json!({"containers": [{"name": "main", "image": format!("example.org/{name}:1")}]});
        for _ in 0..pick(random, &[0, 1, 1, 2]) {
            add_need(random, &mut pod, &mut objects, &servers, unique);
        }
        if is_job {
            pod["restartPolicy"] = "Never".into();
            objects.push(object(
                "batch/v1",
                "Job",
                name,
                json!({"spec": {"template": {"spec": pod}}}),
            ));
        } else {
            pod["containers"][0]["ports"] = json!([{"containerPort": 8080}]);
            let labels = json!({"app": name});
            let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
            objects.push(object("apps/v1", "Deployment", name, json!({"spec": spec})));
            objects.push(object(
                "v1",
                "Service",
                name,
                json!({"spec": {"selector": labels, "ports": [{"port": 8080}]}}),
            ));
            servers.push(name);
        }
    }
    if chance(random, 25) {
        objects.extend(custom_resource(unique));
    }
    objects
}

fn object(api_version: &str, kind: &str, name: &str, mut content: Value) -> Value {
    (content["apiVersion"], content["kind"]) = (api_version.into(), kind.into());
    content["metadata"] = json!({"name": name, "namespace": NAMESPACE});
    content
}

fn add_need(
    random: &mut Rng,
    pod: &mut Value,
    objects: &mut Vec<Value>,
    servers: &[&str],
    unique: &str,
) {
    let mut provide = |new: Value| {
        if objects.iter().all(|old| old["kind"] != new["kind"]) {
            objects.push(new);
        }
    };
    let mount = |pod: &mut Value, source: Value| {
        pod["volumes"] = json!([source]);
        pod["volumes"][0]["name"] = "data".into();
        pod["containers"][0]["volumeMounts"] = json!([{"name": "data", "mountPath": "/data"}]);
    };
    match random.u8(..if servers.is_empty() { 4 } else { 7 }) {
        0 => {
            provide(object("v1", "Secret", "login", json!({"stringData": {"user": "shop"}})));
            pod["containers"][0]["envFrom"] =
                json!([{"secretRef": {"name": "login", "optional": chance(random, 20)}}]);
        }
        1 => {
            provide(object("v1", "ServiceAccount", "worker", json!({})));
            pod["serviceAccountName"] = "worker".into();
        }
        2 if pod["volumes"].is_null() => {
            provide(object("v1", "ConfigMap", "settings", json!({"data": {"mode": "quick"}})));
            mount(pod, json!({"configMap": {"name": "settings", "optional": chance(random, 20)}}));
        }
        3 if pod["volumes"].is_null() => {
            let mode = pick(random, &["Immediate", "WaitForFirstConsumer", "WaitForFirstConsumer"]);
            let class = json!({"provisioner": "example.org/disks", "volumeBindingMode": mode});
            provide(without_namespace(object("storage.k8s.io/v1", "StorageClass", unique, class)));
            let spec = json!({
                "storageClassName": unique, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}},
            });
            provide(object("v1", "PersistentVolumeClaim", "files", json!({"spec": spec})));
            mount(pod, json!({"persistentVolumeClaim": {"claimName": "files"}}));
        }
        2 | 3 => {}
        _ => {
            let host = pick(random, servers);
            let script = match random.u8(..6) {
                0 => format!("until nc -z {host} 8080; do sleep 3; done"),
                1 => format!(
                    "while ! wget -q -O /dev/null http://{host}.{NAMESPACE}.svc:8080/; do sleep 3; done"
                ),
                2 => {
                    format!("HOST={host}; while true; do nc -z $HOST 8080 && break; sleep 3; done")
                }
                3 => {
                    format!("until nslookup {host}.{NAMESPACE}.svc.cluster.local; do sleep 3; done")
                }
                4 => {
                    format!("for try in 1 2; do nc -z {host} 8080 && break; sleep 1; done; echo go")
                }
                _ => format!("until pg_isready -h {host} -p 8080; do sleep 3; done"),
            };
            pod["initContainers"] =
                json!([{"name": "wait", "image": "busybox:1.36", "command": ["sh", "-c", script]}]);
        }
    }
}

fn without_namespace(mut object: Value) -> Value {
    object["metadata"] = json!({"name": object["metadata"]["name"]});
    object
}

fn custom_resource(unique: &str) -> [Value; 2] {
    let group = format!("{unique}.example.org");
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let names = json!({"kind": "Widget", "plural": "widgets"});
    let spec = json!({"spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version]}});
    let definition = object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        &format!("widgets.{group}"),
        spec,
    );
    [without_namespace(definition), object(&format!("{group}/v1"), "Widget", "first", json!({}))]
}

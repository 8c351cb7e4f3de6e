//! HelmReleases, and admission requests about them.

use serde_json::{Value, json};

/// The API group of a HelmRelease.
pub const GROUP: &str = "helm.toolkit.fluxcd.io";

/// A HelmRelease in the namespace `apps` that starts after these others.
pub fn release(name: &str, depends_on: &[&str]) -> Value {
    let depends_on: Vec<Value> = depends_on.iter().map(|name| json!({"name": name})).collect();
    json!({
        "apiVersion": format!("{GROUP}/v2"), "kind": "HelmRelease",
        "metadata": {"namespace": "apps", "name": name},
        "spec": {
            "interval": "10m",
            "dependsOn": depends_on,
            "chart": {"spec": {"chart": name, "sourceRef": {"kind": "HelmRepository", "name": "charts"}}},
        },
    })
}

/// The payload of `validate` for a user's request: an update when there is an `old` release, else a creation.
pub fn payload(release: &Value, old: Option<&Value>, settings: &Value) -> Value {
    json!({
        "settings": settings,
        "request": {
            "uid": "00000000-0000-0000-0000-000000000001",
            "kind": {"group": GROUP, "version": "v2", "kind": "HelmRelease"},
            "resource": {"group": GROUP, "version": "v2", "resource": "helmreleases"},
            "namespace": release["metadata"]["namespace"],
            "name": release["metadata"]["name"],
            "operation": if old.is_some() { "UPDATE" } else { "CREATE" },
            "userInfo": {"username": "alice"},
            "object": release,
            "oldObject": old,
        },
    })
}

/// About the size of each release of a [`fleet`], as JSON.
const RELEASE_BYTES: usize = 3_000;
const RELEASES_IN_A_NAMESPACE: usize = 20;
const WORKLOADS_OF_A_RELEASE: usize = 5;

/// A healthy cluster, as its API server shows it: `count` HelmReleases, and five Services and five Deployments of each.
pub fn fleet(count: usize) -> impl Iterator<Item = Value> {
    (0..count).flat_map(|index| {
        let workloads = (0..WORKLOADS_OF_A_RELEASE).flat_map(move |part| workload(index, part));
        [fleet_release(index)].into_iter().chain(workloads)
    })
}

/// The namespace and name of a release of a [`fleet`], as `dependsOn` takes them.
pub fn fleet_reference(index: usize) -> Value {
    json!({"namespace": format!("team-{}", index / RELEASES_IN_A_NAMESPACE), "name": format!("app-{index}")})
}

/// A ready release that depends on two earlier ones, where there are two. Values make up its size.
pub fn fleet_release(index: usize) -> Value {
    let name = format!("app-{index}");
    let scattered = 2_654_435_761 % (index / 2).max(1);
    let earlier = [index / 2, scattered].into_iter().take(index);
    let condition = |kind: &str| {
        json!({
            "type": kind, "status": "True", "reason": "InstallSucceeded", "observedGeneration": 1,
            "lastTransitionTime": "2026-01-01T00:00:00Z",
            "message": format!("Helm install succeeded for release {name}.v1 with chart {name}@1.2.3"),
        })
    };
    let mut release = release(&name, &[]);
    release["metadata"] = stored_metadata(index, &name);
    release["metadata"]["finalizers"] = json!(["finalizers.fluxcd.io"]);
    release["spec"]["dependsOn"] = earlier.map(fleet_reference).collect();
    release["spec"]["install"] = json!({"remediation": {"retries": 3}});
    release["status"] =
        json!({"conditions": [condition("Ready"), condition("Released")], "observedGeneration": 1});
    let component = json!({
        "image": {"repository": "example.org/app", "tag": "1.2.3"},
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
    });
    let room = RELEASE_BYTES.saturating_sub(release.to_string().len());
    for number in 0..room / json!({"component00": component}).to_string().len() + 1 {
        release["spec"]["values"][format!("component{number:02}")] = component.clone();
    }
    release
}

fn stored_metadata(release: usize, name: &str) -> Value {
    json!({
        "name": name, "namespace": fleet_reference(release)["namespace"], "generation": 1,
        "uid": format!("00000000-0000-4000-8000-{release:012}"), "creationTimestamp": "2026-01-01T00:00:00Z",
        "labels": {"app.kubernetes.io/name": name},
    })
}

/// A Service and the Deployment behind it.
fn workload(release: usize, part: usize) -> [Value; 2] {
    let name = format!("app-{release}-{part}");
    let mut metadata = stored_metadata(release, &name);
    let owner = fleet_reference(release);
    for key in ["name", "namespace"] {
        metadata["labels"][format!("{GROUP}/{key}")] = owner[key].clone();
    }
    let labels = json!({"app.kubernetes.io/name": name});
    let container = json!({
        "name": "app", "image": "example.org/app:1.2.3", "ports": [{"containerPort": 8080}],
        "env": [{"name": "LOG_LEVEL", "value": "info"}],
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}},
    });
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
    [
        json!({
            "apiVersion": "v1", "kind": "Service", "metadata": metadata,
            "spec": {"selector": labels, "ports": [{"port": 80, "targetPort": 8080}]},
        }),
        json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata,
            "spec": {"replicas": 2, "selector": {"matchLabels": labels}, "template": template},
            "status": {"observedGeneration": 1, "replicas": 2, "readyReplicas": 2, "availableReplicas": 2},
        }),
    ]
}

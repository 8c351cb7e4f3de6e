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

use std::sync::Arc;

use serde_json::{Value, json};
use waitknot_host::{Callbacks, Fault, Grants, MemoryStore};

fn deployment(namespace: &str, name: &str, tier: &str) -> Value {
    json!({
        "apiVersion": "apps/v1beta1", "kind": "Deployment",
        "metadata": {
            "namespace": namespace, "name": name, "labels": {"tier": tier}, "managedFields": [{}],
            "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}", "kept": "yes"},
        },
        "spec": {"replicas": 1, "containers": [{"name": "app", "image": "app:1"}]},
        "status": {"readyReplicas": 1},
    })
}

fn cluster(objects: impl IntoIterator<Item = Value>) -> (Arc<MemoryStore>, Callbacks) {
    let store = Arc::new(MemoryStore::new());
    for object in objects {
        store.insert(object).unwrap();
    }
    (store.clone(), Callbacks::new(store, Grants::Everything))
}

/// Makes a host call about Deployments.
fn call(callbacks: &Callbacks, operation: &str, mut payload: Value) -> Result<Value, String> {
    payload["api_version"] = json!("apps/v1");
    payload["kind"] = json!("Deployment");
    payload["disable_cache"] = json!(false);
    let reply = callbacks.call(operation, payload.to_string().as_bytes())?;
    serde_json::from_slice(&reply).map_err(|_| "not JSON".to_owned())
}

fn names(list: &Value) -> Vec<&str> {
    list["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["metadata"]["name"].as_str().unwrap())
        .collect()
}

#[test]
fn a_list_is_masked_and_loses_what_kubewarden_drops() {
    let (_, callbacks) = cluster([deployment("a", "web", "front")]);
    let list = call(
        &callbacks,
        "list_resources_all",
        json!({"field_masks": ["spec", "spec.containers.image"]}),
    );
    let item = json!({
        "metadata": {"namespace": "a", "name": "web", "labels": {"tier": "front"}, "annotations": {"kept": "yes"}},
        "spec": {"containers": [{"image": "app:1"}]},
    });
    assert_eq!(
        list,
        Ok(
            json!({"apiVersion": "apps/v1", "kind": "DeploymentList", "metadata": {}, "items": [item]})
        )
    );
}

#[test]
fn a_get_is_masked_but_keeps_all_metadata() {
    let stored = deployment("a", "web", "front");
    let (_, callbacks) = cluster([stored.clone()]);
    let query =
        json!({"namespace": "a", "name": "web", "field_masks": ["metadata.name", "status"]});
    let expected = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": stored["metadata"], "status": stored["status"],
    });
    assert_eq!(call(&callbacks, "get_resource", query), Ok(expected));
}

#[test]
fn lists_are_complete_and_unordered() {
    let sorted: Vec<String> = (10..40).map(|n| format!("app-{n}")).collect();
    let (_, callbacks) = cluster(sorted.iter().map(|name| deployment("a", name, "front")));
    let list = call(&callbacks, "list_resources_all", json!({})).unwrap();
    let mut listed = names(&list);
    assert_ne!(listed, sorted);
    listed.sort_unstable();
    assert_eq!(listed, sorted);
}

#[test]
fn a_repeated_list_follows_changes() {
    let (store, callbacks) = cluster([deployment("a", "web", "front")]);
    let list =
        || call(&callbacks, "list_resources_all", json!({"label_selector": "tier=front"})).unwrap();
    assert_eq!(names(&list()), ["web"]);
    assert_eq!(
        store.insert(deployment("a", "web", "back")).unwrap(),
        Some(deployment("a", "web", "front"))
    );
    store.insert(deployment("a", "shop", "front")).unwrap();
    assert_eq!(names(&list()), ["shop"]);
    assert!(store.remove("apps", "Deployment", Some("a"), "shop").is_some());
    assert!(names(&list()).is_empty());
    assert_eq!(callbacks.calls(), 3);
}

#[test]
fn namespaces_and_selectors_narrow_a_list() {
    let (_, callbacks) = cluster([deployment("a", "web", "front"), deployment("b", "db", "back")]);
    let in_b = call(&callbacks, "list_resources_by_namespace", json!({"namespace": "b"})).unwrap();
    assert_eq!(names(&in_b), ["db"]);
    for (query, expected) in [
        (json!({"label_selector": "tier in (front, edge),!gone"}), "web"),
        (json!({"label_selector": "tier,tier notin (front)"}), "db"),
        (json!({"field_selector": "metadata.name!=web,spec.replicas==1"}), "db"),
    ] {
        assert_eq!(names(&call(&callbacks, "list_resources_all", query).unwrap()), [expected]);
    }
    let broken = call(&callbacks, "list_resources_all", json!({"label_selector": "tier in front"}));
    assert!(broken.unwrap_err().contains("unable to parse selector"));
}

#[test]
fn failures_read_as_kubewardens_do() {
    let (store, callbacks) = cluster([]);
    let get = |callbacks| {
        call(callbacks, "get_resource", json!({"namespace": "a", "name": "web"})).unwrap_err()
    };
    assert!(get(&callbacks).ends_with(
        r#"Cannot find apps/v1/Deployment named 'web' inside of namespace 'Some("a")'"#
    ));

    let other_version = Callbacks::new(store.clone(), Grants::only([("apps/v2", "Deployment")]));
    assert!(
        get(&other_version)
            .starts_with("Policy has not been granted access to Kubernetes apps/v1/Deployment")
    );

    for (fault, text) in [
        (Fault::Unserved, "code: 404"),
        (Fault::Forbidden, ": Forbidden ("),
        (Fault::Malformed, "JSON"),
    ] {
        store.set_fault("apps", "Deployment", Some(fault));
        assert!(get(&callbacks).contains(text), "{fault:?}");
        assert!(
            call(&callbacks, "list_resources_all", json!({})).unwrap_err().contains(text),
            "{fault:?}"
        );
    }
}

#[test]
fn can_i_is_refused_only_for_a_forbidden_kind() {
    let (store, callbacks) = cluster([]);
    store.set_fault("source.toolkit.fluxcd.io", "GitRepository", Some(Fault::Forbidden));
    for (resource, allowed) in [("gitrepositories", false), ("buckets", true)] {
        let attributes =
            json!({"verb": "list", "group": "source.toolkit.fluxcd.io", "resource": resource});
        let review =
            json!({"subject_access_review": {"user": "me", "resource_attributes": attributes}});
        assert_eq!(call(&callbacks, "can_i", review), Ok(json!({"allowed": allowed})));
    }
}

#[test]
fn an_object_without_a_name_is_refused() {
    let error =
        MemoryStore::new().insert(json!({"apiVersion": "v1", "kind": "Service"})).unwrap_err();
    assert_eq!(error.to_string(), "cannot store an object without metadata.name");
}

//! The analysis reads no field that the policy's masks drop: there it would read as unset.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot::admission::{self, Host};
use waitknot::{Object, read_objects};
use waitknot_e2e::repository;
use waitknot_host::{Callbacks, Grants, MemoryStore};
use waitknot_object::Json;
use waitknot_object::json::MASKED;

/// Answers as Kubewarden does, but with a mark in the place of each field that it drops. Reading a mark panics.
struct Marking(Callbacks);

impl Host for Marking {
    fn call(&self, operation: &str, payload: &[u8]) -> Result<Vec<u8>, String> {
        let mut query: Value = serde_json::from_slice(payload).unwrap();
        let mut masked: Value = serde_json::from_slice(&self.0.call(operation, payload)?).unwrap();
        query.as_object_mut().unwrap().remove("field_masks");
        let full =
            serde_json::from_slice(&self.0.call(operation, query.to_string().as_bytes())?).unwrap();
        mark(&mut masked, &full, "");
        Ok(masked.to_string().into_bytes())
    }
}

fn mark(masked: &mut Value, full: &Value, key: &str) {
    match (masked, full) {
        // A release's values are masked by the catalog's paths, and are searched as a whole for a claim's name.
        _ if key == "values" => {}
        (Value::Object(masked), Value::Object(full)) => {
            full.iter().for_each(|(key, inner)| {
                mark(masked.entry(key).or_insert(MASKED.into()), inner, key)
            });
        }
        (Value::Array(masked), Value::Array(full)) => {
            for (item, same_place) in masked.iter_mut().zip(full) {
                // The host lists objects in any order.
                let same_object = full
                    .iter()
                    .find(|other| key == "items" && other["metadata"] == item["metadata"]);
                mark(item, same_object.unwrap_or(same_place), "");
            }
        }
        _ => {}
    }
}

fn cluster_of(objects: &[Object]) -> Result<Marking> {
    let store = Arc::new(MemoryStore::new());
    for object in objects {
        store.insert(stored(object))?;
    }
    Ok(Marking(Callbacks::new(store, Grants::Everything)))
}

fn stored(object: &Object) -> Value {
    let mut json = object.json().clone();
    json["metadata"]["name"] = object.name().into();
    json["metadata"]["resourceVersion"] = "1".into();
    let placed = object.clone().defaulted_to("default");
    if !placed.namespace().is_empty() {
        json["metadata"]["namespace"] = placed.namespace().into();
    }
    json
}

/// Creates, audits and deletes each object among the others. Returns how many requests were denied.
fn send_each(objects: &[Object]) -> Result<usize> {
    let (cluster, mut denied) = (cluster_of(objects)?, 0);
    for object in objects.iter().map(stored) {
        for (operation, user) in [("CREATE", "alice"), ("CREATE", ""), ("DELETE", "alice")] {
            let old = if operation == "DELETE" { &object } else { &Value::Null };
            let request = json!({"operation": operation, "userInfo": {"username": user}, "object": object, "oldObject": old});
            let decision =
                admission::validate(json!({"request": request}).to_string().as_bytes(), &cluster);
            denied += usize::from(!decision.allowed);
        }
    }
    Ok(denied)
}

/// Calls `visit` with the objects of each folder.
fn each_folder(folder: &Path, visit: &mut dyn FnMut(&[Object]) -> Result<()>) -> Result<()> {
    let mut objects = Vec::new();
    for path in fs::read_dir(folder)?.map(|entry| entry.map(|entry| entry.path())) {
        match path? {
            path if path.is_dir() => each_folder(&path, visit)?,
            path => objects.extend(
                fs::read_to_string(path).iter().flat_map(|text| read_objects(text, "")).flatten(),
            ),
        }
    }
    visit(&objects)
}

#[test]
fn no_case_reads_outside_a_mask() -> Result<()> {
    let mut denied = 0;
    each_folder(&repository().join("e2e/cases"), &mut |objects| {
        send_each(objects).map(|count| denied += count)
    })?;
    assert!(denied > 20, "{denied}");
    Ok(())
}

const RARE_FIELDS: &str = "
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db}
spec: {chartRef: {kind: HelmChart, name: db}, dependsOn: [{name: cache}], waitStrategy: {name: legacy}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: cache}
spec: {chartRef: {kind: OCIRepository, name: cache}, dependsOn: [{name: db}]}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmChart
metadata: {name: db}
spec: {chart: db, sourceRef: {kind: HelmRepository, name: charts}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: cache}
spec: {url: 'oci://example.org/cache', secretRef: {name: login}, certSecretRef: {name: authority}}
---
apiVersion: v1
kind: Service
metadata: {name: db, labels: {helm.toolkit.fluxcd.io/name: db}}
spec: {type: LoadBalancer, externalIPs: [192.0.2.1], loadBalancerClass: own, selector: {app: db}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, labels: {helm.toolkit.fluxcd.io/name: db}, annotations: {waitknot.dev/needs: dns}}
spec:
  volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast}}]
  template:
    metadata: {labels: {app: db}}
    spec:
      serviceAccount: db
      initContainers: [{command: [sh, -c, 'until nc -z db 80; do sleep 1; done']}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {waitknot.dev/needs: dns}}
spec: {template: {spec: {initContainers: [{command: [sh, -c, 'until nc -z db 80; do sleep 1; done']}]}}}
";

#[test]
fn nor_do_the_fields_that_few_cases_have() -> Result<()> {
    assert!(send_each(&read_objects(RARE_FIELDS, "")?)? > 0);
    Ok(())
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "spec.ports is read, but its kind's mask drops it")]
fn a_read_outside_a_mask_fails() {
    let service = "{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {type: NodePort, ports: [{port: 80}]}}";
    let cluster = cluster_of(&read_objects(service, "").unwrap()).unwrap();
    let query = json!({"api_version": "v1", "kind": "Service", "field_masks": ["spec.type"]});
    let list: Value = serde_json::from_slice(
        &cluster.call("list_resources_all", query.to_string().as_bytes()).unwrap(),
    )
    .unwrap();
    assert_eq!(list["items"][0].text("spec.type"), Some("NodePort"));
    list["items"][0].items("spec.ports");
}

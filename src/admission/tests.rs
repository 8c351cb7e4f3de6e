//! Reading only a request's neighbourhood gives the reply that reading everything would.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::{Host, decide};

const NAMES: [&str; 7] = ["a", "b", "c", "d", "e", "f", "g"];
const NAMESPACES: [&str; 3] = ["one", "one", "two"];
const CHARTS: [&str; 4] = ["cilium", "coredns", "aws-load-balancer-controller", "external-dns"];

struct Cluster(Vec<Value>);

impl Host for Cluster {
    fn call(&self, operation: &str, payload: &[u8]) -> Result<Vec<u8>, String> {
        let query: Value = serde_json::from_slice(payload).unwrap();
        let items: Vec<_> =
            self.0.iter().filter(|object| object["kind"] == query["kind"]).collect();
        match operation {
            "list_resources_all" => Ok(json!({"items": items}).to_string().into_bytes()),
            "list_resources_by_namespace" => {
                let is_within = |item: &&Value| item["metadata"]["namespace"] == query["namespace"];
                let items: Vec<_> = items.into_iter().filter(is_within).collect();
                Ok(json!({"items": items}).to_string().into_bytes())
            }
            _ => Err("Cannot find it named 'so'".into()),
        }
    }
}

impl Cluster {
    fn shrunk_while(&self, fails: impl Fn(&Self) -> bool) -> Self {
        let mut kept = self.0.clone();
        for position in (0..kept.len()).rev() {
            let smaller = Self([&kept[..position], &kept[position + 1..]].concat());
            kept = if fails(&smaller) { smaller.0 } else { kept };
        }
        Self(kept)
    }
}

fn reference() -> impl Strategy<Value = Value> {
    (select(&NAMES[..]), select(&NAMESPACES[..]))
        .prop_map(|(name, namespace)| json!({"name": name, "namespace": namespace}))
}

/// One of the things that make an object wait, or be waited for, as a field and its value.
fn feature(kind: &str, with_software: bool) -> BoxedStrategy<Vec<(&'static str, Value)>> {
    let kind = kind.to_owned();
    let choices = if with_software { 0..16_u8 } else { 0..13 };
    let feature = move |(choice, other, chart): (u8, Value, &str)| {
        let (name, namespace) =
            (other["name"].as_str().unwrap(), other["namespace"].as_str().unwrap());
        let of_kind = |kind: &str, version: &str| json!({"apiVersion": version, "kind": kind, "name": name, "namespace": namespace});
        let until = json!([{"command": ["sh", "-c", format!("until curl http://{name}.{namespace}; do :; done")]}]);
        match (kind.as_str(), choice) {
            (_, 0 | 1) => vec![
                ("metadata.labels[\"kustomize.toolkit.fluxcd.io/name\"]", json!(name)),
                ("metadata.labels[\"kustomize.toolkit.fluxcd.io/namespace\"]", json!(namespace)),
            ],
            (_, 2) => vec![("metadata.labels[\"helm.toolkit.fluxcd.io/name\"]", json!(name))],
            (_, 3) => vec![("status.conditions", json!([{"type": "Ready", "status": "True"}]))],
            ("HelmRelease" | "Kustomization", 4..=7) => vec![("spec.dependsOn[0]", other.clone())],
            ("HelmRelease" | "Kustomization", 8) => {
                vec![("spec.dependsOn", json!([{"name": name}, {"name": "a"}]))]
            }
            ("HelmRelease" | "Kustomization", 9) => {
                vec![("spec.kubeConfig.secretRef.name", json!("far"))]
            }
            ("HelmRelease", 10) => {
                vec![
                    ("spec.targetNamespace", json!(namespace)),
                    ("spec.install.createNamespace", json!(true)),
                ]
            }
            ("HelmRelease", 11) => vec![("spec.storageNamespace", json!(namespace))],
            ("HelmRelease", 12) => vec![("spec.chartRef", of_kind("OCIRepository", ""))],
            ("HelmRelease", 13 | 14) => {
                vec![
                    ("spec.chart.spec.chart", json!(chart)),
                    ("spec.values.hubble.relay.enabled", json!(true)),
                ]
            }
            ("HelmRelease", _) => {
                vec![("spec.valuesFrom", json!([{"kind": "Secret", "name": "login"}]))]
            }
            ("Kustomization", 10 | 11) => vec![("spec.wait", json!(true))],
            ("Kustomization", 12) => {
                vec![(
                    "spec.healthChecks",
                    json!([of_kind("HelmRelease", "helm.toolkit.fluxcd.io/v2")]),
                )]
            }
            ("Kustomization" | "Deployment", 13) => {
                vec![("metadata.annotations[\"waitknot.dev/provides\"]", json!("secret:one/login"))]
            }
            ("OCIRepository", 13..) => {
                vec![("spec.url", json!(format!("oci://example.org/{chart}")))]
            }
            ("Deployment", 4..=11) => vec![("spec.template.spec.initContainers", until)],
            ("Deployment", 14) => {
                vec![(
                    "spec.template.spec.containers",
                    json!([{"envFrom": [{"secretRef": {"name": "login"}}]}]),
                )]
            }
            _ => vec![],
        }
    };
    (choices, reference(), select(&CHARTS[..])).prop_map(feature).boxed()
}

fn object(kinds: &'static [&'static str], with_software: bool) -> impl Strategy<Value = Value> {
    (select(kinds), reference()).prop_flat_map(move |(kind, metadata)| {
        prop::collection::vec(feature(kind, with_software), 1..5).prop_map(move |features| {
            let labels = json!({"app": metadata["name"]});
            let (version, spec) = match kind {
                "HelmRelease" => ("helm.toolkit.fluxcd.io/v2", json!({})),
                "Kustomization" => ("kustomize.toolkit.fluxcd.io/v1", json!({})),
                "OCIRepository" => ("source.toolkit.fluxcd.io/v1", json!({})),
                "Service" => ("v1", json!({"selector": labels})),
                _ => ("apps/v1", json!({"template": {"metadata": {"labels": labels}, "spec": {"containers": [{}]}}})),
            };
            let mut object = json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec});
            for (field, value) in features.into_iter().flatten() {
                waitknot_object::json::edit(&mut object, field, Some(value));
            }
            object
        })
    })
}

/// Sends creations and updates to seeded clusters. Returns how many were denied.
fn compare(kinds: &'static [&'static str], with_software: bool) -> usize {
    let mut runner = TestRunner::deterministic();
    let mut denied = 0;
    let id = |object: &Value| {
        [&object["kind"], &object["metadata"]["namespace"], &object["metadata"]["name"]]
            .map(Value::to_string)
    };
    let rounds = std::env::var("PROPTEST_CASES").map_or(40, |cases| cases.parse().unwrap());
    for _ in 0..rounds {
        let objects = prop::collection::vec(object(kinds, with_software), 30)
            .new_tree(&mut runner)
            .unwrap()
            .current();
        let mut stored = objects[..22].to_vec();
        stored.sort_by_key(id);
        stored.dedup_by_key(|object| id(object));
        let cluster = Cluster(stored);
        for object in &objects[22..] {
            let old = cluster.0.iter().find(|stored| id(stored) == id(object));
            let operation = if old.is_some() { "UPDATE" } else { "CREATE" };
            let request = json!({"operation": operation, "userInfo": {"username": "u"}, "object": object, "oldObject": old});
            let payload = json!({"request": request}).to_string();
            let replies = |cluster: &Cluster| {
                [false, true]
                    .map(|reads_everything| decide(payload.as_bytes(), cluster, reads_everything))
            };
            let [near, whole] = replies(&cluster);
            if near != whole {
                let smallest =
                    cluster.shrunk_while(|smaller| matches!(replies(smaller), [a, b] if a != b));
                panic!("{:#?}\nfor {request}\namong {}", replies(&smallest), json!(smallest.0));
            }
            denied += usize::from(!whole.allowed);
        }
    }
    denied
}

const FLUX: &[&str] = &[
    "HelmRelease",
    "HelmRelease",
    "HelmRelease",
    "Kustomization",
    "Kustomization",
    "OCIRepository",
];

#[test]
fn among_plain_releases() {
    assert!(compare(FLUX, false) > 5);
}

#[test]
fn among_known_software() {
    assert!(compare(FLUX, true) > 5);
}

#[test]
fn among_workloads() {
    assert!(compare(&["Deployment", "Deployment", "Service", "Service", "HelmRelease"], true) > 0);
}

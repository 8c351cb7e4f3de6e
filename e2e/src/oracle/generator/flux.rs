//! A repository of Kustomizations or HelmReleases that depend on each other.

use fastrand::Rng;
use serde_json::{Value, json};

use super::objects::NAMESPACE;
use super::{Files, chance, helm, pick, stream};

const NAMES: [&str; 3] = ["first", "second", "third"];

pub(super) fn repository(random: &mut Rng, objects: Vec<Value>) -> Files {
    let (count, are_releases) = (random.usize(2..=3), chance(random, 40));
    let mut layers = vec![Vec::new(); count];
    for object in objects {
        layers[random.usize(..count)].push(object);
    }
    let source = json!({"url": "https://git.example.org/fleet.git", "ref": {"branch": "main"}});
    let entry = [
        flux("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system", source),
        kustomization("flux-system", "./clusters/one"),
    ];
    let mut files = vec![("clusters/one/flux-system.yaml".to_owned(), stream(&entry))];
    let mut installers = Vec::new();
    for (index, name) in NAMES[..count].iter().enumerate() {
        let mut installer = if are_releases {
            release(random, name)
        } else {
            kustomization(name, &format!("./{name}"))
        };
        let mut own = layers[index].clone();
        if are_releases {
            files.extend(chart(random, name, &mut own));
        } else {
            add_waits(random, &mut installer, &layers);
            files.push((format!("{name}/objects.yaml"), stream(&own)));
        }
        let odds = |other: usize| if other < index { 55 } else { 4 };
        let others = (0..count).filter(|&other| other != index && chance(random, odds(other)));
        installer["spec"]["dependsOn"] =
            others.map(|other| json!({"name": NAMES[other]})).collect();
        installers.push(installer);
    }
    files.push(("clusters/one/layers.yaml".to_owned(), stream(&installers)));
    files
}

fn flux(api_version: &str, kind: &str, name: &str, mut spec: Value) -> Value {
    spec["interval"] = "10m".into();
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "flux-system"}, "spec": spec})
}

fn kustomization(name: &str, path: &str) -> Value {
    let spec = json!({"path": path, "prune": true, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}});
    flux("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, spec)
}

fn add_waits(random: &mut Rng, kustomization: &mut Value, layers: &[Vec<Value>]) {
    let is_workload = |object: &&Value| object["kind"] == "Deployment" || object["kind"] == "Job";
    let workloads: Vec<&Value> = layers.iter().flatten().filter(is_workload).collect();
    if chance(random, 55) {
        kustomization["spec"]["wait"] = true.into();
    } else if chance(random, 60) {
        let target = pick(random, &workloads);
        kustomization["spec"]["healthChecks"] = json!([{
            "apiVersion": target["apiVersion"], "kind": target["kind"],
            "name": target["metadata"]["name"], "namespace": NAMESPACE,
        }]);
    }
}

fn release(random: &mut Rng, name: &str) -> Value {
    let chart = json!({"chart": format!("./{name}"), "sourceRef": {"kind": "GitRepository", "name": "flux-system"}});
    let mut install =
        json!({"disableWait": chance(random, 20), "disableWaitForJobs": chance(random, 15)});
    if chance(random, 25) {
        install["remediation"] = json!({"retries": -1});
    }
    let spec = json!({"chart": {"spec": chart}, "targetNamespace": NAMESPACE, "install": install});
    flux("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec)
}

fn chart(random: &mut Rng, name: &str, objects: &mut [Value]) -> Files {
    let (definitions, mut templates): (Vec<_>, Vec<_>) =
        objects.iter_mut().partition(|object| object["kind"] == "CustomResourceDefinition");
    for object in &mut templates {
        if chance(random, 40) {
            helm::add_hook(random, object);
        }
    }
    let head = json!({"apiVersion": "v2", "name": name, "version": "1.0.0"});
    let parts = [("crds", definitions), ("templates", templates)]
        .into_iter()
        .filter(|(_, objects)| !objects.is_empty());
    let parts = parts.map(|(folder, objects)| {
        (format!("{name}/{folder}/objects.yaml"), stream(objects.iter().map(|one| &**one)))
    });
    parts.chain([(format!("{name}/Chart.yaml"), format!("{head:#}\n"))]).collect()
}

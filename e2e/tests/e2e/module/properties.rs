//! What must hold of the admission module whatever it is sent.

use std::fs;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use waitknot_e2e::releases::{payload, release};
use waitknot_e2e::repository;
use waitknot_host::{Callbacks, Grants, MemoryStore, Options, Policy, Response};

use super::damage::{Dice, deep_templates, seed, templates};
use super::{WASM, judge};

const NAMES: [&str; 4] = ["cilium", "coredns", "web", "database"];

/// Sends `object` to a cluster that holds `stored`: as an update if that has it.
fn send(object: &Value, stored: &[Value]) -> Response {
    let store = Arc::new(MemoryStore::new());
    // What an API server would refuse is not in the cluster.
    stored.iter().for_each(|object| drop(store.insert(object.clone())));
    let old = stored
        .iter()
        .find(|old| old["kind"] == object["kind"] && old["metadata"] == object["metadata"]);
    let operation = if old.is_some() { "UPDATE" } else { "CREATE" };
    let request = json!({"operation": operation, "userInfo": {"username": "alice"}, "object": object, "oldObject": old});
    judge(&json!({"request": request, "settings": {}}), &Callbacks::new(store, Grants::Everything))
}

/// The first install, with this template, of a chart whose hook needs what comes after it.
fn release_secret(template: &str, values: &str) -> Value {
    let mut record: Value = serde_json::from_str(&seed("record-json")).unwrap();
    let template = format!(r#"{{{{ lookup "v1" "ServiceAccount" "apps" "a" }}}}{template}"#);
    record["chart"]["templates"][0]["data"] = BASE64_STANDARD.encode(template).into();
    record["chart"]["values"] = serde_saphyr::from_str(values).unwrap();
    json!({
        "apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
        "metadata": {"name": "sh.helm.release.v1.shop.v1", "namespace": "apps"},
        "data": {"release": BASE64_STANDARD.encode(BASE64_STANDARD.encode(record.to_string()))},
    })
}

#[test]
fn no_damaged_manifest_traps() {
    let mut files = Vec::new();
    for case in fs::read_dir(repository().join("e2e/cases")).unwrap() {
        let broken = fs::read_dir(case.unwrap().path().join("broken")).into_iter().flatten();
        files.extend(broken.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok()));
    }
    files.push(seed("admission-conditions").split_off(2));
    files.sort();
    let (mut dice, mut denials) = (Dice::default(), 0);
    for _ in 0..400 {
        let text = dice.pick(&files);
        let mut objects = waitknot::read_values(&dice.damage(text), "").unwrap_or_default();
        if !objects.is_empty() {
            let object = objects.swap_remove(dice.below(objects.len()));
            denials += usize::from(!send(&object, &objects).accepted);
        }
    }
    assert!(denials > 0, "the damage leaves nothing to judge");
}

#[test]
fn no_template_in_a_record_traps_or_hides_the_knot() {
    let ((examples, values), mut dice) = (templates(), Dice::default());
    let damaged: Vec<String> =
        examples.iter().cycle().take(100).map(|example| dice.damage(example)).collect();
    for template in deep_templates().iter().chain(&damaged) {
        let response = send(&release_secret(template, &values), &[]);
        assert!(
            response.message.is_some_and(|message| message.contains("hook-order")),
            "{template:.300}"
        );
    }
}

#[test]
fn a_module_that_is_compiled_quickly_has_stack_enough_too() {
    let policy = Policy::new(&WASM, Options::default()).unwrap();
    let callbacks = Callbacks::new(Arc::new(MemoryStore::new()), Grants::Everything);
    for template in deep_templates() {
        let request = payload(&release_secret(&template, "{}"), None, &json!({})).to_string();
        let response = policy.try_validate(request.as_bytes(), &callbacks).unwrap();
        assert!(
            response.message.is_some_and(|message| message.contains("hook-order")),
            "{template:.300}"
        );
    }
}

/// Releases and Kustomizations over so few names that they often wait for each other, some of them ready.
fn any_cluster(dice: &mut Dice) -> Vec<Value> {
    let mut objects = Vec::new();
    for (name, is_release) in NAMES.into_iter().flat_map(|name| [(name, true), (name, false)]) {
        let others: Vec<&str> =
            NAMES.into_iter().filter(|other| *other != name && dice.below(4) == 0).collect();
        let mut object = release(name, &others);
        if is_release {
            object["spec"]["kubeConfig"] = json!({"secretRef": {"name": "far"}});
            object["spec"]["values"] = json!({"hubble": {"relay": {"enabled": true}}});
        } else {
            (object["apiVersion"], object["kind"]) =
                (json!("kustomize.toolkit.fluxcd.io/v1"), json!("Kustomization"));
            object["spec"] = json!({"dependsOn": object["spec"]["dependsOn"], "wait": true});
        }
        if dice.below(3) == 0 {
            let label = |key| format!("kustomize.toolkit.fluxcd.io/{key}");
            object["metadata"]["labels"] =
                json!({label("name"): dice.pick(&NAMES), label("namespace"): "apps"});
        }
        if dice.below(6) == 0 {
            object["status"] = json!({"conditions": [{"type": "Ready", "status": "True"}]});
        }
        objects.push(object);
    }
    objects
}

fn without_a_wait(mut object: Value, dice: &mut Dice) -> Value {
    let is_release = object["kind"] == "HelmRelease";
    let spec = &mut object["spec"];
    match (spec["dependsOn"].as_array_mut().filter(|entries| !entries.is_empty()), dice.below(4)) {
        (Some(entries), 0..3) => drop(entries.remove(dice.below(entries.len()))),
        (_, 0) if is_release => spec["values"] = json!({}),
        _ if is_release => spec["install"] = json!({"disableWait": true}),
        _ => spec["wait"] = json!(false),
    }
    object
}

#[test]
fn no_update_that_only_removes_a_wait_is_denied() {
    let (mut dice, mut reversals_denied) = (Dice::default(), 0);
    for _ in 0..300 {
        let mut cluster = any_cluster(&mut dice);
        let position = dice.below(cluster.len());
        let lighter = without_a_wait(cluster[position].clone(), &mut dice);
        let response = send(&lighter, &cluster);
        assert!(response.accepted, "{response:?}\nfor {lighter}\nin {}", json!(cluster));

        let heavier = std::mem::replace(&mut cluster[position], lighter);
        reversals_denied += usize::from(!send(&heavier, &cluster).accepted);
    }
    assert!(
        reversals_denied >= 30,
        "putting the wait back was denied only {reversals_denied} times"
    );
}

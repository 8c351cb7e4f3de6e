//! A rendered chart with hooks.

use fastrand::Rng;
use serde_json::Value;

use super::objects::NAMESPACE;
use super::{Files, annotate, chance, pick};

pub(super) fn install(random: &mut Rng, mut objects: Vec<Value>) -> (Files, Vec<&'static str>) {
    let mut text = String::new();
    for object in &mut objects {
        let is_first = object["kind"] == "CustomResourceDefinition" && chance(random, 60);
        if !is_first {
            add_hook(random, object);
        }
        let folder = if is_first { "crds" } else { "templates" };
        text += &format!("---\n# Source: shop/{folder}/object.yaml\n{object:#}\n");
    }
    let waits = chance(random, 75).then_some("--wait");
    let flags =
        ["--installer", "helm", "--namespace", NAMESPACE].into_iter().chain(waits).collect();
    (vec![("release.yaml".to_owned(), text)], flags)
}

pub(super) fn add_hook(random: &mut Rng, object: &mut Value) {
    let is_job = object["kind"] == "Job";
    if !chance(random, if is_job { 85 } else { 30 }) {
        return;
    }
    annotate(
        object,
        "helm.sh/hook",
        pick(random, &["pre-install", "pre-install,pre-upgrade", "post-install"]),
    );
    if chance(random, 60) {
        annotate(object, "helm.sh/hook-weight", random.i8(-2..=2));
    }
    if is_job && chance(random, 30) || object["kind"] == "Secret" && chance(random, 25) {
        annotate(object, "helm.sh/hook-delete-policy", "hook-succeeded");
    }
}

//! Entries of the `provided` setting that look like slips.

use std::collections::BTreeSet;

use serde_json::Value;
use waitknot_load::Loaded;

use crate::commands::with_near_name;
use crate::output;

/// The words that name something which the input would name too.
const OF_A_GROUP: [&str; 2] = ["crd", "controller"];
const OF_AN_OBJECT: [&str; 4] = ["namespace", "secret", "configmap", "serviceaccount"];

pub fn warn_of_unused(provided: &[Value], loaded: &[Loaded]) {
    let objects = || loaded.iter().flat_map(|one| one.install.objects());
    let texts = std::cell::LazyCell::new(|| {
        let mut texts = BTreeSet::new();
        objects().for_each(|object| {
            texts.insert(object.namespace());
            add_texts(object.json(), &mut texts);
        });
        texts
    });
    for word in provided.iter().filter_map(Value::as_str) {
        let Some((kind, rest)) = word.split_once(':') else { continue };
        let name = rest.rsplit('/').next().unwrap_or(rest);
        let names: &BTreeSet<&str> = if OF_A_GROUP.contains(&kind) {
            &objects().map(|object| object.group()).collect()
        } else if OF_AN_OBJECT.contains(&kind) {
            &texts
        } else {
            continue;
        };
        if !names.contains(name) {
            let message = format!("provided: nothing that was read names {word}");
            output::complain("warning", &with_near_name(message, name, names));
        }
    }
}

/// Only names are taken, since a near one is printed.
fn add_texts<'v>(value: &'v Value, texts: &mut BTreeSet<&'v str>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        let is_name = key == "name" || key.ends_with("Name") || key.starts_with("existing");
        texts.extend(inner.as_str().filter(|_| is_name));
        if key != "data" && key != "stringData" {
            add_texts(inner, texts);
        }
    }
    value.as_array().into_iter().flatten().for_each(|item| add_texts(item, texts));
}

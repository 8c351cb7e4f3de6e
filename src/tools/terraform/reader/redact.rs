//! Takes the sensitive values out of files that are about to leave the machine. The analysis never reads them.

mod code;
mod lines;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use waitknot_object::Json;

use super::{as_plan, plan};
use crate::formats::hcl::paths::is_module_file;
use crate::formats::hcl::source::{is_sensitive, parse};
use crate::formats::hcl::value::unknown;
use crate::text::without_logins;

/// Every line keeps its number. `is_template` tells a chart's templates, in which a Secret's lookups matter.
pub(crate) fn redact(
    files: &mut BTreeMap<String, String>,
    is_template: impl Fn(&str, &str) -> bool,
) {
    let is_hcl = |path: &str| {
        is_module_file(crate::formats::hcl::paths::split(path).1) || path.ends_with(".tfvars")
    };
    let mut bodies = BTreeMap::new();
    for (path, text) in files.iter_mut() {
        if let Some(Ok((body, parsed))) = is_hcl(path).then(|| parse(text, path)) {
            bodies.insert(path.clone(), body);
            *text = parsed;
        }
    }
    let variables = bodies
        .values()
        .flat_map(|body| body.get_blocks("variable"))
        .filter(|variable| is_sensitive(&variable.body));
    let sensitive: BTreeSet<&str> =
        variables.filter_map(|variable| Some(variable.labels.first()?.as_str())).collect();

    for (path, text) in files {
        if let Some(body) = bodies.get(path) {
            *text = lines::without_comments(&code::redacted(text, body, &sensitive));
        } else if path.ends_with(".tfvars.json") {
            let mut values: BTreeMap<String, Value> =
                serde_json::from_str(text).unwrap_or_default();
            let is_secret = |name: &str| sensitive.contains(name) || code::names_a_secret(name);
            for (name, value) in values.iter_mut().filter(|(name, _)| is_secret(name)) {
                *value = unknown(name);
            }
            *text = json!(values).to_string();
        } else if path.ends_with(".terraform/modules/modules.json") {
            let listing: Value = serde_json::from_str(text).unwrap_or_default();
            let place = |module: &Value| json!({"Key": module["Key"], "Dir": module["Dir"]});
            *text =
                json!({"Modules": listing.items("Modules").iter().map(place).collect::<Value>()})
                    .to_string();
        } else if let Some(plan) = as_plan(text) {
            *text = reduced(&plan).to_string();
        } else if !is_template(path, text) {
            *text = lines::without_secret_data(text).unwrap_or_default();
        }
        *text = lines::without_passwords(text);
    }
}

/// A plan without its variables, its earlier state, its constants and its sensitive values.
fn reduced(plan: &Value) -> Value {
    let change = |change: &Value| {
        let mut after = plan::masked(change, change.text("address").unwrap_or_default());
        drop_secret_data(&mut after);
        let kept = json!({"actions": change.at("change.actions"), "after": after});
        json!({"address": change["address"], "module_address": change["module_address"], "change": kept})
    };
    let mut configuration = plan["configuration"].clone();
    drop_constants(&mut configuration);
    let changes: Vec<Value> = plan.items("resource_changes").iter().map(change).collect();
    json!({"format_version": plan["format_version"], "errored": plan["errored"], "configuration": configuration, "resource_changes": changes})
}

fn drop_constants(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_constants),
        Value::Object(fields) => {
            fields.remove("constant_value");
            if let Some(Value::String(source)) = fields.get_mut("source") {
                *source = without_logins(source);
            }
            if fields.get("sensitive").is_some_and(|flag| flag == true) {
                fields.remove("default");
            }
            let is_command = |key: &str| key == "command" || key == "inline";
            fields
                .iter_mut()
                .filter(|(key, _)| !is_command(key))
                .for_each(|(_, inner)| drop_constants(inner));
        }
        _ => {}
    }
}

/// Terraform does not know that the content of a manifest can be secret.
fn drop_secret_data(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_secret_data),
        Value::String(text) => *text = lines::without_secret_data(text).unwrap_or_default(),
        Value::Object(fields) => {
            if fields.get("kind").is_some_and(|kind| kind == "Secret") {
                fields.retain(|key, _| !lines::SECRET_DATA.contains(&key.as_str()));
            }
            fields.values_mut().for_each(drop_secret_data);
        }
        _ => {}
    }
}

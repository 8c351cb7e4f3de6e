//! Takes the sensitive values out of files that are about to leave the machine. The analysis never reads them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::structure::Body;
use serde_json::{Value, json};

use super::paths::is_module_file;
use super::source::{is_sensitive, parse};
use super::value::unknown;
use super::{as_plan, plan};
use crate::object::Json;

pub(crate) fn redact(files: &mut BTreeMap<String, String>) {
    let is_hcl = |path: &str| is_module_file(super::paths::split(path).1) || path.ends_with(".tfvars");
    let mut bodies = BTreeMap::new();
    for (path, text) in files.iter_mut() {
        *text = text.trim_start_matches('\u{feff}').to_owned();
        if let Some(Ok((body, parsed))) = is_hcl(path).then(|| parse(text, path)) {
            bodies.insert(path.clone(), body);
            *text = parsed;
        }
    }
    let variables =
        bodies.values().flat_map(|body| body.get_blocks("variable")).filter(|variable| is_sensitive(&variable.body));
    let sensitive: BTreeSet<&str> = variables.filter_map(|variable| Some(variable.labels.first()?.as_str())).collect();

    for (path, text) in files {
        if let Some(body) = bodies.get(path) {
            blank(text, secrets(body, &sensitive));
        } else if path.ends_with(".tfvars.json") {
            let mut values: BTreeMap<String, Value> = serde_json::from_str(text).unwrap_or_default();
            for (name, value) in values.iter_mut().filter(|(name, _)| sensitive.contains(name.as_str())) {
                *value = unknown(name);
            }
            *text = json!(values).to_string();
        } else if let Some(plan) = as_plan(text) {
            *text = reduced(&plan).to_string();
        }
    }
}

/// Where a file gives sensitive variables their values, and where it holds what providers and backends log in with.
fn secrets(body: &Body, sensitive: &BTreeSet<&str>) -> Vec<Range<usize>> {
    let given = body.attributes().filter(|found| sensitive.contains(found.key.as_str()));
    let mut spans: Vec<Range<usize>> = given.filter_map(|found| found.value.span()).collect();
    for block in body.blocks() {
        match block.ident.as_str() {
            "variable" if is_sensitive(&block.body) => {
                spans.extend(block.body.get_attribute("default").and_then(|default| default.value.span()));
            }
            "provider" | "terraform" => literals(&block.body, &|name| name != "alias", &mut spans),
            "module" => literals(&block.body, &|name| sensitive.contains(name), &mut spans),
            "resource" => {
                for secret in block.body.get_blocks("set_sensitive") {
                    literals(&secret.body, &|name| name == "value", &mut spans);
                }
                if block.labels.first().is_some_and(|kind| kind.as_str().contains("_secret")) {
                    literals(&block.body, &|name| ["data", "binary_data", "value"].contains(&name), &mut spans);
                }
            }
            _ => {}
        }
    }
    spans
}

/// The plain strings in some attributes. References stay, because they order the apply.
fn literals(body: &Body, is_wanted: &dyn Fn(&str) -> bool, spans: &mut Vec<Range<usize>>) {
    let mut pending: Vec<_> =
        body.attributes().filter(|found| is_wanted(found.key.as_str())).map(|found| &found.value).collect();
    while let Some(expression) = pending.pop() {
        let is_text = |template: &hcl_edit::template::Template| template.iter().all(|element| element.is_literal());
        if expression.is_str() || expression.as_heredoc_template().is_some_and(|heredoc| is_text(&heredoc.template)) {
            spans.extend(expression.span());
        }
        pending.extend(expression.as_array().into_iter().flatten());
        pending.extend(expression.as_object().into_iter().flatten().map(|(_, value)| value.expr()));
    }
    body.blocks().for_each(|block| literals(&block.body, is_wanted, spans));
}

/// Every line keeps its number.
fn blank(text: &mut String, mut spans: Vec<Range<usize>>) {
    spans.sort_by_key(|span| std::cmp::Reverse(span.start));
    for span in spans {
        if let Some(lines) = text.get(span.clone()).map(|old| old.matches('\n').count()) {
            text.replace_range(span, &format!("sensitive(null{})", "\n".repeat(lines)));
        }
    }
}

/// A plan without its variables, its earlier state, its constants and its sensitive values.
fn reduced(plan: &Value) -> Value {
    let change = |change: &Value| {
        let after = plan::masked(change, change.text("address").unwrap_or_default());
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
            if fields.get("sensitive").is_some_and(|flag| flag == true) {
                fields.remove("default");
            }
            let is_command = |key: &str| key == "command" || key == "inline";
            fields.iter_mut().filter(|(key, _)| !is_command(key)).for_each(|(_, inner)| drop_constants(inner));
        }
        _ => {}
    }
}

//! The values that each chart and subchart sees.

use serde_json::{Map, Value, json};
use waitknot_object::Json;

use super::Chart;
use super::template::UNKNOWN;
use super::tree::{self, Part};

/// Each subchart gets a copy of the global values. This is for all copies together, as JSON.
const MOST_GLOBAL_BYTES: usize = 8 << 20;

/// The values of the whole release, and the parts with those that are switched off taken out. `None` if too large.
pub(crate) fn resolve(chart: &Chart, parts: Vec<Part>) -> Option<(Vec<Option<Part>>, Value)> {
    let (mut all, mut room) = (Value::Null, MOST_GLOBAL_BYTES);
    // Where each part's values are within `all`.
    let mut pointers: Vec<String> = Vec::new();
    for part in &parts {
        let mut defaults = tree::read_yaml(chart, &part.folder, "values.yaml");
        let imports =
            tree::dependencies(chart, part).iter().any(|entry| !entry["import-values"].is_null());
        if imports && let Some(defaults) = defaults.as_object_mut() {
            defaults.insert(UNKNOWN.into(), Value::Null);
        }
        let Some((parent, _)) = part.parent else {
            all = coalesce(defaults, &chart.given);
            pointers.push(String::new());
            continue;
        };
        let name = part.metadata.text("name").unwrap_or_default();
        if let Some(outer) = all.pointer_mut(&pointers[parent]).filter(|outer| outer.is_object()) {
            let globals = json!({"global": coalesce(Value::Null, &outer["global"])});
            room = room.checked_sub(globals.to_string().len())?;
            outer[name] = coalesce(coalesce(defaults, &outer[name]), &globals);
        }
        pointers.push(format!("{}/{name}", pointers[parent]));
    }

    let mut enabled: Vec<Option<Part>> = Vec::new();
    for part in parts {
        let is_on = part.parent.as_ref().is_none_or(|(parent, entry)| {
            let outer = all.pointer(&pointers[*parent]).unwrap_or(&Value::Null);
            enabled[*parent].is_some() && is_enabled(entry, outer, &all["tags"])
        });
        enabled.push(is_on.then_some(part));
    }
    Some((enabled, all))
}

/// A dependency's condition wins over its tags, of which one that is true is enough.
pub(crate) fn is_enabled(dependency: &Value, values: &Value, tags: &Value) -> bool {
    let mut conditions = dependency.text("condition").unwrap_or_default().split(',');
    let by_tags = || dependency.strings("tags").filter_map(|tag| tags[tag].as_bool()).max();
    conditions.find_map(|path| values.at(path.trim()).as_bool()).or_else(by_tags).unwrap_or(true)
}

/// Lays `given` over `defaults` as Helm does: maps merge, and a null removes a default.
pub(crate) fn coalesce(defaults: Value, given: &Value) -> Value {
    let mut merged = match defaults {
        Value::Object(defaults) => defaults,
        _ => Map::new(),
    };
    for (key, value) in given.as_object().into_iter().flatten() {
        match (merged.remove(key), value) {
            (Some(_), Value::Null) => None,
            (Some(default), Value::Object(_)) => {
                merged.insert(key.clone(), coalesce(default, value))
            }
            _ => merged.insert(key.clone(), value.clone()),
        };
    }
    merged.into()
}

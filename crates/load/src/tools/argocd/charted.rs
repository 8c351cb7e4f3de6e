//! The Applications that an unread chart makes of its values, as argocd-apps and charts like it do.

use serde_json::{Map, Value, json};
use waitknot::Object;
use waitknot_object::Json;
use waitknot_object::kinds::{APPLICATION, APPLICATION_SET};

use crate::repository::edits::merge;

/// Its templates copy each entry into an object's spec.
const KNOWN_CHART: &str = "argocd-apps";
/// On an Application from another chart, which may set more than its values show.
pub(super) const IS_ESTIMATE: &str = "waitknot.dev/estimate";
const METADATA: [(&str, &str); 5] = [
    ("finalizers", "finalizers"),
    ("labels", "labels"),
    ("annotations", "annotations"),
    ("additionalLabels", "labels"),
    ("additionalAnnotations", "annotations"),
];

pub fn objects(chart: &str, values: &Value, namespace: &str) -> Vec<Object> {
    let is_known = chart == KNOWN_CHART;
    let defaults = ["default.app", "default", "defaults"].map(|path| values.at(path));
    let defaults = defaults.into_iter().find(|found| found["source"].is_object());
    let mut objects = Vec::new();
    for (key, kind) in [("applications", APPLICATION), ("applicationsets", APPLICATION_SET)] {
        let listed =
            values.items(key).iter().filter_map(|entry| Some((entry.text("name")?, entry)));
        for (name, entry) in values.entries(key).map(|(name, entry)| (&**name, entry)).chain(listed)
        {
            let mut spec = defaults.cloned().unwrap_or_else(|| json!({}));
            merge(&mut spec, entry);
            let has_source =
                super::sources(&spec).iter().any(|source| source.text("repoURL").is_some());
            if spec["enabled"] == false
                || !(has_source || (is_known && spec["generators"].is_array()))
            {
                continue;
            }
            let set = METADATA.iter().filter(|(from, _)| !spec[from].is_null());
            let fields: Map<String, Value> =
                set.map(|&(from, to)| (to.into(), spec[from].clone())).collect();
            let mut metadata =
                json!({"name": name, "namespace": spec.text("namespace").unwrap_or(namespace)});
            merge(&mut metadata, &fields.into());
            if !is_known {
                merge(&mut metadata, &json!({"annotations": {IS_ESTIMATE: chart}}));
            }
            let version = format!("{}/v1alpha1", kind.0);
            objects.extend(Object::new(
                json!({"apiVersion": version, "kind": kind.1, "metadata": metadata, "spec": spec}),
            ));
        }
    }
    objects
}

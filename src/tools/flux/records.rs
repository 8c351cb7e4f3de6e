//! Which HelmRelease a Helm release Secret is of.

use serde_json::json;
use waitknot_object::{Json, Object, json};

use crate::model::{Recorded, Records};

/// Flux shortens a longer release name to its first characters and a hash.
const LONGEST_NAME: usize = 53;
const KEPT_OF_A_LONG_NAME: usize = 40;

pub(super) const RECORDS: Records =
    Records { is_of, as_started, shortened_from: KEPT_OF_A_LONG_NAME };

fn is_of(record: &Recorded<'_>, release: &Object) -> bool {
    let prefixed = release
        .text("spec.targetNamespace")
        .map(|namespace| format!("{namespace}-{}", release.name()));
    let name = release.text("spec.releaseName").or(prefixed.as_deref()).unwrap_or(release.name());
    let is_shortened = name.len() > LONGEST_NAME
        && name.get(..KEPT_OF_A_LONG_NAME).is_some_and(|start| record.name.starts_with(start));
    super::kube_config(release).is_none()
        && release.text("spec.storageNamespace").unwrap_or(release.namespace())
            == record.storage_namespace
        && (name == record.name || is_shortened)
}

fn as_started(record: &Recorded<'_>, release: &Object) -> Object {
    let mut started = release.clone();
    let json = started.json_mut();
    for field in
        ["status", "spec.dependsOn", "spec.valuesFrom", "spec.chartRef", "spec.storageNamespace"]
    {
        json::edit(json, field, None);
    }
    json::edit(json, "spec.chart", Some(json!({"spec": {"chart": record.chart}})));
    json::edit(json, "spec.values", Some(record.values.clone()));
    if record.is_upgrade {
        json::edit(json, "spec.install", Some(release.at("spec.upgrade").clone()));
    }
    started
}

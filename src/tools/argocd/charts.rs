//! The charts among an Application's sources.

use serde_json::Value;
use waitknot_object::{FieldPath, Json, Object, json, kinds, read_values};

use crate::diagnostic::GapKind;
use crate::kubernetes::readiness::Waiting;
use crate::kubernetes::software::packages;
use crate::kubernetes::software::release::{self, Chart, Run};
use crate::model::{Model, ObjectIndex};

/// Each with its field. `sources` wins over `source`.
pub(super) fn sources(application: &Object) -> impl Iterator<Item = (FieldPath, &Value)> {
    let several = application.items("spec.sources");
    let one = several.is_empty().then(|| ("spec.source".into(), application.at("spec.source")));
    several
        .iter()
        .enumerate()
        .map(|(index, source)| (FieldPath::item("spec.sources", index), source))
        .chain(one)
}

pub(super) fn add(model: &mut Model<'_>, sync: ObjectIndex, run: Run, waiting: Waiting) {
    let view = model.view;
    let application = &view[sync];
    let mut has_chart = false;
    for (field, source) in sources(application) {
        let Some(name) = source.text("chart").and_then(|chart| chart.rsplit('/').next()) else {
            continue;
        };
        has_chart = true;
        let values = values(&source["helm"]);
        let key = if source.at("helm.valuesObject").is_null() { "values" } else { "valuesObject" };
        let chart = Chart {
            name: Some(name),
            version: source.text("targetRevision"),
            release_name: source.text("helm.releaseName"),
            installed_as: source.text("helm.releaseName").unwrap_or(application.name()),
            is_patched: false,
            values: values.as_ref().unwrap_or(&Value::Null),
            values_field: field.join("helm").join(key),
            has_unseen_values: values.is_none() || !source.items("helm.valueFiles").is_empty(),
            overridden: source
                .items("helm.fileParameters")
                .iter()
                .filter_map(|parameter| parameter.text("name"))
                .collect(),
            skips_crds: source.flag("helm.skipCrds"),
        };
        release::add(model, sync, &chart, run, Some(waiting));
    }
    packages::add_members(model, sync, run, Some(waiting));
    if !has_chart && view.members(sync).is_empty() && application.is(kinds::APPLICATION) {
        model.gap(GapKind::Remote, || format!("what {application} deploys was not read"));
    }
}

/// `None` when they cannot be read. `valuesObject` replaces `values`, and parameters override both.
pub(super) fn values(helm: &Value) -> Option<Value> {
    let mut values = match (&helm["valuesObject"], helm.text("values")) {
        (Value::Null, Some(text)) => read_values(text, "").ok()?.pop().unwrap_or_default(),
        (object, _) => object.clone(),
    };
    for parameter in helm.items("parameters") {
        // A path can be no deeper than a document may be.
        if let Some(path) = parameter.text("name").filter(|path| json::keys(path).len() < 32) {
            json::edit(&mut values, path, Some(parameter["value"].clone()));
        }
    }
    Some(values)
}

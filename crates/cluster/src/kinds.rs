//! What a scan reads, and how much of it.

use std::collections::BTreeSet;

use serde_json::Value;
use waitknot::Settings;

use waitknot_object::Json;
use waitknot_object::kinds::{self, Detail, TABLE};

use super::api;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind {
    pub group: String,
    pub name: String,
}

/// The kinds that the analysis knows by name, and those that the catalog describes.
pub fn wanted(settings: &Settings) -> BTreeSet<Kind> {
    let known =
        TABLE.iter().filter(|row| row.scan.is_some()).map(|row| Kind::new(row.kind.0, row.kind.1));
    known
        .chain(settings.custom_kinds().iter().map(|(group, name)| Kind::new(group, name)))
        .collect()
}

impl Kind {
    pub fn new(group: &str, name: &str) -> Self {
        Self { group: group.into(), name: name.into() }
    }

    fn key(&self) -> (&str, &str) {
        (&self.group, &self.name)
    }

    pub fn detail(&self) -> Detail {
        kinds::row(self.key()).and_then(|row| row.scan).unwrap_or(Detail::Full)
    }

    /// What the API server is to leave out.
    pub fn field_selector(&self) -> Option<&'static str> {
        match self.key() {
            kinds::POD => Some("status.phase!=Succeeded"),
            kinds::EVENT => Some("type=Warning"),
            _ => None,
        }
    }

    /// A ready replica says nothing that its workload does not.
    pub fn is_telling(&self, object: &Value) -> bool {
        let is_ready = || {
            object
                .items("status.conditions")
                .iter()
                .any(|one| one["type"] == "Ready" && one["status"] == "True")
        };
        let is_replica = || {
            object
                .items("metadata.ownerReferences")
                .iter()
                .any(|owner| owner["apiVersion"] == "apps/v1")
        };
        self.key() != kinds::POD
            || !is_ready()
            || !is_replica()
            || !object.at("metadata.deletionTimestamp").is_null()
    }

    /// Drops the large fields that no rule reads.
    pub fn trim(&self, object: &mut Value) {
        match self.key() {
            kinds::NODE => api::remove(object, "/status", "images"),
            kinds::CRD => {
                let versions = object.pointer_mut("/spec/versions").and_then(Value::as_array_mut);
                versions
                    .into_iter()
                    .flatten()
                    .for_each(|version| api::remove(version, "", "schema"));
            }
            _ => {}
        }
    }
}

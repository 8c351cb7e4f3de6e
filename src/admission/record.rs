//! The record that Helm keeps of a release, in a Secret.

use crate::{Chart, Object};

pub(crate) struct Record {
    pub name: String,
    pub namespace: String,
    /// `info.status`, such as `pending-install`.
    pub status: String,
    /// The manifest and the hooks.
    pub objects: Vec<Object>,
    pub chart: Option<Chart>,
    pub chart_name: String,
    /// The chart's values under those that the user gave.
    pub values: serde_json::Value,
}

/// An error says what is wrong, in words that quote nothing from the record.
pub(crate) fn read(_secret: &Object) -> Result<Record, &'static str> {
    Err("the release record cannot be read")
}

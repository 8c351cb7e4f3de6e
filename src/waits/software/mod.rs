//! Waits that manifests do not show, and that the catalog or an annotation supplies.

pub(crate) mod annotations;
pub(super) mod release;
pub(super) mod resources;
pub(super) mod workload;

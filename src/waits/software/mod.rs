//! Waits that manifests do not show, and that the catalog or an annotation supplies.

pub(crate) mod annotations;
mod quorum;
pub(super) mod release;
pub(super) mod resources;
pub(super) mod sidecars;
pub(super) mod workload;

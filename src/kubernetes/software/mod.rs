//! Waits that manifests do not show, and that the catalog or an annotation supplies.

pub(crate) mod annotations;
mod chart;
pub(crate) mod packages;
mod proxy;
mod quorum;
pub(crate) mod release;
pub(crate) mod resources;
pub(crate) mod sidecars;
pub(crate) mod suppliers;
pub(crate) mod workload;

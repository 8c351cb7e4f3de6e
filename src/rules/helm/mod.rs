//! The rules for what only Helm does.

pub(super) mod deleted_hook;
pub(super) mod self_lookup;

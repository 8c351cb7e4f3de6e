//! The rules for what only Terraform does.

pub(super) mod peer_ordering;

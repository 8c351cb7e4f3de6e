//! How to cut a wait that Terraform makes.

use super::knot::Link;
use super::remedies::Remedy;
use crate::waits::Model;

/// A remedy and its rank, for any link that starts at, ends at or was written in one of Terraform's blocks.
pub(super) fn cut(_model: &Model<'_>, _link: &Link<'_>) -> Option<(u8, Remedy)> {
    None
}

//! `self-lookup`.

use super::verdict::Draft;
use crate::waits::Model;

pub(super) fn check(_model: &Model<'_>) -> Vec<Draft> {
    Vec::new()
}

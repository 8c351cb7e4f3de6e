//! `peer-ordering`.

use super::knot::Knot;
use super::verdict::Verdict;

pub(super) fn explain(_knot: &Knot<'_>) -> Option<Verdict> {
    None
}

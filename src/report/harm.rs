//! What a fix costs.

/// What a fix costs, least first. Fixes are offered in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Harm {
    /// It corrects a slip, or adds a retry.
    Slight,
    /// The same things are installed, in another order.
    Reorders,
    /// Something runs differently from then on.
    Alters,
    /// Objects move to another installer, chart or module.
    Restructures,
    /// Something that was asked for is switched off, or no longer demanded.
    Withholds,
    /// It hides failures, lifts a guard or destroys something.
    Hazards,
}

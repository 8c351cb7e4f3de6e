//! Text in, values out. Nothing here knows a wait or a rule.

pub(crate) mod chart;
#[cfg(feature = "terraform")]
pub(crate) mod hcl;
pub(crate) mod shell;

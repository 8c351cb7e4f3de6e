//! One module for each subcommand.

pub mod admit;
pub mod check;
pub mod explain;

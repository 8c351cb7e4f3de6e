//! One module for each subcommand.

pub mod admit;
pub mod catalog;
pub mod check;
mod cluster;
pub mod completions;
pub mod explain;
pub mod graph;
pub mod request;
pub mod scan;
pub mod serve;
pub mod timing;
pub mod why;

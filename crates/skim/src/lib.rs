//! Reads megabytes of JSON and YAML just far enough to choose the little that is worth parsing.
//!
//! It knows no tool: the table of kinds says which fields to read.
//! It is a crate of its own so that a policy module can have these loops compiled for speed and all the rest for size.
//! Only `waitknot::admission` uses it, and it may change in any release.

#![doc(hidden)]

pub mod bulk;
mod graph;
mod idle;
mod json;
mod kind;
mod software;
mod summary;

pub use graph::{Direction, Name, Point, RoughGraph, applied, name_of, ready};
pub use idle::is_idle;
pub use json::items_of;
pub use kind::Kind;
pub use software::Software;
pub use summary::{Key, Link, Summary};

type Hasher = foldhash::fast::FixedState;

/// Whether an annotation of this name says what its object needs or provides.
fn declares_waits(annotation: &[u8]) -> bool {
    matches!(annotation, b"waitknot.dev/needs" | b"waitknot.dev/provides")
}

//! Reads megabytes of JSON and YAML just far enough to choose the little that is worth parsing.
//!
//! It is a crate of its own so that a policy module can have these loops compiled for speed and all the rest for size.
//! Only `waitknot::admission` uses it, and it may change in any release.

#![doc(hidden)]

pub mod bulk;
mod card;
mod idle;
mod json;
mod sketch;
mod software;

pub use card::{Card, Key, Kind, Note};
pub use idle::is_idle;
pub use json::items_of;
pub use sketch::{Direction, Name, Point, Sketch, applied, name_of, ready};
pub use software::Software;

type Hasher = foldhash::fast::FixedState;

/// Whether an annotation of this name says what its object needs or provides.
fn declares_waits(annotation: &[u8]) -> bool {
    matches!(annotation, b"waitknot.dev/needs" | b"waitknot.dev/provides")
}

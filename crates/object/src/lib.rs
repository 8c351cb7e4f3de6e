//! Kubernetes objects, the fields of them that waitknot reads, and where they were written.

mod body;
mod document;
mod doubled;
mod error;
mod field;
mod id;
pub mod json;
pub mod kinds;
mod lines;
mod object;
mod packed;
#[cfg(not(target_arch = "wasm32"))]
mod pieces;
pub mod pod;
mod read;
mod scalar;
pub mod selector;
mod syntax;
mod tokens;

pub use doubled::DoubledKey;
pub use error::{Error, without_place};
pub use field::{FieldPath, Location};
pub use id::Id;
pub use json::Json;
pub use object::Object;
pub use read::{read_objects, read_rendered, read_values};

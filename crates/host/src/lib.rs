//! Runs a waPC policy module under wasmtime as Kubewarden does.
//!
//! A [`Policy`] is compiled once and instantiated afresh for every request. Its Kubernetes host calls go to
//! [`Callbacks`], which checks the [`Grants`] and reads a [`Store`]. Native code can use the same `Callbacks`, so both
//! see the same cluster.

mod callbacks;
mod error;
mod field_mask;
mod memory_store;
pub mod metadata;
mod policy;
mod selector;
mod store;
mod wapc;

pub use callbacks::{Callbacks, Grants};
pub use error::Error;
pub use field_mask::FieldMask;
pub use memory_store::{Fault, MemoryStore};
pub use policy::{Compilation, Options, Policy, Response};
pub use store::{Access, GetQuery, ListQuery, Store, StoreError};

//! `waitknot serve`: alone, against a real API server, and behind the real Gatekeeper.

mod cache;
mod capacity;
mod fixture;
pub(crate) mod gatekeeper;
mod load;
mod server;
mod shim;
mod stale;

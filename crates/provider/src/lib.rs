//! Gatekeeper's external-data provider.
//!
//! `server` accepts connections, `routes` reads Gatekeeper's requests, and `judge` runs the module on each review.
//! The module reads a `view` of the `cache`, which a `watch` for each kind keeps current.

mod body;
mod cache;
mod connections;
mod judge;
mod listener;
mod metrics;
mod routes;
mod server;
mod tls;
mod verdict;
mod view;
mod watch;

use std::io::Write;

pub use cache::Cache;
pub use judge::{Judge, Names};
pub use listener::Listeners;
pub use metrics::Metrics;
pub use server::serve;
pub use tls::{Tls, TlsFiles};

/// Writes a line to standard error.
///
/// A review may hold a Secret, so nothing from a request, and no error text that could quote one, is ever passed here.
pub fn log(level: &str, message: &str) {
    // With nowhere to log to, the server still has to answer.
    let _ = writeln!(std::io::stderr(), "{level}: {}", waitknot::text::plain(message));
}

//! Gatekeeper's external-data provider.
//!
//! `server` accepts connections, `routes` reads Gatekeeper's requests, and `judge` runs the module on each review.
//! The module's host calls go to `cache`, which a `watch` for each kind keeps current.

mod cache;
mod judge;
mod metrics;
mod routes;
mod server;
mod tls;
mod watch;

use std::io::Write;

pub use cache::Cache;
pub use judge::Judge;
pub use metrics::Metrics;
pub use server::{Listeners, serve};
pub use tls::{Tls, TlsFiles};

/// A review may hold a Secret, so nothing from a request, and no error text that could quote one, is ever passed here.
fn log(level: &str, message: &str) {
    // With nowhere to log to, the server still has to answer.
    let _ = writeln!(std::io::stderr(), "{level}: {}", waitknot::text::plain(message));
}

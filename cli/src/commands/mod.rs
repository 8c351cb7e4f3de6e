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

/// Adds the name that `given` may be a slip for.
fn with_near_name(
    message: String,
    given: &str,
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> String {
    match waitknot::text::nearest(given, names) {
        Some(near) => format!("{message}; did you mean {}?", near.as_ref()),
        None => message,
    }
}

//! The analysis through its public interface. Each quiet input sits beside the loud one that it differs from.

mod admission;
mod argocd;
mod flux;
mod helm;
mod input;
mod kubernetes;
mod operations;
mod properties;
mod support;
mod why;

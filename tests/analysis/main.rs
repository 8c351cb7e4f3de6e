//! The analysis through its public interface. Each quiet input sits beside the loud one that it differs from.

mod admission;
mod argocd;
mod fixes;
mod flux;
mod fuzzed;
mod helm;
mod input;
mod kubernetes;
mod layout;
mod limits;
mod operations;
mod pictures;
mod properties;
mod status;
mod support;
mod why;

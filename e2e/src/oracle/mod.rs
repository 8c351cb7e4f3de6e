//! A real cluster with running pods, and the real installers, as the judge of what converges and what sticks.
//!
//! Installs run side by side, each in namespaces of its own. A round of them gets a new cluster.

pub mod cases;
mod controllers;
pub mod generator;
mod install;
mod isolation;
mod node;
mod rewrite;
mod round;
mod sources;
mod stand_in;
mod trial;
mod volumes;
mod watch;

pub use controllers::{Controllers, Needs};
pub use isolation::{can_run_pods, in_isolation, isolated_test};
pub use node::{Dns, Node};
pub use round::{judge, run_round};
pub use sources::Sources;
pub use trial::{Outcome, Trial};

fn file(name: &str) -> std::path::PathBuf {
    crate::repository().join("e2e/oracle").join(name)
}

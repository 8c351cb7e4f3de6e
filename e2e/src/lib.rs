//! What end-to-end tests share: the built files, acceptance cases, and real servers on loopback.

mod built;
pub mod cases;
mod certificate;
pub mod chart;
mod cluster;
pub mod manual;
pub mod measure;
mod network;
pub mod oracle;
mod process;
mod programs;
mod registry;
pub mod releases;
mod skips;
mod webhook;

pub use built::{built, modules, repository, shared};
pub use certificate::Certificate;
pub use cluster::{Cluster, ClusterOptions};
pub use network::{free_port, isolated};
pub use process::{Server, run, run_with_input, wait_until};
pub use programs::{find_program, has_programs, program};
pub use registry::Registry;
pub use skips::skip;
pub use webhook::Webhook;

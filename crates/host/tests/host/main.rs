//! The host, against tiny hand-written modules and an in-memory cluster.

mod callbacks;
mod modules;

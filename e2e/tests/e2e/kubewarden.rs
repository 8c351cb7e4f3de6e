//! The modules under Kubewarden's own programs, where those are installed.

mod kwctl;
mod policy_server;
mod server;
mod slow_list;

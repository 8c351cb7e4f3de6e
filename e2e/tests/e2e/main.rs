//! Tests of what `make build` leaves in `dist/`. They are one program because linking wasmtime is slow.

mod bombs;
mod cases;
mod charts;
mod command_line;
mod connections;
mod fixes;
mod formats;
mod graph;
mod harness;
mod helm_gate;
mod input;
mod kubewarden;
mod leaks;
mod limits;
mod module;
mod packaging;
mod pages;
mod provider;
mod repositories;
mod scan;
mod skips;
mod snapshots;
mod terraform;
mod unread;
mod web;
mod webhook_oracle;

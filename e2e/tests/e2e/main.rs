//! Tests of what `make build` leaves in `dist/`. They are one program because linking wasmtime is slow.

mod cases;
mod charts;
mod command_line;
mod fixes;
mod formats;
mod graph;
mod harness;
mod helm_gate;
mod input;
mod kubewarden;
mod limits;
mod module;
mod packaging;
mod pages;
mod provider;
mod repositories;
mod scan;
mod terraform;
mod web;
mod webhook_oracle;

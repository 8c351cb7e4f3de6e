//! Tests of what `make build` leaves in `dist/`. They are one program because linking wasmtime is slow.

mod cases;
mod charts;
mod command_line;
mod harness;
mod helm_gate;
mod kubewarden;
mod module;
mod packaging;
mod pages;
mod provider;
mod repositories;
mod scan;
mod terraform;
mod webhook_oracle;

//! Tests of what `make build` leaves in `dist/`. They are one program because linking wasmtime is slow.

mod cases;
mod charts;
mod harness;
mod helm_gate;
mod kubewarden;
mod module;
mod packaging;
mod provider;
mod repositories;
mod scan;
mod terraform;

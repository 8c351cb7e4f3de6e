//! Tests of what `make build` leaves in `dist/`. They are one program because linking wasmtime is slow.

mod cases;
mod harness;
mod module;

//! Terraform modules, through the preflight policy and through what takes their secrets out.

#![no_main]

use waitknot_fuzz::{catch_stack_overflows, files, preflight};

libfuzzer_sys::fuzz_target!(init: catch_stack_overflows(), |input: &[u8]| {
    let files = files(input, "main.tf");
    preflight(&files);
    drop(waitknot::preflight::request(files));
});

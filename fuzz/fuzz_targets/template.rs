//! A chart's templates and values, through the preflight policy.

#![no_main]

use waitknot_fuzz::{catch_stack_overflows, files, preflight};

libfuzzer_sys::fuzz_target!(init: catch_stack_overflows(), |input: &[u8]| {
    let mut files = files(input, "templates/first.yaml");
    files.entry("Chart.yaml".into()).or_insert("{name: shop, version: 1.2.3}".into());
    preflight(&files);
});

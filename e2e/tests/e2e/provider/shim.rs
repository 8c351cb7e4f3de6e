//! The Rego shim under opa, with `external_data` mocked.

use std::fs;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use waitknot_e2e::{has_programs, program, repository, run};

#[test]
fn the_shim_passes_its_tests_under_opa() -> Result<()> {
    if !has_programs(&["opa"]) {
        return Ok(());
    }
    let mut capabilities: Value =
        serde_json::from_str(&run(program("opa")?.args(["capabilities", "--current"]))?)?;
    let signature =
        json!({"type": "function", "args": [{"type": "any"}], "result": {"type": "any"}});
    let builtins = capabilities["builtins"].as_array_mut().context("opa lists no built-ins")?;
    builtins.push(json!({"name": "external_data", "decl": signature}));
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("capabilities.json");
    fs::write(&file, capabilities.to_string())?;

    let shim = repository().join("policies/gatekeeper");
    run(program("opa")?.args(["check", "--strict", "--capabilities"]).args([&file, &shim]))?;
    run(program("opa")?.args(["fmt", "--fail", "--list"]).arg(&shim))?;
    let tested = program("opa")?.args(["test", "--capabilities"]).args([&file, &shim]).output()?;
    let report = String::from_utf8_lossy(&tested.stdout);
    assert!(tested.status.success() && report.starts_with("PASS"), "{report}");
    Ok(())
}

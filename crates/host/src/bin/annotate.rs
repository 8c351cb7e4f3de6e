//! Embeds a `metadata.yml` in a policy module, so that building and pushing one needs no kwctl.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use waitknot_host::metadata::Metadata;

fn main() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let outcome = match arguments.as_slice() {
        [module, metadata, output] => annotate(module.as_ref(), metadata.as_ref(), output.as_ref()),
        [flag, module] if flag == "--for-oras" => print_for_oras(module.as_ref()),
        _ => {
            Err("usage: annotate MODULE METADATA OUTPUT, or annotate --for-oras MODULE".to_owned())
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::from(2)
        }
    }
}

fn annotate(module: &Path, metadata: &Path, output: &Path) -> Result<(), String> {
    let wasm = fs::read(module).map_err(about(module))?;
    let yaml = fs::read_to_string(metadata).map_err(about(metadata))?;
    let annotated =
        Metadata::from_yaml(&yaml).map_err(about(metadata))?.embed(&wasm).map_err(about(module))?;
    fs::write(output, annotated).map_err(about(output))
}

/// Prints an annotated module's annotations as `oras push --annotation-file` reads them.
fn print_for_oras(module: &Path) -> Result<(), String> {
    let wasm = fs::read(module).map_err(about(module))?;
    let metadata = Metadata::from_module(&wasm).map_err(about(module))?;
    let metadata = metadata.ok_or("it is not annotated").map_err(about(module))?;
    println!("{}", serde_json::json!({"$manifest": metadata.oci_annotations()}));
    Ok(())
}

fn about<E: Display>(path: &Path) -> impl Fn(E) -> String {
    move |error| format!("{}: {error}", path.display())
}

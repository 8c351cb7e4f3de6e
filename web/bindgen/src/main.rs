//! `waitknot-bindgen MODULE FOLDER` writes waitknot.js and waitknot_bg.wasm for a browser.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [module, folder] = &arguments[..] else { bail!("usage: waitknot-bindgen MODULE FOLDER") };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name("waitknot").remove_name_section(true);
    bindgen.web(true)?.omit_default_module_path(false).generate(folder)
}

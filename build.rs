//! Turns the catalog's YAML into one JSON list: a policy is a fresh instance per request, and parses it every time.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const ENTRIES: &str = "src/catalog/entries";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={ENTRIES}");
    let mut files = fs::read_dir(ENTRIES)?
        .map(|entry| entry.map(|e| e.path()))
        .collect::<Result<Vec<_>, _>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "yaml"));
    files.sort();

    let mut entries: Vec<serde_json::Value> = Vec::new();
    for file in files {
        let parsed: Vec<_> = serde_saphyr::from_str(&fs::read_to_string(&file)?)
            .map_err(|error| format!("{}: {error}", file.display()))?;
        entries.extend(parsed);
    }
    fs::write(
        Path::new(&env::var("OUT_DIR")?).join("catalog.json"),
        serde_json::to_vec(&entries)?,
    )?;
    Ok(())
}

//! Turns the catalog's YAML into JSON: a policy is a fresh instance per request, and parses what it needs every time.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use serde_json::Value;

fn main() -> Result<(), Box<dyn Error>> {
    let out = env::var("OUT_DIR")?;
    let written = serde_json::to_vec(&entries("src/catalog/entries")?)?;
    fs::write(Path::new(&out).join("catalog.json"), written)?;

    let mut learned = entries("src/catalog/learned")?;
    learned.sort_by_key(|entry| entry["name"].as_str().map(str::to_owned));
    let mut rows = String::from("[");
    for entry in learned {
        let crds = entry["crds"].as_array().into_iter().flatten();
        let groups: Vec<&str> = crds.filter_map(|crds| crds["group"].as_str()).collect();
        let has_waits = entry["components"].is_array() || entry["secrets"].is_array();
        let (chart, json) = (&entry["name"], entry.to_string());
        writeln!(
            rows,
            "Row {{ chart: {chart}, groups: &{groups:?}, has_waits: {has_waits}, json: {json:?} }},"
        )?;
    }
    fs::write(Path::new(&out).join("learned.rs"), rows + "]")?;
    Ok(())
}

fn entries(folder: &str) -> Result<Vec<Value>, Box<dyn Error>> {
    println!("cargo::rerun-if-changed={folder}");
    let mut files = fs::read_dir(folder)?
        .map(|entry| entry.map(|e| e.path()))
        .collect::<Result<Vec<_>, _>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "yaml"));
    files.sort();
    let mut entries = Vec::new();
    for file in files {
        let parsed: Vec<Value> = serde_saphyr::from_str(&fs::read_to_string(&file)?)
            .map_err(|error| format!("{}: {error}", file.display()))?;
        entries.extend(parsed);
    }
    Ok(entries)
}

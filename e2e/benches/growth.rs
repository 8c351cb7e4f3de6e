//! How each command's CPU time grows with ten times the input, on shapes that invite more than that.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use waitknot_e2e::built;
use waitknot_e2e::measure::{Cost, verdict};
use waitknot_e2e::releases::release;

const MOST_GROWTH: f64 = 13.0;
const ROUNDS: usize = 2;

/// The files of an input of this size.
type Shape = fn(usize) -> Vec<(String, String)>;

const WORK: [(&str, Shape, usize, &str); 11] = [
    ("root modules", modules, 200, "check"),
    ("templates that look up", lookups, 10, "check"),
    ("absent dependencies of one release", absent, 50, "check --diff --fail-on=warning"),
    ("knots of the same names", namesakes, 500, "why hr/r0 all.yaml"),
    ("knots of the same names", namesakes, 500, "check all.yaml"),
    ("releases in a chain", chain, 2000, "check all.yaml"),
    ("releases in a chain", chain, 2000, "why hr/r0 all.yaml"),
    ("releases in a chain", chain, 2000, "graph all.yaml"),
    ("releases in a chain", chain, 2000, "timing all.yaml"),
    ("releases in a chain", chain, 2000, "request ."),
    ("releases in a chain", chain, 200, "admit all.yaml"),
];

fn modules(size: usize) -> Vec<(String, String)> {
    let module =
        "resource \"kubernetes_namespace_v1\" \"own\" {\n  metadata { name = \"shop\" }\n}\n";
    let files = |at| {
        [(format!("{at}/main.tf"), module.into()), (format!("{at}/values.yaml"), "a: 1".into())]
    };
    (0..size).flat_map(files).collect()
}

fn lookups(size: usize) -> Vec<(String, String)> {
    let object =
        |kind: &str, at| format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: s{at}}}\n");
    let files = |at| {
        let address = format!(
            r#"data: {{ip: {{{{ (lookup "v1" "Service" "default" "s{at}").spec.clusterIP }}}} }}"#
        );
        [
            (format!("templates/service-{at}.yaml"), object("Service", at)),
            (format!("templates/address-{at}.yaml"), object("ConfigMap", at) + &address),
        ]
    };
    let chart = ("Chart.yaml".into(), "{apiVersion: v2, name: shop, version: 1.0.0}".into());
    (0..size).flat_map(files).chain([chart]).collect()
}

fn absent(size: usize) -> Vec<(String, String)> {
    let names: Vec<String> = (0..size).map(|at| format!("gone{at}")).collect();
    stream([release("r0", &Vec::from_iter(names.iter().map(String::as_str)))])
}

fn namesakes(size: usize) -> Vec<(String, String)> {
    stream((0..size).map(|at| {
        let mut release = release(&format!("r{}", at % 2), &[&format!("r{}", 1 - at % 2)]);
        release["metadata"]["namespace"] = format!("n{}", at / 2).into();
        release
    }))
}

/// Each depends on the next, and the last two on each other.
fn chain(size: usize) -> Vec<(String, String)> {
    let next = |at: usize| if at + 1 < size { at + 1 } else { at - 1 };
    stream((0..size).map(|at| release(&format!("r{at}"), &[&format!("r{}", next(at))])))
}

fn stream(objects: impl IntoIterator<Item = Value>) -> Vec<(String, String)> {
    vec![(
        "all.yaml".into(),
        objects.into_iter().map(|object| format!("---\n{object}\n")).collect(),
    )]
}

fn cpu(files: &[(String, String)], command: &str) -> Result<f64> {
    let (folder, mut best) = (tempfile::tempdir()?, Cost::WORST);
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        fs::write(path, text)?;
    }
    for _ in 0..ROUNDS {
        let (arguments, home) = (Vec::from_iter(command.split(' ')), tempfile::tempdir()?);
        best = best.best(Cost::of(&built("waitknot")?, &arguments, folder.path(), home.path())?);
    }
    Ok(best.cpu)
}

fn main() -> Result<()> {
    println!("\nCPU time for ten times the input, the best of {ROUNDS} runs");
    for (name, shape, size, command) in WORK {
        let (few, many) = (cpu(&shape(size), command)?, cpu(&shape(10 * size), command)?);
        let (growth, input) = (many / few, format!("{size} {name}"));
        println!(
            "  {command:32}{input:40}{few:5.2} s{many:6.2} s{growth:6.1} times{}",
            verdict(growth <= MOST_GROWTH)
        );
    }
    Ok(())
}

//! `waitknot check` on 100,000 objects, beside the baseline and beside 10,000.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use waitknot_e2e::measure::{Cost, programs, verdict};
use waitknot_e2e::releases::fleet;

const SIZES: [usize; 2] = [10_000, 100_000];
const ROUNDS: usize = 2;
const MOST_GROWTH: f64 = 13.0;
const MOST_OF_BASELINE: f64 = 1.0 / 3.0;
const MOST_MIB: u64 = 400;

/// Writes the objects below a folder, as the path `input`.
type Layout = fn(&Path, &[Value]) -> Result<()>;
const LAYOUTS: [(&str, Layout); 3] =
    [("one YAML file", stream), ("one JSON List", list), ("a folder", folder)];

fn stream(scratch: &Path, objects: &[Value]) -> Result<()> {
    Ok(fs::write(scratch.join("input"), documents(objects)?)?)
}

fn list(scratch: &Path, objects: &[Value]) -> Result<()> {
    Ok(fs::write(
        scratch.join("input"),
        json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string(),
    )?)
}

/// A file for each release, with its workloads.
fn folder(scratch: &Path, objects: &[Value]) -> Result<()> {
    fs::create_dir(scratch.join("input"))?;
    for (number, group) in objects.chunk_by(|_, next| next["kind"] != "HelmRelease").enumerate() {
        fs::write(scratch.join(format!("input/{number}.yaml")), documents(group)?)?;
    }
    Ok(())
}

fn documents(objects: &[Value]) -> Result<String> {
    let mut text = String::new();
    for object in objects {
        text += "---";
        block(&mut text, object, 0)?;
    }
    Ok(text)
}

/// YAML in block style, which is what people and kubectl write.
fn block(text: &mut String, value: &Value, indent: usize) -> std::fmt::Result {
    let entries: Vec<(String, &Value)> = match value {
        Value::Object(fields) => {
            fields.iter().map(|(key, inner)| (format!("{key}:"), inner)).collect()
        }
        Value::Array(items) => items.iter().map(|item| ("-".to_owned(), item)).collect(),
        _ => Vec::new(),
    };
    if entries.is_empty() {
        return writeln!(text, " {value}");
    }
    text.push('\n');
    entries.into_iter().try_for_each(|(start, inner)| {
        write!(text, "{:indent$}{start}", "")?;
        block(text, inner, indent + 2)
    })
}

fn check(waitknot: &Path, scratch: &Path, size: usize) -> Result<Cost> {
    let cost = Cost::of(waitknot, &["check", "--format=json", "input"], scratch, scratch)?;
    let report: Value = serde_json::from_slice(&fs::read(scratch.join("report"))?)
        .context("check printed no report")?;
    let is_of_all = report["coverage"]["objects"] == size;
    ensure!(is_of_all && report["findings"] == json!([]), "a wrong report for {size}");
    Ok(cost)
}

fn main() -> Result<()> {
    let objects: Vec<Value> = fleet(SIZES[1]).take(SIZES[1]).collect();
    let [baseline, ours] = programs()?;
    println!("\ncheck on {} objects, the best of {ROUNDS} runs", SIZES[1]);
    for (name, write) in LAYOUTS {
        let scratches = [tempfile::tempdir()?, tempfile::tempdir()?];
        scratches
            .iter()
            .zip(SIZES)
            .try_for_each(|(scratch, size)| write(scratch.path(), &objects[..size]))?;
        let mut costs = [Cost::WORST; 3];
        // They take turns, so that a busy moment falls on all.
        for _ in 0..ROUNDS {
            for (cost, (program, at)) in
                costs.iter_mut().zip([(&baseline, 1), (&ours, 1), (&ours, 0)])
            {
                *cost = cost.best(check(program, scratches[at].path(), SIZES[at])?);
            }
        }
        let [before, now, tenth] = costs;
        let (share, growth) = (now.wall / before.wall, now.wall / tenth.wall);
        println!("  {name}");
        println!(
            "    {:.1} s against {:.1} s: {share:.2}{}",
            now.wall,
            before.wall,
            verdict(share <= MOST_OF_BASELINE)
        );
        println!("    {} MiB against {} MiB{}", now.mib, before.mib, verdict(now.mib < MOST_MIB));
        println!("    {growth:.1} times what a tenth takes{}", verdict(growth <= MOST_GROWTH));
    }
    Ok(())
}

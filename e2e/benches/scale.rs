//! How `waitknot check` grows from 10,000 objects to 100,000, in time and in memory.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use waitknot_e2e::built;
use waitknot_e2e::releases::fleet;

const SIZES: [usize; 2] = [10_000, 100_000];
const ROUNDS: usize = 3;
const MOST_RATIO: f64 = 12.0;
const MOST_MIB: u64 = 1024;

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

/// The time of one check, and the most memory in KiB that Linux saw it hold.
fn check(scratch: &Path, size: usize) -> Result<(Duration, u64)> {
    let report = scratch.join("report.json");
    let mut command = Command::new(built("waitknot")?);
    command
        .args(["check", "--format=json"])
        .arg(scratch.join("input"))
        .stdout(fs::File::create(&report)?);
    let (start, mut peak) = (Instant::now(), 0);
    let mut child = command.spawn()?;
    while child.try_wait()?.is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let mark = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok());
        peak = mark.unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(5));
    }
    let took = start.elapsed();
    let report: Value =
        serde_json::from_slice(&fs::read(report)?).context("check printed no report")?;
    ensure!(
        report["coverage"]["objects"] == size && report["findings"] == json!([]),
        "a wrong report for {size}"
    );
    Ok((took, peak))
}

fn main() -> Result<()> {
    let objects: Vec<Value> = fleet(SIZES[1]).take(SIZES[1]).collect();
    println!(
        "waitknot check, the best of {ROUNDS} runs; the targets are {MOST_RATIO} times and {MOST_MIB} MiB"
    );
    for (name, write) in LAYOUTS {
        let scratches = [tempfile::tempdir()?, tempfile::tempdir()?];
        scratches
            .iter()
            .zip(SIZES)
            .try_for_each(|(scratch, size)| write(scratch.path(), &objects[..size]))?;
        let (mut times, mut peak) = ([f64::MAX; 2], 0);
        // The sizes take turns, so that a busy moment falls on both.
        for at in (0..ROUNDS).flat_map(|_| 0..SIZES.len()) {
            let (took, held) = check(scratches[at].path(), SIZES[at])?;
            (times[at], peak) = (times[at].min(took.as_secs_f64()), peak.max(held >> 10));
        }
        let ([few, many], ratio) = (SIZES, times[1] / times[0]);
        let memory = if peak == 0 {
            "memory not measured".to_owned()
        } else {
            format!("{peak} MiB at the peak")
        };
        let verdict =
            if ratio <= MOST_RATIO && peak < MOST_MIB { "" } else { " (misses a target)" };
        println!(
            "{name}: {few} objects {:.2} s, {many} objects {:.2} s, {ratio:.1} times, {memory}{verdict}",
            times[0], times[1]
        );
    }
    Ok(())
}

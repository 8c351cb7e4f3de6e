//! `waitknot check` on real repositories, beside the baseline: with an empty cache, and after one file has changed.
//!
//! `WAITKNOT_BENCH_REPOSITORIES` lists their checkouts, as `PATH` lists folders.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use waitknot_e2e::measure::{Cost, programs};
use waitknot_e2e::{run, skip};

const REPOSITORIES: &str = "WAITKNOT_BENCH_REPOSITORIES";
const ROUNDS: usize = 5;
/// No further round is started once the baseline has taken this long.
const PATIENCE_SECONDS: f64 = 25.0;

fn main() -> Result<()> {
    let Some(repositories) = env::var_os(REPOSITORIES) else {
        skip(&format!("{REPOSITORIES} is not set"));
        return Ok(());
    };
    env::split_paths(&repositories).try_for_each(|repository| compare(&repository))
}

fn compare(repository: &Path) -> Result<()> {
    let ([baseline, ours], copy) = (programs()?, tempfile::tempdir()?);
    run(Command::new("cp").arg("-R").arg(repository.join(".")).arg(copy.path()))?;
    let ([mut before, mut cold, mut warm], mut rounds, mut spent) = ([Cost::WORST; 3], 0, 0.0);
    while rounds < ROUNDS && spent < PATIENCE_SECONDS {
        let home = tempfile::tempdir()?;
        let check = |program| Cost::of(program, &["check", "."], copy.path(), home.path());
        let cost = check(&baseline)?;
        (before, cold) = (before.best(cost), cold.best(check(&ours)?));
        change_a_release(copy.path())?;
        (warm, rounds, spent) = (warm.best(check(&ours)?), rounds + 1, spent + cost.wall);
    }
    println!("\ncheck on {}, the best of {rounds} runs", repository.display());
    for (name, cost) in [("the baseline", before), ("cold", cold), ("after a change", warm)] {
        let Cost { wall, cpu, .. } = cost;
        println!(
            "  {name:16}{wall:6.2} s ({:.2}){cpu:8.2} s of CPU ({:.2})",
            wall / before.wall,
            cpu / before.cpu
        );
    }
    Ok(())
}

/// Lengthens the interval of the first HelmRelease that has one.
fn change_a_release(repository: &Path) -> Result<()> {
    const FIELD: &str = "\n  interval: ";
    let files = walkdir::WalkDir::new(repository).sort_by_file_name().into_iter().flatten();
    let (text, file) = files
        .filter_map(|file| Some((fs::read_to_string(file.path()).ok()?, file.into_path())))
        .find(|(text, _)| text.contains("\nkind: HelmRelease\n") && text.contains(FIELD))
        .context("there is no HelmRelease to change")?;
    Ok(fs::write(file, text.replacen(FIELD, &format!("{FIELD}1"), 1))?)
}

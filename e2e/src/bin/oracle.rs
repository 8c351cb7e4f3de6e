//! `make oracle`: compares waitknot with a real cluster. See docs/oracle.md.

use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use waitknot_e2e::oracle::{self, Outcome, Trial, cases, generator};
use waitknot_e2e::repository;
use waitknot_object::Json;

const USAGE: &str =
    "usage: oracle cases VERSIONS | oracle generated FIRST-SEED COUNT FIXES [TOOL...]";

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let agrees = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["round", file] => {
            let trials: Vec<Trial> = serde_json::from_slice(&fs::read(file)?)?;
            println!("{}", serde_json::to_string(&oracle::run_round(&trials)?)?);
            true
        }
        ["cases", versions] => run_cases(versions)?,
        ["generated", first, count, fixes, ref tools @ ..] => {
            let seeds = first.parse()?..first.parse::<u64>()? + count.parse::<u64>()?;
            run_generated(
                if tools.is_empty() { &generator::TOOLS } else { tools },
                seeds,
                fixes.parse()?,
            )?
        }
        _ => bail!(USAGE),
    };
    Ok(if agrees { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run_cases(versions: &str) -> Result<bool> {
    let mut rows = cases::rows()?;
    let mut runnable: Vec<&mut cases::Row> =
        rows.iter_mut().filter(|row| row.outcome.is_empty()).collect();
    let trials: Vec<Trial> = runnable.iter().map(|row| row.trial()).collect();
    let outcomes = judge(&trials)?;
    runnable.iter_mut().zip(&outcomes).for_each(|(row, outcome)| row.observe(outcome));
    cases::write_table(&rows, versions)?;
    compare("cases", &trials, &outcomes)
}

/// Of each tool's installs, the first `fixes` that `--fix` rids of their errors are run again with that change.
fn run_generated(tools: &[&str], seeds: Range<u64>, fixes: usize) -> Result<bool> {
    let folder = repository().join("target/oracle");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let (mut trials, mut fixed) = (Vec::new(), Vec::new());
    for tool in tools {
        let wanted = fixed.len() + fixes;
        for seed in seeds.clone() {
            trials.push(generator::generate(tool, seed, &folder)?);
            if fixed.len() < wanted {
                fixed.extend(with_first_fix(tool, seed, &folder.join("fixed"))?);
            }
        }
    }
    let outcomes = judge(&[trials.as_slice(), &fixed].concat())?;
    let (outcomes, after_fixes) = outcomes.split_at(trials.len());
    let (mut agrees, size) = (true, seeds.count());
    for (tool, (trials, outcomes)) in
        tools.iter().zip(trials.chunks(size).zip(outcomes.chunks(size)))
    {
        agrees &= compare(tool, trials, outcomes)?;
    }
    let still_stuck: Vec<_> =
        fixed.iter().zip(after_fixes).filter(|(_, outcome)| outcome.is_stuck()).collect();
    for (trial, outcome) in &still_stuck {
        println!("{}: stuck after its fix: {}", trial.name, outcome.waiting.join(", "));
    }
    println!("fixes: {} of {} converged", fixed.len() - still_stuck.len(), fixed.len());
    Ok(agrees && still_stuck.is_empty())
}

fn with_first_fix(tool: &str, seed: u64, folder: &Path) -> Result<Option<Trial>> {
    let trial = generator::generate(tool, seed, folder)?;
    let is_fixed = severities(&trial, &[])?.0 && severities(&trial, &["--fix"])? == (false, false);
    Ok(is_fixed.then(|| Trial { name: format!("fixed/{}", trial.name), ..trial }))
}

fn judge(trials: &[Trial]) -> Result<Vec<Outcome>> {
    for trial in trials {
        if let Some(missing) = trial.needs()?.missing() {
            bail!("{}: {missing}", trial.name);
        }
    }
    oracle::judge(trials)
}

/// Whether `check` gives an error, and whether it gives a warning.
fn severities(trial: &Trial, flags: &[&str]) -> Result<(bool, bool)> {
    let report = trial.check(flags).with_context(|| trial.name.clone())?;
    let has = |severity: &str| {
        report.items("findings").iter().any(|finding| finding["severity"] == severity)
    };
    Ok((has("error"), has("warning")))
}

/// Prints each disagreement and the totals. It agrees unless an error is false.
fn compare(title: &str, trials: &[Trial], outcomes: &[Outcome]) -> Result<bool> {
    let [
        mut stuck,
        mut errors,
        mut false_errors,
        mut found,
        mut scanned,
        mut explained,
        mut alarms,
    ] = [0; 7];
    for (trial, outcome) in trials.iter().zip(outcomes) {
        let (has_error, has_warning) = severities(trial, &[])?;
        let count = |total: &mut usize, holds: bool| *total += usize::from(holds);
        let say = |is_wrong: bool, what: &str, details: &[String]| {
            if is_wrong {
                println!("{}: {what}: {}", trial.name, details.join(", "));
            }
            is_wrong
        };
        count(&mut errors, has_error);
        if outcome.is_stuck() {
            stuck += 1;
            count(
                &mut found,
                !say(!has_error && !has_warning, "stuck with no finding", &outcome.waiting),
            );
            count(
                &mut scanned,
                !say(outcome.roots.is_empty(), "scan names no root", &outcome.waiting),
            );
            count(
                &mut explained,
                !say(!outcome.is_explained, "why leads to no root", &outcome.waiting),
            );
        } else {
            count(&mut false_errors, say(has_error, "an error, and it converged", &[]));
            let roots = [outcome.early_roots.as_slice(), &outcome.roots].concat();
            count(
                &mut alarms,
                say(!roots.is_empty(), "scan called it stuck, and it converged", &roots),
            );
        }
    }
    println!(
        "{title}: {} installs, {stuck} stuck; {errors} with an error, {false_errors} of them false",
        trials.len()
    );
    println!(
        "  of the stuck: {found} with a finding, {scanned} with a root from scan, {explained} explained by why"
    );
    println!("  of the others: {alarms} that scan called stuck");
    Ok(false_errors == 0)
}

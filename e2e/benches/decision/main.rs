//! What a decision costs, beside modules that do only a part of its work and beside Rego.
//!
//! `WAITKNOT_BENCH_RELEASES=100,1000` chooses the sizes of the cluster, and an argument the requests by name.

mod hosts;
mod record;
mod rego;
mod requests;
mod server;

use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Result, ensure};
use hosts::{Host, OwnHost, Run};
use requests::{Baseline, Case};
use server::RealServer;
use waitknot_e2e::{Cluster, built, has_programs, skip};

/// Each comparison runs for about this long.
const PATIENCE: Duration = Duration::from_secs(4);
const FEWEST_SAMPLES: usize = 11;

fn main() -> Result<()> {
    let sizes = env::var("WAITKNOT_BENCH_RELEASES").unwrap_or_else(|_| "100,1000,10000".into());
    let sizes = sizes.split(',').map(str::parse).collect::<Result<Vec<usize>, _>>()?;
    let filter = env::args().skip(1).find(|argument| !argument.starts_with('-'));
    println!(
        "The admission module is {} bytes.",
        fs::metadata(built("waitknot-admission.wasm")?)?.len()
    );

    let (mut own, secret) = (OwnHost::new()?, record::secret()?);
    let has_server = has_programs(&["policy-server", "flux"]) && has_programs(Cluster::PROGRAMS);
    let mut real = has_server.then(RealServer::new).transpose()?;
    for size in sizes {
        own.grow(size)?;
        let mut cases = requests::cases(size, &secret, &own)?;
        cases.retain(|case| filter.as_ref().is_none_or(|filter| case.name.contains(filter)));
        println!(
            "\n{size} releases, in our host, with {} MiB for each instance",
            hosts::MEMORY >> 20
        );
        let medians =
            cases.iter().map(|case| compare(case, &mut own)).collect::<Result<Vec<_>>>()?;
        if has_programs(&["opa"]) {
            println!("\n{size} releases, beside Rego");
            for (case, ours) in cases.iter().zip(medians).filter(|(case, _)| case.suits_rego) {
                let rego = rego::time(size, case)?;
                let times = rego.div_duration_f64(ours);
                println!(
                    "  {:44}{ours:>9.2?}  {times:5.1} times faster than opa, {rego:.2?}",
                    case.name
                );
            }
        }
        if let Some(real) = &mut real {
            let cases: Vec<&Case> =
                cases.iter().filter(|case| RealServer::can_hold(size, case)).collect();
            real.grow(size)?;
            real.serve(&cases)?;
            println!("\n{size} releases, in policy-server");
            cases.into_iter().try_for_each(|case| compare(case, real).map(drop))?;
        } else {
            skip("the comparisons in policy-server");
        }
    }
    Ok(())
}

/// Prints the median time of the module and of each baseline, which take turns. Returns the module's.
fn compare(case: &Case, host: &mut dyn Host) -> Result<Duration> {
    let modules = [None].into_iter().chain(case.baselines.iter().copied().map(Some));
    let runs: Vec<Run> = modules.map(|baseline| host.prepare(case, baseline)).collect();
    let mut samples = vec![Vec::new(); runs.len()];
    // The first round fills the host's caches.
    let mut started: Option<Instant> = None;
    while started.is_none_or(|started| started.elapsed() < PATIENCE)
        || samples[0].len() < FEWEST_SAMPLES
    {
        for (run, samples) in runs.iter().zip(&mut samples) {
            let start = Instant::now();
            let said = host.ask(run)?;
            samples.extend(started.map(|_| start.elapsed()));
            let expected = if run.baseline.is_none() { case.says } else { "" };
            ensure!(
                said.starts_with(expected) && said.is_empty() == expected.is_empty(),
                "{}: {said:?}",
                case.name
            );
        }
        started.get_or_insert_with(Instant::now);
    }
    let median = |samples: &mut Vec<Duration>| {
        samples.sort();
        samples[samples.len() / 2]
    };
    let medians: Vec<Duration> = samples.iter_mut().map(median).collect();
    print!("  {:44}{:>9.2?}", case.name, medians[0]);
    for (baseline, time) in case.baselines.iter().zip(&medians[1..]) {
        print!(
            "  {:5.2} x {} ({time:.2?})",
            medians[0].div_duration_f64(*time),
            Baseline::title(*baseline)
        );
    }
    if let [Baseline::Decode, Baseline::SameCalls] = case.baselines {
        print!("  {:5.2} x both", medians[0].div_duration_f64(medians[1] + medians[2]));
    }
    println!("  [{} host calls]", case.calls.len());
    Ok(medians[0])
}

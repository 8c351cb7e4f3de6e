//! The `waitknot` command: loads input, calls the library, and renders what it finds.

mod commands;
mod input;
mod options;
mod output;
mod target;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use commands::{
    admit, catalog, check, completions, explain, graph, request, scan, serve, timing, why,
};

const EXIT_STATUS: &str = "Exit status: 0 nothing at the failing level, 1 findings or a denial, 2 bad usage or input that could not be read.";

/// Finds Kubernetes installs that will wait forever, and says which wait to cut
#[derive(Parser)]
#[command(name = "waitknot", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Judge manifests, a chart, a GitOps repository or a Terraform module
    Check(check::Args),
    /// Show what one object waits for, down to the root cause
    Why(why::Args),
    /// Draw who waits for what, as SVG, DOT or Mermaid
    Graph(graph::Args),
    /// Show how long a bootstrap may take, and which dependsOn nothing calls for
    Timing(timing::Args),
    /// Send each object to the admission policy, in order
    Admit(admit::Args),
    /// Judge a live cluster, read-only
    Scan(scan::Args),
    /// Answer Gatekeeper as an external-data provider
    Serve(serve::Args),
    /// Print the preflight policy's request for a folder
    Request(request::Args),
    /// Show what is known of charts without reading them, or learn that from one
    Catalog(catalog::Args),
    /// Show a rule's page, or list the rules
    Explain(explain::Args),
    /// Print the script that completes waitknot's commands and flags in a shell
    Completions(completions::Args),
}

/// How a command that could do its job ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Passed,
    Failed,
}

impl Outcome {
    fn failed_if(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Passed }
    }
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Check(args) => check::run(&args),
        Command::Why(args) => why::run(&args),
        Command::Graph(args) => graph::run(&args),
        Command::Timing(args) => timing::run(&args),
        Command::Admit(args) => admit::run(&args),
        Command::Scan(args) => scan::run(&args),
        Command::Serve(args) => serve::run(&args),
        Command::Request(args) => request::run(&args),
        Command::Catalog(args) => catalog::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Completions(args) => completions::run(&args),
    };
    match outcome {
        Ok(Outcome::Passed) => ExitCode::SUCCESS,
        Ok(Outcome::Failed) => ExitCode::from(1),
        Err(error) => {
            output::complain("error", &format!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

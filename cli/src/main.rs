//! The `waitknot` command: loads input, calls the library, and renders what it finds.

mod commands;
mod examples;
mod input;
mod options;
mod output;
mod target;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use commands::{
    admit, catalog, check, completions, explain, graph, request, scan, serve, timing, why,
};

/// Parsing makes many small values on all cores, at which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
    #[command(after_help = examples::CHECK)]
    Check(check::Args),
    /// Show what one object waits for, down to the root cause
    #[command(after_help = examples::WHY)]
    Why(why::Args),
    /// Draw who waits for what, as SVG, DOT or Mermaid
    #[command(after_help = examples::GRAPH)]
    Graph(graph::Args),
    /// Show how long a bootstrap may take, and which dependsOn nothing calls for
    #[command(after_help = examples::TIMING)]
    Timing(timing::Args),
    /// Send each object to the admission policy, in order
    #[command(after_help = examples::ADMIT)]
    Admit(admit::Args),
    /// Judge a live cluster, read-only
    #[command(after_help = examples::SCAN)]
    Scan(scan::Args),
    /// Answer Gatekeeper as an external-data provider
    #[command(after_help = examples::SERVE)]
    Serve(serve::Args),
    /// Print the preflight policy's request for a folder
    #[command(after_help = examples::REQUEST)]
    Request(request::Args),
    /// Show what is known of charts without reading them, or learn that from one
    #[command(after_help = examples::CATALOG)]
    Catalog(catalog::Args),
    /// Show a rule's page, or list the rules
    #[command(after_help = examples::EXPLAIN)]
    Explain(explain::Args),
    /// Print the script that completes waitknot's commands and flags in a shell
    #[command(after_help = examples::COMPLETIONS)]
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

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_command_has_examples_that_it_accepts() {
        for command in Cli::command().get_subcommands() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let typed =
                help.lines().filter_map(|line| line.split_once("waitknot ")?.1.split("  ").next());
            let typed: Vec<&str> = typed.filter_map(|line| line.split(['>', ')']).next()).collect();
            assert!(!typed.is_empty(), "{}", command.get_name());
            for line in typed {
                let words = ["waitknot"].into_iter().chain(line.split_whitespace());
                assert_eq!(
                    Cli::try_parse_from(words).err().map(|error| error.to_string()),
                    None,
                    "{line}"
                );
            }
        }
    }
}

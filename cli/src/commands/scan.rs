//! `waitknot scan`.

use anyhow::Result;

use crate::cluster::{self, Connection};
use crate::options::{Configuration, FailOn, Presentation};
use crate::{Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    connection: Connection,
    /// Report only what involves this namespace [default: all]
    #[arg(short, long)]
    namespace: Option<String>,
    /// Also read Helm's release Secrets, for each release's hooks and templates
    #[arg(long)]
    helm_releases: bool,
    #[command(flatten)]
    configuration: Configuration,
    #[command(flatten)]
    presentation: Presentation,
    /// The least severity that makes the exit status 1
    #[arg(long, value_enum, default_value_t, value_name = "SEVERITY")]
    fail_on: FailOn,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let settings = args.configuration.settings()?;
    let install = cluster::read(&args.connection, args.namespace.as_deref(), args.helm_releases, &settings)?;
    let report = waitknot::analyse(&install, &settings);
    output::report::print(&report, install.objects().len(), &args.presentation)?;
    Ok(Outcome::failed_if(report.findings.iter().any(|finding| finding.severity >= args.fail_on.severity())))
}

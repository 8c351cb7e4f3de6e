//! `waitknot check`.

use anyhow::Result;

use crate::options::{Configuration, FailOn, Presentation};
use crate::{Outcome, load, output};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: load::Input,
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
    let install = args.input.load()?;
    let report = waitknot::analyse(&install, &settings);
    output::report::print(&report, install.objects().len(), &args.presentation)?;
    Ok(Outcome::failed_if(report.findings.iter().any(|finding| finding.severity >= args.fail_on.severity())))
}

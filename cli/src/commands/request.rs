//! `waitknot request`.

use anyhow::{Result, bail};

use crate::Outcome;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Result<Outcome> {
    bail!("not built yet")
}

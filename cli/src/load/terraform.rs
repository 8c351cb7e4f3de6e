//! Terraform modules and plans.

use std::path::Path;

use anyhow::Result;
use waitknot::Install;

#[derive(clap::Args)]
#[group(id = "terraform")]
pub struct Options {}

pub fn is_terraform(_path: &Path) -> bool {
    false
}

pub fn load(_path: &Path, _options: &Options, _install: &mut Install) -> Result<()> {
    Ok(())
}

//! Charts, rendered by the helm program.

use std::path::Path;

use anyhow::Result;
use waitknot::Install;

#[derive(clap::Args)]
#[group(id = "chart")]
pub struct Options {}

pub fn is_chart(_path: &Path) -> bool {
    false
}

/// `by_argo_cd` says that Argo CD renders and applies it, rather than Helm.
pub fn load(
    _path: &Path,
    _options: &Options,
    _namespace: Option<&str>,
    _by_argo_cd: bool,
    _install: &mut Install,
) -> Result<()> {
    Ok(())
}

//! `waitknot request`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::json;
use walkdir::DirEntry;

use crate::{Outcome, output};
use waitknot_load::files;
use waitknot_load::tools::terraform;
use waitknot_load::walk::{Again, walk_noting};

/// Of the files that the policy could ask for. State files are not among them.
const EXTENSIONS: [&str; 11] =
    ["tf", "tofu", "tfvars", "json", "yaml", "yml", "tpl", "tftpl", "tmpl", "sh", "txt"];

#[derive(clap::Args)]
#[command(
    after_help = "The request holds the Terraform files, downloaded modules, chart templates and manifests that \
    the policy reads, and never a state file. The values of sensitive variables, the literals in provider and backend \
    blocks, passwords, logins in URLs and the content of Secrets are taken out. Other literals, and a chart's values.yaml, are sent as written."
)]
pub struct Args {
    /// Files or folders; name local modules that lie outside a folder too
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Wrap it as the body that the policy server's /validate_raw takes, not as kwctl's
    #[arg(long)]
    server: bool,
    /// List the files that it holds, on standard error
    #[arg(short, long)]
    verbose: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let mut texts = BTreeMap::new();
    for path in &args.paths {
        let leads_out = |link: &DirEntry| {
            if is_searched(link) {
                output::complain(
                    "skipped",
                    &format!("{}: it leads out of the checkout", link.path().display()),
                );
            }
        };
        for entry in walk_noting(path, Again::Enter, is_searched, leads_out) {
            match entry {
                Ok(entry) if !entry.file_type().is_dir() && has_known_extension(entry.path()) => {
                    match files::read_found_text(entry.path()) {
                        Ok(text) => drop(texts.insert(terraform::name(entry.path()), text)),
                        Err(error) if entry.depth() == 0 => return Err(error),
                        Err(error) => output::complain("skipped", &format!("{error:#}")),
                    }
                }
                Ok(_) => {}
                Err(error) if error.depth() == 0 => bail!("{error}"),
                Err(error) => output::complain("skipped", &error.to_string()),
            }
        }
    }
    let request = waitknot::preflight::request(texts).map_err(|cause| anyhow!(cause))?;
    let names: Vec<&String> =
        request["files"].as_object().into_iter().flatten().map(|(name, _)| name).collect();
    ensure!(!names.is_empty(), "there is no Terraform, chart or manifest to send");
    for name in names.iter().filter(|_| args.verbose) {
        output::complain("included", name);
    }
    let body = if args.server { json!({"request": request}) } else { request };
    output::print(&format!("{body}\n"))?;
    Ok(Outcome::Passed)
}

/// Of what is hidden, only the modules that `terraform init` has downloaded.
fn is_searched(entry: &DirEntry) -> bool {
    let is_in_data_folder =
        entry.path().parent().is_some_and(|parent| parent.ends_with(".terraform"));
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0
        || if is_in_data_folder {
            name == "modules"
        } else {
            name == ".terraform" || !name.starts_with('.')
        }
}

fn has_known_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

//! `waitknot explain`.

use std::fmt::Write;
use std::io::IsTerminal;

use anyhow::{Result, anyhow};
use waitknot::Rule;

use crate::{Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    /// The rule's name, such as wait-cycle
    rule: Option<String>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let mut text = String::new();
    match &args.rule {
        Some(name) => {
            let page = name.parse::<Rule>().map_err(|cause| anyhow!(cause))?.page();
            // A pipe gets the Markdown.
            text = if std::io::stdout().is_terminal() {
                output::page::render(page)
            } else {
                page.to_owned()
            };
        }
        None => {
            let width = Rule::ALL.iter().map(|rule| rule.name().len()).max().unwrap_or_default();
            for rule in Rule::ALL {
                writeln!(text, "{:width$}  {}", rule.name(), rule.summary())?;
            }
        }
    }
    output::print(&text)?;
    Ok(Outcome::Passed)
}

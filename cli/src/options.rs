//! Flags that several commands share.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Command, ValueEnum};
use serde_json::{Value, json};
use waitknot::{Settings, Severity};

use waitknot_load::files;

#[derive(Args)]
pub struct Configuration {
    /// Settings, in the schema of the policy's settings
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The cluster's DNS domain; repeat it if the cluster serves several
    #[arg(long, value_name = "DOMAIN", value_delimiter = ',')]
    cluster_domain: Vec<String>,
}

impl Configuration {
    pub fn settings(&self) -> Result<Settings> {
        Ok(Settings::from_json(self.json()?.to_string().as_bytes())?)
    }

    /// The settings as a policy receives them.
    pub fn json(&self) -> Result<Value> {
        let mut json = json!({});
        if let Some(path) = &self.config {
            let (text, name) = (files::read_text(path)?, path.display().to_string());
            // Checked here, where an error can name the file and the line.
            Settings::from_yaml(&text, &name)?;
            json = waitknot::read_values(&text, &name)?.pop().unwrap_or(json);
        }
        if !self.cluster_domain.is_empty() {
            json["clusterDomain"] = json!(self.cluster_domain);
        }
        Ok(json)
    }
}

#[derive(Args)]
#[command(defer(offer_formats))]
pub struct Presentation {
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also show notes, and list the gaps
    #[arg(short, long)]
    pub verbose: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Github,
}

/// SARIF and GitHub's annotations are lists of findings, which only some commands print.
fn offer_formats(command: Command) -> Command {
    if ["check", "scan"].contains(&command.get_name()) {
        return command;
    }
    let general = PossibleValuesParser::new(["text", "json"]).try_map(|name| Format::from_str(&name, false));
    command.mut_arg("format", |format| format.value_parser(general))
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum FailOn {
    #[default]
    Error,
    Warning,
}

impl FailOn {
    pub fn severity(self) -> Severity {
        match self {
            Self::Error => Severity::Error,
            Self::Warning => Severity::Warning,
        }
    }
}

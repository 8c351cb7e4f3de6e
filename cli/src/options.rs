//! Flags that several commands share.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Command, ValueEnum};
use serde_json::{Value, json};
use waitknot::{Gap, Settings, Severity};

use crate::Outcome;
use crate::output::unread::failures;
use waitknot_load::{Exclusions, Input, files, settings_file};

#[derive(Args)]
pub struct Configuration {
    /// Settings, in the schema of the policy's settings [default: waitknot.yaml at the top of the folder or checkout]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The cluster's DNS domain; repeat it if the cluster serves several
    #[arg(long, value_name = "DOMAIN", value_delimiter = ',')]
    cluster_domain: Vec<String>,
}

/// The settings for some paths.
pub struct Configured {
    pub settings: Settings,
    /// As a policy receives them.
    pub json: Value,
    pub exclusions: Exclusions,
    /// The file that they are from, if no flag named it.
    pub found: Option<PathBuf>,
}

impl Configuration {
    pub fn settings(&self) -> Result<Settings> {
        Ok(self.for_paths(&[])?.settings)
    }

    /// The settings as a policy receives them.
    pub fn json(&self) -> Result<Value> {
        Ok(self.for_paths(&[])?.json)
    }

    /// The settings for its paths. It gets those that say how to read it.
    pub fn for_input(&self, input: &mut Input) -> Result<Configured> {
        let configured = self.for_paths(&input.paths)?;
        let settings = &configured.settings;
        if let Some(file) = self.config.as_ref().or(configured.found.as_ref()) {
            input.repository.sources =
                settings_file::checkouts(file, settings, self.config.is_some())?;
        }
        input.repository.plugins.clone_from(settings.plugins());
        Ok(configured)
    }

    pub fn for_paths(&self, paths: &[PathBuf]) -> Result<Configured> {
        let found = if self.config.is_none() { settings_file::find(paths) } else { None };
        let mut json = match (&self.config, &found) {
            (Some(named), _) => read_settings(named)?,
            (_, Some(found)) => {
                read_settings(found).context("the settings that were found without --config")?
            }
            _ => json!({}),
        };
        if !self.cluster_domain.is_empty() {
            json["clusterDomain"] = json!(self.cluster_domain);
        }
        let settings = Settings::from_json(json.to_string().as_bytes())?;
        let exclusions = match self.config.as_ref().or(found.as_ref()) {
            Some(file) => {
                Exclusions::new(&settings_file::top_for(file, paths), settings.exclude(), paths)
                    .with_context(|| file.display().to_string())?
            }
            None => Exclusions::default(),
        };
        // A policy reads no files.
        if let Some(keys) = json.as_object_mut() {
            keys.retain(|key, _| {
                !["exclude", "ignore", "sources", "plugins"].contains(&key.as_str())
            });
        }
        Ok(Configured { settings, json, exclusions, found })
    }
}

fn read_settings(path: &Path) -> Result<Value> {
    let (text, name) = (files::read_text(path)?, path.display().to_string());
    // Checked here, where an error can name the file and the line.
    Settings::from_yaml(&text, &name)?;
    Ok(waitknot::read_values(&text, &name)?.pop().unwrap_or_else(|| json!({})))
}

#[derive(Args)]
pub struct Completeness {
    /// Judge what could be read, and do not exit 2 for what could not
    #[arg(long)]
    pub allow_incomplete: bool,
}

impl Completeness {
    /// What was read in part can fail, but cannot pass.
    pub fn outcome(&self, has_failed: bool, gaps: &[Gap]) -> Result<Outcome> {
        let mut failures = failures(gaps);
        if let Some(first) = failures.next()
            && !has_failed
            && !self.allow_incomplete
        {
            let others = match failures.count() {
                0 => String::new(),
                more => format!(" (and {more} more)"),
            };
            bail!(
                "not everything could be read: {}{others}\n--allow-incomplete judges the rest alone",
                first.message
            );
        }
        Ok(Outcome::failed_if(has_failed))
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
    Gitlab,
    Junit,
}

/// The formats of CI systems are lists of findings, which only some commands print.
fn offer_formats(command: Command) -> Command {
    let (has_findings, is_like_kubectl) = (
        ["check", "scan"].contains(&command.get_name()),
        ["scan", "why"].contains(&command.get_name()),
    );
    let general =
        PossibleValuesParser::new(["text", "json"]).try_map(|name| Format::from_str(&name, false));
    command.mut_arg("format", |format| {
        let format =
            if is_like_kubectl { format.short('o').visible_alias("output") } else { format };
        if has_findings { format } else { format.value_parser(general) }
    })
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    #[default]
    Error,
    Warning,
    Gap,
}

impl FailOn {
    pub fn severity(self) -> Severity {
        match self {
            Self::Error => Severity::Error,
            Self::Warning | Self::Gap => Severity::Warning,
        }
    }
}

//! `waitknot catalog`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Subcommand;
use serde_json::Value;
use waitknot::text::{likeness, plain};
use waitknot_load::{ChartOptions, Fetcher, Fetching, learn};
use waitknot_object::Json;

use crate::options::Configuration;
use crate::{Outcome, output};

/// In the order in which a reader wants them. Any others follow.
const FIRST_KEYS: [&str; 6] = ["name", "group", "source", "charts", "versions", "backend"];

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List the entries: those of the settings, the written ones, and the learned ones
    List(Configuration),
    /// Print the entries for a chart or a piece of software
    Show {
        /// The name of a chart or of an entry
        name: String,
        #[command(flatten)]
        configuration: Configuration,
    },
    /// Render a chart and print its entry, for the catalog setting
    Learn(Learning),
}

#[derive(clap::Args)]
struct Learning {
    /// A chart's folder or archive, an oci:// reference, or with --repo a chart's name
    chart: String,

    /// The URL of the chart's repository
    #[arg(long, value_name = "URL")]
    repo: Option<String>,

    /// The version to pull [default: the newest]
    #[arg(long)]
    version: Option<String>,

    /// Pull the chart and its dependencies into the cache
    #[arg(long)]
    fetch: bool,

    /// Where the entry says that it was read [default: from Chart.yaml]
    #[arg(long, value_name = "URL")]
    source: Option<String>,

    /// A file of the values without which the chart does not render
    #[arg(short = 'f', long = "values", value_name = "FILE")]
    value_files: Vec<PathBuf>,

    /// One such value
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let text = match &args.action {
        Action::List(configuration) => list(&entries(configuration)?)?,
        Action::Show { name, configuration } => show(name, &entries(configuration)?)?,
        Action::Learn(learning) => as_yaml(&learning.entry()?),
    };
    output::print(&text)?;
    Ok(Outcome::Passed)
}

impl Learning {
    fn entry(&self) -> Result<Value> {
        let fetcher = Fetcher::new(if self.fetch { Fetching::Charts } else { Fetching::Nothing });
        let in_registry = self.chart.rsplit_once('/').filter(|_| self.chart.starts_with("oci://"));
        let path = match self.repo.as_deref().map(|url| (url, &*self.chart)).or(in_registry) {
            Some((repository, name)) => {
                learn::pull(&fetcher, repository, name, self.version.as_deref())?
            }
            None => PathBuf::from(&self.chart),
        };
        let options = ChartOptions::new(self.value_files.clone(), self.set.clone(), None);
        let _shown = waitknot_load::Progress::of("Rendering");
        learn::entry(&path, &options, self.source.as_deref(), &fetcher)
    }
}

/// Each with where it comes from.
fn entries(configuration: &Configuration) -> Result<Vec<(&'static str, Value)>> {
    let own = configuration.for_paths(&[".".into()])?.json.items("catalog").to_vec();
    let origin = |entry: &Value| if entry["versions"].is_null() { "written" } else { "learned" };
    let built_in = waitknot::catalog_entries().into_iter().map(|entry| (origin(&entry), entry));
    Ok(own.into_iter().map(|entry| ("settings", entry)).chain(built_in).collect())
}

fn list(entries: &[(&str, Value)]) -> Result<String> {
    let name = |entry: &Value| plain(entry.text("name").unwrap_or_default());
    let width = entries.iter().map(|(_, entry)| name(entry).len()).max().unwrap_or_default();
    let mut text = format!("{:width$}  ORIGIN    VERSIONS      KNOWS\n", "NAME");
    for (origin, entry) in entries {
        let versions = plain(&entry.strings("versions").collect::<Vec<_>>().join(","));
        let keys = entry.as_object().into_iter().flat_map(|fields| fields.keys());
        let known: Vec<&str> =
            keys.map(String::as_str).filter(|key| !FIRST_KEYS.contains(key)).collect();
        let line =
            format!("{:width$}  {origin:8}  {versions:12}  {}", name(entry), known.join(", "));
        writeln!(text, "{}", line.trim_end())?;
    }
    Ok(text)
}

fn show(wanted: &str, entries: &[(&str, Value)]) -> Result<String> {
    let names = |entry: &Value| -> Vec<String> {
        entry
            .text("name")
            .into_iter()
            .chain(entry.strings("charts"))
            .map(str::to_lowercase)
            .collect()
    };
    let wanted = wanted.to_lowercase();
    let found = entries.iter().filter(|(_, entry)| names(entry).contains(&wanted));
    let text: String =
        found.map(|(origin, entry)| format!("# {origin}\n{}", as_yaml(entry))).collect();
    if text.is_empty() {
        let all = entries.iter().flat_map(|(_, entry)| names(entry));
        let near = all.filter_map(|name| Some((likeness(&wanted, &name)?, name))).max();
        let hint = near.map_or_else(
            || "`waitknot catalog learn` writes one".into(),
            |(_, name)| format!("did you mean {name}?"),
        );
        bail!("the catalog has no entry for {wanted}; {hint}");
    }
    Ok(text)
}

/// An item of a list, with one line for each fact.
fn as_yaml(entry: &Value) -> String {
    let mut lines = Vec::new();
    for (key, value) in in_order(entry) {
        match value.as_array().filter(|items| items.iter().any(Value::is_object)) {
            Some(items) => {
                lines.push(format!("{key}:"));
                lines.extend(items.iter().map(|item| format!("- {}", in_flow(item))));
            }
            None => lines.push(format!("{key}: {}", in_flow(value))),
        }
    }
    format!("- {}\n", lines.join("\n  "))
}

fn in_order(map: &Value) -> Vec<(&String, &Value)> {
    let mut fields: Vec<_> = map.as_object().into_iter().flatten().collect();
    fields.sort_by_key(|(key, _)| {
        FIRST_KEYS.iter().position(|first| first == key).unwrap_or(usize::MAX)
    });
    fields
}

fn in_flow(value: &Value) -> String {
    let is_word = |text: &str| {
        text.chars().all(|c| c.is_ascii_alphanumeric() || "./_-".contains(c))
            && text.starts_with(|c: char| c.is_ascii_alphabetic())
            && !["y", "n", "yes", "no", "on", "off", "true", "false", "null"]
                .contains(&&*text.to_lowercase())
    };
    match value {
        Value::String(text) if is_word(text) => text.clone(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(in_flow).collect::<Vec<_>>().join(", "))
        }
        Value::Object(_) => {
            let field = |(key, inner): (&String, _)| {
                format!("{}: {}", in_flow(&key.as_str().into()), in_flow(inner))
            };
            format!("{{{}}}", in_order(value).into_iter().map(field).collect::<Vec<_>>().join(", "))
        }
        other => plain(&other.to_string()),
    }
}

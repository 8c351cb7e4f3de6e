//! Acceptance cases: folders with a `case.yaml` that lists runs of `waitknot` and what each must report.

mod output;
mod replay;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

pub use output::Output;
use replay::replay;

/// One situation, with its broken, fixed and nearly broken inputs.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// Where its inputs are, and where its runs start.
    #[serde(skip)]
    pub folder: PathBuf,
    /// The public report that it follows.
    pub report: String,
    /// Why it sticks.
    pub mechanism: String,
    /// The part of the product that it tests.
    pub area: String,
    /// What to run.
    pub runs: Vec<Run>,
}

/// One command line, and what it must report.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// The arguments of `waitknot`.
    pub args: Vec<String>,
    expect: AnyOf<Verdict>,
    rule: Option<AnyOf<String>>,
    #[serde(default)]
    mentions: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum AnyOf<T> {
    One(T),
    Several(Vec<T>),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Clean,
    Warning,
    Error,
    Warned,
    Denied,
    Refused,
}

/// What a run of `waitknot` gave.
struct Outcome {
    verdict: Verdict,
    /// Every finding or decision.
    entries: Vec<Value>,
}

/// The cases in the subfolders of `folder` whose names start with `prefix`, in order of name.
pub fn load(folder: &Path, prefix: &str) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| folder.display().to_string())? {
        let entry = entry?;
        let file = entry.path().join("case.yaml");
        if entry.file_name().to_string_lossy().starts_with(prefix) && file.is_file() {
            let case = serde_saphyr::from_str(&fs::read_to_string(&file)?)
                .with_context(|| file.display().to_string())?;
            cases.push(Case { folder: entry.path(), ..case });
        }
    }
    cases.sort_by(|a, b| a.folder.cmp(&b.folder));
    Ok(cases)
}

impl Case {
    /// Runs the case against `dist/`, and says what is wrong with each run that falls short.
    pub fn shortfalls(&self) -> Vec<String> {
        let name = self.folder.file_name().unwrap_or_default().display();
        let shortfall = |run: &Run| {
            Some(format!("{name}: {}: {:#}", run.args.join(" "), run.check(&self.folder).err()?))
        };
        self.runs.iter().filter_map(shortfall).collect()
    }
}

impl Run {
    /// The rules of which it must report one; none when any will do.
    pub fn rules(&self) -> &[String] {
        self.rule.as_ref().map_or(&[], AnyOf::choices)
    }

    /// What it prints as text.
    pub fn text(&self, folder: &Path) -> Result<Output> {
        output::text(folder, &self.args)
    }

    /// What it prints with `--format json`. It is run once, however many tests ask.
    pub fn json(&self, folder: &Path) -> Result<Output> {
        output::json(folder, &self.args)
    }

    fn check(&self, folder: &Path) -> Result<()> {
        let output = self.json(folder)?;
        let native = self.outcome(&output)?;
        self.judge(&native)?;
        if let Some(transcript) = &output.transcript
            && native.verdict != Verdict::Refused
        {
            let decision =
                |entry: &Value| json!([entry["allowed"], entry["message"], entry["warnings"]]);
            let native: Value = native.entries.iter().map(decision).collect();
            let module = replay(transcript).context("in the module")?;
            ensure!(
                native == module,
                "the decisions differ\n  natively: {native}\n  in the module: {module}"
            );
        }
        Ok(())
    }

    fn outcome(&self, output: &Output) -> Result<Outcome> {
        let (status, stderr) = (output.status, output.stderr.trim());
        if status == Some(2) {
            ensure!(!stderr.is_empty(), "refused without a message");
            ensure!(self.expect.choices().contains(&Verdict::Refused), "refused: {stderr}");
            return Ok(Outcome { verdict: Verdict::Refused, entries: Vec::new() });
        }
        ensure!(matches!(status, Some(0 | 1)), "exit status {status:?}: {stderr}");
        let outcome = Outcome::read(
            &serde_json::from_str(&output.stdout).context("the output is not JSON")?,
        )?;
        let fails = matches!(outcome.verdict, Verdict::Error | Verdict::Denied);
        ensure!(status == Some(fails.into()), "{:?} with exit status {status:?}", outcome.verdict);
        Ok(outcome)
    }

    fn judge(&self, outcome: &Outcome) -> Result<()> {
        let (verdict, expected) = (outcome.verdict, self.expect.choices());
        let loud = outcome.entries.iter().filter(|entry| Verdict::of(entry) != Verdict::Clean);
        let text = loud.cloned().collect::<Value>().to_string();
        ensure!(
            expected.contains(&verdict),
            "{verdict:?}, expected one of {expected:?}: {text:.600}"
        );
        if matches!(verdict, Verdict::Clean | Verdict::Refused) {
            return Ok(());
        }
        let rules = self.rules();
        ensure!(
            rules.is_empty() || rules.iter().any(|rule| text.contains(rule)),
            "not reported as one of {rules:?}"
        );
        let missing: Vec<&String> =
            self.mentions.iter().filter(|name| !text.contains(*name)).collect();
        ensure!(missing.is_empty(), "does not mention {missing:?}");
        Ok(())
    }
}

impl<T> AnyOf<T> {
    fn choices(&self) -> &[T] {
        match self {
            Self::One(choice) => std::slice::from_ref(choice),
            Self::Several(choices) => choices,
        }
    }
}

impl Verdict {
    /// The verdict of one finding or decision. Notes count as clean.
    fn of(entry: &Value) -> Self {
        match (entry["allowed"].as_bool(), entry["severity"].as_str()) {
            (Some(false), _) => Self::Denied,
            (Some(true), _) if entry["warnings"][0].is_null() => Self::Clean,
            (Some(true), _) => Self::Warned,
            (None, Some("note")) => Self::Clean,
            (None, Some("error")) => Self::Error,
            (None, _) => Self::Warning,
        }
    }
}

impl Outcome {
    fn read(report: &Value) -> Result<Self> {
        let Some(entries) = report["decisions"].as_array().or(report["findings"].as_array()) else {
            bail!("the output has neither decisions nor findings");
        };
        let worst_first = [Verdict::Denied, Verdict::Error, Verdict::Warned, Verdict::Warning];
        let worst = worst_first
            .into_iter()
            .find(|&verdict| entries.iter().any(|entry| Verdict::of(entry) == verdict));
        Ok(Self { verdict: worst.unwrap_or(Verdict::Clean), entries: entries.clone() })
    }
}

//! Writes fixes out: into the files that their objects came from, or as commands for a cluster.
//!
//! ```
//! let yaml = "\
//! apiVersion: helm.toolkit.fluxcd.io/v2
//! kind: HelmRelease
//! metadata: {name: api, namespace: shop}
//! spec:
//!   dependsOn: [{name: api}]
//!   interval: 10m # kept
//! ";
//! let (mut install, settings) = (waitknot::Install::default(), waitknot::Settings::default());
//! install.extend(waitknot::read_objects(yaml, "api.yaml")?);
//! let findings = waitknot::analyse(&install, &settings).findings;
//! let plan = waitknot::fix::plan(&[(&install, findings)], &settings, &|_: &str| Ok(yaml.to_owned()));
//! assert_eq!(plan.rewrites[0].new, yaml.replace("  dependsOn: [{name: api}]\n", ""));
//! # Ok::<(), waitknot::Error>(())
//! ```

mod comparison;
mod document;
mod files;
mod kubectl;
mod planner;
mod secrets;
#[cfg(feature = "terraform")]
mod terraform;
mod text;
mod yaml;

use std::ops::Range;

use serde_json::Value;

use crate::input::Install;
use crate::report::allowance::{self, Allowance};
use crate::report::{Finding, Fix};
use crate::settings::Settings;

pub use comparison::SideEffect;
pub use kubectl::commands;
pub use secrets::Secrecy;

/// The files that objects were read from, by the names that findings give them. A closure that reads one will do.
pub trait Sources {
    /// A file's text with its byte order mark, or why it cannot be rewritten.
    fn read(&self, file: &str) -> Result<String, String>;

    /// The same text for all names of one file.
    fn identify(&self, file: &str) -> String {
        file.to_owned()
    }

    /// Why the object in these bytes of the file's text must not be edited, though others there may be.
    fn refusal(&self, _file: &str, _bytes: Range<usize>) -> Option<String> {
        None
    }
}

impl<F: Fn(&str) -> Result<String, String>> Sources for F {
    fn read(&self, file: &str) -> Result<String, String> {
        self(file)
    }
}

/// What to write, and what that does for each finding.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Plan {
    /// They hold together: with all of them made, their findings are gone and there is no new one.
    pub rewrites: Vec<Rewrite>,
    /// In the order of the findings.
    pub outcomes: Vec<Outcome>,
    edits: Vec<comparison::MadeEdit>,
}

/// One file, before and after.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rewrite {
    /// Its name.
    pub file: String,
    /// Its text as it was read.
    pub old: String,
    /// Its text with the fixes made.
    pub new: String,
    syntax: files::Syntax,
}

/// What a plan does about one finding.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The finding.
    pub finding: Finding,
    /// What becomes of it.
    pub resolution: Resolution,
}

/// What becomes of a finding.
#[derive(Clone, Debug)]
pub enum Resolution {
    /// This fix is made.
    Fixed(Fix),
    /// The fix for another finding ends it too.
    Gone,
    /// It stays, for this reason.
    Refused(String),
}

/// Makes the least harmful fix for each of these findings, in copies of the files. Give every install that was read
/// from the files, also one with nothing to fix: an edit must suit all that are built from its lines.
pub fn plan(work: &[(&Install, Vec<Finding>)], settings: &Settings, sources: &dyn Sources) -> Plan {
    match work.iter().all(|(_, findings)| findings.is_empty()) {
        true => Plan::default(),
        false => planner::Planner::new(work, settings, sources).run(),
    }
}

impl Plan {
    /// What speaks against the plan, given all findings before it and those of the files as it left them.
    pub fn objection(&self, before: &[Finding], after: &[Finding]) -> Option<String> {
        self.unexpected(before, after).first().map(|left| allowance::objection(None, left))
    }

    /// Those of the findings `after` the plan that it was meant to end, or that are new.
    pub fn unexpected<'f>(&self, before: &[Finding], after: &'f [Finding]) -> Vec<&'f Finding> {
        let mut allowance = Allowance::of(before);
        for outcome in self
            .outcomes
            .iter()
            .filter(|outcome| matches!(outcome.resolution, Resolution::Fixed(_)))
        {
            allowance.take(&outcome.finding);
        }
        after.iter().filter(|left| allowance.is_exceeded_by(left)).collect()
    }
}

/// JSON that holds nothing which a terminal or a YAML parser would act on.
fn json_in_ascii(value: &Value) -> String {
    let escaped = |c: char| match c {
        ' '..='~' => c.to_string(),
        _ => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    };
    value.to_string().chars().map(escaped).collect()
}

//! Why a chart was not rendered: helm's complaint, in the user's terms and without their secrets.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::Value;
use waitknot::{Chart, FailedBuild, Gap, GapKind, Location};

use super::package::Package;
use crate::program::Censor;

const SCHEMA_REFUSAL: &str = "values don't meet the specifications of the schema";
/// The complaints about a template that every version of helm makes alike.
const TEMPLATE_REFUSALS: [&str; 3] =
    ["execution error at", "nil pointer evaluating", "YAML parse error on"];
/// What a template can ask that only the real cluster or installer could answer.
const QUESTIONS: [&str; 4] = ["Capabilities", "lookup", "getHostByName", ".Files"];
const CALLS: [&str; 3] = ["include", "template", "tpl"];

/// Why a chart gave no objects. It quotes no value.
#[derive(Debug)]
pub enum Failure {
    /// helm refuses the chart, with these values.
    Refused(FailedBuild),
    /// helm could not be asked, or its answer says nothing of the installer's.
    Unread(Gap),
}

impl Failure {
    pub(crate) fn unread(kind: GapKind, message: impl AsRef<str>) -> Self {
        Self::Unread(Gap::new(kind, message))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(failure) => formatter.write_str(&failure.cause),
            Self::Unread(gap) => formatter.write_str(&gap.message),
        }
    }
}

impl std::error::Error for Failure {}

/// What helm printed when it refused, on one line. It may quote any value.
pub struct Complaint(String);

impl Complaint {
    pub fn new(printed: &str) -> Self {
        let error = printed.split_once("Error: ").map_or(printed, |(_, error)| error);
        let error = error.split("Use --debug flag").next().unwrap_or_default();
        Self(error.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// The first template that helm names, which is the one that it was rendering.
    pub fn template(&self) -> &str {
        self.place().and_then(|place| place.split(':').next()).unwrap_or_default()
    }

    /// That template, with its line and column.
    fn place(&self) -> Option<&str> {
        let words = self.0.split([' ', '(', ')', '"']);
        if self.0.starts_with(SCHEMA_REFUSAL) {
            None
        } else {
            words.into_iter().find(|word| word.contains("/templates/"))
        }
    }

    /// If the chart refuses the version of Kubernetes: the versions at the edges of its range, the newest last.
    pub fn kube_versions(&self) -> Option<Vec<String>> {
        const MOST_EDGES: usize = 4;
        let (range, _) =
            self.0.strip_prefix("chart requires kubeVersion: ")?.split_once(" which ")?;
        let versions = range.split(|c: char| !c.is_ascii_digit() && c != '.');
        let edges = versions.filter_map(|version| {
            version.strip_prefix("1.")?.split('.').next()?.parse::<u8>().ok()
        });
        let minors: BTreeSet<u8> =
            edges.take(MOST_EDGES).flat_map(|minor| [minor.saturating_sub(1), minor]).collect();
        Some(minors.into_iter().map(|minor| format!("1.{minor}.99")).collect())
    }

    /// For a complaint about these arguments of `--set`.
    pub fn of_assignments(&self, assignments: &[String]) -> Failure {
        let mut censor = Censor::default();
        assignments
            .iter()
            .filter_map(|one| one.split_once('='))
            .for_each(|(key, _)| censor.allow(key));
        let cause = format!("helm: {}", censor.apply(&self.0));
        Failure::Refused(FailedBuild { cause, location: Location::default(), is_certain: false })
    }

    /// Helm names templates by their chart's name, and buries the line in the sentence.
    pub fn explain(&self, package: &Package, chart: &Chart, values: &Value) -> Failure {
        let (path, censor) = (&package.shown, censor(package, values));
        if let Some((_, names)) = self.0.split_once("missing in charts/ directory: ") {
            let names = censor.apply(names);
            let advice = format!("run `helm dependency build {path}` first");
            return Failure::unread(
                GapKind::Remote,
                format!("{path}: charts/ lacks the dependencies {names}; {advice}"),
            );
        }
        let mut location = Location::default();
        let template = chart.file_of(self.template());
        let text = template.strip_prefix(&chart.file_of("")).and_then(|name| package.text(name));
        let Some((place, text)) = self.place().zip(text) else {
            let cause = format!("{path}: helm cannot render it: {}", censor.apply(&self.0));
            // helm assumes a version of Kubernetes, and refuses a name that holds a variable.
            if self.0.starts_with("chart requires kubeVersion")
                || self.0.starts_with("release name")
            {
                return Failure::unread(GapKind::Unsupported, cause);
            }
            return Failure::Refused(FailedBuild {
                cause,
                location,
                is_certain: self.is_schema_refusal(),
            });
        };
        let cause = self
            .0
            .split_once(place)
            .map_or("", |(_, cause)| cause)
            .trim_start_matches([')', ':', ' ']);
        let cause = censor.apply(&without_quoted_code(cause));
        location.line = place.split(':').nth(1).and_then(|line| line.parse().ok());
        let cause = match location.line {
            Some(line) => format!("{template}:{line}: {cause}"),
            None => format!("{template}: in what it renders: {cause}"),
        };
        location.file = Some(template);
        let is_certain = TEMPLATE_REFUSALS.iter().any(|sign| self.0.contains(sign))
            && !may_ask_the_cluster(&text, package, values);
        Failure::Refused(FailedBuild { cause, location, is_certain })
    }

    /// Versions of helm differ on formats, on nulls, and on which schemas they can compile.
    fn is_schema_refusal(&self) -> bool {
        let differs = ["is not valid", "null", "metaschema", "failing loading"]
            .iter()
            .any(|sign| self.0.contains(sign));
        self.0.starts_with(SCHEMA_REFUSAL) && self.0.contains(" - ") && !differs
    }
}

/// Whether a template could fare otherwise in a real cluster. Any template can change the values of the others.
fn may_ask_the_cluster(template: &str, package: &Package, values: &Value) -> bool {
    let asks = |text: &str| QUESTIONS.iter().any(|question| text.contains(question));
    let reaches_others =
        |text: &str| ["set ", "merge"].iter().any(|function| text.contains(function));
    let calls = CALLS.iter().any(|call| template.contains(call));
    let is_involved = |text: &str| asks(text) && (calls || reaches_others(text));
    asks(template)
        || package.texts().any(|(_, text)| is_involved(&text))
        || (calls && asks(&values.to_string()))
}

/// What a chart's author wrote may be shown, such as the message of `required`. Of values, only the keys may.
fn censor(package: &Package, values: &Value) -> Censor {
    let mut censor = Censor::default();
    for (name, text) in package.texts() {
        censor.allow(name);
        if name.rsplit('/').next() == Some("values.yaml") {
            waitknot::read_values(&text, name)
                .iter()
                .flatten()
                .for_each(|defaults| censor.note_values(defaults));
        } else {
            censor.allow(&text);
        }
    }
    censor.note_values(values);
    censor
}

/// Go quotes the action that failed as `at <...>:`, with any text that is written in it.
fn without_quoted_code(cause: &str) -> String {
    let mut parts = cause.split(" at <");
    let mut clean = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (action, rest) = part.split_once(">: ").unwrap_or((part, ""));
        let end = action.find(['"', '`']).unwrap_or(action.len());
        clean.push_str(&format!(" at <{}>: {rest}", action[..end].trim_end()));
    }
    clean
}

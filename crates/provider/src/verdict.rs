//! What the shim is told of a review.

use serde::Serialize;
use waitknot::{Rule, Severity};
use waitknot_host::Response;

/// The module begins with this when it speaks of itself, as of a kind that it could not read.
const NOTICE: &str = "waitknot: ";
const WITHHELD: &str = "Names are withheld, because the provider runs without --client-ca.";

/// The value that the shim receives for a key.
#[derive(Serialize)]
pub struct Verdict {
    allowed: bool,
    message: Option<String>,
    warnings: Vec<String>,
}

impl From<Response> for Verdict {
    fn from(Response { accepted, message, mut warnings, .. }: Response) -> Self {
        // The module repeats a denial for Kubewarden's monitor mode. Gatekeeper would show it twice.
        warnings
            .retain(|warning| !message.as_ref().is_some_and(|message| message.contains(warning)));
        Self { allowed: accepted, message, warnings }
    }
}

impl Verdict {
    /// Allows, with a warning.
    pub fn unchecked(warning: &str) -> Self {
        Self { allowed: true, message: None, warnings: vec![format!("{NOTICE}{warning}")] }
    }

    /// Adds, as warnings, all that another verdict says.
    pub fn with_findings_of(mut self, other: Self) -> Self {
        self.warnings.extend(other.message.into_iter().chain(other.warnings));
        self
    }

    /// Its label in the metrics.
    pub fn outcome(&self) -> &'static str {
        match (self.allowed, self.warnings.is_empty()) {
            (false, _) => "denied",
            (true, false) => "warned",
            (true, true) => "allowed",
        }
    }

    /// Keeps of each finding only its rule. Hiding just the other namespaces would hide nothing
    /// from an unknown client, since it can claim to be in any.
    pub fn without_names(self) -> Self {
        let mut warnings: Vec<_> =
            self.warnings.iter().map(|warning| only_rules(warning)).collect();
        warnings.dedup();
        Self { allowed: self.allowed, message: self.message.as_deref().map(only_rules), warnings }
    }
}

/// It is built from fixed words, so no change to the module's wording can let a name through.
fn only_rules(text: &str) -> String {
    let mut sentences = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        for rule in Rule::ALL {
            let label = format!("{severity}[{rule}]");
            if text.contains(&label) {
                sentences.push(format!("{label}: {}.", rule.summary()));
            }
        }
    }
    if sentences.is_empty() && text.starts_with(NOTICE) {
        return text.to_owned();
    }
    sentences.push(WITHHELD.to_owned());
    sentences.join(" ")
}

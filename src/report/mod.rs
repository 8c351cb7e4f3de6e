//! What the analysis finds. These types serialise to the JSON that the command line prints.

mod action;
pub(crate) mod allowance;
mod harm;
mod identity;

use serde::{Deserialize, Serialize};
use waitknot_object::{Id, Location, Object};

use crate::catalog::Need;
use crate::diagnostic::{Doubt, Evidence, Gap, Rule, Scenario, Severity};

pub use action::Action;
pub(crate) use action::value_at;
pub(crate) use harm::Harm;
pub use identity::Identity;

/// The findings for one install, worst first, and what could not be looked at.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// One for each knot.
    pub findings: Vec<Finding>,
    /// A gap can hide a finding, but never causes one.
    pub gaps: Vec<Gap>,
    /// In a running cluster: what is not ready and is in no finding. It may be slow or stuck.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unready: Vec<Subject>,
}

/// One reason why something will not finish.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Finding {
    /// The rule that names it.
    pub rule: Rule,
    /// How sure and how bad it is.
    pub severity: Severity,
    /// When it bites.
    pub scenario: Scenario,
    /// Which of a repository's clusters it is in, when there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// One sentence.
    pub message: String,
    /// The object to look at first.
    pub subject: Subject,
    /// Where the first wait of the chain was written.
    #[serde(flatten)]
    pub location: Location,
    /// The waits, in order.
    pub chain: Vec<Step>,
    /// The objects in the knot.
    pub members: Vec<Subject>,
    /// How many other releases, or else objects, are stuck behind it.
    pub held_up: usize,
    /// In a running cluster: the first of the objects that are stuck behind it, installers first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stuck_behind: Vec<Subject>,
    /// What the finding assumes, and why it is no worse than it is.
    pub notes: Vec<String>,
    /// Why it is not proven. Each is among the notes too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<Doubt>,
    /// For a chain of one wait: what that is for, spelt the same in every release. See [`Identity`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) awaited: Option<String>,
    /// Ways to cut it: the verified ones first, and of those the least harmful.
    pub fixes: Vec<Fix>,
    /// What the finding takes to be absent from the cluster, and that a single get could find.
    #[serde(skip)]
    pub(crate) assumes_absent: Vec<Need>,
}

/// An object, by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Subject {
    /// Its kind.
    pub kind: String,
    /// Its namespace, or the empty string.
    pub namespace: String,
    /// Its name.
    pub name: String,
}

/// One wait in a chain.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Step {
    /// Who waits.
    pub waiter: String,
    /// For what.
    pub waits_for: String,
    /// The wait as a sentence.
    pub reason: String,
    /// How we know.
    pub evidence: Evidence,
    /// Where it was written.
    #[serde(flatten)]
    pub location: Location,
}

/// A change that cuts a knot.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fix {
    /// What to do.
    pub description: String,
    /// The change was applied to a copy of the input, and analysing that showed the finding gone and no new one.
    pub verified: bool,
    /// It cannot be verified: it is no change to the input, or it was tried and fell short.
    pub advice: bool,
    /// Why a change is not verified: what the try showed, or why there was none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unverified: Option<String>,
    /// What is given up for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<String>,
    /// The change as data, to apply in order. Empty when a person has to write it.
    pub edits: Vec<Edit>,
    /// The shell commands that make the change in a cluster, for a caller that has read one to fill in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    #[serde(skip)]
    pub(crate) harm: Harm,
    /// For advice: a program and its arguments.
    #[serde(skip)]
    pub(crate) command: Vec<String>,
}

/// One step of a fix.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Edit {
    /// What is done.
    #[serde(flatten)]
    pub action: Action,
    /// To which object.
    pub object: Subject,
    /// To which of its fields, and where that or the nearest field around it was written.
    #[serde(flatten)]
    pub location: Location,
    #[serde(skip)]
    pub(crate) target: Object,
}

impl Report {
    /// Whether some of the input could not be read, so that "no findings" would claim too much.
    pub fn is_incomplete(&self) -> bool {
        self.gaps.iter().any(|gap| gap.kind.is_failure())
    }
}

impl Finding {
    /// Whether something that the input does not show could make it untrue.
    pub fn is_unproven(&self) -> bool {
        !self.doubts.is_empty()
    }
}

impl Edit {
    /// Empty for an edit of the whole object.
    pub(crate) fn field(&self) -> &str {
        self.location.field.as_deref().unwrap_or_default()
    }
}

impl From<&Id> for Subject {
    fn from(id: &Id) -> Self {
        Self { kind: id.kind.clone(), namespace: id.namespace.clone(), name: id.name.clone() }
    }
}

//! What the analysis finds. These types serialise to the JSON that the command line prints.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Rule;
use crate::catalog::Need;
use crate::object::{Id, Object, json};
use crate::rules::Harm;

/// The findings for one install, worst first, and what could not be looked at.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// One for each knot.
    pub findings: Vec<Finding>,
    /// A gap can hide a finding, but never causes one.
    pub gaps: Vec<Gap>,
    /// The input was too large to compare every pair.
    #[serde(skip)]
    pub(crate) is_partial: bool,
}

/// Something that the analysis could not see.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// What is unknown.
    pub message: String,
}

#[cfg(feature = "terraform")]
impl Gap {
    pub(crate) fn is_past_a_limit(&self) -> bool {
        self.message.ends_with(PAST_A_LIMIT)
    }
}

const PAST_A_LIMIT: &str = " (a limit of waitknot)";

/// The message of a gap that waitknot itself causes, and not the input.
pub(crate) fn past_a_limit(what: impl fmt::Display) -> String {
    format!("{what}{PAST_A_LIMIT}")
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
    /// What the finding assumes, and why it is no worse than it is.
    pub notes: Vec<String>,
    /// Ways to cut it: the verified ones first, and of those the least harmful.
    pub fixes: Vec<Fix>,
    /// What the finding takes to be absent from the cluster, and that a single get could find.
    #[serde(skip)]
    pub(crate) assumes_absent: Vec<Need>,
}

/// How sure and how bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Advice.
    Note,
    /// It cannot survive a rebuild, restart, rollout or drain, loses a race, or is likely but unproven.
    Warning,
    /// Proven: it cannot finish, or must produce a wrong result.
    Error,
}

/// The starting point from which a finding holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scenario {
    /// From the state that the cluster is in.
    Now,
    /// When what is not there yet is installed.
    Install,
    /// On an empty cluster, though not on this one.
    Rebuild,
    /// When every pod has to start again.
    Restart,
    /// When a workload's pods are replaced.
    Rollout,
    /// When a node is drained.
    Drain,
    /// When an object is deleted.
    Teardown,
}

/// An object, by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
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

/// How a wait is known, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Evidence {
    /// Someone wrote it down as an ordering.
    Declared,
    /// It follows from how Kubernetes works.
    Structural,
    /// The catalog says so of this software.
    Catalog,
    /// It is a guess, and makes a warning at most.
    Inferred,
}

/// A place in the input, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// The file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line, counted from one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The field, such as `spec.dependsOn[0]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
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

/// What an [`Edit`] does.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "action", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// Sets the field. An index just past the end of a list appends.
    Set {
        /// Its new value.
        value: Value,
    },
    /// Removes the field, or the entry of a list.
    Remove,
    /// Replaces a part of the field's text, wherever that occurs in it.
    Replace {
        /// What goes.
        old: String,
        /// What comes.
        new: String,
    },
    /// Deletes the object.
    Delete,
    /// Has another installer apply the object.
    Move {
        /// That installer, or `None` for a new one.
        #[serde(skip_serializing_if = "Option::is_none")]
        to: Option<Subject>,
    },
}

impl Report {
    /// Whether the input was too large to compare every pair, so that findings may be missing.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }
}

impl Edit {
    /// Empty for an edit of the whole object.
    pub(crate) fn field(&self) -> &str {
        self.location.field.as_deref().unwrap_or_default()
    }
}

impl Action {
    /// Changes nothing unless it is about a field.
    pub(crate) fn apply(&self, root: &mut Value, field: &str) {
        let new = match (self, value_at(root, &json::keys(field))) {
            (Self::Set { value }, _) => Some(value.clone()),
            (Self::Replace { old, new }, Some(Value::String(text))) => Some(text.replace(old, new).into()),
            (Self::Remove, Some(_)) => None,
            _ => return,
        };
        json::edit(root, field, new);
    }
}

/// What these keys and indexes lead to.
pub(crate) fn value_at<'v>(root: &'v Value, keys: &[&str]) -> Option<&'v Value> {
    keys.iter().try_fold(root, |value, key| match value {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        other => other.get(key),
    })
}

impl From<&Id> for Subject {
    fn from(id: &Id) -> Self {
        Self { kind: id.kind.clone(), namespace: id.namespace.clone(), name: id.name.clone() }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

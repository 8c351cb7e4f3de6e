//! The words in which every layer says what it found, how sure that is, and what it could not see.

mod doubt;
mod gap;
mod rule;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use doubt::{Doubt, DoubtKind};
pub use gap::{Gap, GapKind};
pub use rule::Rule;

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

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

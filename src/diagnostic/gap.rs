//! What was not read, and why.

use serde::Serialize;

use crate::text::without_logins;

/// Something that the analysis could not see. It can hide a finding, but never causes one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// What is unknown, for people.
    pub message: String,
    /// Why it is unknown.
    pub kind: GapKind,
}

/// Why something was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GapKind {
    /// A program that would read it, such as helm, is not installed.
    MissingProgram,
    /// It does not parse, or a program refused it.
    Invalid,
    /// It is past one of waitknot's limits.
    Limit,
    /// RBAC does not allow reading it.
    Forbidden,
    /// Reading it failed for another reason.
    Unreadable,
    /// It is somewhere else, such as a chart in a registry.
    Remote,
    /// It is a Terraform module that is not on the disk.
    MissingModule,
    /// It is encrypted.
    Encrypted,
    /// It takes something that waitknot does not evaluate, such as a plugin.
    Unsupported,
    /// It is applied by a kind of installer that waitknot does not know.
    UnknownInstaller,
    /// It holds a variable whose value is not known.
    Unresolved,
    /// The input names it, and does not hold it.
    NotInInput,
    /// It is a file that cannot be read, and that no installer applies.
    Stray,
    /// The `exclude` setting leaves it out.
    Excluded,
    /// It holds no objects.
    Empty,
    /// There were too many fixes to try them all. No finding is hidden.
    UntriedFixes,
}

impl Gap {
    /// Logins in URLs are taken out of the message.
    pub fn new(kind: GapKind, message: impl AsRef<str>) -> Self {
        Self { kind, message: without_logins(message.as_ref()) }
    }

    pub(crate) fn limit(what: impl std::fmt::Display) -> Self {
        Self::new(GapKind::Limit, format!("{what} (a limit of waitknot)"))
    }
}

impl GapKind {
    /// Whether waitknot failed to read what it was given. The other kinds are out of reach by design.
    pub fn is_failure(self) -> bool {
        match self {
            Self::MissingProgram
            | Self::Invalid
            | Self::Limit
            | Self::Forbidden
            | Self::Unreadable => true,
            Self::Remote
            | Self::MissingModule
            | Self::Encrypted
            | Self::Unsupported
            | Self::UnknownInstaller
            | Self::Unresolved
            | Self::NotInInput
            | Self::Stray
            | Self::Excluded
            | Self::Empty
            | Self::UntriedFixes => false,
        }
    }
}

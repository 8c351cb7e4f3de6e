//! Why a wait may not hold.

use std::borrow::Cow;

use serde::Serialize;

/// Why a finding is not proven. A finding with a doubt is a warning at most.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Doubt {
    /// What would settle it.
    pub kind: DoubtKind,
    /// One sentence, for people.
    pub reason: Cow<'static, str>,
}

/// What a [`Doubt`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DoubtKind {
    /// The wait is a guess from a command or a setting.
    Inferred,
    /// It depends on a flag, a value or a version that the input does not show.
    Setting,
    /// It depends on what happens in the cluster, such as where a pod lands.
    Runtime,
    /// An expression or a script decides, and waitknot does not evaluate it.
    Unevaluated,
    /// Something that was not read may bring what is waited for.
    Unread,
    /// No entry point of the repository reaches the files.
    Unreached,
    /// It may be what the author wants.
    Intent,
}

impl Doubt {
    pub(crate) const fn new(kind: DoubtKind, reason: &'static str) -> Self {
        Self { kind, reason: Cow::Borrowed(reason) }
    }
}

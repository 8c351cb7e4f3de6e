//! What loading gives: installs, or the reasons why there is none.

use std::fmt;

use waitknot::{Coverage, Explanation, Gap, Install, Object, Report, Settings};

use waitknot_object::kinds;

use crate::repository::documents::is_dumped;
use crate::tools;

/// One cluster of a repository, or something else that is installed on its own.
pub struct Loaded {
    /// The folder or file that tells it from the others.
    pub name: String,
    /// Its objects, and what is known about them.
    pub install: Install,
    /// How many installers have objects in it, though a chart of theirs was not read.
    pub(crate) partly_read: usize,
}

impl Loaded {
    /// One that was not built from a repository.
    pub fn new(name: String, install: Install) -> Self {
        Self { name, install, partly_read: 0 }
    }

    /// Its findings and gaps.
    pub fn analyse(&self, settings: &Settings) -> Report {
        waitknot::analyse(&self.install, settings)
    }

    /// The same where no fix is shown.
    pub fn analyse_without_fixes(&self, settings: &Settings) -> Report {
        waitknot::analyse_without_fixes(&self.install, settings)
    }

    /// What holds each of the `wanted` objects.
    pub fn why(&self, settings: &Settings, wanted: impl Fn(&Object) -> bool) -> Vec<Explanation> {
        waitknot::why(&self.install, settings, wanted)
    }

    /// How many installers it has, and of how many all the content was read.
    pub fn coverage(&self) -> Coverage {
        let by_kind = self.install.coverage();
        let read: usize = by_kind.values().map(|kind| kind.read).sum();
        let installers = by_kind.values().map(|kind| kind.installers).sum();
        Coverage { installers, read: read.saturating_sub(self.partly_read) }
    }

    /// Whether it has a chart, a source or a base that is somewhere else.
    pub(crate) fn has_remote_content(&self) -> bool {
        let is_remote = |object: &Object| {
            kinds::is_package(object.id.kind())
                || tools::builder(object).is_some_and(|builder| builder.has_remote_chart(object))
        };
        self.install.objects().iter().any(|object| is_remote(object) && !is_dumped(object))
    }

    /// Without what stands for a run of Helm or Terraform, which is there however little the input holds.
    pub(crate) fn object_count(&self) -> usize {
        self.install.objects().iter().filter(|object| !kinds::is_stand_in(object.id.kind())).count()
    }
}

/// There is nothing to judge. A mistyped path or a failed step before this one must not look like a pass.
#[derive(Debug)]
pub struct NothingRead {
    /// At least one, and each is a failure.
    pub gaps: Vec<Gap>,
}

impl fmt::Display for NothingRead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = 10;
        let mut lines: Vec<String> =
            self.gaps.iter().take(MOST_SHOWN).map(|gap| gap.message.clone()).collect();
        if self.gaps.len() > MOST_SHOWN {
            lines.push(format!("and {} more", self.gaps.len() - MOST_SHOWN));
        }
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for NothingRead {}

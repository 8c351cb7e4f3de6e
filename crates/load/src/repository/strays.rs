//! Which of the things that could not be read matter. Templates and leftovers are common in a repository, and do no
//! harm where nothing applies them.

use std::collections::HashSet;

use waitknot::{FailedBuild, Gap, GapKind};

use super::Part;
use super::build::Build;
use super::documents::Documents;
use super::survey::Unit;
use crate::tools::LAYOUTS;

/// Takes out all that a build left unread. A failure that is still there belongs to no installer.
pub fn take_gaps(build: &mut Build) -> Vec<Gap> {
    let of_failure = |failure: FailedBuild| {
        Gap::new(
            if failure.is_certain { GapKind::Invalid } else { GapKind::Unsupported },
            failure.cause,
        )
    };
    let faults = build.faults.drain(..).map(|fault| Gap::new(GapKind::Invalid, fault));
    build
        .gaps
        .drain(..)
        .chain(build.elsewhere.drain(..))
        .chain(faults)
        .chain(build.failures.drain(..).map(of_failure))
        .collect()
}

/// The same gap, for something that nothing applies. A missing program is not the file's fault.
pub fn as_stray(gap: Gap) -> Gap {
    if !gap.kind.is_failure() || gap.kind == GapKind::MissingProgram {
        return gap;
    }
    Gap::new(GapKind::Stray, format!("skipped {}", gap.message))
}

/// An overlay that is applied by hand and then by an installer fails for both. The installer's finding tells of it.
pub(super) fn excuse_what_is_reported(parts: &mut [Part]) {
    let failed = parts.iter().flat_map(|part| &part.outcomes.failed);
    let reported: HashSet<String> = failed.map(|(_, failure)| failure.cause.clone()).collect();
    for gap in parts.iter_mut().flat_map(|part| &mut part.gaps) {
        if reported.contains(&gap.message) {
            *gap = as_stray(gap.clone());
        }
    }
}

/// Whether a file that does not parse may be where a cluster starts. Then all of that cluster has gone unread.
pub(super) fn may_be_entry(unit: &Unit, documents: &Documents) -> bool {
    if unit.is_overlay || documents.objects(&unit.path).is_ok() {
        return false;
    }
    let text = documents.text(&unit.path).unwrap_or_default();
    LAYOUTS.iter().any(|layout| layout.may_be_entry(&unit.path, &text))
}

/// For a file that does not parse.
pub fn has_kind(text: &str, kind: &str) -> bool {
    text.lines()
        .filter_map(|line| line.strip_prefix("kind:"))
        .any(|rest| rest.trim().trim_matches('"') == kind)
}

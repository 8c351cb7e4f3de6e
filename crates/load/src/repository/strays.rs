//! Which of the things that could not be read matter. Templates and leftovers are common in a repository, and do no
//! harm where nothing applies them.

use waitknot::{FailedBuild, Gap, GapKind};

use super::build::Build;
use super::documents::{Documents, file_name};
use super::survey::Unit;

/// Takes out all that a build left unread. A failure that is still there belongs to no installer.
pub fn take_gaps(build: &mut Build) -> Vec<Gap> {
    let of_failure = |failure: FailedBuild| {
        Gap::new(if failure.is_certain { GapKind::Invalid } else { GapKind::Unsupported }, failure.cause)
    };
    let faults = build.faults.drain(..).map(|fault| Gap::new(GapKind::Invalid, fault));
    build.gaps.drain(..).chain(faults).chain(build.failures.drain(..).map(of_failure)).collect()
}

/// The same gap, for something that nothing applies. A missing program is not the file's fault.
pub fn as_stray(gap: Gap) -> Gap {
    if !gap.kind.is_failure() || gap.kind == GapKind::MissingProgram {
        return gap;
    }
    Gap::new(GapKind::Stray, format!("skipped {}", gap.message))
}

/// Whether a file that does not parse may be where a cluster starts. Then all of that cluster has gone unread.
pub fn may_be_entry(unit: &Unit, documents: &Documents) -> bool {
    if unit.is_overlay || documents.objects(&unit.path).is_ok() {
        return false;
    }
    let text = documents.text(&unit.path).unwrap_or_default();
    let has_kind = |kind: &str| {
        text.lines().filter_map(|line| line.strip_prefix("kind:")).any(|rest| rest.trim().trim_matches('"') == kind)
    };
    let is_in_clusters = unit.path.ancestors().skip(2).take(2).any(|folder| file_name(folder) == "clusters");
    let is_flux = text.contains("kustomize.toolkit.fluxcd.io/") && has_kind("Kustomization");
    let is_argo_cd = text.contains("argoproj.io/") && (has_kind("Application") || has_kind("ApplicationSet"));
    is_argo_cd || has_kind("FluxInstance") || (is_flux && (is_in_clusters || has_kind("GitRepository")))
}

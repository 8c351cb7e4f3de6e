//! `sidecar-job`: an injected sidecar keeps an awaited Job from finishing.

use super::Rule;
use super::knot::Knot;
use super::remedies::{Change, Harm, Remedy};
use super::verdict::Verdict;
use super::wording::short;
use crate::Severity;
use crate::waits::Cause;
use crate::waits::kubernetes::jobs;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, job) = knot.dead_end()?;
    let Cause::SidecarStays { container, fix } = link.cause() else { return None };
    let name = short(knot.model, job);
    let is_awaited = jobs::is_hook(&knot.model.view[job]) || !knot.fallout().is_empty();
    let go_native = fix.as_ref().map(|(key, value)| {
        let edit = Change::set(job, format!("spec.template.metadata.annotations[\"{key}\"]"), value.as_str().into());
        Remedy::new(format!("annotate the pod template of {name} with {key}: \"{value}\""), [edit])
            .costs(Harm::Slight, "it takes Kubernetes 1.29 or later")
    });
    let stop = Remedy::advice(format!("make {container} a native sidecar, or have the Job stop it when it is done"));
    let verdict =
        Verdict::new(Rule::SidecarJob, format!("{name} never completes, because {container} keeps running beside it"));
    Some(
        verdict.at_most(if is_awaited { Severity::Warning } else { Severity::Note }).fixes([go_native.unwrap_or(stop)]),
    )
}

//! `sidecar-job`: an injected sidecar keeps an awaited Job from finishing.

use waitknot_object::FieldPath;

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::{Rule, Severity};
use crate::model::names::short;
use crate::model::{Cause, DraftEdit, DraftFix};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, job) = knot.dead_end()?;
    let Cause::SidecarStays { container, fix } = link.cause() else { return None };
    let name = short(knot.model, job);
    let is_awaited =
        knot.model.view.tools.marks(&knot.model.view[job]).is_hook || !knot.fallout().is_empty();
    let go_native = fix.as_ref().map(|(key, value)| {
        let edit = DraftEdit::set(
            job,
            FieldPath::from("spec.template.metadata.annotations").key(key),
            value.as_str().into(),
        );
        DraftFix::new(
            format!("annotate the pod template of {name} with {key}: \"{value}\""),
            [edit],
        )
        .costs(Harm::Slight, "it takes Kubernetes 1.29 or later")
    });
    let stop = DraftFix::advice(format!(
        "make {container} a native sidecar, or have the Job stop it when it is done"
    ));
    let verdict = Verdict::new(
        Rule::SidecarJob,
        format!("{name} never completes, because {container} keeps running beside it"),
    );
    Some(
        verdict
            .at_most(if is_awaited { Severity::Warning } else { Severity::Note })
            .fixes([go_native.unwrap_or(stop)]),
    )
}

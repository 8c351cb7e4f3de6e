//! `refused-pod`: Pod Security, a ResourceQuota or a LimitRange refuses every pod of a workload.

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::model::names::{listed, short};
use crate::model::{Cause, DraftEdit, DraftFix, ObjectIndex, Refusal, Violation};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, workload) = knot.dead_end()?;
    let Cause::Refused(refusal) = link.cause() else { return None };
    let (name, by) = (short(knot.model, workload), short(knot.model, link.wait.involves?));
    let (why, fixes) = match refusal {
        Refusal::PodSecurity { level, violations } => {
            let lower =
                DraftFix::advice(format!("run it in a namespace that enforces less than {level}"))
                    .costs(Harm::Hazards, "every pod there may do more");
            (
                format!("{by} enforces the {level} Pod Security level"),
                vec![comply(workload, &name, violations), lower],
            )
        }
        Refusal::Unstated { container, keys } => {
            let keys = listed(&Vec::from_iter(keys.iter().map(String::as_str)));
            let state =
                DraftFix::advice(format!("state {keys} in the resources of container {container}"));
            let fill_in = DraftFix::advice("add a LimitRange with defaults to the namespace")
                .costs(Harm::Alters, "every container there that states none gets those limits");
            (format!("{by} counts {keys}"), vec![state, fill_in])
        }
        Refusal::Exceeds { key, limit } => (
            format!("{by} sets {key} to {limit}"),
            vec![DraftFix::advice(format!("change what it asks for, or {key} in {by}"))],
        ),
    };
    Some(
        Verdict::new(Rule::RefusedPod, format!("the pods of {name} are refused, because {why}"))
            .fixes(fixes),
    )
}

fn comply(workload: ObjectIndex, name: &str, violations: &[Violation]) -> DraftFix {
    let edit = |one: &Violation| match &one.wanted {
        Some(value) => DraftEdit::set(workload, &one.field, value.clone()),
        None => DraftEdit::remove(workload, &one.field),
    };
    let mut controls: Vec<&str> = violations.iter().map(|one| one.control).collect();
    controls.sort_unstable();
    controls.dedup();
    // Later entries of a list go first, so that the earlier ones keep their places.
    let fix = DraftFix::new(
        format!("bring {name} in line on {}", listed(&controls)),
        violations.iter().rev().map(edit),
    );
    match violations.iter().all(|one| one.wanted.is_some()) {
        true => fix
            .costs(Harm::Alters, "its containers must work without root and without capabilities"),
        false => fix
            .by_hand()
            .costs(Harm::Withholds, "it loses the access to the node that it asked for"),
    }
}

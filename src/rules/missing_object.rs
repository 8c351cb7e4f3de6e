//! `missing-object`: a health check's target, a source or a CRD that nothing creates.

use waitknot_object::Id;

use super::knot::Knot;
use super::missing_dependency::point_at;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::model::names::short;
use crate::model::{Cause, DraftEdit, DraftFix, Link, Named, ObjectIndex};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, waiter) = knot.dead_end()?;
    match link.cause() {
        Cause::MissingObject(target, named) => of_reference(knot, link, waiter, target, *named),
        Cause::MissingCrd { group, supplier } => {
            let resource = link.wait.involves?;
            let message = format!("nothing brings the CRD of {}", short(knot.model, resource));
            let advice = format!("install the CRDs of {group} first; {supplier} has them");
            let note = format!(
                "if they come from somewhere else, add crd:{group} to the provided setting"
            );
            let verdict = Verdict::new(Rule::MissingObject, message).about(resource);
            Some(verdict.fixes([DraftFix::advice(advice)]).note(note))
        }
        _ => None,
    }
}

fn of_reference(
    knot: &Knot<'_>,
    link: Link<'_>,
    waiter: ObjectIndex,
    target: &Id,
    named: Named,
) -> Option<Verdict> {
    let view = knot.model.view;
    let (name, field) = (view[waiter].name(), &link.wait.origin.as_ref()?.1);
    let verb = match named {
        Named::HealthCheck => "checks the health of",
        Named::Source => "is fetched from",
        Named::Dependency => "depends on",
    };
    let cluster =
        if named == Named::HealthCheck { view.target(waiter) } else { view.cluster(waiter) };
    let near = view.nearest(cluster, target, waiter);
    let lacks_namespace =
        target.namespace.is_empty() && near.is_some_and(|near| view[near].name() == target.name);
    let mut verdict = match lacks_namespace {
        true => Verdict::new(
            Rule::MissingObject,
            format!("{name} {verb} {target} without its namespace"),
        )
        .note("this field does not default to any namespace"),
        false => Verdict::new(
            Rule::MissingObject,
            format!("{name} {verb} {target}, which nothing creates"),
        ),
    };
    verdict = verdict.fixes(near.map(|near| {
        let description = format!("point {field} of {name} at {}", view[near]);
        point_at(view, (waiter, field), target, near, description)
    }));
    Some(
        verdict.fixes([match named {
            Named::Source => DraftFix::advice(format!("add {target} to the repository")),
            _ => DraftFix::new(
                format!("remove {field} from {name}"),
                [DraftEdit::remove(waiter, field)],
            )
            .costs(Harm::Withholds, format!("{name} no longer waits for what was meant")),
        }]),
    )
}

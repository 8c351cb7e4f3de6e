//! `missing-dependency`: a `dependsOn` target that nothing creates.

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::model::{Cause, DraftEdit, DraftFix, ObjectIndex};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, waiter) = knot.dead_end()?;
    let Cause::MissingDependency(target) = link.cause() else { return None };
    let view = knot.model.view;
    let field = &link.wait.origin.as_ref()?.1;
    let name = view[waiter].name();
    let mut verdict = Verdict::new(
        Rule::MissingDependency,
        format!("{name} depends on {target}, which nothing creates"),
    );

    // The usual slips are the wrong namespace and the wrong kind.
    let point_at = |other: ObjectIndex| {
        let set = |key: &str, value: &str| DraftEdit::set(waiter, field.join(key), value.into());
        let other = &view[other];
        let renamed = (other.name() != target.name).then(|| set("name", other.name()));
        let moved =
            (other.namespace() != target.namespace).then(|| set("namespace", other.namespace()));
        DraftFix::new(
            format!("have {name} depend on {other} instead"),
            renamed.into_iter().chain(moved),
        )
        .costs(Harm::Slight, format!("none, if {other} is what was meant"))
    };
    let other_kind = view.profile(waiter).and_then(|profile| profile.mistaken_for);
    if let Some(elsewhere) =
        view.namesakes(target.kind(), &target.name).find(|&found| found != waiter)
    {
        verdict = verdict
            .note("a dependsOn entry without a namespace means that of its own object")
            .fixes([point_at(elsewhere)]);
    } else if let Some(mistaken) =
        other_kind.and_then(|kind| view.namesakes(kind, &target.name).next())
    {
        let parent = view
            .installer(mistaken)
            .filter(|&parent| view[parent].is(target.kind()) && parent != waiter);
        let note = format!(
            "there is {}, but a {} can depend only on its own kind",
            view[mistaken], target.kind
        );
        verdict = verdict.note(note).fixes(parent.map(point_at));
    }
    let description = format!("remove {} from the dependsOn of {name}", target.name);
    let price = format!("{name} starts without {}, which it may really need", target.name);
    Some(verdict.fixes([
        DraftFix::new(description, [DraftEdit::remove(waiter, field)]).costs(Harm::Reorders, price),
    ]))
}

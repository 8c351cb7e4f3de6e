//! `missing-dependency`: a `dependsOn` target that nothing creates.

use waitknot_object::{FieldPath, Id};

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::model::{Cause, DraftEdit, DraftFix, ObjectIndex, View};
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

    // The usual slips are the wrong namespace, the wrong kind and an old name.
    let instead = |other: ObjectIndex| {
        let description = format!("have {name} depend on {} instead", view[other]);
        point_at(view, (waiter, field), target, other, description)
    };
    let other_kind = view.profile(waiter).and_then(|profile| profile.mistaken_for);
    if let Some(elsewhere) =
        view.namesakes(target.kind(), &target.name).find(|&found| found != waiter)
    {
        verdict = verdict
            .note("a dependsOn entry without a namespace means that of its own object")
            .fixes([instead(elsewhere)]);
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
        verdict = verdict.note(note).fixes(parent.map(instead));
    } else {
        verdict = verdict.fixes(view.nearest(view.cluster(waiter), target, waiter).map(instead));
    }
    let description = format!("remove {} from the dependsOn of {name}", target.name);
    let price = format!("{name} starts without {}, which it may really need", target.name);
    Some(verdict.fixes([
        DraftFix::new(description, [DraftEdit::remove(waiter, field)]).costs(Harm::Reorders, price),
    ]))
}

/// Has the reference to `target` in an object's field name `other`.
pub(super) fn point_at(
    view: &View,
    (holder, field): (ObjectIndex, &FieldPath),
    target: &Id,
    other: ObjectIndex,
    description: String,
) -> DraftFix {
    let set = |key: &str, value: &str| DraftEdit::set(holder, field.join(key), value.into());
    let other = &view[other];
    let renamed = (other.name() != target.name).then(|| set("name", other.name()));
    let moved =
        (other.namespace() != target.namespace).then(|| set("namespace", other.namespace()));
    DraftFix::new(description, renamed.into_iter().chain(moved))
        .costs(Harm::Slight, format!("none, if {other} is what was meant"))
}

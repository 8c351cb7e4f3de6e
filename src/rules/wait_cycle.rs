//! `wait-cycle`: any loop that no more particular rule explains.

use waitknot_object::kinds;

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::model::names::listed;
use crate::model::{Cause, ObjectIndex};

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    // Services that call each other are everywhere, and start in any order. It takes an installer to hold one back.
    let is_ordered =
        knot.link(|cause| matches!(cause, Cause::AppliedIn(_) | Cause::DependsOn)).is_some();
    if !knot.is_loop() || (knot.link(|cause| *cause == Cause::Mentions).is_some() && !is_ordered) {
        return None;
    }
    Some(Verdict::new(Rule::WaitCycle, headline(knot)))
}

fn headline(knot: &Knot<'_>) -> String {
    let view = knot.model.view;
    let is_real = |&object: &ObjectIndex| kinds::role(view[object].id.kind()) != kinds::Role::Run;
    let objects: Vec<ObjectIndex> = knot.objects().into_iter().filter(is_real).collect();
    let installers: Vec<ObjectIndex> = objects
        .iter()
        .copied()
        .filter(|&object| kinds::is_installer(view[object].id.kind()))
        .collect();
    let mut named = if installers.len() > 1 { installers } else { objects };
    named.sort_by_cached_key(|&object| view[object].name());

    let is_ambiguous = named.windows(2).any(|pair| view[pair[0]].name() == view[pair[1]].name());
    let name = |&object: &ObjectIndex| {
        if is_ambiguous { view[object].to_string() } else { view[object].name().to_owned() }
    };
    let names: Vec<String> = named.iter().map(name).collect();
    let names = listed(&names.iter().map(String::as_str).collect::<Vec<_>>());
    match named.len() {
        1 => format!("{names} waits for itself"),
        2 => format!("{names} wait for each other"),
        _ => format!("{names} wait for each other in a loop"),
    }
}

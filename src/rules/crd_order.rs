//! `crd-order`: a custom resource that is validated before the installer of its CRD can run.

use std::collections::BTreeSet;

use waitknot_object::kinds;

use super::knot::Knot;
use super::verdict::Verdict;
use crate::catalog::Need;
use crate::diagnostic::Rule;
use crate::model::names::{list_of, short};
use crate::model::{Cause, Goal, ObjectIndex, Purpose};

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let model = knot.model;
    let view = model.view;
    let (link, resource) =
        knot.chain.iter().find_map(|link| match (link.cause(), link.need?.need) {
            (Cause::Needs(Purpose::Apply(resource)), Need::Crd { .. }) => Some((link, *resource)),
            _ => None,
        })?;
    let provider = model.object_of(link.provider?)?;
    let from = match view[provider].is(kinds::CRD) {
        true => "is created".to_owned(),
        false => format!("can come from {}", short(model, provider)),
    };
    let installer = view.installer(resource)?;
    let refused =
        knot.nodes.iter().flat_map(|&node| knot.solution.unmet_waits(node)).filter_map(|id| {
            match model.graph.wait(id).why.cause {
                Cause::Needs(Purpose::Apply(object))
                    if view.installer(object) == Some(installer) =>
                {
                    Some(object)
                }
                _ => None,
            }
        });
    let refused: Vec<ObjectIndex> = refused.collect::<BTreeSet<_>>().into_iter().collect();
    // Objects of one kind are refused for the same reason.
    let alike = refused.iter().copied().filter(|&other| view[other].is(view[resource].id.kind()));
    let alike: Vec<ObjectIndex> = alike.collect();
    let message = match alike.len() {
        ..=1 => format!("{} is validated before its CRD {from}", short(model, resource)),
        _ => format!("{} are validated before their CRD {from}", list_of(model, &alike)),
    };
    let verdict = Verdict::new(Rule::CrdOrder, message).about(resource);
    Some(verdict.advised(model.advise(installer, Goal::DeferKinds { objects: &refused, provider })))
}

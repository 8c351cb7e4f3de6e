//! `crd-order`: a custom resource that is validated before the installer of its CRD can run.

use std::collections::BTreeSet;

use waitknot_object::kinds;

use super::knot::Knot;
use super::verdict::Verdict;
use crate::catalog::Need;
use crate::diagnostic::Rule;
use crate::model::names::short;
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
    let verdict = Verdict::new(
        Rule::CrdOrder,
        format!("{} is validated before its CRD {from}", short(model, resource)),
    )
    .about(resource);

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
    Some(verdict.advised(model.advise(installer, Goal::DeferKinds { objects: &refused, provider })))
}

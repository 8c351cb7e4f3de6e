//! `crd-order`: a custom resource that is validated before the installer of its CRD can run.

use std::collections::BTreeSet;

use super::hook_order::HOOKS_ARE_UNMANAGED;
use super::knot::Knot;
use super::remedies::{Change, Harm, Remedy};
use super::verdict::Verdict;
use super::wording::{self, short};
use super::{Rule, cuts};
use crate::catalog::Need;
use crate::object::{annotation_field, kinds};
use crate::waits::{Cause, Obj, Purpose, argocd, helm};

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let model = knot.model;
    let view = model.view;
    let (link, resource) = knot.chain.iter().find_map(|link| match (link.cause(), link.need?.need) {
        (Cause::Needs(Purpose::Apply(resource)), Need::Crd { .. }) => Some((link, *resource)),
        _ => None,
    })?;
    let provider = model.object_of(link.provider?)?;
    let from = match view[provider].is(kinds::CRD) {
        true => "is created".to_owned(),
        false => format!("can come from {}", short(model, provider)),
    };
    let verdict =
        Verdict::new(Rule::CrdOrder, format!("{} is validated before its CRD {from}", short(model, resource)))
            .about(resource);

    let installer = view.installer(resource)?;
    let refused = knot.nodes.iter().flat_map(|&node| knot.solution.unmet_waits(node)).filter_map(|id| {
        match model.graph.wait(id).why.cause {
            Cause::Needs(Purpose::Apply(object)) if view.installer(object) == Some(installer) => Some(object),
            _ => None,
        }
    });
    let refused: Vec<Obj> = refused.collect::<BTreeSet<_>>().into_iter().collect();
    let names = wording::list_of(model, &refused);
    let annotate = |key, value: &str| {
        let add = |&object: &Obj| {
            let kept = view[object].annotation_list(key).filter(|word| !value.split(',').any(|new| new == *word));
            Change::set(object, annotation_field(key), kept.chain([value]).collect::<Vec<_>>().join(",").into())
        };
        let edits = refused.iter().map(add);
        Remedy::new(format!("annotate {names} with {key}: {value}"), edits)
    };
    Some(match view[installer].id.kind() {
        kinds::HELM_RELEASE | kinds::HELM_RUN if view.installer(provider) == Some(installer) => verdict
            .fixes([
                annotate(helm::HOOK, "post-install,post-upgrade").costs(Harm::Reorders, HOOKS_ARE_UNMANAGED),
                into_crds_folder(),
            ])
            .note("Helm resolves every ordinary object's kind before it runs a hook or creates a template's CRD"),
        kinds::APPLICATION | kinds::ARGO_SYNC => {
            let skip = annotate(argocd::SYNC_OPTIONS, argocd::SKIP_DRY_RUN)
                .costs(Harm::Slight, "a mistake in the manifest shows only when the sync gets to it");
            verdict.fixes([skip, cuts::split_off(model, &refused)?])
        }
        _ => verdict.fixes(cuts::split_off(model, &refused)),
    })
}

pub(super) fn into_crds_folder() -> Remedy {
    Remedy::advice("move the CRD to the chart's crds/ folder")
        .costs(Harm::Restructures, "Helm never upgrades what is in crds/")
}

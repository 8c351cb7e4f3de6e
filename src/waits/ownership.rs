//! Which installer applies each object.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde_json::json;

use super::{argocd, helm, terraform};
use crate::Installer;
use crate::install::Facts;
use crate::object::{Id, Json, Object, kinds};

/// The installer that an object's labels and annotations name, whether or not it is in view.
pub(crate) fn stamped_installer(object: &Object) -> Option<Id> {
    let by_flux = |kind: kinds::Kind<'_>, name_label, namespace_label| {
        Some(Id::new(kind, object.label(namespace_label).unwrap_or(object.namespace()), object.label(name_label)?))
    };
    let by_argo = || {
        let (application, tracked) = object.annotation("argocd.argoproj.io/tracking-id")?.split_once(':')?;
        // Controllers copy annotations to what they create; the id still names the original.
        let is_own =
            tracked.contains(&format!("/{}:", object.kind())) && tracked.ends_with(&format!("/{}", object.name()));
        let (namespace, name) = application.split_once('_').unwrap_or(("", application));
        is_own.then(|| Id::new(kinds::APPLICATION, namespace, name))
    };
    by_flux(kinds::HELM_RELEASE, "helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace")
        .or_else(|| {
            by_flux(kinds::KUSTOMIZATION, "kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace")
        })
        .or_else(by_argo)
        .or_else(|| helm_release(object))
}

fn helm_release(object: &Object) -> Option<Id> {
    let namespace = object.annotation("meta.helm.sh/release-namespace").unwrap_or_default();
    Some(Id::new(kinds::HELM_RUN, namespace, object.annotation("meta.helm.sh/release-name")?))
}

/// Gives each object its installer, and adds stand-ins for the runs of Helm and Argo CD that no object describes.
pub(super) fn assign(objects: &mut Vec<Object>, facts: &Facts) {
    let installers =
        objects.iter().filter(|object| kinds::is_installer(object.id.kind())).map(|object| object.id.clone());
    let in_view: HashSet<Arc<Id>> = installers.collect();
    let mut by_name: BTreeMap<(&str, &str), Vec<&Arc<Id>>> = BTreeMap::new();
    for id in &in_view {
        by_name.entry((&id.kind, &id.name)).or_default().push(id);
    }
    let find = |stamp: Id| {
        let loosely = || match by_name.get(&(&*stamp.kind, &*stamp.name))?[..] {
            [only] if only.namespace.is_empty() || stamp.namespace.is_empty() => Some(only),
            _ => None,
        };
        in_view.get(&stamp).or_else(loosely).cloned()
    };
    for object in objects.iter_mut().filter(|object| object.installer.is_none()) {
        // An operator's objects often inherit the labels of their owner, which is what the installer applied.
        if object.at("metadata.ownerReferences")[0].is_null() {
            object.installer = stamped_installer(object).and_then(find);
        }
    }
    if facts.request.is_none() {
        group_loose_objects(objects, facts);
    }
}

fn group_loose_objects(objects: &mut Vec<Object>, facts: &Facts) {
    let is_loose = |object: &Object| {
        object.installer.is_none()
            && ![kinds::HELM_RUN.0, terraform::GROUP].contains(&object.group())
            && (facts.installer.is_some() || !object.stored)
    };
    let namespace = facts.namespace.as_deref().unwrap_or_default();
    let chart = |object: &Object| Some(Id::new(kinds::HELM_RUN, namespace, object.template()?.split('/').next()?));
    let release = |object: &Object| helm_release(object).or_else(|| chart(object));
    let unnamed = |kind| Id::new(kind, namespace, "(input)");

    let loose = || objects.iter().filter(|object| is_loose(object));
    let has_bare_hooks = loose().any(|object| release(object).is_none() && object.annotation(helm::HOOK).is_some());
    let is_for_argo_cd = |object: &Object| {
        [argocd::HOOK, argocd::WAVE].iter().any(|&key| !object.at("metadata.annotations")[key].is_null())
    };
    let everything = match facts.installer {
        Some(Installer::Kubectl) => return,
        Some(Installer::ArgoCd) => Some(unnamed(kinds::ARGO_SYNC)),
        Some(Installer::Helm) => Some(loose().find_map(release).unwrap_or_else(|| unnamed(kinds::HELM_RUN))),
        None => loose().any(is_for_argo_cd).then(|| unnamed(kinds::ARGO_SYNC)),
    };

    let mut stand_ins: BTreeMap<Id, Object> = BTreeMap::new();
    for object in objects.iter_mut().filter(|object| is_loose(object)) {
        // An Application that lies beside manifests is more likely to apply them than to be applied with them.
        if facts.installer.is_none() && object.is(kinds::APPLICATION) && !is_for_argo_cd(object) {
            continue;
        }
        let inferred = || release(object).or_else(|| has_bare_hooks.then(|| unnamed(kinds::HELM_RUN)));
        if let Some(id) = everything.clone().or_else(inferred) {
            let stand_in = stand_ins.entry(id.clone()).or_insert_with(|| Object::stand_in(id, json!({})));
            object.installer = Some(stand_in.id.clone());
        }
    }
    objects.extend(stand_ins.into_values());
}

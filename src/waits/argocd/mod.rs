//! Argo CD: phases, waves, and the health that each wave waits for.

mod charts;
pub(super) mod health;

use std::collections::{BTreeMap, HashSet};

use super::helm::{self, Run};
use super::kubernetes::readiness::{self, Waiter, Waiting};
use super::kubernetes::submission;
use super::model::{Certainty, Model};
use super::view::{Obj, View};
use super::wait::{Cause, Phase, Scope, Stage, Step, Wait};
use crate::Evidence;
use crate::catalog::Need;
use crate::object::json::scalar;
use crate::object::{Json, Object, annotation_field, kinds};

pub(crate) const HOOK: &str = "argocd.argoproj.io/hook";
pub(crate) const WAVE: &str = "argocd.argoproj.io/sync-wave";
pub(crate) const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
pub(crate) const SKIP_DRY_RUN: &str = "SkipDryRunOnMissingResource=true";
const WAITING: Waiting = Waiting { waiter: Waiter::ArgoCd, jobs: Some(true), doubt: None };

pub(crate) fn is_sync(object: &Object) -> bool {
    object.id.is_any(&[kinds::APPLICATION, kinds::ARGO_SYNC])
}

/// What tells the cluster that an Application deploys to from others, unless it is Argo CD's own.
pub(super) fn remote_cluster(application: &Object) -> Option<String> {
    let destination = application.text("spec.destination.server").or(application.text("spec.destination.name"))?;
    let is_own = destination == "in-cluster" || destination.starts_with("https://kubernetes.default");
    (!is_own).then(|| destination.trim_end_matches('/').to_owned())
}

/// `None` for a hook that no sync runs. Argo CD's own annotation overrides Helm's, object by object.
pub(super) fn phase(object: &Object) -> Option<Phase> {
    let key = [HOOK, helm::HOOK].into_iter().find(|key| object.annotation(key).is_some());
    let Some(key) = key else { return Some(Phase::Sync) };
    let phases = object.annotation_list(key).filter_map(|event| match event {
        "PreSync" | "pre-install" | "pre-upgrade" => Some(Phase::PreSync),
        "Sync" | "crd-install" => Some(Phase::Sync),
        "PostSync" | "post-install" | "post-upgrade" => Some(Phase::PostSync),
        _ => None,
    });
    phases.min()
}

fn wave(object: &Object) -> i64 {
    let own = scalar(&object.at("metadata.annotations")[WAVE]).and_then(|wave| wave.parse().ok());
    own.or_else(|| helm::weight(object)).unwrap_or(0)
}

/// The field that puts an object where it is in the order.
fn ordering_field(object: &Object) -> String {
    let keys = [HOOK, helm::HOOK, WAVE];
    keys.into_iter()
        .find(|&key| !object.at("metadata.annotations")[key].is_null())
        .map(annotation_field)
        .unwrap_or_default()
}

pub(super) fn add(model: &mut Model<'_>, sync: Obj) {
    let view = model.view;
    let (application, members) = (&view[sync], view.members(sync));
    let has_option = |wanted: &str| application.strings("spec.syncPolicy.syncOptions").any(|option| option == wanted);
    let [started, applied, ready] = [Step::Started, Step::Applied, Step::Ready].map(|step| model.node(sync, step));
    if view.installer(sync).is_none() || view.is_bootstrapped(sync) {
        model.take_as_given(view.cluster(sync), Need::object(kinds::NAMESPACE, "", application.namespace()));
    }
    if let Some(namespace) =
        application.text("spec.destination.namespace").filter(|_| has_option("CreateNamespace=true"))
    {
        let need = Need::object(kinds::NAMESPACE, "", namespace);
        model.provide(started, view.target(sync), need, Certainty::Sure(Evidence::Declared));
    }

    // Before any wave, every kind must be known, unless its CRD is in this sync.
    let mut gate = model.gate(sync, started);
    let defined: HashSet<_> = members.iter().filter_map(|&member| view[member].defined_kind()).collect();
    for &member in members.iter().filter(|_| !has_option(SKIP_DRY_RUN)) {
        let is_skipped = view[member].annotation_list(SYNC_OPTIONS).any(|option| option == SKIP_DRY_RUN);
        if !is_skipped && !defined.contains(&view[member].id.kind()) {
            submission::needs_kind(model, gate, member);
        }
    }
    model.follows(applied, gate, Scope::INSTALL);
    for ((phase, wave), objects) in waves(view, sync) {
        let stage = Stage::Wave { phase, wave };
        let next = model.gate(sync, gate);
        for object in objects.into_iter().filter(|&object| object != sync) {
            submission::add(model, object, gate, stage);
            let wait = |cause| Wait::declared(cause).at(object, ordering_field(&view[object]));
            model.wait_for(next, &[object], Step::Exists, wait(Cause::Creates));
            readiness::add(model, next, sync, &[object], WAITING, wait(Cause::Awaits(stage)));
        }
        gate = next;
    }
    model.follows(ready, gate, Scope::INSTALL);
    // The waves of a chart that was not read are unknown, so its objects may come first.
    charts::add(model, sync, Run { applied: started, waited: ready }, WAITING);
}

/// A Namespace or a CRD is hoisted into the wave of its first user.
fn waves(view: &View, sync: Obj) -> BTreeMap<(Phase, i64), Vec<Obj>> {
    let members = view.members(sync);
    let own = |object: &Object| (phase(object).unwrap_or(Phase::Sync), wave(object));
    let (mut first_in, mut first_of) = (BTreeMap::new(), BTreeMap::new());
    for user in members.iter().map(|&member| &view[member]) {
        let turn = own(user);
        for first in [first_in.entry(user.namespace()).or_insert(turn), first_of.entry(user.id.kind()).or_insert(turn)]
        {
            *first = turn.min(*first);
        }
    }
    let mut waves: BTreeMap<_, Vec<Obj>> = BTreeMap::new();
    for &member in members {
        let object = &view[member];
        let first_use = match object.defined_kind() {
            Some(kind) => first_of.get(&kind),
            None => first_in.get(object.name()).filter(|_| object.is(kinds::NAMESPACE)),
        };
        waves.entry(first_use.copied().into_iter().fold(own(object), Ord::min)).or_default().push(member);
    }
    waves
}

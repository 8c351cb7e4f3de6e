//! The phases and waves of a sync.

use std::collections::{BTreeMap, HashSet};

use waitknot_object::json::scalar;
use waitknot_object::{FieldPath, Json, Object, kinds};

use super::{HOOK, SKIP_DRY_RUN, SYNC_OPTIONS, WAVE, charts, health};
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind, Evidence};
use crate::kubernetes::readiness::{self, Holds, Waiting};
use crate::kubernetes::software::release::Run;
use crate::kubernetes::{addresses, submission};
use crate::model::cuts::move_out;
use crate::model::{
    Cause, Certainty, Failure, Model, ObjectIndex, Purpose, Scope, Stage, Step, Trouble, View, Wait,
};
use crate::tools::helm;

const IGNORE_HEALTH: &str = "argocd.argoproj.io/ignore-healthcheck";
const SKIPPED_ON_RETRY: &Doubt = &Doubt::new(
    DoubtKind::Runtime,
    "the sync fails at the Deployment's progress deadline, and with ApplyOutOfSyncOnly its retry passes over it",
);
const HEALTHY_BETWEEN_WAVES: &Doubt = &Doubt::new(
    DoubtKind::Runtime,
    "newer versions of Argo CD call an Application healthy between its waves, which may let its parent go on",
);
const MAY_BE_RESUMED: &Doubt =
    &Doubt::new(DoubtKind::Intent, "someone may mean to resume it while the sync waits");

const WAITING: Waiting = Waiting {
    check: health::holds,
    jobs: Holds::Until(Step::Ready),
    lenience: None,
    doubt: None,
    cut: None,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    PreSync,
    Sync,
    PostSync,
}

impl Phase {
    /// `None` for the phase of the ordinary objects.
    fn of_hooks(self) -> Option<&'static str> {
        match self {
            Self::PreSync => Some("PreSync"),
            Self::Sync => None,
            Self::PostSync => Some("PostSync"),
        }
    }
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

pub(super) fn wave(object: &Object) -> i64 {
    let own = scalar(&object.at("metadata.annotations")[WAVE]).and_then(|wave| wave.parse().ok());
    own.or_else(|| helm::phases::weight(object)).unwrap_or(0)
}

/// The field that puts an object where it is in the order.
fn ordering_field(object: &Object) -> FieldPath {
    let keys = [HOOK, helm::HOOK, WAVE];
    keys.into_iter()
        .find(|&key| !object.at("metadata.annotations")[key].is_null())
        .map(FieldPath::annotation)
        .unwrap_or_default()
}

pub(super) fn add(model: &mut Model<'_>, sync: ObjectIndex) {
    let view = model.view;
    let (application, members) = (&view[sync], view.members(sync));
    let has_option = |wanted: &str| {
        application.strings("spec.syncPolicy.syncOptions").any(|option| option == wanted)
    };
    let [started, applied, ready] =
        [Step::Started, Step::Applied, Step::Ready].map(|step| model.node(sync, step));
    if view.installer(sync).is_none() || view.is_bootstrapped(sync) {
        model.take_as_given(
            view.cluster(sync),
            Need::object(kinds::NAMESPACE, "", application.namespace()),
        );
    }
    if let Some(namespace) = application.text("spec.destination.namespace")
        && has_option("CreateNamespace=true")
    {
        let need = Need::object(kinds::NAMESPACE, "", namespace);
        model.provide(started, view.target(sync), need, Certainty::Sure(Evidence::Declared));
    }

    // Before any wave, every kind must be known, unless its CRD is in this sync.
    let mut gate = model.gate(sync, started);
    let defined: HashSet<_> =
        members.iter().filter_map(|&member| view[member].defined_kind()).collect();
    for &member in members {
        let is_skipped = has_option(SKIP_DRY_RUN)
            || view[member].annotation_list(SYNC_OPTIONS).any(|option| option == SKIP_DRY_RUN);
        if !is_skipped && !defined.contains(&view[member].id.kind()) {
            submission::needs_kind(model, gate, member, move_out);
        }
    }
    model.follows(applied, gate, Scope::INSTALL);
    let healthy = model.node(sync, Step::Healthy);
    // An automated sync that is tried again then passes over what it has applied already.
    let skips_on_retry = has_option("ApplyOutOfSyncOnly=true")
        && application.at("spec.syncPolicy.automated").is_object()
        && application.int("spec.syncPolicy.retry.limit") != Some(0);
    let (waves, mut is_first) = (waves(view, sync), true);
    let last = waves.keys().next_back().copied();
    let mut hooked = None;
    for ((phase, wave), objects) in waves {
        hooked = hooked.or((phase != Phase::PreSync).then_some(gate));
        let stage = Stage::Wave { phase: phase.of_hooks(), wave };
        let next = model.gate(sync, gate);
        let mut has_resources = false;
        for object in objects.into_iter().filter(|&object| object != sync) {
            submission::add(model, object, gate, stage);
            let wait = |cause| Wait::declared(cause).at(object, ordering_field(&view[object]));
            model.wait_for(next, &[object], Step::Exists, wait(Cause::Creates));
            let is_hook = view.tools.marks(&view[object]).is_hook;
            // Of the workloads, only a Deployment has a deadline at which the attempt fails.
            let is_skipped = skips_on_retry
                && !is_hook
                && view[object].is(kinds::DEPLOYMENT)
                && Some((phase, wave)) != last;
            let awaits = wait(Cause::Awaits(stage));
            readiness::add(
                model,
                next,
                sync,
                &[object],
                WAITING,
                awaits.clone().doubted(is_skipped.then_some(SKIPPED_ON_RETRY)),
            );
            add_own_waits(model, sync, object, Some((phase, wave)) != last);
            if !is_hook && view[object].annotation(IGNORE_HEALTH) != Some("true") {
                let doubt = (!is_first).then_some(HEALTHY_BETWEEN_WAVES);
                readiness::add(model, healthy, sync, &[object], WAITING, awaits.doubted(doubt));
            }
            has_resources |= !is_hook;
        }
        if has_resources && std::mem::take(&mut is_first) {
            model.follows(healthy, gate, Scope::INSTALL);
        }
        gate = next;
    }
    model.follows(ready, gate, Scope::INSTALL);
    if members.is_empty() {
        model.follows(healthy, ready, Scope::INSTALL);
    }
    for (field, source) in charts::sources(application) {
        addresses::add(
            model,
            started,
            sync,
            field.join("repoURL"),
            source.text("repoURL").unwrap_or_default(),
        );
    }
    // The waves of a chart that was not read are unknown, so its objects may come first.
    let run =
        Run { started, hooked: hooked.unwrap_or(gate), defined: started, applied, waited: ready };
    charts::add(model, sync, run, WAITING);
}

/// What an object's health check waits for, beyond what Kubernetes does.
fn add_own_waits(
    model: &mut Model<'_>,
    sync: ObjectIndex,
    position: ObjectIndex,
    holds_later_waves: bool,
) {
    let view = model.view;
    let (object, kind) = (&view[position], view[position].id.kind());
    if health::is_bundled(kind) && model.catalog.kind(kind).is_none() {
        let (ready, controller) =
            (model.node(position, Step::Ready), Need::Controller(kind.0.to_owned()));
        let wait =
            Wait::new(Cause::Needs(Purpose::BeReady), Evidence::Catalog).at(position, "kind");
        model.need(ready, view.cluster(position), controller, wait);
    }
    if let Some(field) = health::suspended_by(object)
        && holds_later_waves
        && !object.stored
        && health::holds(model, object, &view[sync]) != Holds::No
    {
        let wait = Wait::structural(Cause::Failed(Box::new(Failure::new(
            Trouble::Suspended,
            "Suspended",
        ))))
        .at(position, field);
        let ready = model.node(position, Step::Ready);
        model.wait(ready, Vec::new(), wait.doubted(Some(MAY_BE_RESUMED)));
    }
}

/// A Namespace or a CRD is hoisted into the wave of its first user.
fn waves(view: &View, sync: ObjectIndex) -> BTreeMap<(Phase, i64), Vec<ObjectIndex>> {
    let members = view.members(sync);
    let own = |object: &Object| (phase(object).unwrap_or(Phase::Sync), wave(object));
    let (mut first_in, mut first_of) = (BTreeMap::new(), BTreeMap::new());
    for user in members.iter().map(|&member| &view[member]) {
        let turn = own(user);
        for first in [
            first_in.entry(user.namespace()).or_insert(turn),
            first_of.entry(user.id.kind()).or_insert(turn),
        ] {
            *first = turn.min(*first);
        }
    }
    let mut waves: BTreeMap<_, Vec<ObjectIndex>> = BTreeMap::new();
    for &member in members {
        let object = &view[member];
        let first_use = match object.defined_kind() {
            Some(kind) => first_of.get(&kind),
            None if object.is(kinds::NAMESPACE) => first_in.get(object.name()),
            None => None,
        };
        waves
            .entry(first_use.copied().into_iter().fold(own(object), Ord::min))
            .or_default()
            .push(member);
    }
    waves
}

//! Status as evidence. Whatever a cluster shows as unready, failing or terminating waits for what is wrong below it.
//!
//! These waits hang on [`Step::Settled`], because a workload can serve from old pods while its new ones fail.

mod clock;
mod events;
mod messages;
mod pods;
mod symptoms;

use std::collections::{BTreeSet, HashMap};

use waitknot_object::pod::Pod;
use waitknot_object::{Json, Object, kinds};

use super::{live, teardown};
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::model::{Cause, Failure, Model, ObjectIndex, Scope, Step, Trouble, View, Wait, Webhook};

pub(crate) use clock::Clock;
pub(crate) use symptoms::by_ready_condition;

const MAY_RECOVER: &Doubt = &Doubt::new(DoubtKind::Runtime, "it may recover, or be resumed");

pub(crate) fn add(model: &mut Model<'_>) {
    let view = model.view;
    // Refusing or warning of a request does not end a failure, and suspending is how people stop one.
    if view.facts.request.is_some() {
        return;
    }
    let mut pods_of: HashMap<ObjectIndex, Vec<(ObjectIndex, Failure)>> = HashMap::new();
    for object in view.all() {
        let Some(failure) = symptoms::of(model, object) else { continue };
        match view.workload_of(object) {
            Some(workload) => pods_of.entry(workload).or_default().push((object, failure)),
            None => fails(model, object, failure),
        }
        if view[object].is(kinds::POD) {
            pods::await_claims(model, object);
        }
    }
    for workload in view.all() {
        pods_of.remove(&workload).into_iter().for_each(|pods| add_replicas(model, workload, pods));
    }
    for object in view.all().filter(|&object| view[object].stored) {
        if model.find(object, Step::Settled).is_some() || is_terminating(&view[object]) {
            add_parents(model, object);
        }
    }
}

/// Records what was seen. It is a root, unless it is young or the object waits for something else that is stuck.
pub(crate) fn fails(model: &mut Model<'_>, object: ObjectIndex, mut failure: Failure) {
    failure.message =
        failure.message.map(|message| messages::without_secrets(&message, &model.view[object]));
    let settled = settled(model, object);
    let clock = model.remember(|| Clock::of(model.view));
    let may_be_finishing = failure.state == Trouble::Terminating
        && !clock.is_exact
        && is_being_finalized(model, object);
    if !clock.is_young(&failure) && !may_be_finishing {
        let field = match failure.state {
            Trouble::Suspended if model.view[object].is(kinds::DEPLOYMENT) => "spec.paused",
            Trouble::Suspended => "spec.suspend",
            _ => "status",
        };
        let wait = Wait::structural(Cause::Failed(Box::new(failure.clone()))).at(object, field);
        model.wait(settled, Vec::new(), wait.during(Scope::LIVE).doubted(Some(MAY_RECOVER)));
    }
    model.observed.insert(object, failure);
}

/// Whether something in view is at work on its deletion. A dump's times are too vague to say that this takes too long.
fn is_being_finalized(model: &Model<'_>, position: ObjectIndex) -> bool {
    let view = model.view;
    let object = &view[position];
    if object.is(kinds::NAMESPACE) {
        return view
            .all()
            .any(|held| view[held].namespace() == object.name() && is_terminating(&view[held]));
    }
    let Some((_, group)) = teardown::finalizer(model.catalog, object) else { return false };
    // An operator's webhook is served by the operator itself.
    let guards_it = |webhook: &Webhook<'_>| {
        !webhook.backends.is_empty()
            && webhook
                .spec
                .items("rules")
                .iter()
                .any(|rule| rule.strings("apiGroups").any(|own| own == group))
    };
    !model.providers_of(view.cluster(position), &Need::Controller(group.to_owned())).is_empty()
        || model.webhooks.iter().any(guards_it)
}

/// `parent` is not as it should be while `child` is not.
pub(crate) fn awaits(model: &mut Model<'_>, parent: ObjectIndex, child: ObjectIndex) {
    let waiter = settled(model, parent);
    // A Job that has failed may have no pod left to show it.
    let provider =
        match model.view[child].is(kinds::JOB) && model.view[child].condition("Failed").is_some() {
            true => model.node(child, Step::Ready),
            false => settled(model, child),
        };
    model.wait(
        waiter,
        vec![provider],
        Wait::structural(Cause::Observed).at(parent, "status").during(Scope::LIVE),
    );
}

fn settled(model: &mut Model<'_>, object: ObjectIndex) -> crate::graph::MilestoneIndex {
    let is_new = model.find(object, Step::Settled).is_none();
    let settled = model.node(object, Step::Settled);
    if is_new {
        let ready = model.node(object, Step::Ready);
        model.follows(ready, settled, Scope::LIVE);
    }
    settled
}

/// A workload's pods most often fail alike, so the worst and oldest stands for the others.
fn add_replicas(
    model: &mut Model<'_>,
    workload: ObjectIndex,
    mut pods: Vec<(ObjectIndex, Failure)>,
) {
    pods.sort_by_key(|(pod, failure)| (failure.state, failure.since, *pod));
    let mut pods = pods.into_iter();
    let Some((worst, failure)) = pods.next() else { return };
    fails(model, worst, failure);
    awaits(model, workload, worst);
    for (pod, mut failure) in pods {
        let (own, shared) = (settled(model, pod), settled(model, worst));
        model.follows(own, shared, Scope::LIVE);
        failure.message =
            failure.message.map(|message| messages::without_secrets(&message, &model.view[pod]));
        model.observed.insert(pod, failure);
    }
}

fn add_parents(model: &mut Model<'_>, object: ObjectIndex) {
    let view = model.view;
    if is_terminating(&view[object]) {
        let settled = settled(model, object);
        let finalized = model.node(object, Step::Retired);
        model.follows(settled, finalized, Scope::LIVE);
        let namespaces =
            view.named(view.cluster(object), kinds::NAMESPACE, "", view[object].namespace());
        for namespace in
            namespaces.into_iter().filter(|&namespace| is_terminating(&view[namespace]))
        {
            awaits(model, namespace, object);
        }
    }
    // What one installer awaits of another is among its own waits.
    if let Some(installer) = view.installer(object)
        && !kinds::is_installer(view[object].id.kind())
        && (view.behaviour(installer).awaits_workloads || view.tools.marks(&view[object]).is_hook)
        && !live::is_done(view, installer, Step::Ready)
    {
        awaits(model, installer, object);
    }
}

/// The objects that are not as they should be, for however short a time. A workload stands for its pods.
pub(crate) fn unready(model: &Model<'_>) -> Vec<ObjectIndex> {
    let view = model.view;
    let is_unready = |&object: &ObjectIndex| match model.observed.get(&object) {
        Some(failure) => failure.state != Trouble::Suspended,
        None => has_yet_to_be_ready(view, object),
    };
    let found =
        view.all().filter(is_unready).map(|object| view.workload_of(object).unwrap_or(object));
    found.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Of an installer or a workload in a cluster.
pub(crate) fn has_yet_to_be_ready(view: &View, position: ObjectIndex) -> bool {
    let object = &view[position];
    let is_meant_to_be = || match Pod::of(object) {
        Some(pod) => {
            pod.replicas() > 0
                && !object.is(kinds::CRON_JOB)
                && object.at("status.desiredNumberScheduled") != 0
        }
        None => kinds::role(object.id.kind()) == kinds::Role::Installer,
    };
    let has_ended =
        || object.condition("Failed").is_some() || object.at("status.phase") == "Failed";
    object.stored
        && is_meant_to_be()
        && !live::is_done(view, position, Step::Ready)
        && !object.flag("spec.suspend")
        && !has_ended()
}

pub(crate) fn is_terminating(object: &Object) -> bool {
    object.text("metadata.deletionTimestamp").is_some()
}

//! Pods that the API server refuses to create. Their workload is accepted, and whoever awaits it waits for ever.

mod pod_security;
mod quantity;
mod quotas;

use waitknot_object::kinds;
use waitknot_object::pod::Pod;

use crate::diagnostic::{Doubt, DoubtKind};
use crate::model::{Cause, Model, ObjectIndex, Refusal, Scope, Step, Wait};

const MAY_BE_LET_IN: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "a mutating webhook, or an exemption in the API server's settings, may let the pod in",
);

/// Runs on the otherwise complete graph, because a quota holds only once it exists.
pub(crate) fn add(model: &mut Model<'_>) {
    let view = model.view;
    for workload in
        view.all().filter(|&object| view.facts.request.is_none() || view.is_requested(object))
    {
        let Some(pod) = Pod::of(&view[workload]) else { continue };
        let Some(created) = model.find(workload, Step::PodsCreated) else { continue };
        // What runs today may have been changed on its way in. Its status tells if it is refused.
        if pod.workload.stored && !view.is_requested(workload) {
            continue;
        }
        if let [namespace] =
            view.named(view.cluster(workload), kinds::NAMESPACE, "", pod.workload.namespace())[..]
            && let Some((refusal, field)) = pod_security::refusal(&view[namespace], pod)
        {
            model.wait(created, Vec::new(), refused(refusal, namespace).at(workload, field));
        }
        quotas::add(model, workload, pod);
    }
}

fn refused(refusal: Refusal, by: ObjectIndex) -> Wait {
    Wait::structural(Cause::Refused(refusal))
        .involving(by)
        .during(Scope::STARTUP)
        .doubted(Some(MAY_BE_LET_IN))
}

//! What a workload's pods need in order to be created, to start and to be ready.

use super::{claims, hosts, jobs};
use crate::catalog::Need;
use crate::object::Json;
use crate::object::kinds;
use crate::object::pod::Pod;
use crate::waits::model::Model;
use crate::waits::software;
use crate::waits::view::Obj;
use crate::waits::wait::{Cause, Purpose, Scope, Step, Wait};

pub(crate) const NOT_READY: &str = "node.kubernetes.io/not-ready";
const NO_PODS_PASSES: &str = "a DaemonSet that tolerates no node has no pods, and so looks ready";

pub(super) fn add(model: &mut Model<'_>, workload: Obj, pod: Pod<'_>) {
    let view = model.view;
    let (object, cluster) = (&view[workload], view.cluster(workload));
    if pod.replicas() == 0 || object.flag("spec.suspend") {
        return;
    }
    let [created, running, ready] =
        [Step::PodsCreated, Step::Running, Step::Ready].map(|step| model.node(workload, step));
    // What has run to completion does not run again after a restart.
    let scope = if pod.runs_once() { Scope::INSTALL } else { Scope::STARTUP };
    model.follows(running, created, scope);
    model.follows(ready, running, scope);
    let needs = |purpose, field: String| Wait::structural(Cause::Needs(purpose)).at(workload, field).during(scope);

    let to_be_created =
        pod.needed_to_be_created().into_iter().map(|reference| (created, Purpose::CreatePods, reference));
    let to_start = pod.needed_to_start().into_iter().map(|reference| (running, Purpose::Start, reference));
    for (waiter, purpose, reference) in to_be_created.chain(to_start) {
        let wait = needs(purpose, reference.field);
        if reference.kind == kinds::CLAIM {
            model.wait_for(
                waiter,
                &view.named(cluster, kinds::CLAIM, object.namespace(), reference.name),
                Step::Ready,
                wait,
            );
        } else if !super::is_built_in(reference.kind, reference.name) {
            model.need(waiter, cluster, Need::object(reference.kind, object.namespace(), reference.name), wait);
        }
    }

    // Until there is a pod network, nodes are not ready and carry a taint that says so.
    let is_placed = pod.tolerates(NOT_READY, None, "NoSchedule");
    let doubt = (!is_placed && object.is(kinds::DAEMON_SET)).then_some(NO_PODS_PASSES);
    if !pod.host_network() {
        model.need(running, cluster, Need::Cni, needs(Purpose::Start, pod.field("hostNetwork")).doubted(doubt));
    } else if !is_placed {
        let wait = needs(Purpose::Schedule, pod.field("tolerations")).during(Scope::INSTALL);
        model.need(running, cluster, Need::Cni, wait.doubted(doubt));
    }

    model.need(
        running,
        cluster,
        Need::Nodes,
        needs(Purpose::Schedule, String::new()).doubted(object.is(kinds::DAEMON_SET).then_some(NO_PODS_PASSES)),
    );
    for (index, template) in object.items("spec.volumeClaimTemplates").iter().enumerate() {
        claims::needs_storage(
            model,
            running,
            workload,
            &template["spec"],
            &format!("spec.volumeClaimTemplates[{index}].spec"),
        );
    }

    hosts::add(model, workload, pod, scope);
    software::workload::add(model, workload, pod);
    if object.is(kinds::JOB) {
        jobs::add(model, workload, pod);
    }
}

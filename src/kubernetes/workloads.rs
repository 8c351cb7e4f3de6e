//! What a workload's pods need in order to be created, to start and to be ready.

use waitknot_object::pod::Pod;
use waitknot_object::{FieldPath, Json, kinds};

use super::{addresses, claims, hosts, jobs, nodes, software};
use crate::catalog::Need;
use crate::model::cuts::make_optional;
use crate::model::{Cause, Model, ObjectIndex, Purpose, Scope, Step, Wait};

pub(super) fn add(model: &mut Model<'_>, workload: ObjectIndex, pod: Pod<'_>) {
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
    let needs = |purpose, field: FieldPath| {
        Wait::structural(Cause::Needs(purpose)).at(workload, field).during(scope)
    };

    let to_be_created = pod
        .needed_to_be_created()
        .into_iter()
        .map(|reference| (created, Purpose::CreatePods, reference));
    let to_start =
        pod.needed_to_start().into_iter().map(|reference| (running, Purpose::Start, reference));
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
            let wait = if purpose == Purpose::Start { wait.cut_by(make_optional) } else { wait };
            model.need(
                waiter,
                cluster,
                Need::object(reference.kind, object.namespace(), reference.name),
                wait,
            );
        }
    }

    nodes::add(model, running, workload, pod, scope);
    for (index, template) in object.items("spec.volumeClaimTemplates").iter().enumerate() {
        claims::needs_storage(
            model,
            running,
            workload,
            template,
            &FieldPath::item("spec.volumeClaimTemplates", index).join("spec"),
        );
    }

    addresses::add_images(model, running, workload, pod);
    hosts::add(model, workload, pod, scope);
    claims::add_provisioner(model, workload, pod);
    software::workload::add(model, workload, pod);
    if object.is(kinds::JOB) {
        jobs::add(model, workload, pod);
        software::sidecars::add(model, workload, pod);
    }
}

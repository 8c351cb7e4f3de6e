//! A Kustomization: its prerequisites, its all-or-nothing stages and its health checks.

use crate::diagnostic::GapKind;
use crate::graph::Node;
use crate::object::{Json, Object, kinds};
use crate::waits::kubernetes::readiness::{self, Waiter, Waiting};
use crate::waits::kubernetes::submission;
use crate::waits::model::Model;
use crate::waits::view::Obj;
use crate::waits::wait::{Cause, Scope, Stage, Step, Wait};

const WAITING: Waiting = Waiting { waiter: Waiter::Kstatus, jobs: Some(true), doubt: None };

pub(in crate::waits) fn add(model: &mut Model<'_>, kustomization: Obj) {
    let view = model.view;
    let object = &view[kustomization];
    let members = view.members(kustomization);
    let started = super::start(model, kustomization, "spec.sourceRef");
    super::needs_inputs(model, started, kustomization, "spec.postBuild.substituteFrom");
    if let Some(name) = object.text("spec.decryption.secretRef.name") {
        super::needs_input(model, started, kustomization, kinds::SECRET, name, "spec.decryption.secretRef".to_owned());
    }

    let mut gate = started;
    for stage in 0..3 {
        let mut staged = members.iter().filter(|&&member| stage_of(&view[member]) == stage).peekable();
        if staged.peek().is_some() {
            gate = model.gate(kustomization, gate);
            staged.for_each(|&member| submission::add(model, member, gate, Stage::AllOrNothing));
        }
    }
    let (applied, ready) = (model.node(kustomization, Step::Applied), model.node(kustomization, Step::Ready));
    model.follows(applied, gate, Scope::INSTALL);
    model.follows(ready, applied, Scope::INSTALL);

    // The gates stand for the other objects. A webhook needs its own link, because what follows it must pass it.
    for &member in members.iter().filter(|&&member| view[member].group() == kinds::ADMISSION_GROUP) {
        model.wait_for(applied, &[member], Step::Exists, Wait::structural(Cause::Creates).at(member, ""));
    }

    if object.flag("spec.wait") {
        for &member in members.iter().filter(|&&member| member != kustomization) {
            let wait = Wait::declared(Cause::Awaits(Stage::AllOrNothing)).at(kustomization, "spec.wait");
            readiness::add(model, ready, kustomization, &[member], WAITING, wait);
        }
    } else {
        add_health_checks(model, kustomization, ready);
    }
}

fn stage_of(object: &Object) -> u8 {
    match object.kind() {
        "CustomResourceDefinition" | "Namespace" | "ClusterRole" => 0,
        kind if kind.ends_with("Class") => 1,
        _ => 2,
    }
}

fn add_health_checks(model: &mut Model<'_>, kustomization: Obj, ready: Node) {
    let view = model.view;
    let object = &view[kustomization];
    for (index, check) in object.items("spec.healthChecks").iter().enumerate() {
        let (Some(kind), Some(name)) = (check.text("kind"), check.text("name")) else { continue };
        let group = kinds::group_of(check.text("apiVersion").unwrap_or("apps/v1"));
        // Flux does not default this namespace.
        let namespace = check.text("namespace").unwrap_or_default();
        let mut targets = view.named(view.target(kustomization), (group, kind), namespace, name);
        if targets.is_empty() {
            model.gap(GapKind::NotInInput, || {
                format!("{object} checks the health of {kind} {name}, which is not in view")
            });
        }
        targets.retain(|&target| target != kustomization);
        let wait = Wait::declared(Cause::HealthCheck).at(kustomization, format!("spec.healthChecks[{index}]"));
        readiness::add(model, ready, kustomization, &targets, WAITING, wait.clone());
        model.wait_for(ready, &targets, Step::Exists, wait);
    }
}

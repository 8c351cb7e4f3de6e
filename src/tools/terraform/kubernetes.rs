//! What the kubernetes and kubectl providers wait for.

use serde_json::Value;
use waitknot_object::{Json, Object, kinds};

use super::{
    KUBECTL_MANIFEST, KUBERNETES_MANIFEST, Reason, is_certain, plan_of, resource_type, switch,
};
use crate::diagnostic::{Doubt, DoubtKind};
use crate::kubernetes::submission;
use crate::model::{Cause, Model, ObjectIndex, Stage, Step, Wait};

const PROVIDER_MAY_BE_OLDER: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "before 3.0 the kubernetes provider does not wait for a DaemonSet to be ready",
);

pub(super) fn add(model: &mut Model<'_>, block: ObjectIndex) {
    let view = model.view;
    if !is_certain(&view[block]) {
        return;
    }
    for &object in view.members(block) {
        let [started, applied, ready] =
            [Step::Started, Step::Applied, Step::Ready].map(|step| model.node(block, step));
        submission::add(model, object, started, Stage::Main);
        model.wait_for(
            applied,
            &[object],
            Step::Exists,
            Wait::structural(Cause::Creates).at(object, ""),
        );

        // The provider asks the API server for the schema while it plans, whatever depends_on says.
        if let Some(plan) = plan_of(view, block)
            && resource_type(&view[block]) == Some(KUBERNETES_MANIFEST)
        {
            let planned = model.node(plan, Step::Ready);
            submission::needs_kind(model, planned, object, super::cuts::apply_separately);
        }
        if let Some((field, step)) = awaited(&view[block], &view[object]) {
            let state = match (step, view[object].id.kind()) {
                (Step::Addressed, _) => "has an address",
                (Step::PodsCreated, _) => "has its pods",
                (Step::Running, _) => "is running",
                (_, kinds::CLAIM) => "is bound",
                (_, kinds::JOB) => "has completed",
                _ => "is ready",
            };
            let is_typed = resource_type(&view[block])
                .is_some_and(|name| name.starts_with("kubernetes_daemon"));
            let may_be_older = is_typed && is_before_3(&view[block]).is_none();
            let wait = Wait::declared(Cause::own(Reason::Provider(state))).at(block, field);
            model.wait_for(
                ready,
                &[object],
                step,
                wait.doubted(may_be_older.then_some(PROVIDER_MAY_BE_OLDER))
                    .cut_by(super::cuts::stop_waiting),
            );
        }
    }
}

/// The argument that makes the resource wait, and how far the object must come.
fn awaited(block: &Object, object: &Object) -> Option<(&'static str, Step)> {
    let by_switch = |name, default, step| {
        (switch(block.at(name), default) == Some(true)).then_some((name, step))
    };
    let kind = object.id.kind();
    let rolls_out = [kinds::DEPLOYMENT, kinds::STATEFUL_SET, kinds::DAEMON_SET].contains(&kind);
    match (resource_type(block)?, kind) {
        (KUBERNETES_MANIFEST, _) => {
            let wait = &block.at("wait")[0];
            let is_awaited = (rolls_out && switch(&wait["rollout"], false) == Some(true))
                || wait.items("condition").iter().any(means_ready)
                || wait["fields"]["status.phase"] == "Bound";
            is_awaited.then_some(("wait", Step::Ready))
        }
        (KUBECTL_MANIFEST, _)
            if block.at("wait_for")[0].items("condition").iter().any(means_ready) =>
        {
            Some(("wait_for", Step::Ready))
        }
        (KUBECTL_MANIFEST, kinds::DEPLOYMENT) => by_switch("wait_for_rollout", true, Step::Ready),
        // This fork waits for the other workloads too.
        (KUBECTL_MANIFEST, _)
            if rolls_out
                && block
                    .text("spec.provider.source")
                    .is_some_and(|from| from.contains("alekc/")) =>
        {
            by_switch("wait_for_rollout", true, Step::Ready)
        }
        (KUBECTL_MANIFEST, _) => None,
        (_, kinds::DAEMON_SET) if is_before_3(block) == Some(true) => {
            by_switch("wait_for_rollout", true, Step::PodsCreated)
        }
        _ if rolls_out => by_switch("wait_for_rollout", true, Step::Ready),
        (_, kinds::JOB) => by_switch("wait_for_completion", true, Step::Ready),
        (_, kinds::CLAIM) => by_switch("wait_until_bound", true, Step::Ready),
        (_, kinds::SERVICE) if object.at("spec.type") == "LoadBalancer" => {
            by_switch("wait_for_load_balancer", true, Step::Addressed)
        }
        (_, kinds::INGRESS) => by_switch("wait_for_load_balancer", false, Step::Addressed),
        (_, kinds::POD) if object.at("targetState").is_null() => Some(("", Step::Running)),
        _ => None,
    }
}

/// Whether its provider is held below 3.0, where it waits only until a DaemonSet's pods are scheduled.
fn is_before_3(block: &Object) -> Option<bool> {
    block.text("spec.provider.version")?.split(',').find_map(|constraint| {
        let (operator, version) =
            constraint.split_at(constraint.find(|c: char| c.is_ascii_digit())?);
        let major: u32 = version.split('.').next()?.trim().parse().ok()?;
        match operator.trim() {
            "" | "=" | "~>" => Some(major < 3),
            ">" | ">=" => (major >= 3).then_some(false),
            _ => (major < 3
                || (operator.trim() == "<" && version.trim_end_matches(['.', '0', ' ']) == "3"))
                .then_some(true),
        }
    })
}

fn means_ready(condition: &Value) -> bool {
    matches!(condition.text("type"), Some("Ready" | "Available" | "Complete"))
        && condition["status"] == "True"
}

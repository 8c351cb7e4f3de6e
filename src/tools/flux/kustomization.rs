//! A Kustomization: its prerequisites, its all-or-nothing stages and its health checks.

use std::time::Duration;

use serde_json::json;
use waitknot_object::{FieldPath, Id, Json, Object, kinds};

use super::{depends_on, prerequisites};
use crate::diagnostic::GapKind;
use crate::graph::MilestoneIndex;
use crate::kubernetes::readiness::{self, Holds, Waiting};
use crate::kubernetes::software::packages;
use crate::kubernetes::software::release::Run;
use crate::kubernetes::{absences, submission};
use crate::model::cuts::{PRUNED_IF_MOVED, add_words, split_off};
use crate::model::failure::duration;
use crate::model::names::short;
use crate::model::{
    Advice, Behaviour, Cause, ChartName, DraftEdit, DraftFix, Goal, InstallerKind, Model, Named,
    ObjectIndex, Profile, Scope, Site, Stage, Step, Timing, Wait,
};
use crate::report::Harm;

const PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";
pub(super) const WAITING: Waiting = Waiting {
    check: super::kstatus,
    jobs: Holds::Until(Step::Ready),
    lenience: None,
    doubt: None,
    cut: None,
};

pub(super) struct Kustomization;

impl InstallerKind for Kustomization {
    fn profile(&self) -> &'static Profile {
        &Profile {
            runs_in_cluster: true,
            serves: super::is_served,
            may_be_unread: true,
            is_release: false,
            runs_in_turn: false,
            values_field: None,
            cluster_field: Some("spec.kubeConfig"),
            sibling: Some(["a Kustomization of its own", "a Kustomization of their own"]),
            mistaken_for: Some(kinds::HELM_RELEASE),
            wrapped_by: None,
            records: None,
            renders_offline: false,
            unmodelled: &[],
        }
    }

    fn behaviour(&self, kustomization: &Object) -> Behaviour {
        Behaviour {
            awaits_workloads: kustomization.flag("spec.wait")
                || !kustomization.items("spec.healthChecks").is_empty(),
            retries: true,
            recreates: kustomization.flag("spec.force"),
            restores: true,
        }
    }

    fn namespace<'o>(&self, kustomization: &'o Object) -> Option<&'o str> {
        kustomization.text("spec.targetNamespace")
    }

    fn remote_cluster(&self, kustomization: &Object) -> Option<String> {
        super::remote_cluster(kustomization)
    }

    fn chart<'o>(&self, _: &'o Object) -> Option<ChartName<'o>> {
        None
    }

    fn takes_part(&self, member: &Object, _: &Object) -> bool {
        let says = |key, word: &str| {
            [member.annotation(key), member.label(key)]
                .iter()
                .flatten()
                .any(|own| own.eq_ignore_ascii_case(word))
        };
        !says("kustomize.toolkit.fluxcd.io/ssa", "Ignore")
            && !says("kustomize.toolkit.fluxcd.io/reconcile", "disabled")
    }

    fn labels(&self, _: &Object, kustomization: &Object) -> Vec<(String, String)> {
        super::owner_labels(kustomization)
    }

    fn deletion_turn(&self, member: &Object, kustomization: &Object) -> Option<i64> {
        let deletes = match kustomization.text("spec.deletionPolicy") {
            None | Some("MirrorPrune") => kustomization.flag("spec.prune"),
            Some(policy) => policy != "Orphan",
        };
        let is_kept = [member.annotation(PRUNE), member.label(PRUNE)].contains(&Some("disabled"));
        (deletes && !is_kept).then_some(0)
    }

    /// By default it has its interval, less half a minute, and never less than that.
    fn timing(&self, kustomization: &Object) -> Option<Timing> {
        const LEAST: Duration = Duration::from_secs(30);
        let (interval, chosen) = (
            duration(kustomization.at("spec.interval"))?,
            duration(kustomization.at("spec.timeout")),
        );
        let waits = self.behaviour(kustomization).awaits_workloads;
        Some(Timing {
            timeout: if waits {
                chosen.unwrap_or(interval.saturating_sub(LEAST)).max(LEAST)
            } else {
                Duration::ZERO
            },
            is_chosen: chosen.is_some(),
            attempts: if waits { 2 } else { 1 },
            pause: duration(kustomization.at("spec.retryInterval")).unwrap_or(interval),
            recheck: super::DEPENDENCY_RECHECK,
        })
    }

    fn advise(&self, model: &Model<'_>, kustomization: ObjectIndex, goal: Goal<'_>) -> Advice {
        match goal {
            Goal::CreateWithConsumer(claim, _) => {
                let description =
                    format!("move {} into {}", short(model, claim), short(model, kustomization));
                let edit = DraftEdit::move_to(model.view, claim, Some(kustomization));
                [DraftFix::new(description, [edit]).costs(Harm::Restructures, PRUNED_IF_MOVED)]
                    .into()
            }
            Goal::Outlast(objects, _) => {
                let keep = add_words(model, objects, PRUNE, "disabled");
                [keep.costs(Harm::Alters, "Flux never deletes it, so that is left to do by hand")]
                    .into()
            }
            Goal::DeferKinds { objects, .. } => split_off(model, objects).into(),
            Goal::Follow(other) => depends_on::follow(model, kustomization, other).into(),
            Goal::CreateBefore(..) | Goal::CreateAfter(..) | Goal::ReplaceJob(_) | Goal::Retry => {
                Advice::default()
            }
        }
    }
}

pub(super) fn add(model: &mut Model<'_>, kustomization: ObjectIndex) {
    let view = model.view;
    let object = &view[kustomization];
    let members = view.members(kustomization);
    let started = prerequisites::start(model, kustomization, "spec.sourceRef");
    prerequisites::needs_inputs(model, started, kustomization, "spec.postBuild.substituteFrom");
    if let Some(name) = object.text("spec.decryption.secretRef.name") {
        prerequisites::needs_input(
            model,
            started,
            kustomization,
            kinds::SECRET,
            name,
            "spec.decryption.secretRef".into(),
        );
    }

    let gate = add_stages(model, kustomization, started, members);
    let (applied, ready) =
        (model.node(kustomization, Step::Applied), model.node(kustomization, Step::Ready));
    model.follows(applied, gate, Scope::INSTALL);
    model.follows(ready, applied, Scope::INSTALL);

    // The gates stand for the other objects. A webhook needs its own link, because what follows it must pass it.
    for &member in members.iter().filter(|&&member| view[member].group() == kinds::ADMISSION_GROUP)
    {
        model.wait_for(
            applied,
            &[member],
            Step::Exists,
            Wait::structural(Cause::Creates).at(member, ""),
        );
    }

    let waiting = object.flag("spec.wait").then_some(WAITING);
    packages::add_members(model, kustomization, Run::between(started, applied, ready), waiting);
    if object.flag("spec.wait") {
        for &member in members.iter().filter(|&&member| member != kustomization) {
            let wait = Wait::declared(Cause::Awaits(Stage::AllOrNothing))
                .at(kustomization, "spec.wait")
                .cut_by(stop_waiting);
            readiness::add(model, ready, kustomization, &[member], WAITING, wait);
        }
    } else {
        add_health_checks(model, kustomization, ready);
    }
}

/// Applies objects as Flux's library does, stage by stage. Returns the gate of the last.
pub(super) fn add_stages(
    model: &mut Model<'_>,
    installer: ObjectIndex,
    mut gate: MilestoneIndex,
    objects: &[ObjectIndex],
) -> MilestoneIndex {
    let view = model.view;
    for stage in 0..3 {
        let mut staged =
            objects.iter().filter(|&&object| stage_of(&view[object]) == stage).peekable();
        if staged.peek().is_some() {
            gate = model.gate(installer, gate);
            staged.for_each(|&object| submission::add(model, object, gate, Stage::AllOrNothing));
        }
    }
    gate
}

fn stage_of(object: &Object) -> u8 {
    match object.id.kind() {
        kinds::CRD | kinds::NAMESPACE | kinds::CLUSTER_ROLE => 0,
        (_, kind) if kind.ends_with("Class") => 1,
        _ => 2,
    }
}

fn add_health_checks(model: &mut Model<'_>, kustomization: ObjectIndex, ready: MilestoneIndex) {
    let view = model.view;
    let object = &view[kustomization];
    for (index, check) in object.items("spec.healthChecks").iter().enumerate() {
        let (Some(kind), Some(name)) = (check.text("kind"), check.text("name")) else { continue };
        let group = kinds::group_of(check.text("apiVersion").unwrap_or("apps/v1"));
        // Flux does not default this namespace.
        let namespace = check.text("namespace").unwrap_or_default();
        let mut targets = view.named(view.target(kustomization), (group, kind), namespace, name);
        let field = FieldPath::item("spec.healthChecks", index);
        let target = (view.target(kustomization), Id::new((group, kind), namespace, name));
        let place = (kustomization, field.clone());
        if targets.is_empty()
            && !absences::add_reference(model, ready, place, target, Named::HealthCheck)
        {
            model.gap(GapKind::NotInInput, || {
                format!("{object} checks the health of {kind} {name}, which is not in view")
            });
        }
        targets.retain(|&target| target != kustomization);
        let wait =
            Wait::declared(Cause::HealthCheck).at(kustomization, field).cut_by(drop_health_check);
        readiness::add(model, ready, kustomization, &targets, WAITING, wait.clone());
        model.wait_for(ready, &targets, Step::Exists, wait);
    }
}

pub(super) fn stop_waiting(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let price = "it hides real failures, until what it should await is listed in healthChecks";
    Some(vec![site.set(site.object, site.field, json!(false)).costs(Harm::Hazards, price)])
}

fn drop_health_check(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let other = site.provider_name();
    let fix = site.remove(format!(
        "remove {other} from the healthChecks of {}",
        site.model.view[site.object].name()
    ));
    Some(vec![
        fix.costs(
            Harm::Withholds,
            format!("{} is ready whatever the state of {other}", site.name()),
        ),
    ])
}

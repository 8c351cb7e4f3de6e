//! Helm's phases: `crds/`, kind resolution, hooks, the ordinary objects, the wait, and more hooks.

use waitknot_object::json::scalar;
use waitknot_object::{FieldPath, Json, Object, kinds};

use super::waiters::{either, legacy};
use super::{HOOK, HOOK_WEIGHT};
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind, GapKind};
use crate::graph::MilestoneIndex;
use crate::kubernetes::readiness::{self, Holds, Waiting};
use crate::kubernetes::software::packages;
use crate::kubernetes::software::release::Run;
use crate::kubernetes::submission;
use crate::model::cuts::move_out;
use crate::model::{Cause, Model, ObjectIndex, Scope, Stage, Step, Wait};

const MAY_NOT_WAIT_FOR_JOBS: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "it holds only if Helm waits for Jobs, as it does with --wait-for-jobs",
);
const MAY_NOT_WAIT: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "it holds only if Helm waits, as it does with --wait or --atomic and under Flux",
);

const LEFT_OUT_OF_THE_RETRY: &Doubt = &Doubt::new(
    DoubtKind::Runtime,
    "the install times out and is retried as an upgrade, which does not run this hook",
);

const TEST: &str = "test";
const INSTALL_ORDER: &str = "PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy \
    PodDisruptionBudget ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim \
    CustomResourceDefinition ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController \
    ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService \
    MutatingWebhookConfiguration ValidatingWebhookConfiguration";

/// The hook events before and after the ordinary objects.
pub(super) fn events(release: &Object) -> [&'static str; 2] {
    if release.flag("spec.isUpgrade") {
        ["pre-upgrade", "post-upgrade"]
    } else {
        ["pre-install", "post-install"]
    }
}

/// The first of the release's events at which the object is a hook.
pub(super) fn event_of(object: &Object, release: &Object) -> Option<&'static str> {
    events(release)
        .into_iter()
        .find(|event| object.annotation_list(HOOK).any(|own| own.eq_ignore_ascii_case(event)))
}

/// What an installer does about hooks. The default is what Helm does by itself.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hooks {
    pub are_disabled: bool,
    /// It is ready only once the tests have passed.
    pub awaits_tests: bool,
    /// A failed install is tried again as an upgrade, which runs other hooks.
    pub retries_as_upgrade: bool,
}

pub(crate) fn takes_part(object: &Object, release: &Object, hooks: Hooks) -> bool {
    object.annotation(HOOK).is_none()
        || (event_of(object, release).is_some() && !hooks.are_disabled)
        || (hooks.awaits_tests && is_test(object))
}

fn is_test(object: &Object) -> bool {
    object.annotation_list(HOOK).any(|event| event == TEST || event == "test-success")
}

pub(crate) fn weight(hook: &Object) -> Option<i64> {
    scalar(&hook.at("metadata.annotations")[HOOK_WEIGHT])?.trim().parse().ok()
}

/// A run of Helm that no HelmRelease describes.
pub(super) fn add_run(model: &mut Model<'_>, release: ObjectIndex) {
    let view = model.view;
    // Helm keeps its record in the release's namespace, which so comes first. If that is not known it may be any.
    let members = view.members(release).iter().map(|&member| view[member].namespace());
    let own = view[release].namespace();
    for namespace in if own.is_empty() { members.collect() } else { vec![own] } {
        model.take_as_given(view.target(release), Need::object(kinds::NAMESPACE, "", namespace));
    }
    if view.facts.charts.iter().all(|(installer, _)| *installer != view[release].id) {
        model.gap(GapKind::NotInInput, || {
            format!(
                "the lookups of {} could not be seen in rendered output; check the chart itself",
                view[release]
            )
        });
    }
    let doubt = (!view.facts.runs_wait).then_some(MAY_NOT_WAIT);
    let jobs = Holds::Maybe(Step::Ready, MAY_NOT_WAIT_FOR_JOBS);
    let started = model.node(release, Step::Started);
    add_phases(
        model,
        release,
        started,
        Some(Waiting {
            check: |model, object, _| either(legacy(object), readiness::kstatus(model, object)),
            jobs,
            lenience: None,
            doubt,
            cut: None,
        }),
        Hooks::default(),
    );
}

pub(crate) fn add_phases(
    model: &mut Model<'_>,
    release: ObjectIndex,
    started: MilestoneIndex,
    waiting: Option<Waiting>,
    hooks: Hooks,
) -> Run {
    let view = model.view;
    let (applied, ready) = (model.node(release, Step::Applied), model.node(release, Step::Ready));
    if view.members(release).is_empty() {
        model.follows(applied, started, Scope::INSTALL);
        model.follows(ready, applied, Scope::INSTALL);
        return Run::between(started, applied, ready);
    }
    let [before, after] = events(&view[release]);
    let unhooked = view
        .members(release)
        .iter()
        .copied()
        .filter(|&member| view[member].annotation(HOOK).is_none());
    let (crds, ordinary): (Vec<ObjectIndex>, Vec<ObjectIndex>) =
        unhooked.partition(|&member| is_installed_first(&view[member]));

    for &crd in &crds {
        submission::add(model, crd, started, Stage::Crds);
    }
    let resolved = model.gate(release, started);
    for &object in &ordinary {
        submission::needs_kind(model, resolved, object, move_out);
    }
    let hooked = add_hooks(model, release, before, resolved, hooks);

    model.follows(applied, hooked, Scope::INSTALL);
    let waited = model.gate(release, applied);
    for &object in &ordinary {
        submission::add(model, object, hooked, Stage::Main);
        model.wait_for(
            applied,
            &[object],
            Step::Exists,
            Wait::structural(Cause::Creates).at(object, ""),
        );
        if let Some(waiting) = waiting {
            readiness::add(
                model,
                waited,
                release,
                &[object],
                waiting,
                Wait::declared(Cause::Awaits(Stage::Main)).at(object, ""),
            );
        }
    }
    let installed = add_hooks(model, release, after, waited, hooks);
    let finished = add_hooks(model, release, TEST, installed, Hooks::default());
    model.follows(ready, finished, Scope::INSTALL);
    let run = Run { hooked, ..Run::between(started, applied, waited) };
    packages::add_members(model, release, run, waiting);
    run
}

/// A CRD is taken to be from `crds/` unless it is known to be a template.
fn is_installed_first(object: &Object) -> bool {
    chart_folder(object).map_or(object.is(kinds::CRD), |folder| folder == "crds")
}

/// `crds` or `templates`, of the chart or of the subchart that an object is from. A subchart may have any name.
pub(crate) fn chart_folder(object: &Object) -> Option<&str> {
    let mut folders = object.template()?.split('/').skip(1).step_by(2);
    folders
        .find(|&folder| folder != "charts")
        .filter(|&folder| folder == "crds" || folder == "templates")
}

/// Hooks run one at a time. Returns the gate behind the last.
fn add_hooks(
    model: &mut Model<'_>,
    release: ObjectIndex,
    event: &'static str,
    mut gate: MilestoneIndex,
    Hooks { retries_as_upgrade, .. }: Hooks,
) -> MilestoneIndex {
    let view = model.view;
    let members = view.members(release).iter().copied();
    let mut hooks: Vec<ObjectIndex> = members
        .filter(|&member| {
            event_of(&view[member], &view[release]).or(is_test(&view[member]).then_some(TEST))
                == Some(event)
        })
        .collect();
    let is_awaited = |hook: ObjectIndex| view[hook].id.is_any(&[kinds::JOB, kinds::POD]);
    // Hooks of one weight and name keep Helm's order of kinds, in which those that it does not know come last.
    let place = |hook: ObjectIndex| {
        INSTALL_ORDER.split_whitespace().take_while(|&kind| kind != view[hook].kind()).count()
    };
    hooks.sort_by_cached_key(|&hook| {
        (weight(&view[hook]).unwrap_or(0), view[hook].name(), place(hook), view[hook].kind())
    });

    for hook in hooks {
        let stage = Stage::Hook { event, weight: weight(&view[hook]).unwrap_or(0) };
        submission::add(model, hook, gate, stage);
        gate = model.gate(release, gate);
        let (step, cause) = if is_awaited(hook) {
            (Step::Ready, Cause::Awaits(stage))
        } else {
            (Step::Exists, Cause::Creates)
        };
        let on_upgrade = event.replace("install", "upgrade");
        let is_left_out =
            retries_as_upgrade && !view[hook].annotation_list(HOOK).any(|own| own == on_upgrade);
        let wait = Wait::declared(cause).at(hook, FieldPath::annotation(HOOK));
        model.wait_for(
            gate,
            &[hook],
            step,
            wait.doubted(is_left_out.then_some(LEFT_OUT_OF_THE_RETRY)),
        );
    }
    gate
}

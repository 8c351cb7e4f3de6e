//! Helm's phases: `crds/`, kind resolution, hooks, the ordinary objects, the wait, and more hooks.

use waitknot_object::json::scalar;
use waitknot_object::{FieldPath, Json, Object, kinds};

use super::waiters::{either, legacy};
use super::{HOOK, HOOK_WEIGHT};
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind, GapKind};
use crate::graph::MilestoneIndex;
use crate::kubernetes::readiness::{self, Holds, Waiting};
use crate::kubernetes::software::release::Run;
use crate::kubernetes::submission;
use crate::model::cuts::move_out;
use crate::model::{Cause, Model, ObjectIndex, Scope, Stage, Step, Wait};

const MAY_NOT_WAIT_FOR_JOBS: &Doubt =
    &Doubt::new(DoubtKind::Setting, "it holds only if Helm waits for Jobs, as it does with --wait-for-jobs");
const MAY_NOT_WAIT: &Doubt =
    &Doubt::new(DoubtKind::Setting, "it holds only if Helm waits, as it does with --wait or --atomic and under Flux");

/// The hook events before and after the ordinary objects.
pub(super) fn events(release: &Object) -> [&'static str; 2] {
    if release.flag("spec.isUpgrade") { ["pre-upgrade", "post-upgrade"] } else { ["pre-install", "post-install"] }
}

/// The first of the release's events at which the object is a hook.
pub(super) fn event_of(object: &Object, release: &Object) -> Option<&'static str> {
    events(release).into_iter().find(|event| object.annotation_list(HOOK).any(|own| own.eq_ignore_ascii_case(event)))
}

pub(crate) fn takes_part(object: &Object, release: &Object) -> bool {
    object.annotation(HOOK).is_none()
        || (event_of(object, release).is_some() && !release.flag("spec.install.disableHooks"))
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
            format!("the lookups of {} could not be seen in rendered output; check the chart itself", view[release])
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
    );
}

pub(crate) fn add_phases(
    model: &mut Model<'_>,
    release: ObjectIndex,
    started: MilestoneIndex,
    waiting: Option<Waiting>,
) -> Run {
    let view = model.view;
    let (applied, ready) = (model.node(release, Step::Applied), model.node(release, Step::Ready));
    if view.members(release).is_empty() {
        model.follows(applied, started, Scope::INSTALL);
        model.follows(ready, applied, Scope::INSTALL);
        return Run { applied, waited: ready };
    }
    let [before, after] = events(&view[release]);
    let unhooked = view.members(release).iter().copied().filter(|&member| view[member].annotation(HOOK).is_none());
    let (crds, ordinary): (Vec<ObjectIndex>, Vec<ObjectIndex>) =
        unhooked.partition(|&member| is_installed_first(&view[member]));

    for &crd in &crds {
        submission::add(model, crd, started, Stage::Crds);
    }
    let resolved = model.gate(release, started);
    for &object in &ordinary {
        submission::needs_kind(model, resolved, object, move_out);
    }
    let hooked = add_hooks(model, release, before, resolved);

    model.follows(applied, hooked, Scope::INSTALL);
    let waited = model.gate(release, applied);
    for &object in &ordinary {
        submission::add(model, object, hooked, Stage::Main);
        model.wait_for(applied, &[object], Step::Exists, Wait::structural(Cause::Creates).at(object, ""));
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
    let finished = add_hooks(model, release, after, waited);
    model.follows(ready, finished, Scope::INSTALL);
    Run { applied, waited }
}

/// A CRD is taken to be from `crds/` unless it is known to be a template.
fn is_installed_first(object: &Object) -> bool {
    let folder = |template: &str| {
        template.split('/').find(|&folder| folder == "crds" || folder == "templates").map(str::to_owned)
    };
    object.is(kinds::CRD) && object.template().and_then(folder).is_none_or(|folder| folder == "crds")
}

/// Hooks run one at a time. Returns the gate behind the last.
fn add_hooks(
    model: &mut Model<'_>,
    release: ObjectIndex,
    event: &'static str,
    mut gate: MilestoneIndex,
) -> MilestoneIndex {
    let view = model.view;
    let members = view.members(release).iter().copied();
    let mut hooks: Vec<ObjectIndex> =
        members.filter(|&member| event_of(&view[member], &view[release]) == Some(event)).collect();
    let is_awaited = |hook: ObjectIndex| view[hook].id.is_any(&[kinds::JOB, kinds::POD]);
    // Hooks of one weight and name keep Helm's order of kinds: built-in ones, then what runs, then custom ones.
    let is_custom = |hook: ObjectIndex| !kinds::is_built_in(view[hook].group());
    hooks.sort_by_cached_key(|&hook| {
        (weight(&view[hook]).unwrap_or(0), view[hook].name(), is_custom(hook), is_awaited(hook))
    });

    for hook in hooks {
        let stage = Stage::Hook { event, weight: weight(&view[hook]).unwrap_or(0) };
        submission::add(model, hook, gate, stage);
        gate = model.gate(release, gate);
        let (step, cause) =
            if is_awaited(hook) { (Step::Ready, Cause::Awaits(stage)) } else { (Step::Exists, Cause::Creates) };
        model.wait_for(gate, &[hook], step, Wait::declared(cause).at(hook, FieldPath::annotation(HOOK)));
    }
    gate
}

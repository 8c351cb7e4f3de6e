//! Helm, run from a command line or by another tool.

pub(crate) mod advice;
pub(crate) mod deleted_hooks;
#[cfg(all(test, feature = "terraform"))]
mod lookup_tests;
pub(crate) mod phases;
mod unfinished;
#[cfg(feature = "terraform")]
pub(crate) mod unrendered;
pub(crate) mod waiters;

use std::sync::Arc;

use serde_json::json;
use waitknot_object::kinds::{self, Kind};
use waitknot_object::{FieldPath, Id, Json, Object};

use crate::input::{Applier, Facts, Install};
use crate::model::{
    Advice, Behaviour, ChartName, Failure, Goal, InstallerKind, Marks, Model, ObjectIndex, Profile,
    Timing, Tool, View,
};

pub(crate) use crate::formats::chart::HOOK;

pub use unfinished::{is_pending, is_record, revision};

pub(crate) const HOOK_WEIGHT: &str = "helm.sh/hook-weight";
pub(crate) const DELETE_POLICY: &str = "helm.sh/hook-delete-policy";

/// Stands for a run of Helm that no object describes. Its objects say so with [`Object::applied_by`].
pub fn release(name: &str, namespace: &str) -> Object {
    Object::stand_in(Id::new(kinds::HELM_RUN, namespace, name), json!({}))
}

impl Install {
    /// Says that Helm runs with `--wait`. Without this, a finding that holds only if it does is a warning.
    pub fn set_helm_waits(&mut self) {
        self.facts.runs_wait = true;
    }
}

/// Whether Helm leaves it behind when its release is uninstalled, or no longer holds it.
pub(crate) fn is_kept(object: &Object) -> bool {
    object
        .annotation("helm.sh/resource-policy")
        .is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep"))
}

/// Helm asks for all of a release to be deleted without waiting in between. Hooks and `crds/` stay.
pub(crate) fn deletion_turn(member: &Object) -> Option<i64> {
    (!is_kept(member) && member.annotation(HOOK).is_none() && !member.is(kinds::CRD)).then_some(0)
}

/// Whether a revision in `status.history` was installed.
pub(crate) fn was_deployed(release: &Object) -> bool {
    release
        .items("status.history")
        .iter()
        .any(|revision| matches!(revision.text("status"), Some("deployed" | "superseded")))
}

/// Hooks do not get it.
pub(crate) fn managed_by_label(member: &Object) -> Option<(String, String)> {
    member
        .annotation(HOOK)
        .is_none()
        .then(|| ("app.kubernetes.io/managed-by".to_owned(), "Helm".to_owned()))
}

pub(super) struct Helm;

impl Tool for Helm {
    fn owns(&self, kind: Kind<'_>) -> bool {
        kind == kinds::HELM_RUN
    }

    fn installer_kind(&self, _: &Object) -> Option<&'static dyn InstallerKind> {
        Some(&CommandLine)
    }

    fn stamp(&self, object: &Object) -> Option<Id> {
        let namespace = object.annotation("meta.helm.sh/release-namespace").unwrap_or_default();
        Some(Id::new(kinds::HELM_RUN, namespace, object.annotation("meta.helm.sh/release-name")?))
    }

    fn adopt(&self, loose: &mut Vec<&mut Object>, facts: &Facts) {
        let namespace = facts.namespace.as_deref().unwrap_or_default();
        let named = |name: &str| Id::new(kinds::HELM_RUN, namespace, name);
        let release = |object: &Object| {
            self.stamp(object).or_else(|| object.template()?.split('/').next().map(named))
        };
        if facts.applier == Some(Applier::Run(kinds::HELM_RUN)) {
            let only = Arc::new(
                loose.iter().find_map(|object| release(object)).unwrap_or_else(|| named("(input)")),
            );
            loose.iter_mut().for_each(|object| object.installer = Some(only.clone()));
        } else if facts.applier.is_none() {
            let has_bare_hooks = loose
                .iter()
                .any(|object| object.annotation(HOOK).is_some() && release(object).is_none());
            for object in loose {
                object.installer = release(object)
                    .or_else(|| has_bare_hooks.then(|| named("(input)")))
                    .map(Arc::new);
            }
        }
    }

    fn generate(&self, _: &Object, _: &[Object]) -> Vec<Object> {
        Vec::new()
    }

    fn mark(&self, object: &Object, marks: &mut Marks) {
        marks.is_hook |= object.annotation(HOOK).is_some();
        marks.is_kept |= is_kept(object);
        marks.runs_before_delete |= object.annotation_list(HOOK).any(|event| event == "pre-delete");
        marks.runs_after_delete |= object.annotation_list(HOOK).any(|event| event == "post-delete");
        if object.annotation_list(DELETE_POLICY).any(|policy| policy == "hook-succeeded") {
            marks.expires_by = Some(FieldPath::annotation(DELETE_POLICY));
        }
    }

    fn is_ready(&self, _: &Object) -> bool {
        false
    }

    fn has_succeeded(&self, run: &Object) -> bool {
        was_deployed(run)
    }

    fn failure(&self, _: &View, _: ObjectIndex) -> Option<Failure> {
        None
    }

    fn starts_unready(&self, _: &Object) -> bool {
        false
    }

    fn add_object(&self, model: &mut Model<'_>, run: ObjectIndex) {
        phases::add_run(model, run);
    }

    fn add_remaining(&self, model: &mut Model<'_>) {
        deleted_hooks::add(model);
        unfinished::add(model);
    }
}

/// A run of `helm install` or `helm upgrade`.
struct CommandLine;

impl InstallerKind for CommandLine {
    fn profile(&self) -> &'static Profile {
        &Profile {
            runs_in_cluster: false,
            serves: |_| false,
            may_be_unread: true,
            is_release: false,
            runs_in_turn: true,
            values_field: None,
            cluster_field: None,
            sibling: Some(["a later release"; 2]),
            mistaken_for: None,
            wrapped_by: None,
            records: None,
            renders_offline: false,
            unmodelled: &[],
        }
    }

    fn behaviour(&self, _: &Object) -> Behaviour {
        Behaviour { awaits_workloads: true, retries: false, recreates: false, restores: false }
    }

    fn namespace<'o>(&self, run: &'o Object) -> Option<&'o str> {
        Some(run.namespace())
    }

    fn remote_cluster(&self, _: &Object) -> Option<String> {
        None
    }

    fn chart<'o>(&self, _: &'o Object) -> Option<ChartName<'o>> {
        None
    }

    fn takes_part(&self, member: &Object, run: &Object) -> bool {
        phases::takes_part(member, run, phases::Hooks::default())
    }

    fn labels(&self, member: &Object, _: &Object) -> Vec<(String, String)> {
        Vec::from_iter(managed_by_label(member))
    }

    fn deletion_turn(&self, member: &Object, _: &Object) -> Option<i64> {
        deletion_turn(member)
    }

    fn timing(&self, _: &Object) -> Option<Timing> {
        None
    }

    fn advise(&self, model: &Model<'_>, run: ObjectIndex, goal: Goal<'_>) -> Advice {
        advice::for_goal(model, run, goal)
    }
}

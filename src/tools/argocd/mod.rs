//! Argo CD: Applications, and syncs that no Application describes.

mod advice;
mod charts;
mod deletion;
mod health;
mod overrides;
mod status;
mod waves;

use std::sync::Arc;

use waitknot_object::kinds::{self, Kind};
use waitknot_object::{FieldPath, Id, Json, Object};

use crate::input::{Applier, Facts};
use crate::model::{
    Advice, Behaviour, ChartName, Failure, Goal, InstallerKind, Marks, Model, ObjectIndex, Profile,
    Timing, Tool, View,
};

const HOOK: &str = "argocd.argoproj.io/hook";
const WAVE: &str = "argocd.argoproj.io/sync-wave";
const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
const SKIP_DRY_RUN: &str = "SkipDryRunOnMissingResource=true";
const DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";

pub(super) struct ArgoCd;

impl Tool for ArgoCd {
    fn owns(&self, kind: Kind<'_>) -> bool {
        kind == kinds::APPLICATION || kind == kinds::ARGO_SYNC
    }

    fn installer_kind(&self, own: &Object) -> Option<&'static dyn InstallerKind> {
        Some(if own.is(kinds::APPLICATION) { &Syncing(&APPLICATION) } else { &Syncing(&BARE_SYNC) })
    }

    fn stamp(&self, object: &Object) -> Option<Id> {
        let (application, tracked) =
            object.annotation("argocd.argoproj.io/tracking-id")?.split_once(':')?;
        // Controllers copy annotations to what they create; the id still names the original.
        let is_own = tracked.contains(&format!("/{}:", object.kind()))
            && tracked.ends_with(&format!("/{}", object.name()));
        let (namespace, name) = application.split_once('_').unwrap_or(("", application));
        is_own.then(|| Id::new(kinds::APPLICATION, namespace, name))
    }

    fn adopt(&self, loose: &mut Vec<&mut Object>, facts: &Facts) {
        let is_marked = |object: &Object| {
            [HOOK, WAVE].iter().any(|&key| !object.at("metadata.annotations")[key].is_null())
        };
        let is_synced = match facts.applier {
            Some(applier) => applier == Applier::Run(kinds::ARGO_SYNC),
            None => {
                // An Application that lies beside manifests is more likely to apply them than to be applied with them.
                loose.retain(|object| !object.is(kinds::APPLICATION) || is_marked(object));
                loose.iter().any(|object| is_marked(object))
            }
        };
        if is_synced {
            let sync = Arc::new(Id::new(
                kinds::ARGO_SYNC,
                facts.namespace.as_deref().unwrap_or_default(),
                "(input)",
            ));
            loose.iter_mut().for_each(|object| object.installer = Some(sync.clone()));
        }
    }

    fn generate(&self, _: &Object, _: &[Object]) -> Vec<Object> {
        Vec::new()
    }

    fn mark(&self, object: &Object, marks: &mut Marks) {
        marks.is_hook |= object.annotation(HOOK).is_some();
        marks.runs_before_delete |= object.annotation_list(HOOK).any(|phase| phase == "PreDelete");
        marks.runs_after_delete |= object.annotation_list(HOOK).any(|phase| phase == "PostDelete");
        marks.is_recreated |=
            object.annotation_list(SYNC_OPTIONS).any(|option| option == "Force=true");
        if object.annotation_list(DELETE_POLICY).any(|policy| policy == "HookSucceeded") {
            marks.expires_by = Some(FieldPath::annotation(DELETE_POLICY));
        }
    }

    fn is_ready(&self, application: &Object) -> bool {
        application.at("status.health.status") == "Healthy"
            && self.has_succeeded(application)
            && !status::has_trouble(application)
    }

    fn has_succeeded(&self, application: &Object) -> bool {
        application.at("status.operationState.phase") == "Succeeded"
            || application.at("status.sync.status") == "Synced"
    }

    fn failure(&self, view: &View, application: ObjectIndex) -> Option<Failure> {
        status::failure(&view[application])
    }

    fn starts_unready(&self, _: &Object) -> bool {
        false
    }

    fn add_object(&self, model: &mut Model<'_>, sync: ObjectIndex) {
        waves::add(model, sync);
        status::add_resources(model, sync);
        deletion::add_project(model, sync);
    }

    fn add_remaining(&self, _: &mut Model<'_>) {}
}

const APPLICATION: Profile = Profile {
    runs_in_cluster: true,
    serves: |(group, kind)| group == kinds::APPLICATION.0 && kind.starts_with("App"),
    may_be_unread: true,
    is_release: false,
    runs_in_turn: false,
    values_field: None,
    cluster_field: Some("spec.destination"),
    sibling: Some(["an Application of its own", "an Application of their own"]),
    mistaken_for: None,
    wrapped_by: None,
    records: None,
    renders_offline: true,
    unmodelled: &[
        "source.helm.fileParameters",
        "sources.helm.fileParameters",
        "source.kustomize.commonAnnotationsEnvsubst",
        "sources.kustomize.commonAnnotationsEnvsubst",
        "source.kustomize.labelIncludeTemplates",
        "sources.kustomize.labelIncludeTemplates",
        "sourceHydrator",
        "syncPolicy.managedNamespaceMetadata.labels",
    ],
};
/// It is made for objects that are in view.
const BARE_SYNC: Profile = Profile { may_be_unread: false, ..APPLICATION };

struct Syncing(&'static Profile);

impl InstallerKind for Syncing {
    fn profile(&self) -> &'static Profile {
        self.0
    }

    fn behaviour(&self, application: &Object) -> Behaviour {
        Behaviour {
            awaits_workloads: true,
            retries: true,
            recreates: false,
            restores: application.flag("spec.syncPolicy.automated.selfHeal"),
        }
    }

    fn namespace<'o>(&self, sync: &'o Object) -> Option<&'o str> {
        if sync.is(kinds::APPLICATION) {
            sync.text("spec.destination.namespace")
        } else {
            Some(sync.namespace())
        }
    }

    fn remote_cluster(&self, application: &Object) -> Option<String> {
        let destination = application
            .text("spec.destination.server")
            .or(application.text("spec.destination.name"))?;
        let is_own =
            destination == "in-cluster" || destination.starts_with("https://kubernetes.default");
        (!is_own).then(|| destination.trim_end_matches('/').to_owned())
    }

    fn chart<'o>(&self, _: &'o Object) -> Option<ChartName<'o>> {
        None
    }

    fn takes_part(&self, member: &Object, _: &Object) -> bool {
        waves::phase(member).is_some()
    }

    /// It tracks its objects by an annotation.
    fn labels(&self, _: &Object, _: &Object) -> Vec<(String, String)> {
        Vec::new()
    }

    fn deletion_turn(&self, member: &Object, application: &Object) -> Option<i64> {
        deletion::turn(member, application)
    }

    /// A sync has no timeout unless the controller is given one.
    fn timing(&self, _: &Object) -> Option<Timing> {
        None
    }

    fn advise(&self, model: &Model<'_>, sync: ObjectIndex, goal: Goal<'_>) -> Advice {
        advice::for_goal(model, sync, goal)
    }
}

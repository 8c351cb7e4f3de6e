//! How Argo CD deletes an Application's objects.

use waitknot_object::{Json, Object, kinds};

use super::{SYNC_OPTIONS, waves};
use crate::kubernetes::teardown;
use crate::model::{Model, ObjectIndex};

pub(super) const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
const PROJECT: kinds::Kind<'static> = (kinds::APPLICATION.0, "AppProject");

fn cascades(application: &Object) -> bool {
    application.strings("metadata.finalizers").any(|name| name.starts_with(FINALIZER))
}

/// The last wave goes first, and each has gone before the next.
pub(super) fn turn(member: &Object, application: &Object) -> Option<i64> {
    let is_kept = member.annotation_list(SYNC_OPTIONS).any(|option| option == "Delete=false")
        || crate::tools::helm::is_kept(member);
    (cascades(application) && !is_kept && !member.is(kinds::CRD))
        .then(|| waves::wave(member).saturating_neg())
}

/// Argo CD cannot finalize an Application without its project.
pub(super) fn add_project(model: &mut Model<'_>, application: ObjectIndex) {
    let view = model.view;
    if let Some(name) =
        view[application].text("spec.project").filter(|_| cascades(&view[application]))
    {
        let project =
            view.named(view.cluster(application), PROJECT, view[application].namespace(), name);
        teardown::needs_to_go(model, application, &project, FINALIZER);
    }
}

//! Who waits for what, tool by tool.

pub(crate) mod argocd;
mod failures;
pub(crate) mod flux;
pub(crate) mod helm;
mod index;
pub(crate) mod kubernetes;
mod live;
mod model;
pub(crate) mod ownership;
mod search;
pub(crate) mod software;
pub(crate) mod teardown;
pub(crate) mod terraform;
mod view;
mod wait;

pub(crate) use failures::Failure;
pub(crate) use model::Model;
pub(crate) use view::{LOCAL, Obj, View, target_namespace};
pub(crate) use wait::{Cause, Milestone, Phase, Purpose, Scope, Stage, Step, Wait};

use crate::Settings;
use crate::catalog::Catalog;
use crate::object::kinds;

pub(crate) fn build<'a>(view: &'a View, settings: &'a Settings, catalog: &'a Catalog<'a>) -> Model<'a> {
    let mut model = Model::new(view, settings, catalog);
    for object in view.all() {
        match view[object].id.kind() {
            kinds::HELM_RELEASE => flux::helm_release::add(&mut model, object),
            kinds::KUSTOMIZATION => flux::kustomization::add(&mut model, object),
            (kinds::SOURCE_GROUP, _) => flux::add_source(&mut model, object),
            kinds::HELM_RUN => helm::add_run(&mut model, object),
            kinds::APPLICATION | kinds::ARGO_SYNC => argocd::add(&mut model, object),
            _ => kubernetes::add(&mut model, object),
        }
        software::annotations::add(&mut model, object);
    }
    terraform::add(&mut model);
    helm::deleted_hooks::add(&mut model);
    kubernetes::rollouts::add(&mut model);
    teardown::add(&mut model);
    failures::add(&mut model);
    failures::add_failed_builds(&mut model);
    model.resolve_needs();
    kubernetes::webhooks::add_waits(&mut model);
    model.done = live::reached(&model);
    model
}

//! Has Kubernetes and each tool add their waits, in the order in which they need each other's.

use crate::catalog::Catalog;
use crate::kubernetes::{
    self, absences, builds, live, refusals, rollouts, software, status, teardown, traffic, webhooks,
};
use crate::model::{Model, View};
use crate::settings::Settings;

pub(crate) fn model<'a>(
    view: &'a View,
    settings: &'a Settings,
    catalog: &'a Catalog<'a>,
) -> Model<'a> {
    let mut model = Model::new(view, settings, catalog);
    for object in view.all() {
        match view.tools.owner(&view[object]) {
            Some(tool) => tool.add_object(&mut model, object),
            None => kubernetes::add(&mut model, object),
        }
        software::annotations::add(&mut model, object);
    }
    view.tools.all().for_each(|tool| tool.add_remaining(&mut model));
    rollouts::add(&mut model);
    teardown::add(&mut model);
    status::add(&mut model);
    builds::add(&mut model);
    absences::add_crds(&mut model);
    model.resolve_needs();
    refusals::add(&mut model);
    traffic::add(&mut model);
    webhooks::add_waits(&mut model);
    model.done = live::reached(&model);
    model
}

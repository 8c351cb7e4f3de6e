//! An installer whose source cannot be built never applies anything.

use waitknot_object::Json;

use crate::diagnostic::{Doubt, DoubtKind};
use crate::model::{Cause, Model, Step, Wait};

const MAY_BE_OURS: &Doubt =
    &Doubt::new(DoubtKind::Unread, "something that waitknot could not read may be the cause");
const IS_SUSPENDED: &Doubt =
    &Doubt::new(DoubtKind::Intent, "it is suspended, so nothing builds it for now");

pub(crate) fn add(model: &mut Model<'_>) {
    let view = model.view;
    for (index, (id, failure)) in view.facts.failed_builds.iter().enumerate() {
        for installer in view.given_as(id) {
            let doubt = match view[installer].flag("spec.suspend") {
                true => Some(IS_SUSPENDED),
                false => (!failure.is_certain).then_some(MAY_BE_OURS),
            };
            let started = model.node(installer, Step::Started);
            model.wait(
                started,
                Vec::new(),
                Wait::structural(Cause::FailedBuild(index)).at(installer, "").doubted(doubt),
            );
        }
    }
}

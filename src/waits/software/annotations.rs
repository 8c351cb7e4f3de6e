//! `waitknot.dev/needs` and `waitknot.dev/provides`.

use crate::Evidence;
use crate::catalog::Need;
use crate::diagnostic::GapKind;
use crate::object::{Json, Object, annotation_field, kinds};
use crate::waits::model::{Certainty, Model};
use crate::waits::view::Obj;
use crate::waits::wait::{Cause, Purpose, Scope, Step, Wait};

pub(crate) const NEEDS: &str = "waitknot.dev/needs";
pub(crate) const PROVIDES: &str = "waitknot.dev/provides";

pub(in crate::waits) fn add(model: &mut Model<'_>, position: Obj) {
    let view = model.view;
    let object = &view[position];
    let (needs, provides) = (words(model, position, NEEDS), words(model, position, PROVIDES));
    if needs.is_empty() && provides.is_empty() {
        return;
    }
    let cluster = view.target(position);
    // An installer's software can be up before the installer calls it ready, or long after.
    let is_installer = kinds::is_installer(object.id.kind());
    let up = model.node(position, if is_installer { Step::Running } else { Step::Ready });
    if is_installer {
        let applied = model.node(position, Step::Applied);
        model.follows(up, applied, Scope::INSTALL);
        if waits_for_its_workloads(object) {
            let ready = model.node(position, Step::Ready);
            model.follows(ready, up, Scope::INSTALL);
        }
    }
    for need in needs {
        let wait = Wait::declared(Cause::Needs(Purpose::BeReady)).at(position, annotation_field(NEEDS));
        model.need(up, cluster, need, wait.during(Scope::STARTUP));
    }
    for need in provides {
        // CRDs come with a release's objects, and a network agent starts whatever the release's other pods lack.
        let comes_early = is_installer && matches!(need, Need::Cni | Need::Crd { .. });
        let provider = if comes_early { model.node(position, Step::Applied) } else { up };
        model.provide(provider, cluster, need, Certainty::Sure(Evidence::Declared));
    }
}

fn waits_for_its_workloads(installer: &Object) -> bool {
    match installer.id.kind() {
        kinds::KUSTOMIZATION => installer.flag("spec.wait") || !installer.items("spec.healthChecks").is_empty(),
        _ => !installer.flag("spec.install.disableWait"),
    }
}

fn words(model: &mut Model<'_>, position: Obj, annotation: &str) -> Vec<Need> {
    let object = &model.view[position];
    let mut needs = Vec::new();
    for word in object.annotation_list(annotation) {
        match word.parse() {
            Ok(need) => needs.push(need),
            Err(cause) => model.gap(GapKind::Unsupported, || format!("{object}: {annotation}: {cause}")),
        }
    }
    needs
}

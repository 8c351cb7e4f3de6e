//! `waitknot.dev/needs` and `waitknot.dev/provides`.

use waitknot_object::{FieldPath, kinds};

use crate::catalog::Need;
use crate::diagnostic::{Evidence, GapKind};
use crate::model::{
    Cause, Certainty, DraftFix, Model, ObjectIndex, Purpose, Scope, Site, Step, Wait,
};
use crate::report::Harm;

pub(crate) const NEEDS: &str = "waitknot.dev/needs";
pub(crate) const PROVIDES: &str = "waitknot.dev/provides";

pub(crate) fn add(model: &mut Model<'_>, position: ObjectIndex) {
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
        if view.behaviour(position).awaits_workloads {
            let ready = model.node(position, Step::Ready);
            model.follows(ready, up, Scope::INSTALL);
        }
    }
    for need in needs {
        let wait = Wait::declared(Cause::Needs(Purpose::BeReady))
            .at(position, FieldPath::annotation(NEEDS));
        model.need(up, cluster, need, wait.during(Scope::STARTUP).cut_by(drop_need));
    }
    for need in provides {
        // CRDs come with a release's objects, and a network agent starts whatever the release's other pods lack.
        let comes_early = is_installer && matches!(need, Need::Cni | Need::Crd { .. });
        let provider = if comes_early { model.node(position, Step::Applied) } else { up };
        model.provide(provider, cluster, need, Certainty::Sure(Evidence::Declared));
    }
}

fn words(model: &mut Model<'_>, position: ObjectIndex, annotation: &str) -> Vec<Need> {
    let object = &model.view[position];
    let mut needs = Vec::new();
    for word in object.annotation_list(annotation) {
        match word.parse() {
            Ok(need) => needs.push(need),
            Err(cause) => {
                model.gap(GapKind::Unsupported, || format!("{object}: {annotation}: {cause}"))
            }
        }
    }
    needs
}

fn drop_need(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let description = format!(
        "make {} independent of {}, and drop that from its annotation",
        site.name(),
        site.need?
    );
    Some(vec![
        site.remove(description)
            .by_hand()
            .costs(Harm::Hazards, "dropping the annotation alone only hides the wait"),
    ])
}

//! Helmfile: runs of Helm, each after those that it needs.

use serde_json::Value;
use waitknot_object::kinds::{self, Kind};
use waitknot_object::{FieldPath, Id, Json, Object};

use super::helm;
use super::helm::phases::{self, Hooks};
use super::helm::waiters::{either, legacy};
use crate::catalog::Need;
use crate::diagnostic::Evidence;
use crate::input::Facts;
use crate::kubernetes::readiness::{self, Waiting, until_ready};
use crate::kubernetes::software::release::{self, Chart};
use crate::model::{
    Advice, Behaviour, Cause, Certainty, ChartName, DraftFix, Failure, Goal, InstallerKind, LOCAL,
    Marks, Model, ObjectIndex, Profile, Site, Step, Timing, Tool, View, Wait,
};
use crate::report::Harm;

/// Its releases are objects of a kind of our own, with the fields of an entry under `releases`. Beside those,
/// `chartName` is the chart's own name, `values` are merged, each of `needs` is a name and a namespace, and `after`
/// lists the releases of the helmfiles that run earlier.
pub(super) struct Helmfile;

impl Tool for Helmfile {
    fn owns(&self, kind: Kind<'_>) -> bool {
        kind == kinds::HELMFILE_RELEASE
    }

    fn installer_kind(&self, _: &Object) -> Option<&'static dyn InstallerKind> {
        Some(&Helmfile)
    }

    fn stamp(&self, _: &Object) -> Option<Id> {
        None
    }

    /// Helm must not take a release for an object of another.
    fn adopt(&self, loose: &mut Vec<&mut Object>, _: &Facts) {
        loose.retain(|object| !object.is(kinds::HELMFILE_RELEASE));
    }

    fn generate(&self, _: &Object, _: &[Object]) -> Vec<Object> {
        Vec::new()
    }

    fn mark(&self, _: &Object, _: &mut Marks) {}

    fn is_ready(&self, _: &Object) -> bool {
        false
    }

    fn has_succeeded(&self, _: &Object) -> bool {
        false
    }

    fn failure(&self, _: &View, _: ObjectIndex) -> Option<Failure> {
        None
    }

    fn starts_unready(&self, _: &Object) -> bool {
        false
    }

    fn add_object(&self, model: &mut Model<'_>, own: ObjectIndex) {
        add(model, own);
    }

    fn add_remaining(&self, _: &mut Model<'_>) {}
}

impl InstallerKind for Helmfile {
    fn profile(&self) -> &'static Profile {
        &Profile {
            runs_in_cluster: false,
            serves: |_| false,
            may_be_unread: true,
            is_release: true,
            runs_in_turn: false,
            values_field: Some("values"),
            cluster_field: Some("kubeContext"),
            sibling: Some(["a later release"; 2]),
            mistaken_for: None,
            wrapped_by: None,
            records: None,
            renders_offline: false,
            unmodelled: &[],
        }
    }

    fn behaviour(&self, release: &Object) -> Behaviour {
        Behaviour { awaits_workloads: release.flag("wait"), ..Behaviour::default() }
    }

    fn namespace<'o>(&self, release: &'o Object) -> Option<&'o str> {
        Some(release.namespace())
    }

    fn remote_cluster(&self, release: &Object) -> Option<String> {
        release.text("kubeContext").map(str::to_owned)
    }

    fn chart<'o>(&self, release: &'o Object) -> Option<ChartName<'o>> {
        Some(ChartName { name: release.text("chartName")?, version: release.text("version") })
    }

    fn takes_part(&self, member: &Object, release: &Object) -> bool {
        phases::takes_part(member, release, Hooks::default())
    }

    fn labels(&self, member: &Object, _: &Object) -> Vec<(String, String)> {
        Vec::from_iter(helm::managed_by_label(member))
    }

    fn deletion_turn(&self, member: &Object, _: &Object) -> Option<i64> {
        helm::deletion_turn(member)
    }

    fn timing(&self, _: &Object) -> Option<Timing> {
        None
    }

    fn advise(&self, model: &Model<'_>, release: ObjectIndex, goal: Goal<'_>) -> Advice {
        match goal {
            Goal::Follow(other) => {
                let (name, other) = (model.view[release].name(), &model.view[other]);
                let entry = format!("{}/{}", other.namespace(), other.name());
                [DraftFix::advice(format!("add {entry} to the needs of {name}"))].into()
            }
            _ => helm::advice::for_goal(model, release, goal),
        }
    }
}

fn add(model: &mut Model<'_>, own: ObjectIndex) {
    let (view, started) = (model.view, model.node(own, Step::Started));
    let object = &view[own];
    let id = |entry: &Value| {
        let text = |key| entry.text(key).unwrap_or_default();
        Id::new(kinds::HELMFILE_RELEASE, text("namespace"), text("name"))
    };
    let find = |id: &Id| view.named(LOCAL, id.kind(), &id.namespace, &id.name);
    for (index, needed) in object.items("needs").iter().map(id).enumerate() {
        let wait = Wait::declared(Cause::DependsOn).at(own, FieldPath::item("needs", index));
        model.wait_for(started, &find(&needed), Step::Ready, wait.cut_by(drop_need));
    }
    for earlier in object.items("after").iter().map(id) {
        let wait = Wait::declared(Cause::DependsOn).at(own, "");
        model.wait_for(started, &find(&earlier), Step::Ready, wait);
    }
    if object.at("createNamespace") != false {
        let namespace = Need::object(kinds::NAMESPACE, "", object.namespace());
        model.provide(started, view.target(own), namespace, Certainty::Sure(Evidence::Declared));
    }
    let waiting = object.flag("wait").then_some(Waiting {
        check: |model, object, _| either(legacy(object), readiness::kstatus(model, object)),
        jobs: until_ready(object.flag("waitForJobs")),
        lenience: None,
        doubt: None,
        cut: Some(stop_waiting),
    });
    let run = phases::add_phases(model, own, started, waiting, Hooks::default());
    let chart = Chart {
        name: object.text("chartName"),
        version: object.text("version"),
        release_name: None,
        installed_as: object.name(),
        is_patched: object.flag("isPatched"),
        values: object.at("values"),
        values_field: "values".into(),
        has_unseen_values: object.flag("hasUnseenValues"),
        overridden: Vec::new(),
        skips_crds: object.flag("skipCRDs"),
    };
    release::add(model, own, &chart, run, waiting);
}

fn drop_need(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let (name, other) = (site.model.view[site.object].name(), site.provider_name());
    let fix = site.remove(format!("remove {other} from the needs of {name}")).by_hand();
    Some(vec![fix.costs(Harm::Reorders, format!("{name} may start before {other} is ready"))])
}

fn stop_waiting(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let fix = site.set(site.waiter, "wait", false.into()).by_hand();
    Some(vec![fix.costs(
        Harm::Hazards,
        "it hides real failures: the release succeeds whether or not its pods do",
    )])
}

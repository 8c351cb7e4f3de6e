//! A ResourceSet of the Flux Operator: its dependencies, which may be of any kind, and its steps.

mod expansion;

use std::collections::BTreeMap;

use serde_json::Value;
use waitknot_object::{FieldPath, Id, Json, Object, kinds};

use super::kustomization::{WAITING, add_stages, stop_waiting};
use super::prerequisites::READY_EXPR;
use crate::catalog::Need;
use crate::diagnostic::GapKind;
use crate::graph::MilestoneIndex;
use crate::kubernetes::{absences, readiness};
use crate::model::cuts::split_off;
use crate::model::failure::{USUAL_DEADLINE, duration};
use crate::model::{
    Advice, Behaviour, Cause, ChartName, DraftFix, Goal, InstallerKind, Model, Named, ObjectIndex,
    Profile, Purpose, Scope, Site, Stage, Step, Timing, Wait,
};
use crate::report::Harm;

pub use expansion::{Expansion, INPUT_PROVIDER, expand};

pub(super) const OWNER_LABELS: [&str; 2] =
    ["resourceset.fluxcd.controlplane.io/name", "resourceset.fluxcd.controlplane.io/namespace"];
/// On a generated object: the index of its step.
const STEP: &str = "waitknot.dev/step";

pub(super) struct ResourceSet;

impl InstallerKind for ResourceSet {
    fn profile(&self) -> &'static Profile {
        &Profile {
            runs_in_cluster: true,
            serves: super::is_served,
            may_be_unread: true,
            is_release: false,
            runs_in_turn: false,
            values_field: None,
            cluster_field: None,
            sibling: Some(["a ResourceSet of its own", "a ResourceSet of their own"]),
            mistaken_for: None,
            wrapped_by: None,
            records: None,
            renders_offline: false,
            unmodelled: &[],
        }
    }

    fn behaviour(&self, set: &Object) -> Behaviour {
        let recreates = set.annotation("fluxcd.controlplane.io/force") == Some("enabled");
        Behaviour {
            awaits_workloads: set.flag("spec.wait"),
            retries: true,
            recreates,
            restores: true,
        }
    }

    fn namespace<'o>(&self, _: &'o Object) -> Option<&'o str> {
        None
    }

    fn remote_cluster(&self, _: &Object) -> Option<String> {
        None
    }

    fn chart<'o>(&self, _: &'o Object) -> Option<ChartName<'o>> {
        None
    }

    fn takes_part(&self, _: &Object, _: &Object) -> bool {
        true
    }

    fn labels(&self, _: &Object, set: &Object) -> Vec<(String, String)> {
        let values = [set.name(), set.namespace()];
        OWNER_LABELS.iter().zip(values).map(|(&key, value)| (key.into(), value.into())).collect()
    }

    /// The operator deletes Flux's own objects first, and waits until they have gone.
    fn deletion_turn(&self, member: &Object, _: &Object) -> Option<i64> {
        let is_kept = member.annotation("fluxcd.controlplane.io/prune") == Some("disabled");
        (!is_kept).then_some(i64::from(!super::is_served(member.id.kind())))
    }

    fn timing(&self, set: &Object) -> Option<Timing> {
        let chosen =
            duration(&set.at("metadata.annotations")["fluxcd.controlplane.io/reconcileTimeout"]);
        set.flag("spec.wait").then_some(Timing {
            timeout: chosen.unwrap_or(USUAL_DEADLINE),
            is_chosen: false,
            attempts: 2,
            pause: Default::default(),
            recheck: super::DEPENDENCY_RECHECK,
        })
    }

    fn advise(&self, model: &Model<'_>, _: ObjectIndex, goal: Goal<'_>) -> Advice {
        match goal {
            Goal::DeferKinds { objects, .. } => split_off(model, objects).into(),
            _ => Advice::default(),
        }
    }
}

pub(super) fn add(model: &mut Model<'_>, set: ObjectIndex) {
    let view = model.view;
    let [started, applied, ready] =
        [Step::Started, Step::Applied, Step::Ready].map(|step| model.node(set, step));
    for (index, dependency) in view[set].items("spec.dependsOn").iter().enumerate() {
        add_dependency(model, started, set, dependency, FieldPath::item("spec.dependsOn", index));
    }
    if view.installer(set).is_none() {
        let own = Need::object(kinds::NAMESPACE, "", view[set].namespace());
        model.take_as_given(view.cluster(set), own);
    }
    if view.members(set).is_empty() && !view.facts.read.contains(&view[set].id) {
        model.gap(GapKind::NotInInput, || format!("what {} applies is not in view", view[set]));
    }

    let mut steps: BTreeMap<usize, Vec<ObjectIndex>> = BTreeMap::new();
    for &member in view.members(set) {
        let step = view[member].annotation(STEP).and_then(|step| step.parse().ok());
        steps.entry(step.unwrap_or_default()).or_default().push(member);
    }
    let (mut gate, last) = (started, steps.keys().next_back().copied());
    for (step, objects) in steps {
        gate = add_stages(model, set, gate, &objects);
        let awaits = Wait::declared(Cause::Awaits(Stage::AllOrNothing));
        let (waiter, wait) = if Some(step) != last {
            gate = model.gate(set, gate);
            (gate, awaits.at(set, FieldPath::item("spec.steps", step)))
        } else if view[set].flag("spec.wait") {
            (ready, awaits.at(set, "spec.wait").cut_by(stop_waiting))
        } else {
            continue;
        };
        for object in objects {
            readiness::add(model, waiter, set, &[object], WAITING, wait.clone());
        }
    }
    model.follows(applied, gate, Scope::INSTALL);
    model.follows(ready, applied, Scope::INSTALL);
}

fn add_dependency(
    model: &mut Model<'_>,
    started: MilestoneIndex,
    set: ObjectIndex,
    dependency: &Value,
    field: FieldPath,
) {
    let view = model.view;
    let text = |key| dependency.text(key).unwrap_or_default();
    let (cluster, kind) = (view.cluster(set), (kinds::group_of(text("apiVersion")), text("kind")));
    // The operator does not default the namespace.
    let namespace = if kinds::is_cluster_scoped(kind) { "" } else { text("namespace") };
    let id = Id::new(kind, namespace, text("name"));
    let need = match kind {
        kinds::CRD => {
            id.name.split_once('.').map(|(_, group)| Need::Crd { group: group.into(), kind: None })
        }
        kinds::SECRET | kinds::CONFIG_MAP | kinds::NAMESPACE => Some(Need::Object(id.clone())),
        _ => None,
    };
    if let Some(need) = need {
        let wait = Wait::declared(Cause::Needs(Purpose::Begin)).at(set, field);
        return model.need(started, cluster, need, wait);
    }
    let targets = view.named(cluster, kind, namespace, &id.name);
    if targets.is_empty() {
        let unseen = format!("{} depends on {id}, which is not in view", view[set]);
        if !absences::add_reference(model, started, (set, field), (cluster, id), Named::Dependency)
        {
            model.gap(GapKind::NotInInput, || unseen);
        }
        return;
    }
    let wait = Wait::declared(Cause::DependsOn).at(set, field).cut_by(drop_dependency);
    match dependency.text("readyExpr") {
        _ if !dependency.flag("ready") => {}
        // The expression that the operator's manual gives for the Ready condition.
        Some(test)
            if test.contains("e.type == 'Ready').all(e, e.status == 'True'")
                && !test.contains("||") =>
        {
            model.wait_for(started, &targets, Step::Ready, wait.clone());
        }
        Some(test) if test.contains("Ready") => {
            model.wait_for(started, &targets, Step::Ready, wait.clone().doubted(Some(READY_EXPR)));
        }
        Some(_) => {}
        None if kind == kinds::RESOURCE_SET => {
            model.wait_for(started, &targets, Step::Ready, wait.clone())
        }
        None => readiness::add(model, started, set, &targets, WAITING, wait.clone()),
    }
    model.wait_for(started, &targets, Step::Exists, wait);
}

fn drop_dependency(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let (name, other) = (site.model.view[site.object].name(), site.provider_name());
    let fix = site.remove(format!("remove {other} from the dependsOn of {name}"));
    Some(vec![fix.costs(
        Harm::Reorders,
        format!("{name} may start before {other} is ready, and fail until it is"),
    )])
}

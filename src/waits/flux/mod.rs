//! Flux: what HelmReleases and Kustomizations have in common, and their sources.

pub(crate) mod helm_release;
pub(super) mod kustomization;

use serde_json::Value;

use super::model::Model;
use super::view::{LOCAL, Obj, View};
use super::wait::{Cause, Purpose, Step, Wait};
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind, GapKind};
use crate::graph::Node;
use crate::object::json::is_unresolved;
use crate::object::kinds::{self, Kind};
use crate::object::{Id, Json, Object};

const READY_EXPR: &Doubt =
    &Doubt::new(DoubtKind::Unevaluated, "a readyExpr replaces the Ready test, and is not evaluated");
const NOT_WHOLE: &Doubt = &Doubt::new(DoubtKind::Unread, "the input may not hold everything that the cluster will");

/// The Secret or ConfigMap through which an installer reaches another cluster.
pub(crate) fn kube_config(installer: &Object) -> Option<(Kind<'static>, &str)> {
    let config = installer.at("spec.kubeConfig");
    let secret = config.text("secretRef.name").map(|name| (kinds::SECRET, name));
    secret.or_else(|| Some((kinds::CONFIG_MAP, config.text("configMapRef.name")?)))
}

pub(super) fn add_source(model: &mut Model<'_>, source: Obj) {
    let object = &model.view[source];
    for field in ["spec.secretRef", "spec.certSecretRef"] {
        if let Some(name) = object.at(field).text("name") {
            let ready = model.node(source, Step::Ready);
            needs_input(model, ready, source, kinds::SECRET, name, field.to_owned());
        }
    }
    if object.is(kinds::HELM_CHART) {
        let ready = model.node(source, Step::Ready);
        waits_for_source(model, ready, source, "spec.sourceRef");
    }
}

/// The milestone at which an installer has its dependencies, its source and its kubeconfig.
fn start(model: &mut Model<'_>, installer: Obj, source_field: &str) -> Node {
    let view = model.view;
    let object = &view[installer];
    let started = model.node(installer, Step::Started);
    for (index, dependency) in object.items("spec.dependsOn").iter().enumerate() {
        depends_on(model, started, installer, dependency, format!("spec.dependsOn[{index}]"));
    }
    waits_for_source(model, started, installer, source_field);
    if let Some((kind, name)) = kube_config(object) {
        needs_input(model, started, installer, kind, name, "spec.kubeConfig".to_owned());
    }
    if view.installer(installer).is_none() || view.is_bootstrapped(installer) {
        model.take_as_given(view.cluster(installer), Need::object(kinds::NAMESPACE, "", object.namespace()));
    }
    started
}

fn depends_on(model: &mut Model<'_>, started: Node, installer: Obj, dependency: &Value, field: String) {
    let view = model.view;
    let object = &view[installer];
    let Some(name) = dependency.text("name") else { return };
    let namespace = dependency.text("namespace").unwrap_or(object.namespace());
    let targets = view.named(view.cluster(installer), object.id.kind(), namespace, name);
    let wait = Wait::declared(Cause::DependsOn).at(installer, field);

    if targets.is_empty() {
        let id = Id::new(object.id.kind(), namespace, name);
        if is_unresolved(name) || is_unresolved(namespace) {
            return model.gap(GapKind::Unresolved, || format!("{object} depends on {id}, whose name is not resolved"));
        }
        if may_be_placed_later(view, installer, dependency) {
            return model.gap(GapKind::Unresolved, || {
                format!("{object} depends on {id}, and the input does not say where one of them goes")
            });
        }
        if view.facts.hides(id.kind()) || (view.facts.request.is_some() && !view.facts.lists(id.kind())) {
            return;
        }
        if may_be_elsewhere(view, &id) {
            return;
        }
        let doubt = (!view.facts.whole || view.cluster(installer) != LOCAL).then_some(NOT_WHOLE);
        let wait = Wait { cause: Cause::MissingDependency(id.into()), ..wait };
        model.wait(started, Vec::new(), wait.doubted(doubt));
    } else if let Some(expression) = dependency.text("readyExpr") {
        if expression.contains("Ready") {
            model.wait_for(started, &targets, Step::Ready, wait.clone().doubted(Some(READY_EXPR)));
        }
        model.wait_for(started, &targets, Step::Exists, wait);
    } else {
        model.wait_for(started, &targets, Step::Ready, wait);
    }
}

/// A part of a cluster may depend on what another part of the repository has.
fn may_be_elsewhere(view: &View, target: &Id) -> bool {
    let facts = &view.facts;
    !facts.whole
        && facts.elsewhere.contains(&(target.kind.clone(), target.name.clone()))
        && (facts.is_unreached || view.namesakes(target.kind(), &target.name).next().is_none())
}

/// Kustomize may yet give the dependent, or an object of the dependency's name, the namespace that joins them.
fn may_be_placed_later(view: &View, dependent: Obj, dependency: &Value) -> bool {
    let is_unplaced =
        |object: Obj| view[object].text("metadata.namespace").is_none() && view.installer(object).is_none();
    let (kind, name) = (view[dependent].id.kind(), dependency.text("name").unwrap_or_default());
    view.facts.namespace.is_none()
        && (view.named(LOCAL, kind, "default", name).into_iter().any(is_unplaced)
            || (is_unplaced(dependent)
                && dependency["namespace"].is_null()
                && view.namesakes(kind, name).next().is_some()))
}

/// The objects of a kind and name in any namespace.
pub(crate) fn namesakes<'v>(view: &'v View, kind: Kind<'_>, name: &'v str) -> impl Iterator<Item = Obj> + use<'v> {
    view.namesakes(kind, name)
}

/// The sources in view that the reference in `field` names.
fn sources(view: &View, user: Obj, field: &str) -> Vec<Obj> {
    let reference = view[user].at(field);
    let (Some(kind), Some(name)) = (reference.text("kind"), reference.text("name")) else { return Vec::new() };
    let namespace = reference.text("namespace").unwrap_or(view[user].namespace());
    view.named(view.cluster(user), (kinds::SOURCE_GROUP, kind), namespace, name)
}

fn waits_for_source(model: &mut Model<'_>, waiter: Node, user: Obj, field: &str) {
    let view = model.view;
    let sources = sources(view, user, field);
    let reference = view[user].at(field);
    if let (Some(kind), Some(name), true) = (reference.text("kind"), reference.text("name"), sources.is_empty()) {
        let namespace = reference.text("namespace").unwrap_or(view[user].namespace());
        model.gap(GapKind::NotInInput, || format!("nothing in view creates {kind} {namespace}/{name}"));
    }
    // Whoever applies an entry point by hand applies its source with it, and the tree then takes that over.
    let is_taken_over = |&source: &Obj| view.ancestors(source).any(|ancestor| ancestor == user);
    let is_brought_by_hand =
        view.is_bootstrapped(user) || (view.installer(user).is_none() && sources.iter().any(is_taken_over));
    if !is_brought_by_hand {
        model.wait_for(waiter, &sources, Step::Ready, Wait::declared(Cause::Source).at(user, field));
    }
}

/// Waits for the Secrets and ConfigMaps in a list such as `valuesFrom`, but for the optional ones.
fn needs_inputs(model: &mut Model<'_>, started: Node, installer: Obj, list: &str) {
    for (index, input) in model.view[installer].items(list).iter().enumerate() {
        let kind = if input["kind"] == "Secret" { kinds::SECRET } else { kinds::CONFIG_MAP };
        if let Some(name) = input.text("name").filter(|_| !input.flag("optional")) {
            needs_input(model, started, installer, kind, name, format!("{list}[{index}]"));
        }
    }
}

fn needs_input(model: &mut Model<'_>, waiter: Node, user: Obj, kind: Kind<'_>, name: &str, field: String) {
    let view = model.view;
    if !view.is_bootstrapped(user) {
        let wait = Wait::declared(Cause::Needs(Purpose::Begin)).at(user, field);
        model.need(waiter, view.cluster(user), Need::object(kind, view[user].namespace(), name), wait);
    }
}

//! What HelmReleases and Kustomizations wait for before they start: dependencies, sources and inputs.

use serde_json::Value;
use waitknot_object::json::is_unresolved;
use waitknot_object::kinds::{self, Kind};
use waitknot_object::{FieldPath, Id, Json};

use super::{depends_on, kube_config};
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind, GapKind};
use crate::graph::MilestoneIndex;
use crate::kubernetes::{absences, addresses, traffic};
use crate::model::cuts::make_optional;
use crate::model::{Cause, Cut, LOCAL, Model, Named, ObjectIndex, Peer, Purpose, Step, View, Wait};

pub(super) const READY_EXPR: &Doubt = &Doubt::new(
    DoubtKind::Unevaluated,
    "a readyExpr replaces the Ready test, and is not evaluated",
);
const MAY_BE_INCOMPLETE: &Doubt =
    &Doubt::new(DoubtKind::Unread, "the input may not hold everything that the cluster will");

const SOURCE_CONTROLLER: &str = "source-controller";

pub(super) fn add_source(model: &mut Model<'_>, source: ObjectIndex) {
    let object = &model.view[source];
    for field in
        ["spec.secretRef", "spec.certSecretRef", "spec.proxySecretRef", "spec.verify.secretRef"]
    {
        if let Some(name) = object.at(field).text("name") {
            let ready = model.node(source, Step::Ready);
            needs_input(model, ready, source, kinds::SECRET, name, field.into());
        }
    }
    if let Some(url) = object.text("spec.url") {
        let ready = model.node(source, Step::Ready);
        addresses::add(model, ready, source, "spec.url".into(), url);
        add_fetching(model, source);
    }
    if object.is(kinds::HELM_CHART) {
        let ready = model.node(source, Step::Ready);
        waits_for_source(model, ready, source, "spec.sourceRef");
    }
}

/// The workload of one of Flux's own controllers, if the input has just one.
fn controller(view: &View, user: ObjectIndex, name: &str) -> Option<ObjectIndex> {
    let mut found = view
        .namesakes(kinds::DEPLOYMENT, name)
        .filter(|&at| view.cluster(at) == view.cluster(user));
    found.next().filter(|_| found.next().is_none())
}

/// source-controller must resolve the source's host.
fn add_fetching(model: &mut Model<'_>, source: ObjectIndex) {
    if let Some(fetcher) = controller(model.view, source, SOURCE_CONTROLLER) {
        add_connection(model, fetcher, Peer::Dns);
    }
}

/// The other controllers download each artifact from source-controller.
fn add_download(model: &mut Model<'_>, installer: ObjectIndex) {
    let view = model.view;
    let name = if view[installer].is(kinds::HELM_RELEASE) {
        "helm-controller"
    } else {
        "kustomize-controller"
    };
    let Some(client) = controller(view, installer, name) else { return };
    for service in view.named(
        view.cluster(client),
        kinds::SERVICE,
        view[client].namespace(),
        SOURCE_CONTROLLER,
    ) {
        add_connection(model, client, Peer::Service(service, None));
    }
}

/// One milestone of the controller's stands for the connection, so that a policy is reported once.
fn add_connection(model: &mut Model<'_>, controller: ObjectIndex, server: Peer) {
    if model.view.of_kind(kinds::NETWORK_POLICY).len() == 0 {
        return;
    }
    if model.find(controller, Step::Addressed).is_none() {
        let connected = model.node(controller, Step::Addressed);
        traffic::connects(
            model,
            connected,
            Some(controller),
            server,
            &Wait::structural(Cause::Source).at(controller, ""),
        );
    }
}

/// The milestone at which an installer has its dependencies, its source and its kubeconfig.
pub(super) fn start(
    model: &mut Model<'_>,
    installer: ObjectIndex,
    source_field: &'static str,
) -> MilestoneIndex {
    let view = model.view;
    let object = &view[installer];
    let started = model.node(installer, Step::Started);
    for (index, dependency) in object.items("spec.dependsOn").iter().enumerate() {
        add_dependency(
            model,
            started,
            installer,
            dependency,
            FieldPath::item("spec.dependsOn", index),
        );
    }
    waits_for_source(model, started, installer, source_field);
    add_download(model, installer);
    if let Some((kind, name)) = kube_config(object) {
        needs_input(model, started, installer, kind, name, "spec.kubeConfig".into());
    }
    if view.installer(installer).is_none() || view.is_bootstrapped(installer) {
        model.take_as_given(
            view.cluster(installer),
            Need::object(kinds::NAMESPACE, "", object.namespace()),
        );
    }
    started
}

fn add_dependency(
    model: &mut Model<'_>,
    started: MilestoneIndex,
    installer: ObjectIndex,
    dependency: &Value,
    field: FieldPath,
) {
    let view = model.view;
    let object = &view[installer];
    let Some(name) = dependency.text("name") else { return };
    let namespace = dependency.text("namespace").unwrap_or(object.namespace());
    let targets = view.named(view.cluster(installer), object.id.kind(), namespace, name);
    let wait = Wait::declared(Cause::DependsOn).at(installer, field).cut_by(depends_on::cuts);

    if targets.is_empty() {
        let id = Id::new(object.id.kind(), namespace, name);
        if is_unresolved(name) || is_unresolved(namespace) {
            return model.gap(GapKind::Unresolved, || {
                format!("{object} depends on {id}, whose name is not resolved")
            });
        }
        if may_be_placed_later(view, installer, dependency) {
            return model.gap(GapKind::Unresolved, || {
                format!(
                    "{object} depends on {id}, and the input does not say where one of them goes"
                )
            });
        }
        if view.facts.hides(id.kind())
            || (view.facts.request.is_some() && !view.facts.lists(id.kind()))
        {
            return;
        }
        if may_be_elsewhere(view, &id) {
            return;
        }
        let doubt = (!view.facts.is_complete || view.cluster(installer) != LOCAL)
            .then_some(MAY_BE_INCOMPLETE);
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
    !facts.is_complete
        && facts.elsewhere.contains(&(target.kind.clone(), target.name.clone()))
        && (facts.is_unreached || view.namesakes(target.kind(), &target.name).next().is_none())
}

/// Kustomize may yet give the dependent, or an object of the dependency's name, the namespace that joins them.
fn may_be_placed_later(view: &View, dependent: ObjectIndex, dependency: &Value) -> bool {
    let is_unplaced = |object: ObjectIndex| {
        view[object].text("metadata.namespace").is_none() && view.installer(object).is_none()
    };
    let (kind, name) = (view[dependent].id.kind(), dependency.text("name").unwrap_or_default());
    view.facts.namespace.is_none()
        && (view.named(LOCAL, kind, "default", name).into_iter().any(is_unplaced)
            || (is_unplaced(dependent)
                && dependency["namespace"].is_null()
                && view.namesakes(kind, name).next().is_some()))
}

/// The sources in view that the reference in `field` names.
pub(super) fn sources(view: &View, user: ObjectIndex, field: &'static str) -> Vec<ObjectIndex> {
    let reference = view[user].at(field);
    let (Some(kind), Some(name)) = (reference.text("kind"), reference.text("name")) else {
        return Vec::new();
    };
    let namespace = reference.text("namespace").unwrap_or(view[user].namespace());
    view.named(view.cluster(user), (kinds::SOURCE_GROUP, kind), namespace, name)
}

fn waits_for_source(
    model: &mut Model<'_>,
    waiter: MilestoneIndex,
    user: ObjectIndex,
    field: &'static str,
) {
    let view = model.view;
    let sources = sources(view, user, field);
    let reference = view[user].at(field);
    if let (Some(kind), Some(name), true) =
        (reference.text("kind"), reference.text("name"), sources.is_empty())
    {
        let namespace = reference.text("namespace").unwrap_or(view[user].namespace());
        let target = (view.cluster(user), Id::new((kinds::SOURCE_GROUP, kind), namespace, name));
        // Other controllers than Flux's make ExternalArtifacts, and an entry point's source is made by hand.
        let starts_from_it = |entry: ObjectIndex| {
            let own = view[entry].at("spec.sourceRef");
            (view.is_bootstrapped(entry) || view.installer(entry).is_none())
                && (entry == user
                    || (own["kind"] == kind
                        && own["name"] == name
                        && own.text("namespace").unwrap_or(view[entry].namespace()) == namespace))
        };
        let may_be_made = kind == kinds::EXTERNAL_ARTIFACT.1
            || view.ancestors(user).chain([user]).any(starts_from_it);
        if may_be_made
            || !absences::add_reference(model, waiter, (user, field.into()), target, Named::Source)
        {
            model.gap(GapKind::NotInInput, || {
                format!("nothing in view creates {kind} {namespace}/{name}")
            });
        }
    }
    // Whoever applies an entry point by hand applies its source with it, and the tree then takes that over.
    let is_taken_over = |&source: &ObjectIndex| {
        view.ancestors(source).any(|entry| {
            (view.installer(entry).is_none() || view.is_bootstrapped(entry))
                && (entry == user || self::sources(view, entry, "spec.sourceRef").contains(&source))
        })
    };
    let is_brought_by_hand = view.is_bootstrapped(user) || sources.iter().any(is_taken_over);
    if !is_brought_by_hand {
        model.wait_for(
            waiter,
            &sources,
            Step::Ready,
            Wait::declared(Cause::Source).at(user, field),
        );
        return;
    }
    for source in sources {
        addresses::add(
            model,
            waiter,
            source,
            "spec.url".into(),
            view[source].text("spec.url").unwrap_or_default(),
        );
    }
}

/// Waits for the Secrets and ConfigMaps in a list such as `valuesFrom`, but for the optional ones.
pub(super) fn needs_inputs(
    model: &mut Model<'_>,
    started: MilestoneIndex,
    installer: ObjectIndex,
    list: &'static str,
) {
    for (index, input) in model.view[installer].items(list).iter().enumerate() {
        let kind = if input["kind"] == "Secret" { kinds::SECRET } else { kinds::CONFIG_MAP };
        if let Some(name) = input.text("name")
            && !input.flag("optional")
        {
            add_input(
                model,
                started,
                installer,
                (kind, name),
                FieldPath::item(list, index),
                Some(make_optional),
            );
        }
    }
}

pub(super) fn needs_input(
    model: &mut Model<'_>,
    waiter: MilestoneIndex,
    user: ObjectIndex,
    kind: Kind<'_>,
    name: &str,
    field: FieldPath,
) {
    add_input(model, waiter, user, (kind, name), field, None);
}

fn add_input(
    model: &mut Model<'_>,
    waiter: MilestoneIndex,
    user: ObjectIndex,
    (kind, name): (Kind<'_>, &str),
    field: FieldPath,
    cut: Option<Cut>,
) {
    let view = model.view;
    if !view.is_bootstrapped(user) {
        let wait = Wait { cut, ..Wait::declared(Cause::Needs(Purpose::Begin)).at(user, field) };
        model.need(
            waiter,
            view.cluster(user),
            Need::object(kind, view[user].namespace(), name),
            wait,
        );
    }
}

//! Fail-closed webhooks: a wait for what must come after they are registered, a race for what merely can.

use serde_json::Value;

pub(crate) use super::requests::Write;
use super::requests::{self, Request};
use super::services;
use crate::Evidence;
use crate::graph::Node;
use crate::object::{Json, kinds, webhook};
use crate::waits::live;
use crate::waits::model::Model;
use crate::waits::view::{Cluster, Obj};
use crate::waits::wait::{Cause, Scope, Stage, Step, Wait};

const MAY_SERVE_UNELECTED: &str = "a controller may be ready before it is elected";

pub(crate) struct Webhook<'a> {
    /// Its configuration, or the release that by the catalog holds one.
    pub object: Obj,
    pub name: &'a str,
    pub spec: &'a Value,
    /// Its place in the configuration, if that is in view.
    pub field: Option<String>,
    pub cluster: Cluster,
    pub registered: Node,
    pub answers: Node,
    /// Any one of these makes it answer. Empty when they are not in view.
    pub backends: Vec<Node>,
}

/// A request that can arrive after a webhook is registered and before it answers.
pub(crate) struct Race {
    pub webhook: usize,
    pub subject: Obj,
    pub write: Write,
    pub installer: Obj,
    /// The milestone that is reached once the request has passed.
    pub passed: Node,
}

pub(super) fn add_configuration(model: &mut Model<'_>, configuration: Obj) {
    let view = model.view;
    let cluster = view.cluster(configuration);
    for (index, spec) in view[configuration].items("webhooks").iter().enumerate() {
        let Some(service) = webhook::service(spec).filter(|_| webhook::fails_closed(spec)) else { continue };
        let answers = model.node(configuration, Step::Answers(model.webhooks.len()));
        let field = format!("webhooks[{index}]");
        let found =
            services::is_served_by(model, answers, configuration, &format!("{field}.clientConfig.service"), service);

        let workloads: Vec<Obj> = found.iter().flat_map(|&service| services::backends(view, service)).collect();
        // Where the backend is not in view, the release that holds the configuration stands for it.
        let release = view
            .installer(configuration)
            .filter(|&release| workloads.is_empty() && view[release].is(kinds::HELM_RELEASE));
        let webhook = Webhook {
            object: configuration,
            name: spec.text("name").unwrap_or(view[configuration].name()),
            spec,
            field: Some(field),
            cluster,
            registered: model.node(configuration, Step::Exists),
            answers,
            backends: model.nodes(&[&workloads, release.as_slice()].concat(), Step::Ready),
        };
        model.webhooks.push(webhook);
    }
}

/// Runs on the otherwise complete graph, because it asks the graph what comes before what.
pub(in crate::waits) fn add_waits(model: &mut Model<'_>) {
    if model.webhooks.is_empty() {
        return;
    }
    let requests = requests::all(model);
    let (mut waits, mut races) = (Vec::new(), Vec::new());
    let on_rebuild = |wait: &Wait| wait.scope.covers(Scope::REBUILD);
    let held_back = |held: &[Node]| model.graph.solve(on_rebuild, |node| held.contains(&node).then_some(false));
    let unhindered = held_back(&[]);

    let is_up_already =
        |hook: &Webhook<'_>| registrar(model, hook).is_some_and(|release| model.adopters.contains(&release));
    for (index, hook) in model.webhooks.iter().enumerate() {
        let is_called = |request: &&Request| {
            request.cluster == hook.cluster && webhook::is_called(hook.spec, &request.attributes) == Some(true)
        };
        if !model.view.affords(requests.len()) {
            break;
        }
        let called: Vec<&Request> = requests.iter().filter(is_called).collect();
        // Three passes over the graph follow, and conditions in CEL are slow.
        let cost = model.milestones.len() + called.len() * hook.spec.items("matchConditions").len() * 20;
        if called.is_empty() || !model.view.affords(cost) {
            continue;
        }
        let (unregistered, unanswered) = (held_back(&[hook.registered]), held_back(&hook.backends));
        let before_it = model.graph.upstream(hook.registered, on_rebuild);
        let exists = hook.field.is_some() && live::is_done(model.view, hook.object, Step::Exists);

        for request in called {
            let comes_after = unhindered.reached(request.holds)
                && !unregistered.reached(request.holds)
                && request.holds != hook.registered;
            let is_registered = exists && (model.view[hook.object].stored || model.view[request.subject].stored);
            if let Some(wait) = wait(index, hook, request, comes_after, is_registered) {
                waits.push((request.holds, hook.answers, wait));
            }
            let can_meet = !is_up_already(hook)
                && !hook.backends.is_empty()
                && unanswered.reached(request.holds)
                && !before_it[request.holds];
            races.extend(race(model, index, request).filter(|_| can_meet));
        }
    }
    for (waiter, answers, wait) in waits {
        model.wait(waiter, vec![answers], wait);
    }
    model.races = races;
}

fn wait(index: usize, hook: &Webhook<'_>, request: &Request, comes_after: bool, is_registered: bool) -> Option<Wait> {
    let (what, recurs) = match request.write {
        Write::Object => ("", false),
        Write::Service => ("a Service of", false),
        Write::Pod => ("the pods of", true),
        Write::Binding => ("the scheduling of", true),
        Write::Lease => ("the leader election of", true),
    };
    let scopes = [(comes_after, Scope::INSTALL), (is_registered, Scope::LIVE), (recurs, Scope::RESTART)];
    let scope = scopes.into_iter().filter(|&(applies, _)| applies).map(|(_, scope)| scope).reduce(Scope::and)?;
    let is_seen = hook.field.is_some() && request.write != Write::Service;
    let wait = Wait::new(Cause::Webhook(index, what), if is_seen { Evidence::Structural } else { Evidence::Catalog });
    let field = hook.field.as_ref().map(|field| format!("{field}.rules")).unwrap_or_default();
    let doubt = (request.write == Write::Lease).then_some(MAY_SERVE_UNELECTED);
    Some(wait.at(hook.object, field).involving(request.subject).during(scope).doubted(doubt))
}

/// The installer that registers a webhook.
pub(crate) fn registrar(model: &Model<'_>, hook: &Webhook<'_>) -> Option<Obj> {
    if hook.field.is_some() { model.view.installer(hook.object) } else { Some(hook.object) }
}

fn race(model: &Model<'_>, webhook: usize, request: &Request) -> Option<Race> {
    let view = model.view;
    let hook = &model.webhooks[webhook];
    let installer = match request.write {
        Write::Object => view.installer(request.subject)?,
        Write::Service => request.subject,
        // Controllers try these again until they pass.
        Write::Pod | Write::Binding | Write::Lease => return None,
    };
    let can_race = if registrar(model, hook) == Some(installer) {
        // Within one stage, only Helm creates anything after a webhook configuration: custom resources.
        let stage = |object| model.stage_of(object);
        let is_custom = !kinds::is_built_in(view[request.subject].group());
        let is_backend_seen = hook.backends.iter().all(|&backend| model.object_of(backend) != Some(installer));
        is_backend_seen
            && request.write == Write::Object
            && (stage(request.subject) != stage(hook.object) || (is_custom && stage(hook.object) == Some(Stage::Main)))
    } else {
        // Runs of Helm's command line follow one another, in an order that the input does not show.
        !view[installer].is(kinds::HELM_RUN) || view[hook.object].stored
    };
    can_race.then_some(Race {
        webhook,
        subject: request.subject,
        write: request.write,
        installer,
        passed: request.holds,
    })
}

//! Fail-closed webhooks: a wait for what must come after they are registered, a race for what merely can.

mod conditions;
pub(crate) mod matching;
mod requests;

use std::collections::HashSet;

use waitknot_object::{FieldPath, Json, kinds};

use super::{live, services, traffic};
use crate::diagnostic::{Doubt, DoubtKind, Evidence};
use crate::graph::MilestoneIndex;
use crate::model::{
    Cause, Model, ObjectIndex, Peer, Race, Scope, Stage, Step, Wait, Webhook, Write,
};
use requests::{Request, Requests};

const MAY_SERVE_UNELECTED: &Doubt =
    &Doubt::new(DoubtKind::Runtime, "a controller may be ready before it is elected");
/// A condition in CEL counts as this many comparisons.
const CONDITION_COST: usize = 20;

pub(super) fn add_configuration(model: &mut Model<'_>, configuration: ObjectIndex) {
    let view = model.view;
    let cluster = view.cluster(configuration);
    for (index, spec) in view[configuration].items("webhooks").iter().enumerate() {
        // The API server never calls a webhook that has no rules.
        if !matching::fails_closed(spec) || spec.items("rules").is_empty() {
            continue;
        }
        let Some(service) = matching::service(spec) else { continue };
        let answers = model.node(configuration, Step::Answers(model.webhooks.len()));
        let field = FieldPath::item("webhooks", index);
        let found = services::is_served_by(
            model,
            answers,
            configuration,
            &field.join("clientConfig.service"),
            service,
        );

        let call =
            Wait::structural(Cause::ServedBy).at(configuration, field.join("clientConfig.service"));
        for &service in &found {
            let port = spec.int("clientConfig.service.port").unwrap_or(443);
            traffic::connects(model, answers, None, Peer::Service(service, Some(port)), &call);
        }
        let workloads: Vec<ObjectIndex> =
            found.iter().flat_map(|&service| services::backends(view, service)).collect();
        // Where the backend is not in view, the release that holds the configuration stands for it.
        let release = view
            .installer(configuration)
            .filter(|&release| workloads.is_empty() && view.is_release(release));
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
pub(crate) fn add_waits(model: &mut Model<'_>) {
    if model.webhooks.is_empty() {
        return;
    }
    let (view, requests) = (model.view, Requests::of(model));
    let (mut waits, mut races) = (Vec::new(), Vec::new());
    let on_rebuild = |wait: &Wait| wait.scope.covers(Scope::REBUILD);
    let solved = model.graph.solve(on_rebuild, |_| None);
    let held_back = |held: &[MilestoneIndex]| {
        let (lost, steps) = solved.lost_without(held, on_rebuild);
        view.affords(steps);
        lost
    };
    // The webhooks of one configuration follow each other, and most often share these.
    let (mut registration, mut backends) = (None, None);
    let [mut unregistered, mut before_it, mut unanswered] = std::array::from_fn(|_| HashSet::new());

    let is_up_already = |hook: &Webhook<'_>| {
        hook.registrar(model.view).is_some_and(|release| model.adopters.contains(&release))
    };
    for (index, called) in calls(model, &requests) {
        let hook = &model.webhooks[index];
        if !view.is_exhaustive() {
            break;
        }
        if registration.replace(hook.registered) != Some(hook.registered) {
            (unregistered, before_it) =
                (held_back(&[hook.registered]), model.graph.upstream(hook.registered, on_rebuild));
            view.affords(before_it.len());
        }
        if backends.replace(&hook.backends) != Some(&hook.backends) {
            unanswered = held_back(&hook.backends);
        }
        let exists = hook.field.is_some() && live::is_done(model.view, hook.object, Step::Exists);

        for request in called {
            let comes_after =
                unregistered.contains(&request.holds) && request.holds != hook.registered;
            let is_registered =
                exists && (model.view[hook.object].stored || model.view[request.subject].stored);
            if let Some(wait) = wait(index, hook, request, comes_after, is_registered) {
                waits.push((request.holds, hook.answers, wait));
            }
            let can_meet = !is_up_already(hook)
                && !hook.backends.is_empty()
                && solved.reached(request.holds)
                && !unanswered.contains(&request.holds)
                && !before_it.contains(&request.holds);
            if can_meet {
                races.extend(race(model, index, request));
            }
        }
    }
    for (waiter, answers, wait) in waits {
        model.wait(waiter, vec![answers], wait);
    }
    model.races = races;
}

/// Each webhook that is surely called, with the requests that it is called for.
fn calls<'r>(model: &Model<'_>, requests: &'r Requests) -> Vec<(usize, Vec<&'r Request>)> {
    let (mut calls, mut count) = (Vec::new(), 0);
    for (index, hook) in model.webhooks.iter().enumerate() {
        let mut called = requests.near(hook.cluster, hook.spec);
        if !model
            .view
            .affords(called.len() * (1 + hook.spec.items("matchConditions").len() * CONDITION_COST))
        {
            break;
        }
        called.retain(|request| {
            request.cluster == hook.cluster
                && matching::is_called(hook.spec, &request.attributes) == Some(true)
        });
        count += called.len();
        if !model.view.affords_calls(count) {
            break;
        }
        called.shrink_to_fit();
        calls.extend((!called.is_empty()).then_some((index, called)));
    }
    calls
}

fn wait(
    index: usize,
    hook: &Webhook<'_>,
    request: &Request,
    comes_after: bool,
    is_registered: bool,
) -> Option<Wait> {
    let (what, recurs) = match request.write {
        Write::Object => ("", false),
        Write::Service => ("a Service of", false),
        Write::Pod => ("the pods of", true),
        Write::Binding => ("the scheduling of", true),
        Write::Lease => ("the leader election of", true),
        Write::ControlPlane(what) => (what, true),
    };
    // The control plane has written these before, so it takes a restart for them to matter.
    let is_first_write = !matches!(request.write, Write::ControlPlane(_));
    let (comes_after, is_registered) =
        (comes_after && is_first_write, is_registered && is_first_write);
    let scopes =
        [(comes_after, Scope::INSTALL), (is_registered, Scope::LIVE), (recurs, Scope::RESTART)];
    let scope = scopes
        .into_iter()
        .filter(|&(applies, _)| applies)
        .map(|(_, scope)| scope)
        .reduce(Scope::and)?;
    let is_seen = hook.field.is_some() && request.write != Write::Service;
    let wait = Wait::new(
        Cause::Webhook(index, what),
        if is_seen { Evidence::Structural } else { Evidence::Catalog },
    );
    let field = hook.field.as_ref().map(|field| field.join("rules")).unwrap_or_default();
    let doubt = (request.write == Write::Lease).then_some(MAY_SERVE_UNELECTED);
    Some(wait.at(hook.object, field).involving(request.subject).during(scope).doubted(doubt))
}

fn race(model: &Model<'_>, webhook: usize, request: &Request) -> Option<Race> {
    let view = model.view;
    let hook = &model.webhooks[webhook];
    let installer = match request.write {
        Write::Object => view.installer(request.subject)?,
        Write::Service => request.subject,
        // Controllers try these again until they pass.
        Write::Pod | Write::Binding | Write::Lease | Write::ControlPlane(_) => return None,
    };
    let can_race = if hook.registrar(model.view) == Some(installer) {
        // Within one stage, only custom resources among the ordinary objects come after a webhook configuration.
        let stage = |object| model.stage_of(object);
        let is_custom = !kinds::is_built_in(view[request.subject].group());
        let is_backend_seen =
            hook.backends.iter().all(|&backend| model.object_of(backend) != Some(installer));
        is_backend_seen
            && request.write == Write::Object
            && (stage(request.subject) != stage(hook.object)
                || (is_custom && stage(hook.object) == Some(Stage::Main)))
    } else {
        !view.profile(installer).is_some_and(|profile| profile.runs_in_turn)
            || view[hook.object].stored
    };
    can_race.then_some(Race {
        webhook,
        subject: request.subject,
        write: request.write,
        installer,
        passed: request.holds,
    })
}

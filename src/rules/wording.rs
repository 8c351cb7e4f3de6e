//! Waits as sentences. The proof is data until it gets here.

use std::collections::BTreeSet;

use waitknot_object::{Location, kinds};

use crate::catalog::Need;
use crate::kubernetes::status::Clock;
use crate::model::names::label;
use crate::model::{
    self, Cause, Covered, Exclusive, Failure, Link, Milestone, Model, Named, ObjectIndex, Purpose,
    Refusal, Stage, Trouble,
};
use crate::report::Step;

pub(crate) fn step(model: &Model<'_>, link: &Link<'_>) -> Step {
    let waits_for = match (link.provider, link.cause()) {
        (Some(provider), _) => label(model, provider),
        (
            None,
            Cause::MissingDependency(id) | Cause::MissingObject(id, _) | Cause::BackendGone(id),
        ) => id.to_string(),
        (None, Cause::ForeignHost { service, .. }) => service.to_string(),
        (None, _) => link
            .wait
            .involves
            .map_or_else(|| label(model, link.waiter), |object| model.view[object].to_string()),
    };
    let provider_evidence = link.need.map(|shared| shared.edge.why.evidence);
    Step {
        waiter: label(model, link.waiter),
        reason: sentence(model, link, &waits_for),
        waits_for,
        evidence: link.wait.evidence.max(provider_evidence.unwrap_or(link.wait.evidence)),
        location: location(model, link),
    }
}

fn location(model: &Model<'_>, link: &Link<'_>) -> Location {
    if let Cause::FailedBuild(index) = link.cause() {
        let written = &model.view.facts.failed_builds[*index].1.location;
        if written.file.is_some() {
            return written.clone();
        }
    }
    link.wait
        .origin
        .as_ref()
        .map(|(object, field)| model.view[*object].locate(field))
        .unwrap_or_default()
}

fn sentence(model: &Model<'_>, link: &Link<'_>, other: &str) -> String {
    let who = label(model, link.waiter);
    let provider_step = link.provider.and_then(|provider| match model.milestones[provider] {
        Milestone::Of(_, step) => Some(step),
        Milestone::Has(..) => None,
    });
    let provider = link
        .provider
        .and_then(|provider| model.object_of(provider))
        .map(|object| &model.view[object]);
    let is_job = provider.is_some_and(|object| object.is(kinds::JOB));
    // A plan asks the API server about an object without applying it.
    let is_plan =
        |object: ObjectIndex| kinds::role(model.view[object].id.kind()) == kinds::Role::Group;
    let state = match provider_step {
        Some(model::Step::Exists) => "exists",
        Some(model::Step::Addressed) => "has an address",
        Some(model::Step::Healthy) => "is healthy",
        _ if is_job => "has completed",
        _ => "is ready",
    };
    match link.cause() {
        Cause::Needs(purpose) => {
            let needed = needed(model, link, other);
            match purpose {
                Purpose::CreatePods => format!("{who} cannot create its pods without {needed}"),
                Purpose::Schedule => format!("{who} is not scheduled without {needed}"),
                Purpose::Start | Purpose::Begin => format!("{who} cannot start without {needed}"),
                Purpose::Finalize => format!("{who} cannot be deleted without {needed}"),
                Purpose::BeReady => format!("{who} needs {needed}"),
                Purpose::Apply(object) if model.object_of(link.waiter) == Some(*object) => {
                    format!("{who} cannot be created without {needed}")
                }
                Purpose::Apply(object) if model.object_of(link.waiter).is_some_and(is_plan) => {
                    format!(
                        "{who} cannot get the schema of {} without {needed}",
                        model.view[*object]
                    )
                }
                Purpose::Apply(object) => {
                    format!("{who} cannot apply {} without {needed}", model.view[*object])
                }
            }
        }
        Cause::AppliedIn(_) if provider.is_some_and(|found| kinds::is_block(found.id.kind())) => {
            format!("{who} is created by {other}")
        }
        Cause::AppliedIn(stage) => format!("{who} is created by {other} {stage}"),
        Cause::OfTool(cause) => cause.sentence(&who, other),
        Cause::Creates => format!("{who} goes on only once it has created {other}"),
        Cause::Awaits(Stage::Hook { event, .. })
            if matches!(provider_step, Some(model::Step::Part(_))) =>
        {
            format!("{who} goes on only once its {event} hook {other} has completed")
        }
        Cause::Awaits(Stage::Hook { event, .. }) => {
            format!("{who} goes on only once its {event} hook {other} {state}")
        }
        Cause::Awaits(_) => match link.provider.map(|provider| &model.milestones[provider]) {
            Some(Milestone::Of(_, model::Step::Part(part))) => {
                format!("{who} is ready once {} is", model.parts[*part].name)
            }
            _ => format!("{who} waits until {other} {state}"),
        },
        Cause::HealthCheck => format!("{who} is ready once {other} {state}"),
        Cause::DependsOn => format!("{who} starts after {other} {state}"),
        Cause::Source => format!("{who} is fetched from {other}"),
        Cause::Refers => format!("{who} is reconciled once {other} {state}"),
        Cause::ServedBy => format!("{who} is served by {other}"),
        Cause::Blocks => format!("{who} blocks until {other} {state}"),
        Cause::Mentions => format!("{who} names {other}, and probably needs it"),
        Cause::Webhook(_, what) => {
            let subject = link.wait.involves.map_or(who, |subject| model.view[subject].to_string());
            format!("{other} fails closed, and must admit {what} {subject}").replace("  ", " ")
        }
        Cause::MissingDependency(_) => {
            format!("{who} starts after {other} is ready, and nothing creates that")
        }
        Cause::MissingObject(_, named) => match named {
            Named::HealthCheck => {
                format!("{who} is ready once {other} is, and nothing creates that")
            }
            Named::Source => format!("{who} is fetched from {other}, and nothing creates that"),
            Named::Dependency => format!("{who} starts after {other}, and nothing creates that"),
        },
        Cause::MissingCrd { group, .. } => {
            format!(
                "{other} cannot be applied without its CRD, and nothing brings those of {group}"
            )
        }
        Cause::ForeignHost { service, domain, loops } => {
            let verb = if *loops { "loops until it reaches" } else { "names" };
            format!("{who} {verb} {}.{}.svc.{domain}", service.name, service.namespace)
        }
        Cause::ForeignSetting { domain } => {
            format!("{who} is told that the cluster's domain is {domain}")
        }
        Cause::FirstConsumer => {
            format!("{who} is of a WaitForFirstConsumer class, and binds once {other} has a pod")
        }

        Cause::BackendGone(_) if link.wait.involves.is_some() => {
            format!("{who} is served by {other}, which selects no workload")
        }
        Cause::BackendGone(_) => format!("{who} is served by {other}, which does not exist"),
        Cause::Holds(Exclusive::Volume { .. }) => {
            let claim =
                link.wait.involves.map(|claim| model.view[claim].to_string()).unwrap_or_default();
            format!("the new pod of {who} cannot mount {claim} while the old pod has it")
        }
        Cause::Holds(Exclusive::HostPort(port)) => {
            format!(
                "the new pod of {who} needs host port {port}, which an old pod holds on every node that it fits"
            )
        }
        Cause::Holds(Exclusive::Place(places)) => {
            format!(
                "the new pod of {who} may not share a place with another, and old pods fill all {places}"
            )
        }
        Cause::KeepsOldPod => {
            format!(
                "{who} stops no old pod before the new one is ready, as its maxUnavailable comes to 0"
            )
        }
        Cause::StartsInOrder => {
            format!("{who} starts each pod after the one before is ready, and that needs its peers")
        }
        Cause::FindsPeers => format!("{who} is ready once it has found its peers through {other}"),
        Cause::AllowsNoEviction(Covered::Any) => format!("{who} demands every pod that it covers"),
        Cause::AllowsNoEviction(Covered::Fixed(pods) | Covered::AtLeast(pods)) => {
            format!("{who} demands every pod of {other}, and covers {pods} in all")
        }
        Cause::AllowsNoEviction(Covered::AlsoBy(second)) => {
            format!("{who} selects the pods of {other}, and so does {}", model.view[*second])
        }
        Cause::SidecarStays { container, .. } => {
            format!("{who} completes once every container has exited, and {container} never does")
        }
        Cause::Deleted => format!("{who} is being deleted"),
        Cause::ControllerGone => {
            format!("{who} has a finalizer, and no workload in the cluster is its controller")
        }
        Cause::Failed(failure) => observation(model, &who, failure),
        Cause::Observed => format!("{who} is held up by {other}"),
        Cause::Calls { what, account } if link.provider.is_some() => {
            format!("{who} must {what}, which ServiceAccount {account} may do through {other}")
        }
        Cause::Calls { what, account } => {
            format!("{who} cannot succeed unless ServiceAccount {account} may {what}")
        }
        Cause::DialsThroughItself(value) => {
            format!(
                "{who} replaces kube-proxy, and without {value} it calls the API server by its Service's address"
            )
        }
        Cause::Refused(Refusal::PodSecurity { level, violations }) => {
            let controls: BTreeSet<&str> =
                violations.iter().map(|violation| violation.control).collect();
            format!(
                "the pods of {who} violate the {level} level: {}",
                Vec::from_iter(controls).join(", ")
            )
        }
        Cause::Refused(Refusal::Unstated { container, keys }) => {
            format!(
                "container {container} of {who} states no {}, which {other} demands",
                keys.join(", ")
            )
        }
        Cause::Refused(Refusal::Exceeds { key, limit }) => {
            format!("the pods of {who} do not fit {other}, with {key} at {limit}")
        }
        Cause::Blocked { to } => {
            format!("{who} must reach {to}, and no rule allows that where {other} applies")
        }
        Cause::GoesFirst { finalizer, .. } => {
            format!("{who} is held by {finalizer}, which takes {other} to remove")
        }
        Cause::GoneBeforeHook { hook, .. } => {
            format!("{who} deletes {other}, and only then runs {hook}")
        }
        Cause::FailedBuild(index) => {
            format!("{who} fails to build: {}", model.view.facts.failed_builds[*index].1.cause)
        }
        Cause::JobChanged => format!("{who} differs from the Job of that name in the cluster"),
        Cause::JobFailed => format!("{who} has failed, and a failed Job is not run again"),
        Cause::JobExpired => {
            format!("{who} blocks until {other} has completed, and that Job is deleted once it has")
        }
        Cause::JobOutdated { domain, current } => {
            format!(
                "{who} keeps {domain} in its immutable template, while {other} now uses {current}"
            )
        }
        Cause::Sequence | Cause::ProvidedBy => format!("{who} waits for {other}"),
    }
}

/// What status shows of an object, and for how long it has.
pub(crate) fn observation(model: &Model<'_>, who: &str, failure: &Failure) -> String {
    let span = model.remember(|| Clock::of(model.view)).for_how_long(failure);
    let said = failure.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
    match failure.state {
        Trouble::Suspended => format!("{who} is suspended"),
        Trouble::Terminating => format!("{who} has been Terminating{span}{said}"),
        _ if span.is_empty() => format!("{who} reports {}{said}", failure.reason),
        _ => format!("{who} has reported {}{span}{said}", failure.reason),
    }
}

/// What a link needs, and who alone brings it.
fn needed(model: &Model<'_>, link: &Link<'_>, provider: &str) -> String {
    let Some(shared) = link.need else { return provider.to_owned() };
    let object = link.provider.and_then(|provider| model.object_of(provider));
    let others =
        shared.edge.providers.iter().filter(|&&other| model.object_of(other) != object).count();
    match (shared.need, object) {
        (Need::Object(id), Some(object)) if *model.view[object].id == *id => provider.to_owned(),
        (need, _) if others == 0 => format!("{need}, which only {provider} provides"),
        (need, _) => format!("{need}, which only {provider} and {others} more provide"),
    }
}

//! How little of the cluster a request needs.

use serde_json::Value;
use waitknot_object::kinds::{self, Kind};
use waitknot_object::pod::Pod;
use waitknot_object::{Id, Json, Object};
use waitknot_skim::{Card, Note};

use super::context::Context;
use super::queries::{custom_kinds, query_for_crd};
use super::request::{Operation, Request};
use super::shelf::{key_of, shelved, software_of};
use crate::catalog::Need;
use crate::formats::shell::{self, Target};
use crate::kubernetes::software::annotations::{NEEDS, PROVIDES};
use crate::kubernetes::webhooks::matching;
use crate::kubernetes::{jobs, rollouts};
use crate::model::domains::COREFILE;
use crate::tools::TOOLS;

pub(super) const FLUX: [Kind<'static>; 2] = [kinds::HELM_RELEASE, kinds::KUSTOMIZATION];
const WEBHOOKS: [Kind<'static>; 2] = [kinds::MUTATING_WEBHOOKS, kinds::VALIDATING_WEBHOOKS];
const CALLERS: [Kind<'static>; 4] = [WEBHOOKS[0], WEBHOOKS[1], kinds::API_SERVICE, kinds::CRD];
const SERVERS: [Kind<'static>; 3] = [kinds::DEPLOYMENT, kinds::STATEFUL_SET, kinds::DAEMON_SET];

/// Most kinds add none, and nor does an object that is on its way out.
pub(super) fn can_add_a_wait(request: &Request) -> bool {
    let object = &request.object;
    let is_workload = Pod::of(object).is_some() && !object.is(kinds::POD);
    let is_judged = is_workload || object.id.is_any(&FLUX) || object.is(kinds::BUDGET) || calls_a_service(object);
    match request.operation {
        Operation::Delete => {
            object.id.is_any(&SERVERS) || object.id.is_any(&[kinds::SERVICE, kinds::NAMESPACE, kinds::HELM_RELEASE])
        }
        Operation::Update => is_judged && object.at("metadata.deletionTimestamp").is_null(),
        _ => is_judged,
    }
}

/// The Services that the API server calls because of this object.
pub(super) fn called_services(object: &Object) -> impl Iterator<Item = (&str, &str)> {
    let webhooks =
        object.items("webhooks").iter().filter(|spec| matching::fails_closed(spec)).filter_map(matching::service);
    let field = if object.is(kinds::CRD) { "spec.conversion.webhook.clientConfig.service" } else { "spec.service" };
    let own = object.at(field).text("namespace").zip(object.at(field).text("name"));
    webhooks.chain(own).filter(|_| object.id.is_any(&CALLERS))
}

fn calls_a_service(object: &Object) -> bool {
    called_services(object).next().is_some()
}

pub(super) fn read_for(arriving: &[Object], operation: Operation, context: &mut Context<'_>) {
    if operation == Operation::Delete {
        return arriving.iter().for_each(|object| read_for_delete(object, context));
    }
    let has = |kind| arriving.iter().any(|object| object.is(kind));
    if FLUX.into_iter().any(has) {
        read_for_flux(arriving, context);
    }
    if has(kinds::CLAIM) {
        context.list(&[kinds::CLAIM, kinds::STORAGE_CLASS]);
    }
    if has(kinds::BUDGET) {
        read_under_budgets(context);
    }
    if arriving.iter().any(calls_a_service) {
        context.list(&WEBHOOKS);
        read_backends(context);
    }
    for pod in arriving.iter().filter_map(Pod::of) {
        read_for_hosts(pod, operation, context);
        read_for_disruptions(pod, context);
    }
}

fn read_for_delete(object: &Object, context: &mut Context<'_>) {
    // Anything may depend on what goes.
    context.needs_everything = true;
    context.list(&CALLERS);
    let catalog = context.settings.catalog();
    let place =
        if object.is(kinds::NAMESPACE) { object.name() } else { TOOLS.target_namespace(object).unwrap_or_default() };
    let is_called = context.objects().flat_map(called_services).any(|(namespace, _)| namespace == place);
    let controls = |workload: &Object| -> Vec<Need> {
        let containers = Pod::of(workload).into_iter().flat_map(|pod| pod.containers());
        let known = containers
            .filter_map(|container| catalog.image(container.image()))
            .flat_map(|(_, part)| part.provides.clone());
        known.chain(workload.annotation_list(PROVIDES).filter_map(|word| word.parse().ok())).collect()
    };
    let holds_workloads = object.id.is_any(&[kinds::NAMESPACE, kinds::HELM_RELEASE]);
    if is_called || holds_workloads || !controls(object).is_empty() {
        context.list(&[kinds::SERVICE]);
        context.list(&SERVERS);
    }
    let is_going = |card: &Card<'_>| {
        card.key.namespace == place.as_bytes() && (holds_workloads || Some(card.key) == key_of(&object.id))
    };
    let going = context.shelf.objects(is_going);
    let controlled: Vec<Need> = going.flat_map(controls).collect();
    let is_controlled = |kind: &Kind<'_>| controlled.contains(&Need::Controller(kind.0.to_owned()));
    let with_finalizers: Vec<Kind<'_>> =
        FLUX.into_iter().chain(custom_kinds(context.settings)).filter(is_controlled).collect();
    context.list(&with_finalizers);
    let defined = context.of_kind(kinds::CRD).filter_map(query_for_crd).filter(|query| is_controlled(&query.kind()));
    for query in defined.filter(|_| context.settings.context.is_none()).collect::<Vec<_>>() {
        context.run(&query);
    }
}

fn read_under_budgets(context: &mut Context<'_>) {
    context.list(&SERVERS);
    context.list(&[kinds::AUTOSCALER]);
}

fn read_backends(context: &mut Context<'_>) {
    context.list(&[kinds::SERVICE, kinds::NAMESPACE]);
    context.list(&SERVERS);
}

/// For a restart, a rollout or a drain.
fn read_for_disruptions(pod: Pod<'_>, context: &mut Context<'_>) {
    let workload = pod.workload;
    if pod.runs_once() {
        if TOOLS.marks(workload).is_hook {
            context.list(&[kinds::NAMESPACE, kinds::DEPLOYMENT]);
        } else if workload.installer.is_some() {
            // A release may bring a Job that is there already.
            context.list(&[kinds::JOB]);
        }
        return;
    }
    read_backends_of_webhooks_on(&["pods", "leases"], context);
    context.list(&[kinds::BUDGET]);
    let covers_it = |budget: &Object| {
        budget.namespace() == workload.namespace() && pod.labels().selected_by(budget.at("spec.selector")) == Some(true)
    };
    if context.of_kind(kinds::BUDGET).any(covers_it) {
        read_under_budgets(context);
    }
    let catalog = context.settings.catalog();
    if pod.containers().filter_map(|container| catalog.image(container.image())).any(|(_, part)| part.quorum.is_some())
        || workload.annotation(NEEDS).is_some()
    {
        context.list(&[kinds::SERVICE]);
    }
    if workload.is(kinds::DEPLOYMENT) && workload.at("spec.strategy.type") != "Recreate" {
        if pod.needed_to_start().iter().any(|reference| reference.kind == kinds::CLAIM) {
            context.list(&[kinds::CLAIM, kinds::STORAGE_CLASS, kinds::NODE]);
        }
        let binds_a_port = pod
            .containers()
            .any(|container| container.json.items("ports").iter().any(|port| port.int("hostPort").is_some()));
        if binds_a_port || pod.host_network() || !pod.spec.items(rollouts::ANTI_AFFINITY).is_empty() {
            context.list(&[kinds::NODE, kinds::DEPLOYMENT, kinds::AUTOSCALER]);
        }
    }
}

fn read_for_flux(arriving: &[Object], context: &mut Context<'_>) {
    context.list(&FLUX);
    for source in [kinds::OCI_REPOSITORY, kinds::HELM_CHART] {
        let kind = shelved(source);
        let refers = |card: &Card<'_>| kind.is_some_and(|kind| card.has_source_of(kind));
        if arriving.iter().any(|release| release.at("spec.chartRef.kind") == source.1)
            || context.shelf.cards.iter().any(refers)
        {
            context.list(&[source]);
        }
    }
    // Of what a release creates, only its record and the catalog show the Services.
    let has_services = |release: &Object| {
        release.is(kinds::HELM_RELEASE)
            && release.at("spec.kubeConfig").is_null()
            && (arriving.len() > 1 || is_known_software(release, context))
    };
    if arriving.iter().any(has_services) {
        read_backends_of_webhooks_on(&["services"], context);
    }
}

fn is_known_software(release: &Object, context: &Context<'_>) -> bool {
    let Some(key) = key_of(&release.id) else { return false };
    let (software, json) = (software_of(&context.settings.catalog()), release.json().to_string());
    let card = Card::of(key, json.as_bytes());
    let is_known_source = |note: &Note<'_>| match note {
        Note::Source(source) => {
            context.shelf.cards.iter().any(|other| other.key == source.seen_from(card.key) && software.knows(other))
        }
        _ => false,
    };
    software.knows(&card) || card.notes.iter().any(is_known_source)
}

fn read_backends_of_webhooks_on(resources: &[&str], context: &mut Context<'_>) {
    context.list(&WEBHOOKS);
    let covers =
        |listed: &str| listed.split('/').next().is_some_and(|listed| listed == "*" || resources.contains(&listed));
    let gates = |spec: &Value| {
        matching::fails_closed(spec) && spec.items("rules").iter().any(|rule| rule.strings("resources").any(covers))
    };
    if WEBHOOKS
        .iter()
        .flat_map(|&kind| context.of_kind(kind))
        .any(|configuration| configuration.items("webhooks").iter().any(gates))
    {
        read_backends(context);
    }
}

fn read_for_hosts(pod: Pod<'_>, operation: Operation, context: &mut Context<'_>) {
    let workload = pod.workload;
    let mut names_a_domain = false;
    for mention in pod.containers().flat_map(|container| shell::mentions(&container, workload.namespace())) {
        let is_qualified = matches!(&mention.target, Target::Host(host) | Target::Name(host) if host.contains(".svc."));
        names_a_domain |= is_qualified;
        if mention.blocking || is_qualified {
            context.list(&[if matches!(mention.target, Target::Workload { .. }) {
                kinds::JOB
            } else {
                kinds::SERVICE
            }]);
        }
        if mention.blocking {
            context.list(&SERVERS);
        }
    }
    let catalog = context.settings.catalog();
    if catalog.entries().any(|entry| jobs::domain_setting(entry, pod).is_some()) {
        names_a_domain = true;
        context.list(&[kinds::JOB, kinds::DEPLOYMENT]);
    }
    let has_failed = operation == Operation::Audit && workload.condition("Failed").is_some();
    if workload.is(kinds::JOB) && (has_failed || jobs::expiry_field(TOOLS, workload).is_some()) {
        // What counts here is who waits for it, and that may be any workload.
        context.needs_everything = true;
        context.list(&SERVERS);
    }
    if [NEEDS, PROVIDES].iter().any(|key| workload.annotation(key).is_some()) {
        context.list(&SERVERS);
        context.list(&FLUX);
    }
    let has_corefile = context.of_kind(kinds::CONFIG_MAP).next().is_some();
    if names_a_domain && context.settings.cluster_domains.is_empty() && !has_corefile {
        context.fetch(&Id::new(kinds::CONFIG_MAP, COREFILE.0, COREFILE.1));
    }
}

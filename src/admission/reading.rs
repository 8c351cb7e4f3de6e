//! How little of the cluster a request needs.

use serde_json::Value;
use waitknot_object::kinds::{self, Kind};
use waitknot_object::pod::Pod;
use waitknot_object::{Id, Json, Object};
use waitknot_skim::{self as skim, Link, Summary};

use super::context::Context;
use super::lists::{key_of, software_of};
use super::queries::{Query, custom_kinds, query_for_crd, query_for_owner};
use super::request::{Operation, Request};
use crate::catalog::Need;
use crate::formats::shell::{self, Target};
use crate::kubernetes::software::annotations::{NEEDS, PROVIDES};
use crate::kubernetes::webhooks::matching;
use crate::kubernetes::{jobs, rollouts};
use crate::model::domains::COREFILE;
use crate::tools::TOOLS;

const WEBHOOKS: [Kind<'static>; 2] = [kinds::MUTATING_WEBHOOKS, kinds::VALIDATING_WEBHOOKS];
const CALLERS: [Kind<'static>; 4] = [WEBHOOKS[0], WEBHOOKS[1], kinds::API_SERVICE, kinds::CRD];
const SERVERS: [Kind<'static>; 3] = [kinds::DEPLOYMENT, kinds::STATEFUL_SET, kinds::DAEMON_SET];

/// The kinds of installer that the policy reads.
fn installers<'k>() -> impl Iterator<Item = Kind<'k>> {
    skim::Kind::all().filter(|kind| kind.is_installer()).map(|kind| kind.name())
}

fn list_installers(context: &mut Context<'_>) {
    installers().for_each(|kind| context.list(&[kind]));
}

pub(super) fn is_installer(object: &Object) -> bool {
    installers().any(|kind| object.is(kind))
}

fn is_release(object: &Object) -> bool {
    skim::Kind::of(object.id.kind()).is_some_and(skim::Kind::is_release)
}

/// A custom kind whose deletion the policy is sent, because its controller and its CRDs go with it.
fn owns_controllers(object: &Object) -> bool {
    kinds::row(object.id.kind()).is_some_and(|row| row.judged.is_some() && row.admission.is_none())
        && !kinds::is_built_in(object.group())
}

/// Most kinds add none, and nor does an object that is on its way out.
pub(super) fn can_add_a_wait(request: &Request) -> bool {
    let object = &request.object;
    let is_workload = Pod::of(object).is_some() && !object.is(kinds::POD);
    let is_judged = is_workload
        || is_installer(object)
        || object.is(kinds::RESOURCE_SET)
        || object.is(kinds::BUDGET)
        || calls_a_service(object);
    match request.operation {
        Operation::Delete => {
            object.id.is_any(&SERVERS)
                || object.id.is_any(&[kinds::SERVICE, kinds::NAMESPACE])
                || is_release(object)
                || owns_controllers(object)
        }
        Operation::Update => is_judged && object.at("metadata.deletionTimestamp").is_null(),
        _ => is_judged,
    }
}

/// The Services that the API server calls because of this object.
pub(super) fn called_services(object: &Object) -> impl Iterator<Item = (&str, &str)> {
    let webhooks = object
        .items("webhooks")
        .iter()
        .filter(|spec| matching::fails_closed(spec) && !spec.items("rules").is_empty())
        .filter_map(matching::service);
    let field = if object.is(kinds::CRD) {
        "spec.conversion.webhook.clientConfig.service"
    } else {
        "spec.service"
    };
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
    if has(kinds::RESOURCE_SET) {
        // It may depend on anything, and the summaries do not show what it applies.
        context.needs_everything = true;
        context.list(&[kinds::RESOURCE_SET]);
        list_installers(context);
    }
    if installers().any(has) {
        read_for_installers(arriving, context);
    }
    if has(kinds::CLAIM) {
        context.list(&[kinds::CLAIM, kinds::STORAGE_CLASS]);
    }
    for budget in arriving.iter().filter(|object| object.is(kinds::BUDGET)) {
        read_under_budgets(budget.namespace(), context);
    }
    if arriving.iter().any(calls_a_service) {
        context.list(&WEBHOOKS);
        if operation == Operation::Audit {
            // Only whole lists show that a backend is gone.
            context.list(&[kinds::SERVICE]);
            context.list(&SERVERS);
        }
        read_backends(context);
    }
    for pod in arriving.iter().filter_map(Pod::of) {
        read_for_hosts(pod, operation, context);
        read_for_disruptions(pod, context);
        // The API server itself warns of a Deployment's pods, and nobody sees that for a release or a Job.
        if pod.workload.is(kinds::JOB) || pod.workload.installer.is_some() {
            read_for_refusals(pod, context);
        }
    }
}

fn read_for_refusals(pod: Pod<'_>, context: &mut Context<'_>) {
    context.list(&[kinds::NAMESPACE, kinds::QUOTA, kinds::LIMIT_RANGE]);
    let blocks = |container| {
        shell::mentions(&container, pod.workload.namespace()).iter().any(|mention| mention.blocking)
    };
    if pod.containers().any(blocks) {
        context.list(&[kinds::NETWORK_POLICY]);
    }
}

/// The groups of the CRDs that go with an object, through the owners in between.
fn read_owned(object: &Object, context: &mut Context<'_>) -> Vec<Need> {
    context.list(&[kinds::DEPLOYMENT]);
    let owners = context.of_kind(kinds::CRD).flat_map(|crd| crd.items("metadata.ownerReferences"));
    let owners = owners
        .filter(|owner| owner.text("apiVersion").map(kinds::group_of) == Some(object.group()));
    let queries: Vec<Query> =
        owners.filter_map(|owner| query_for_owner(owner, context.settings)).collect();
    queries.iter().for_each(|query| context.run(query));
    let is_owned_by = |owned: &Object, owner: &Object| {
        owned
            .items("metadata.ownerReferences")
            .iter()
            .any(|reference| reference["uid"] == *owner.at("metadata.uid"))
    };
    let between: Vec<&Object> =
        context.objects().filter(|other| is_owned_by(other, object)).chain([object]).collect();
    let going = context
        .of_kind(kinds::CRD)
        .filter(|crd| between.iter().any(|owner| is_owned_by(crd, owner)));
    going.filter_map(|crd| Some(Need::Controller(crd.defined_kind()?.0.to_owned()))).collect()
}

fn read_for_delete(object: &Object, context: &mut Context<'_>) {
    // Anything may depend on what goes.
    context.needs_everything = true;
    context.list(&CALLERS);
    let catalog = context.settings.catalog();
    let place = if object.is(kinds::NAMESPACE) {
        object.name()
    } else {
        TOOLS.target_namespace(object).unwrap_or_default()
    };
    let is_called =
        context.objects().flat_map(called_services).any(|(namespace, _)| namespace == place);
    let controls = |workload: &Object| -> Vec<Need> {
        let containers = Pod::of(workload).into_iter().flat_map(|pod| pod.containers());
        let known = containers
            .filter_map(|container| catalog.image(container.image()))
            .flat_map(|(_, part)| part.provides.clone());
        known
            .chain(workload.annotation_list(PROVIDES).filter_map(|word| word.parse().ok()))
            .collect()
    };
    let holds_workloads = object.is(kinds::NAMESPACE) || is_release(object);
    if is_called || holds_workloads || !controls(object).is_empty() {
        context.list(&[kinds::SERVICE]);
        context.list(&SERVERS);
    }
    let is_going = |summary: &Summary<'_>| {
        summary.key.namespace == place.as_bytes()
            && (holds_workloads || Some(summary.key) == key_of(&object.id))
    };
    let going = context.lists.objects(is_going);
    let mut controlled: Vec<Need> = going.flat_map(controls).collect();
    if owns_controllers(object) {
        controlled.extend(read_owned(object, context));
    }
    let finalizers = catalog.entries().flat_map(|entry| &entry.finalizers);
    for finalizer in
        finalizers.filter(|known| controlled.contains(&Need::Controller(known.controller.clone())))
    {
        finalizer.may_be_on.iter().for_each(|kind| context.list(&[(&kind.group, &kind.kind)]));
    }
    let is_controlled = |kind: &Kind<'_>| controlled.contains(&Need::Controller(kind.0.to_owned()));
    let with_finalizers: Vec<Kind<'_>> =
        installers().chain(custom_kinds(context.settings)).filter(is_controlled).collect();
    context.list(&with_finalizers);
    let defined = context
        .of_kind(kinds::CRD)
        .filter_map(query_for_crd)
        .filter(|query| is_controlled(&query.kind()));
    for query in defined.filter(|_| context.settings.context.is_none()).collect::<Vec<_>>() {
        context.run(&query);
    }
}

fn read_under_budgets(namespace: &str, context: &mut Context<'_>) {
    context.namespaces.whole.insert(namespace.to_owned());
    context.list_nearby(&SERVERS);
    context.list(&[kinds::AUTOSCALER]);
}

fn read_backends(context: &mut Context<'_>) {
    context.list_nearby(&[kinds::SERVICE, kinds::NAMESPACE]);
    context.list_nearby(&SERVERS);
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
        budget.namespace() == workload.namespace()
            && pod.labels().selected_by(budget.at("spec.selector")) == Some(true)
    };
    if context.of_kind(kinds::BUDGET).any(covers_it) {
        read_under_budgets(workload.namespace(), context);
    }
    let catalog = context.settings.catalog();
    if pod
        .containers()
        .filter_map(|container| catalog.image(container.image()))
        .any(|(_, part)| part.quorum.is_some())
        || workload.annotation(NEEDS).is_some()
    {
        context.namespaces.whole.insert(workload.namespace().to_owned());
        context.list_nearby(&[kinds::SERVICE]);
    }
    if workload.is(kinds::DEPLOYMENT) && workload.at("spec.strategy.type") != "Recreate" {
        if pod.needed_to_start().iter().any(|reference| reference.kind == kinds::CLAIM) {
            context.list(&[kinds::CLAIM, kinds::STORAGE_CLASS, kinds::NODE]);
        }
        let binds_a_port = pod.containers().any(|container| {
            container.json.items("ports").iter().any(|port| port.int("hostPort").is_some())
        });
        if binds_a_port || pod.host_network() || !pod.spec.items(rollouts::ANTI_AFFINITY).is_empty()
        {
            context.list(&[kinds::NODE, kinds::DEPLOYMENT, kinds::AUTOSCALER]);
        }
    }
}

fn read_for_installers(arriving: &[Object], context: &mut Context<'_>) {
    list_installers(context);
    for source in skim::Kind::all().filter(|kind| kind.is_chart_source()) {
        let refers = |summary: &Summary<'_>| {
            summary.key.kind.is_installer() && summary.has_source_of(source)
        };
        let mut releases = arriving.iter().filter(|object| is_release(object));
        if releases.any(|release| with_summary(release, refers))
            || context.lists.summaries.iter().any(refers)
        {
            context.list(&[source.name()]);
        }
    }
    // Of what a release creates, only its record and the catalog show the Services.
    let has_services = |release: &Object| {
        is_release(release)
            && TOOLS
                .installer_kind(release)
                .is_some_and(|kind| kind.remote_cluster(release).is_none())
            && (arriving.len() > 1 || is_known_software(release, context))
    };
    if arriving.iter().any(has_services) {
        read_backends_of_webhooks_on(&["services"], context);
    }
}

/// False for a kind that is not summarised.
fn with_summary(object: &Object, holds: impl FnOnce(&Summary<'_>) -> bool) -> bool {
    key_of(&object.id).is_some_and(|key| holds(&Summary::of(key, object.to_text().as_bytes())))
}

fn is_known_software(release: &Object, context: &Context<'_>) -> bool {
    let software = software_of(&context.settings.catalog());
    with_summary(release, |summary| {
        let is_known_source =
            |link: &Link<'_>| {
                let Link::Source(source) = link else { return false };
                context.lists.summaries.iter().any(|other| {
                    other.key == source.seen_from(summary.key) && software.knows(other)
                })
            };
        software.knows(summary) || summary.links.iter().any(is_known_source)
    })
}

fn read_backends_of_webhooks_on(resources: &[&str], context: &mut Context<'_>) {
    context.list(&WEBHOOKS);
    let covers = |listed: &str| {
        listed.split('/').next().is_some_and(|listed| listed == "*" || resources.contains(&listed))
    };
    let gates = |spec: &Value| {
        matching::fails_closed(spec)
            && spec.items("rules").iter().any(|rule| rule.strings("resources").any(covers))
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
    for mention in
        pod.containers().flat_map(|container| shell::mentions(&container, workload.namespace()))
    {
        let is_qualified = matches!(&mention.target, Target::Host(host) | Target::Name(host) if host.contains(".svc."));
        names_a_domain |= is_qualified;
        if mention.blocking || is_qualified {
            context.list_nearby(&[if matches!(mention.target, Target::Workload { .. }) {
                kinds::JOB
            } else {
                kinds::SERVICE
            }]);
        }
        if mention.blocking {
            context.list_nearby(&SERVERS);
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
        list_installers(context);
    }
    let has_corefile = context.of_kind(kinds::CONFIG_MAP).next().is_some();
    if names_a_domain && context.settings.cluster_domains.is_empty() && !has_corefile {
        context.fetch(&Id::new(kinds::CONFIG_MAP, COREFILE.0, COREFILE.1));
    }
}

//! How little of the cluster a request needs.

use serde_json::Value;

use super::context::Context;
use super::request::{Operation, Request};
use crate::object::kinds::{self, Kind};
use crate::object::pod::Pod;
use crate::object::script::{self, Target};
use crate::object::{Id, Json, Object, webhook};
use crate::waits::kubernetes::domains::COREFILE;
use crate::waits::kubernetes::jobs;
use crate::waits::software::annotations::{NEEDS, PROVIDES};

const FLUX: [Kind<'static>; 2] = [kinds::HELM_RELEASE, kinds::KUSTOMIZATION];
const WEBHOOKS: [Kind<'static>; 2] = [kinds::MUTATING_WEBHOOKS, kinds::VALIDATING_WEBHOOKS];
const SERVERS: [Kind<'static>; 3] = [kinds::DEPLOYMENT, kinds::STATEFUL_SET, kinds::DAEMON_SET];

/// Status, finalizer, label and suspend updates add none, and nor do most kinds.
pub(super) fn can_add_a_wait(request: &Request) -> bool {
    let object = &request.object;
    let is_judged = object.id.is_any(&FLUX) || (Pod::of(object).is_some() && !object.is(kinds::POD));
    match (request.operation, &request.old) {
        (Operation::Delete, _) => false,
        (Operation::Update, _) if !object.at("metadata.deletionTimestamp").is_null() => false,
        (Operation::Update, Some(old)) => is_judged && !waits_alike(old, object),
        _ => is_judged,
    }
}

fn waits_alike(old: &Object, new: &Object) -> bool {
    let is_not_suspend = |(key, _): &(&String, &Value)| *key != "suspend";
    old.entries("spec").filter(is_not_suspend).eq(new.entries("spec").filter(is_not_suspend))
        && [NEEDS, PROVIDES].iter().all(|key| old.annotation(key) == new.annotation(key))
}

pub(super) fn read_for(arriving: &[Object], operation: Operation, context: &mut Context<'_>) {
    if arriving.iter().any(|object| object.id.is_any(&FLUX)) {
        read_for_flux(arriving, context);
    }
    if arriving.iter().any(|object| object.is(kinds::CLAIM)) {
        context.list(&[kinds::CLAIM, kinds::STORAGE_CLASS]);
    }
    for pod in arriving.iter().filter_map(Pod::of) {
        read_for_pod(pod, operation, context);
    }
}

fn read_for_flux(arriving: &[Object], context: &mut Context<'_>) {
    context.list(&FLUX);
    for source in [kinds::OCI_REPOSITORY, kinds::HELM_CHART] {
        let refers = |release: &Object| release.at("spec.chartRef.kind") == source.1;
        if arriving.iter().chain(&context.objects).any(refers) {
            context.list(&[source]);
        }
    }
    // Of what a release creates, the catalog knows its Services.
    let has_services = |release: &Object| release.is(kinds::HELM_RELEASE) && release.at("spec.kubeConfig").is_null();
    if arriving.iter().any(has_services) {
        read_backends_of_webhooks_on(&["services"], context);
    }
}

fn read_backends_of_webhooks_on(resources: &[&str], context: &mut Context<'_>) {
    context.list(&WEBHOOKS);
    let covers =
        |listed: &str| listed.split('/').next().is_some_and(|listed| listed == "*" || resources.contains(&listed));
    let gates = |spec: &Value| {
        webhook::fails_closed(spec) && spec.items("rules").iter().any(|rule| rule.strings("resources").any(covers))
    };
    if WEBHOOKS
        .iter()
        .flat_map(|&kind| context.of_kind(kind))
        .any(|configuration| configuration.items("webhooks").iter().any(gates))
    {
        context.list(&[kinds::SERVICE, kinds::NAMESPACE]);
        context.list(&SERVERS);
    }
}

fn read_for_pod(pod: Pod<'_>, operation: Operation, context: &mut Context<'_>) {
    let workload = pod.workload;
    let mut names_a_domain = false;
    for mention in pod.containers().flat_map(|container| script::mentions(&container, workload.namespace())) {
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
    if workload.is(kinds::JOB) && (has_failed || jobs::expiry_field(workload).is_some()) {
        context.list(&SERVERS);
    }
    if [NEEDS, PROVIDES].iter().any(|key| workload.annotation(key).is_some()) {
        context.list(&SERVERS);
        context.list(&FLUX);
    }
    let has_corefile = context.of_kind(kinds::CONFIG_MAP).next().is_some();
    if names_a_domain && context.settings.cluster_domains.is_empty() && !has_corefile {
        let corefile = context.get(&Id::new(kinds::CONFIG_MAP, COREFILE.0, COREFILE.1));
        context.objects.extend(corefile.flatten());
    }
}

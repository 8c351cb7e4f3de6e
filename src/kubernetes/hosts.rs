//! Containers that wait for a host or for another workload, and Jobs that make Secrets.

use waitknot_object::pod::{Container, Pod};
use waitknot_object::{Id, Json, kinds};

use super::{cuts, jobs, rights, services, traffic};
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind, Evidence, GapKind};
use crate::formats::shell::{self, Mention, Mounted, Target};
use crate::graph::MilestoneIndex;
use crate::model::domains::ServiceHost;
use crate::model::{
    Cause, Certainty, LOCAL, Model, ObjectIndex, Peer, Purpose, Scope, Step, View, Wait,
};

const MAY_BE_ELSEWHERE: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "the cluster's domain is not known, so the host may be another cluster's",
);

const SERVICE_NOT_IN_VIEW: &Doubt =
    &Doubt::new(DoubtKind::Unread, "the Service is not in view, and may be another cluster's");
const DEFAULT_DOMAIN: &str = "cluster.local";

pub(super) fn add(model: &mut Model<'_>, workload: ObjectIndex, pod: Pod<'_>, scope: Scope) {
    let view = model.view;
    let namespace = view[workload].namespace();
    for container in pod.containers() {
        let waiter =
            model.node(workload, if container.is_init { Step::Running } else { Step::Ready });
        // A server that loops in its main container may count as ready all the same.
        let must_exit = container.is_init || (container.is_main && pod.runs_once());
        let mounted = |path: &str| mounted_file(view, workload, pod, &container, path);
        for mention in shell::mentions_with(&container, namespace, &mounted) {
            let wait = match (mention.blocking && must_exit, must_exit || !mention.in_environment) {
                (true, _) => Some(Wait::structural(Cause::Blocks).cut_by(cuts::retry_instead)),
                (false, true) => Some(Wait::new(Cause::Mentions, Evidence::Inferred)),
                // Servers are told many addresses that their readiness does not depend on.
                (false, false) => None,
            };
            let wait = wait.map(|wait| wait.at(workload, &mention.field).during(scope));
            match (&mention.target, wait) {
                (Target::Host(host) | Target::Name(host), wait) => {
                    add_host(model, waiter, (workload, pod), host, &mention, wait)
                }
                (Target::Workload { kind, namespace: named, name }, Some(wait)) => {
                    let kind = (if *kind == "Job" { "batch" } else { "apps" }, *kind);
                    let targets = view.named(
                        view.cluster(workload),
                        kind,
                        named.as_deref().unwrap_or(namespace),
                        name,
                    );
                    if !pod.runs_once() {
                        jobs::add_expiry(model, waiter, &targets, &wait);
                    }
                    let step =
                        if mention.needs_only_existence { Step::Exists } else { Step::Ready };
                    model.wait_for(waiter, &targets, step, wait);
                }
                (Target::Workload { .. }, None) => {}
            }
        }
        if must_exit {
            add_created_secrets(model, workload, &container, &mounted);
            rights::add(model, waiter, (workload, pod), &container, &mounted);
        }
    }
}

/// The key of a ConfigMap in view that is mounted at this path.
fn mounted_file(
    view: &View,
    workload: ObjectIndex,
    pod: Pod<'_>,
    container: &Container<'_>,
    path: &str,
) -> Option<String> {
    container.json.items("volumeMounts").iter().find_map(|mount| {
        let rest = path.strip_prefix(mount.text("mountPath")?.trim_end_matches('/'))?;
        let file = match mount.text("subPath") {
            Some(file) => rest.is_empty().then_some(file)?,
            None => rest.strip_prefix('/')?,
        };
        let source = &pod
            .spec
            .items("volumes")
            .iter()
            .find(|volume| volume["name"] == mount["name"])?["configMap"];
        let key = match source.items("items") {
            [] => file,
            items => items.iter().find(|item| item["path"] == file)?.text("key")?,
        };
        let found = view.named(
            view.cluster(workload),
            kinds::CONFIG_MAP,
            view[workload].namespace(),
            source.text("name")?,
        );
        let [only] = found[..] else { return None };
        view[only].at("data")[key].as_str().map(str::to_owned)
    })
}

fn add_host(
    model: &mut Model<'_>,
    waiter: MilestoneIndex,
    (workload, pod): (ObjectIndex, Pod<'_>),
    host: &str,
    mention: &Mention,
    wait: Option<Wait>,
) {
    let view = model.view;
    let cluster = view.cluster(workload);
    let is_aliased = pod
        .spec
        .items("hostAliases")
        .iter()
        .any(|alias| alias.strings("hostnames").any(|name| name == host));
    if !pod.uses_cluster_dns() || is_aliased || host == "localhost" {
        return;
    }
    // Names outside the cluster go through its DNS too.
    if let Some(wait) = wait.as_ref().filter(|wait| wait.cause == Cause::Blocks) {
        traffic::connects(model, waiter, Some(workload), Peer::Dns, wait);
        model.need(
            waiter,
            cluster,
            Need::Dns,
            Wait { cause: Cause::Needs(Purpose::Start), ..wait.clone() }
                .cut_by(cuts::use_node_resolver),
        );
    }
    let Some(parsed) = ServiceHost::parse(host, view[workload].namespace()) else { return };
    let services = view.named(cluster, kinds::SERVICE, parsed.namespace, parsed.service);
    let is_foreign = match parsed.domain {
        None => Some(false),
        Some(domain) if cluster == LOCAL => model.domains.is_foreign(domain),
        Some(_) => None,
    };

    // Another cluster's Service would hardly be under the domain that every cluster has by default.
    let is_ours = !services.is_empty()
        || (mention.blocking && parsed.domain == Some(DEFAULT_DOMAIN) && is_foreign == Some(true));
    if let (Some(domain), true) = (parsed.domain, is_ours) {
        if is_foreign == Some(true) {
            let service = Id::new(kinds::SERVICE, parsed.namespace, parsed.service).into();
            let cause =
                Cause::ForeignHost { service, domain: domain.to_owned(), loops: mention.blocking };
            let evidence = if mention.blocking { Evidence::Structural } else { Evidence::Inferred };
            let wait = Wait::new(cause, evidence)
                .at(workload, &mention.field)
                .doubted(model.domains.doubt);
            let wait = wait.doubted(services.is_empty().then_some(SERVICE_NOT_IN_VIEW));
            // A Job that has failed loops no more; that it is not recreated is the finding.
            if view[workload].condition("Failed").is_none() {
                model.wait(waiter, Vec::new(), wait);
            }
        } else if is_foreign.is_none() {
            model.gap(GapKind::NotInInput, || {
                "the cluster's domain is not known, so host names went unchecked: set clusterDomain".to_owned()
            });
        }
    }
    if is_foreign == Some(true) {
        return;
    }
    let Some(wait) = wait else { return };
    let wait = wait.doubted(
        (is_foreign.is_none() && parsed.domain != Some(DEFAULT_DOMAIN)).then_some(MAY_BE_ELSEWHERE),
    );
    let is_headless = services.iter().any(|&service| view[service].at("spec.clusterIP") == "None");
    if matches!(mention.target, Target::Name(_)) && !is_headless {
        model.wait_for(waiter, &services, Step::Exists, wait);
        return;
    }
    if let (&[service], Cause::Blocks, Target::Host(_)) =
        (&services[..], &wait.cause, &mention.target)
    {
        traffic::connects(model, waiter, Some(workload), Peer::Service(service, None), &wait);
    }
    // A pod that names its own Service means its peers, and the first of them waits for nobody. But an init container
    // that is proven to block there waits for its own pod to be ready.
    let is_own = services.iter().any(|&service| services::may_select(&view[service], pod));
    let is_published =
        services.iter().any(|&service| view[service].flag("spec.publishNotReadyAddresses"));
    if !is_own {
        services::wait_for_endpoints(model, waiter, &services, wait);
    } else if wait.cause == Cause::Blocks && !is_published {
        services::wait_for_endpoints(model, waiter, &services, wait.cut_by(cuts::publish_early));
    }
}

fn add_created_secrets(
    model: &mut Model<'_>,
    workload: ObjectIndex,
    container: &Container<'_>,
    mounted: Mounted<'_>,
) {
    let own_namespace = model.view[workload].namespace();
    for (namespace, name) in shell::created_secrets(container, own_namespace, mounted) {
        let namespace = namespace
            .as_deref()
            .filter(|namespace| !namespace.starts_with('$'))
            .unwrap_or(own_namespace);
        let made =
            model.node(workload, if container.is_init { Step::PodsCreated } else { Step::Running });
        model.provide(
            made,
            model.view.cluster(workload),
            Need::object(kinds::SECRET, namespace, &name),
            Certainty::Likely,
        );
    }
}

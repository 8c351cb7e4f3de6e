//! Run-once Jobs that fail, expire or outlive the settings they were made with.

use serde_json::Value;

use super::domains::ServiceHost;
use crate::Evidence;
use crate::catalog::{self, Catalog, Entry};
use crate::diagnostic::{Doubt, DoubtKind};
use crate::graph::Node;
use crate::object::pod::Pod;
use crate::object::script::{self, Target};
use crate::object::{Json, Object, kinds};
use crate::waits::model::Model;
use crate::waits::view::Obj;
use crate::waits::wait::{Cause, Scope, Step, Wait};
use crate::waits::{argocd, helm};

const MAY_BE_DELETED_FIRST: &Doubt =
    &Doubt::new(DoubtKind::Runtime, "the old Job may be deleted before the new one is applied");
const MAY_BE_INTENDED: &Doubt =
    &Doubt::new(DoubtKind::Intent, "the operator's new setting is right; it is the Job that must go");

pub(super) fn add(model: &mut Model<'_>, job: Obj, pod: Pod<'_>) {
    let view = model.view;
    let object = &view[job];
    let ready = model.node(job, Step::Ready);
    add_change(model, job, pod);
    if object.condition("Failed").is_some() {
        if !is_recreated(object) {
            model.wait(
                ready,
                Vec::new(),
                Wait::structural(Cause::JobFailed).at(job, "status.conditions").during(Scope::LIVE),
            );
        }
        return;
    }
    let Some((software, _)) = needy_owner(model.catalog, object) else { return };
    let Some((domain, field)) = awaited_domains(pod).into_iter().next() else { return };
    let operators: Vec<(Obj, &str)> = (model.known_servers(view.cluster(job)))
        .filter_map(|(operator, pod)| Some((operator, domain_setting(software, pod)?.1)))
        .collect();
    if operators.iter().all(|&(_, current)| current != domain) && model.domains.is_foreign(&domain) != Some(false) {
        for (operator, current) in operators {
            let cause = Cause::JobOutdated { domain: domain.clone(), current: current.to_owned() };
            let wait = Wait::new(cause, Evidence::Catalog).at(job, &field).involving(operator).during(Scope::LIVE);
            model.wait(ready, Vec::new(), wait.doubted(Some(MAY_BE_INTENDED)));
        }
    }
}

/// A Job's template is immutable, so the API server refuses another one under the name of a Job that exists.
fn add_change(model: &mut Model<'_>, job: Obj, pod: Pod<'_>) {
    let view = model.view;
    let object = &view[job];
    let twins = view
        .named(view.cluster(job), kinds::JOB, object.namespace(), object.name())
        .into_iter()
        .map(|twin| &view[twin]);
    let mut stored = twins
        .filter(|twin| twin.stored && !object.stored)
        .chain(view.facts.replaced.iter().filter(|old| old.id == object.id));
    let differs = |old: &Object| Pod::of(old).is_some_and(|old| work(old) != work(pod));
    if stored.any(differs)
        && !is_hook(object)
        && !is_forced(object, view.installer(job).map(|installer| &view[installer]))
    {
        let applied = model.node(job, Step::Applied);
        let wait = Wait::structural(Cause::JobChanged).at(job, "spec.template").during(Scope::LIVE);
        model.wait(applied, Vec::new(), wait.doubted(Some(MAY_BE_DELETED_FIRST)));
    }
}

/// What a pod runs, in fields that the API server neither defaults nor rewrites.
fn work<'p>(pod: Pod<'p>) -> Vec<&'p Value> {
    let of = |container: &'p Value| {
        let variables = container.items("env").iter().flat_map(|variable| [&variable["name"], &variable["value"]]);
        let line = container.items("command").iter().chain(container.items("args"));
        [&container["image"]].into_iter().chain(line).chain(variables)
    };
    pod.containers().flat_map(|container| of(container.json)).filter(|value| !value.is_null() && *value != "").collect()
}

/// Whether its installer deletes it and creates it again when it cannot be changed.
fn is_forced(job: &Object, installer: Option<&Object>) -> bool {
    job.annotation("kustomize.toolkit.fluxcd.io/force")
        .or(job.label("kustomize.toolkit.fluxcd.io/force"))
        .is_some_and(|force| force.eq_ignore_ascii_case("enabled"))
        || job.annotation_list(argocd::SYNC_OPTIONS).any(|option| option == "Force=true")
        || installer.is_some_and(|installer| installer.flag("spec.force"))
}

pub(crate) fn is_hook(job: &Object) -> bool {
    [helm::HOOK, argocd::HOOK].iter().any(|key| job.annotation(key).is_some())
}

/// The pods of `waiter` that start after one of `jobs` has deleted itself wait for ever.
pub(super) fn add_expiry(model: &mut Model<'_>, waiter: Node, jobs: &[Obj], wait: &Wait) {
    let view = model.view;
    let &[job] = jobs else { return };
    // These installers put a deleted object back.
    let is_put_back = view.installer(job).is_some_and(|installer| {
        let installer = &view[installer];
        installer.is(kinds::KUSTOMIZATION)
            || installer.at("spec.driftDetection.mode") == "enabled"
            || installer.flag("spec.syncPolicy.automated.selfHeal")
    });
    let is_stamped = view[job].label("kustomize.toolkit.fluxcd.io/name").is_some();
    if expiry_field(&view[job]).is_some()
        && (is_hook(&view[job]) || !(is_put_back || is_stamped))
        && wait.cause == Cause::Blocks
    {
        model.wait(
            waiter,
            Vec::new(),
            Wait { cause: Cause::JobExpired, ..wait.clone() }.involving(job).during(Scope::RESTART),
        );
    }
}

/// The field that has a Job deleted once it has succeeded.
pub(crate) fn expiry_field(job: &Object) -> Option<String> {
    const TTL: &str = "spec.ttlSecondsAfterFinished";
    let by_policy = ["helm.sh/hook-delete-policy", "argocd.argoproj.io/hook-delete-policy"]
        .into_iter()
        .find(|key| job.annotation_list(key).any(|policy| policy == "hook-succeeded" || policy == "HookSucceeded"));
    let by_ttl = job.int(TTL).map(|_| TTL.to_owned());
    by_ttl.or(by_policy.map(crate::object::annotation_field)).filter(|_| job.is(kinds::JOB))
}

/// A CronJob makes another.
fn is_recreated(job: &Object) -> bool {
    job.items("metadata.ownerReferences").iter().any(|owner| owner["kind"] == "CronJob")
}

/// The software and the custom resource that, by the catalog, need this Job and never replace it.
pub(crate) fn needy_owner<'a>(catalog: &Catalog<'a>, job: &Object) -> Option<(&'a Entry, String)> {
    let owners = job.items("metadata.ownerReferences");
    catalog.entries().flat_map(|entry| entry.jobs.iter().map(move |fact| (entry, fact))).find_map(|(entry, fact)| {
        let owner = owners.iter().find(|owner| {
            owner["kind"] == *fact.owner_kind
                && owner.text("apiVersion").map(kinds::group_of) == Some(&fact.owner_group)
        })?;
        let applies = catalog::holds(&fact.when, &Default::default(), |path| Some(job.at(path))) == Some(true);
        let owner = format!("{} {}/{}", fact.owner_kind, job.namespace(), owner.text("name")?);
        (applies && job.name().ends_with(&fact.name_suffix)).then_some((entry, owner))
    })
}

/// The cluster domains in the hosts that a pod loops on, each with its field.
pub(crate) fn awaited_domains(pod: Pod<'_>) -> Vec<(String, String)> {
    let namespace = pod.workload.namespace();
    let mentions = pod.containers().flat_map(|container| script::mentions(&container, namespace));
    (mentions.filter(|mention| mention.blocking))
        .filter_map(|mention| match &mention.target {
            Target::Host(host) | Target::Name(host) => {
                Some((ServiceHost::parse(host, namespace)?.domain?.to_owned(), mention.field))
            }
            Target::Workload { .. } => None,
        })
        .collect()
}

/// The field and the value with which an operator of this software is told the cluster's domain.
pub(crate) fn domain_setting<'p>(software: &Entry, operator: Pod<'p>) -> Option<(String, &'p str)> {
    operator.containers().find_map(|container| {
        let component = software.components.iter().find(|component| component.runs(container.image()))?;
        let (index, domain) = container.env(component.domain_env.as_deref()?)?;
        let is_plain = !domain.is_empty() && !domain.contains(['$', '{']);
        is_plain.then(|| (format!("{}.env[{index}].value", container.field), domain.trim_end_matches('.')))
    })
}

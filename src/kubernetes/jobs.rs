//! Run-once Jobs that fail, expire or outlive the settings they were made with.

use serde_json::Value;
use waitknot_object::pod::Pod;
use waitknot_object::{FieldPath, Json, Object, kinds};

use crate::catalog::{self, Catalog, Entry};
use crate::diagnostic::{Doubt, DoubtKind, Evidence};
use crate::formats::shell::{self, Target};
use crate::graph::MilestoneIndex;
use crate::model::domains::ServiceHost;
use crate::model::{Cause, Model, ObjectIndex, Scope, Step, Tools, Wait};

const MAY_BE_DELETED_FIRST: &Doubt =
    &Doubt::new(DoubtKind::Runtime, "the old Job may be deleted before the new one is applied");
const MAY_BE_INTENDED: &Doubt = &Doubt::new(
    DoubtKind::Intent,
    "the operator's new setting is right; it is the Job that must go",
);

pub(super) fn add(model: &mut Model<'_>, job: ObjectIndex, pod: Pod<'_>) {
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
    let operators: Vec<(ObjectIndex, &str)> = (model.known_servers(view.cluster(job)))
        .filter_map(|(operator, pod)| Some((operator, domain_setting(software, pod)?.1)))
        .collect();
    if operators.iter().all(|&(_, current)| current != domain)
        && model.domains.is_foreign(&domain) != Some(false)
    {
        for (operator, current) in operators {
            let cause = Cause::JobOutdated { domain: domain.clone(), current: current.to_owned() };
            let wait = Wait::new(cause, Evidence::Catalog)
                .at(job, &field)
                .involving(operator)
                .during(Scope::LIVE);
            model.wait(ready, Vec::new(), wait.doubted(Some(MAY_BE_INTENDED)));
        }
    }
}

/// A Job's template is immutable, so the API server refuses another one under the name of a Job that exists.
fn add_change(model: &mut Model<'_>, job: ObjectIndex, pod: Pod<'_>) {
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
    let is_replaced = || {
        let marks = view.tools.marks(object);
        marks.is_hook
            || marks.is_recreated
            || view.installer(job).is_some_and(|installer| view.behaviour(installer).recreates)
    };
    if stored.any(differs) && !is_replaced() {
        let applied = model.node(job, Step::Applied);
        let wait = Wait::structural(Cause::JobChanged).at(job, "spec.template").during(Scope::LIVE);
        model.wait(applied, Vec::new(), wait.doubted(Some(MAY_BE_DELETED_FIRST)));
    }
}

/// What a pod runs, in fields that the API server neither defaults nor rewrites.
fn work<'p>(pod: Pod<'p>) -> Vec<&'p Value> {
    let of = |container: &'p Value| {
        let variables = container
            .items("env")
            .iter()
            .flat_map(|variable| [&variable["name"], &variable["value"]]);
        let line = container.items("command").iter().chain(container.items("args"));
        [&container["image"]].into_iter().chain(line).chain(variables)
    };
    pod.containers()
        .flat_map(|container| of(container.json))
        .filter(|value| !value.is_null() && *value != "")
        .collect()
}

/// The pods of `waiter` that start after one of `jobs` has deleted itself wait for ever.
pub(super) fn add_expiry(
    model: &mut Model<'_>,
    waiter: MilestoneIndex,
    jobs: &[ObjectIndex],
    wait: &Wait,
) {
    let view = model.view;
    let &[job] = jobs else { return };
    let marks = view.tools.marks(&view[job]);
    let is_restored = marks.is_restored
        || view.installer(job).is_some_and(|installer| view.behaviour(installer).restores);
    if expiry_field(view.tools, &view[job]).is_some()
        && (marks.is_hook || !is_restored)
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
pub(crate) fn expiry_field(tools: Tools, job: &Object) -> Option<FieldPath> {
    const TTL: &str = "spec.ttlSecondsAfterFinished";
    if !job.is(kinds::JOB) {
        return None;
    }
    job.int(TTL).map(|_| TTL.into()).or_else(|| tools.marks(job).expires_by)
}

/// A CronJob makes another.
fn is_recreated(job: &Object) -> bool {
    job.items("metadata.ownerReferences").iter().any(|owner| owner["kind"] == "CronJob")
}

/// The software and the custom resource that, by the catalog, need this Job and never replace it.
pub(crate) fn needy_owner<'a>(catalog: &Catalog<'a>, job: &Object) -> Option<(&'a Entry, String)> {
    let owners = job.items("metadata.ownerReferences");
    catalog.entries().flat_map(|entry| entry.jobs.iter().map(move |fact| (entry, fact))).find_map(
        |(entry, fact)| {
            let owner = owners.iter().find(|owner| {
                owner["kind"] == *fact.owner_kind
                    && owner.text("apiVersion").map(kinds::group_of) == Some(&fact.owner_group)
            })?;
            let applies =
                catalog::holds(&fact.when, &Default::default(), |path| Some(job.at(path)))
                    == Some(true);
            let owner = format!("{} {}/{}", fact.owner_kind, job.namespace(), owner.text("name")?);
            (applies && job.name().ends_with(&fact.name_suffix)).then_some((entry, owner))
        },
    )
}

/// The cluster domains in the hosts that a pod loops on, each with its field.
pub(crate) fn awaited_domains(pod: Pod<'_>) -> Vec<(String, FieldPath)> {
    let namespace = pod.workload.namespace();
    let mentions = pod.containers().flat_map(|container| shell::mentions(&container, namespace));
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
pub(crate) fn domain_setting<'p>(
    software: &Entry,
    operator: Pod<'p>,
) -> Option<(FieldPath, &'p str)> {
    operator.containers().find_map(|container| {
        let component =
            software.components.iter().find(|component| component.runs(container.image()))?;
        let (index, domain) = container.env(component.domain_env.as_deref()?)?;
        let is_plain = !domain.is_empty() && !domain.contains(['$', '{']);
        is_plain.then(|| {
            (container.field.join("env").index(index).join("value"), domain.trim_end_matches('.'))
        })
    })
}

//! ResourceQuotas, and the LimitRanges that fill in and bound what they count.

use serde_json::Value;
use waitknot_object::pod::{Container, Pod};
use waitknot_object::{FieldPath, Json, Object, kinds};

use super::quantity::parse;
use super::refused;
use crate::model::{Cause, Model, ObjectIndex, Purpose, Refusal, Scope, Step, Wait};

/// A quota on one of these makes every container state it.
const MANDATORY: [&str; 2] = ["cpu", "memory"];
const THOUSANDTHS: i128 = 1_000;

pub(super) fn add(model: &mut Model<'_>, workload: ObjectIndex, pod: Pod<'_>) {
    let view = model.view;
    let here = |kind| {
        view.in_namespace(view.cluster(workload), kind, pod.workload.namespace())
            .collect::<Vec<_>>()
    };
    let (quotas, ranges) = (here(kinds::QUOTA), here(kinds::LIMIT_RANGE));
    let is_unread = view.facts.hides(kinds::LIMIT_RANGE)
        || (view.facts.request.is_some() && !view.facts.lists(kinds::LIMIT_RANGE));
    if is_unread || !view.affords(quotas.len() + ranges.len()) {
        return;
    }
    let all = Defaults(ranges.iter().map(|&range| &view[range]).collect());
    let created = model.node(workload, Step::PodsCreated);
    let (mut waits, mut needs_defaults) = (Vec::new(), None);
    for &range in &ranges {
        if let Some((refusal, field)) =
            all.out_of_bounds(&view[range], pod).filter(|_| !model.comes_after(range, workload))
        {
            waits.push(refused(refusal, range).at(workload, field));
        }
    }
    for &quota in quotas.iter().filter(|&&quota| counts(&view[quota], pod)) {
        let found =
            unstated(&view[quota], pod, &all).or_else(|| exceeded(model, quota, workload, &all));
        let lacks_defaults = unstated(&view[quota], pod, &Defaults(Vec::new())).is_some();
        match found {
            _ if (found.is_none() && !lacks_defaults) || model.comes_after(quota, workload) => {}
            Some((refusal, field)) => waits.push(refused(refusal, quota).at(workload, field)),
            None => needs_defaults = Some(quota),
        }
    }
    waits.into_iter().take(1).for_each(|wait| model.wait(created, Vec::new(), wait));
    if let Some(quota) = needs_defaults {
        let wait = Wait::structural(Cause::Needs(Purpose::CreatePods))
            .at(workload, pod.field("containers"))
            .involving(quota);
        model.wait_for(
            created,
            &ranges,
            Step::Exists,
            wait.during(Scope::INSTALL).doubted(Some(super::MAY_BE_LET_IN)),
        );
    }
}

/// A quota with scopes counts only some pods, and these are the scopes that a manifest decides.
fn counts(quota: &Object, pod: Pod<'_>) -> bool {
    let has_deadline = !pod.spec["activeDeadlineSeconds"].is_null();
    quota.at("spec.scopeSelector").is_null()
        && quota
            .strings("spec.scopes")
            .all(|scope| scope == if has_deadline { "Terminating" } else { "NotTerminating" })
}

/// Each entry of a quota that counts what containers ask for: its key, `requests` or `limits`, and the resource.
fn counted(quota: &Object) -> impl Iterator<Item = (&String, &Value, &str, &str)> {
    quota.entries("spec.hard").filter_map(|(key, hard)| {
        let (side, resource) = key.split_once('.').unwrap_or(("requests", key));
        let is_of_pods = MANDATORY.contains(&resource)
            || resource == "ephemeral-storage"
            || (side == "requests" && key.contains('.') && resource.contains('/'));
        (is_of_pods && matches!(side, "requests" | "limits")).then_some((key, hard, side, resource))
    })
}

fn unstated(quota: &Object, pod: Pod<'_>, defaults: &Defaults<'_>) -> Option<(Refusal, FieldPath)> {
    // Resources of the whole pod take the place of its containers'.
    if !pod.spec["resources"].is_null() {
        return None;
    }
    pod.containers().find_map(|container| {
        let is_missing = |(_, _, side, resource): &(_, _, &str, &str)| {
            MANDATORY.contains(resource) && defaults.of(&container, side, resource).is_null()
        };
        let keys: Vec<String> =
            counted(quota).filter(is_missing).map(|(key, ..)| key.clone()).collect();
        let name = container.json.text("name").unwrap_or_default().to_owned();
        (!keys.is_empty()).then(|| {
            (Refusal::Unstated { container: name, keys }, container.field.join("resources"))
        })
    })
}

/// The pods that keep running share a quota. A Job needs room beside those that it comes after.
fn exceeded(
    model: &Model<'_>,
    quota: ObjectIndex,
    workload: ObjectIndex,
    defaults: &Defaults<'_>,
) -> Option<(Refusal, FieldPath)> {
    let view = model.view;
    let pod = Pod::of(&view[workload])?;
    let servers = [kinds::DEPLOYMENT, kinds::STATEFUL_SET]
        .map(|kind| view.in_namespace(view.cluster(quota), kind, view[quota].namespace()));
    let servers: Vec<ObjectIndex> =
        servers.into_iter().flatten().filter(|&other| view[other].id != pod.workload.id).collect();
    // At admission, the others' resources are masked.
    let beside = if view.facts.request.is_none() && view.affords(servers.len()) {
        servers
    } else {
        Vec::new()
    };
    let total = |of_one: &dyn Fn(Pod<'_>) -> Option<i128>, others: &[ObjectIndex]| {
        let others = others
            .iter()
            .filter_map(|&other| Pod::of(&view[other]))
            .filter(|&other| counts(&view[quota], other));
        let demand = |one: Pod<'_>| of_one(one).unwrap_or(0).saturating_mul(one.replicas().into());
        others.chain([pod]).map(demand).fold(0, i128::saturating_add)
    };
    let is_over = |hard: &Value, of_one: &dyn Fn(Pod<'_>) -> Option<i128>| {
        let (Some(hard), Some(1..)) = (parse(hard), of_one(pod)) else { return false };
        let is_earlier = |&other: &ObjectIndex| {
            if pod.runs_once() { model.comes_after(workload, other) } else { other < workload }
        };
        total(of_one, &beside) > hard
            && total(of_one, &Vec::from_iter(beside.iter().copied().filter(is_earlier))) > hard
    };
    let by_count = view[quota]
        .entries("spec.hard")
        .find(|(key, hard)| *key == "pods" && is_over(hard, &|_| Some(THOUSANDTHS)));
    let by_amount = || {
        let over = counted(&view[quota]).find(|(_, hard, side, resource)| {
            is_over(hard, &|one| defaults.of_pod(one, side, resource))
        });
        over.map(|(key, hard, ..)| (key, hard))
    };
    let (key, hard) = by_count.or_else(by_amount)?;
    let limit = waitknot_object::json::scalar(hard)?;
    Some((Refusal::Exceeds { key: key.clone(), limit }, pod.field("containers")))
}

/// The LimitRanges of a namespace.
struct Defaults<'r>(Vec<&'r Object>);

impl<'r> Defaults<'r> {
    fn for_containers(range: &'r Object) -> impl Iterator<Item = &'r Value> {
        range.items("spec.limits").iter().filter(|limit| limit["type"] == "Container")
    }

    /// What the API server ends up with. A request defaults to the container's own limit, and a range's defaults to
    /// its bounds.
    fn of<'v>(&self, container: &Container<'v>, side: &str, resource: &str) -> &'v Value
    where
        'r: 'v,
    {
        let (own, keys): (&[&str], &[&str]) = match side {
            "limits" => (&["limits"], &["default", "max"]),
            _ => (&["requests", "limits"], &["defaultRequest", "default", "max", "min"]),
        };
        let own = own.iter().map(|side| &container.json["resources"][side][resource]);
        let limits = self.0.iter().flat_map(|&range| Self::for_containers(range));
        let filled = limits.flat_map(|limit| keys.iter().map(move |key| &limit[key][resource]));
        own.chain(filled).find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }

    /// Init containers run one at a time, beside the sidecars that came before them. `None` if it is not known.
    fn of_pod(&self, pod: Pod<'_>, side: &str, resource: &str) -> Option<i128> {
        // Which of several ranges fills in a default is not defined.
        if !pod.spec["resources"].is_null() || self.0.len() > 1 {
            return None;
        }
        let (mut running, mut peak) = (0i128, 0);
        for container in pod.containers() {
            let amount = parse(self.of(&container, side, resource)).unwrap_or(0);
            peak = peak.max(running + amount);
            running += if container.is_init { 0 } else { amount };
        }
        Some(peak)
    }

    fn out_of_bounds(&self, range: &'r Object, pod: Pod<'_>) -> Option<(Refusal, FieldPath)> {
        if self.0.len() > 1 {
            return None;
        }
        let bounds = Self::for_containers(range).flat_map(|limit| {
            ["min", "max", "default"].into_iter().flat_map(move |key| {
                limit.entries(key).map(move |(resource, bound)| (key, resource, bound))
            })
        });
        bounds.into_iter().find_map(|(key, resource, bound)| {
            let is_outside = |container: &Container<'_>| {
                let amounts =
                    ["requests", "limits"].map(|side| parse(self.of(container, side, resource)));
                let has_own_limit = !container.json["resources"]["limits"][resource].is_null();
                amounts.into_iter().flatten().zip(std::iter::repeat(parse(bound))).any(
                    |(amount, bound)| match (key, bound) {
                        ("min", Some(least)) => amount < least,
                        ("max", Some(most)) => amount > most,
                        // A request above the limit that is filled in makes the pod invalid.
                        (_, bound) => !has_own_limit && bound.is_some_and(|limit| amount > limit),
                    },
                )
            };
            let container = pod.containers().find(is_outside)?;
            let refusal = Refusal::Exceeds {
                key: format!("{key} {resource}"),
                limit: waitknot_object::json::scalar(bound)?,
            };
            Some((refusal, container.field.join("resources")))
        })
    }
}

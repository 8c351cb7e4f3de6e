//! What an Application's status says: its conditions, its operation and its list of resources.

use serde_json::Value;
use waitknot_object::{Json, Object, kinds};

use crate::kubernetes::status;
use crate::model::{Failure, Model, ObjectIndex, Trouble};

fn error_condition(application: &Object) -> Option<&Value> {
    application
        .items("status.conditions")
        .iter()
        .find(|found| found.text("type").is_some_and(|kind| kind.ends_with("Error")))
}

/// An Application can be Healthy and Synced while a hook hangs, or while its source cannot be read.
pub(super) fn has_trouble(application: &Object) -> bool {
    error_condition(application).is_some()
        || application.text("status.operationState.phase").is_some_and(|phase| phase != "Succeeded")
}

pub(super) fn failure(application: &Object) -> Option<Failure> {
    let (operation, health) =
        (application.at("status.operationState"), application.at("status.health"));
    let of_operation =
        |state, reason| Failure::new(state, reason).saying(operation.text("message"));
    // Each retry starts the operation anew.
    let first_try = match application.items("status.history") {
        [] => application.at("metadata.creationTimestamp"),
        _ => &operation["startedAt"],
    };
    let of_health = |state, reason| {
        Failure::new(state, reason)
            .saying(worst_resource(application).as_deref())
            .since(&health["lastTransitionTime"])
    };
    let name = format!("{}/{}", application.namespace(), application.name());
    Some(match (operation.text("phase"), health.text("status")) {
        (Some(phase @ ("Failed" | "Error")), _) => of_operation(Trouble::Failing, phase)
            .since(&operation["startedAt"])
            .remedied("once the cause is fixed, sync it again", &["argocd", "app", "sync", &name]),
        _ if error_condition(application).is_some() => {
            Failure::reported(Trouble::Failing, error_condition(application)?)
        }
        (Some(_), _) if operation["phase"] != "Succeeded" => {
            let is_retried = operation.int("retryCount").is_some_and(|count| count > 0);
            let running = if is_retried {
                of_operation(Trouble::Failing, "Retrying").since(first_try)
            } else {
                of_operation(Trouble::Unready, "Syncing")
            };
            running.since(&operation["startedAt"]).remedied(
                "end the sync, since Argo CD takes up no new commit while one runs",
                &["argocd", "app", "terminate-op", &name],
            )
        }
        (_, Some("Degraded")) => of_health(Trouble::Failing, "Degraded"),
        // One that is synced by hand rests as Missing until then.
        (None, Some("Missing")) if !application.at("spec.syncPolicy.automated").is_object() => {
            return None;
        }
        (_, Some(state @ ("Progressing" | "Missing" | "Unknown"))) => {
            of_health(Trouble::Unready, state)
        }
        _ => return None,
    })
}

fn worst_resource(application: &Object) -> Option<String> {
    let has = |state: &str| {
        application.items("status.resources").iter().find(|one| one.at("health.status") == state)
    };
    let resource = ["Degraded", "Progressing", "Missing"].into_iter().find_map(has)?;
    let said =
        resource.text("health.message").map(|message| format!(": {message}")).unwrap_or_default();
    Some(format!(
        "{} {} is {}{said}",
        resource.text("kind")?,
        resource.text("name")?,
        resource.text("health.status")?
    ))
}

/// With tracking by label, only the Application's own lists say which objects are its.
pub(super) fn add_resources(model: &mut Model<'_>, sync: ObjectIndex) {
    let view = model.view;
    if !view[sync].stored || view.facts.request.is_some() || failure(&view[sync]).is_none() {
        return;
    }
    let listed = view[sync]
        .items("status.resources")
        .iter()
        .chain(view[sync].items("status.operationState.syncResult.resources"));
    for resource in listed {
        let [group, kind, namespace, name] = ["group", "kind", "namespace", "name"]
            .map(|key| resource.text(key).unwrap_or_default());
        let is_awaited = waitknot_object::kinds::is_built_in(group)
            && !matches!((group, kind), kinds::SECRET | kinds::CONFIG_MAP);
        for object in view.named(view.target(sync), (group, kind), namespace, name) {
            if view.installer(object).is_none() && is_awaited {
                status::awaits(model, sync, object);
            }
            // Suspended neither passes its wave nor fails it.
            if resource["hookPhase"] == "Running"
                && view[sync].at("status.operationState.phase") == "Running"
                && super::health::suspended_by(&view[object]).is_some()
            {
                status::fails(model, object, Failure::new(Trouble::Suspended, "Suspended"));
                status::awaits(model, sync, object);
            }
        }
    }
}

//! Releases whose newest record says that Helm is still at work, or has failed. The Secret's labels tell, without its
//! content.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use waitknot_object::{Id, Json, Object, kinds};

use super::HOOK;
use crate::kubernetes::status;
use crate::model::{Failure, Model, ObjectIndex, Recorded, Trouble, View};

/// Twice Helm's default timeout. A client that is still there has given up by then, unless it was told otherwise.
const LONGEST_RUN: Duration = Duration::from_secs(600);

/// Whether it is one of the Secrets in which Helm keeps its releases.
pub fn is_record(object: &Object) -> bool {
    object.is(kinds::SECRET) && object.label("owner") == Some("helm")
}

/// Whether a record is of an install, an upgrade or a rollback that has not ended.
pub fn is_pending(record: &Object) -> bool {
    record.label("status").is_some_and(|status| status.starts_with("pending-"))
}

fn has_failed(record: &Object) -> bool {
    record.label("status") == Some("failed")
}

/// Which revision of its release a record is.
pub fn revision(record: &Object) -> Option<u64> {
    record.label("version")?.parse().ok()
}

pub(super) fn add(model: &mut Model<'_>) {
    let view = model.view;
    if view.facts.request.is_some() {
        return;
    }
    let mut releases: BTreeMap<_, Vec<ObjectIndex>> = BTreeMap::new();
    for record in view.of_kind(kinds::SECRET).filter(|&at| view[at].stored && is_record(&view[at]))
    {
        releases
            .entry((view[record].namespace(), view[record].label("name").unwrap_or_default()))
            .or_default()
            .push(record);
    }
    let names: BTreeSet<&str> = releases.keys().map(|&(_, name)| name).collect();
    for ((namespace, name), mut records) in releases {
        records.sort_by_key(|&record| revision(&view[record]));
        let Some(newest) =
            records.pop().filter(|&at| is_pending(&view[at]) || has_failed(&view[at]))
        else {
            continue;
        };
        // A controller takes up its own releases again, and its object tells how they fare.
        if is_of_a_controller(view, namespace, name) {
            continue;
        }
        let deployed =
            records.iter().rfind(|&&record| view[record].label("status") == Some("deployed"));
        let failure = match has_failed(&view[newest]) {
            true => failed(&view[newest], name),
            false => {
                left_pending(&view[newest], name, deployed.and_then(|&at| revision(&view[at])))
            }
        };
        status::fails(model, newest, failure);
        let run = Id::new(kinds::HELM_RUN, namespace, name);
        let candidates =
            [kinds::JOB, kinds::DEPLOYMENT, kinds::STATEFUL_SET, kinds::DAEMON_SET, kinds::CLAIM]
                .map(|kind| view.in_namespace(view.cluster(newest), kind, namespace));
        for object in candidates.into_iter().flatten().filter(|&object| view[object].stored) {
            let installer = view.installer(object).map(|installer| Id::clone(&view[installer].id));
            // Hooks do not say which release they are of, so they may have been put with a run that is only assumed.
            let is_assumed =
                |run: &Id| run.kind() == kinds::HELM_RUN && !names.contains(&*run.name);
            let is_hook = view[object].annotation(HOOK).is_some()
                && installer.as_ref().is_none_or(is_assumed);
            if is_hook
                || installer.or_else(|| view.tools.stamped_installer(&view[object])).as_ref()
                    == Some(&run)
            {
                status::awaits(model, newest, object);
            }
        }
    }
}

fn is_of_a_controller(view: &View, storage_namespace: &str, name: &str) -> bool {
    let record = Recorded {
        name,
        storage_namespace,
        chart: "",
        values: &serde_json::Value::Null,
        is_upgrade: false,
    };
    view.all().any(|at| {
        view.profile(at)
            .and_then(|profile| profile.records)
            .is_some_and(|own| (own.is_of)(&record, &view[at]))
    })
}

fn failed(record: &Object, name: &str) -> Failure {
    let headline = Some(format!("the last revision of Helm release {name} has failed"));
    Failure { headline, ..Failure::new(Trouble::Failing, "failed") }
        .since(record.at("metadata.creationTimestamp"))
        .remedied(
            "read what Helm said of it",
            &["helm", "history", name, "--namespace", record.namespace()],
        )
}

fn left_pending(record: &Object, name: &str, deployed: Option<u64>) -> Failure {
    let status = record.label("status").unwrap_or_default();
    let failure = Failure {
        patience: LONGEST_RUN,
        headline: Some(format!(
            "Helm release {name} was left in {status}, so Helm refuses every further change to it"
        )),
        ..Failure::new(Trouble::Unready, status).since(record.at("metadata.creationTimestamp"))
    };
    let place = ["--namespace", record.namespace()];
    match deployed.map(|revision| revision.to_string()) {
        Some(revision) => failure.remedied(
            format!("if no helm is running for it, roll back to revision {revision}"),
            &[&["helm", "rollback", name, &revision][..], &place].concat(),
        ),
        None if status == "pending-install" => failure.remedied(
            "if no helm is running for it, uninstall it, which deletes what it has created, and install it again",
            &[&["helm", "uninstall", name][..], &place].concat(),
        ),
        None => failure.remedied("find a revision to roll back to", &[&["helm", "history", name][..], &place].concat()),
    }
}

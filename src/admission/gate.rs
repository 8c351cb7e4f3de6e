//! The Helm release gate: the Secret in which Helm records a release shows all of it before any of it is created.

use std::sync::Arc;

use serde_json::{Value, json};
use waitknot_object::{Id, Json, Object, json, kinds};
use waitknot_skim::Card;

use super::change::Change;
use super::context::Context;
use super::record::{self, Record};
use super::request::{Operation, Request};
use crate::catalog::Need;
use crate::input::Install;
use crate::tools::helm;

const INSTALL: &str = "pending-install";
const UPGRADE: &str = "pending-upgrade";
/// Flux shortens a longer release name to its first characters and a hash.
const LONGEST_NAME: usize = 53;
const KEPT_OF_A_LONG_NAME: usize = 40;

/// Rollbacks pass unread, and so does every later write to a record.
pub(super) fn applies(request: &Request) -> bool {
    let secret = &request.object;
    request.operation == Operation::Create
        && secret.is(kinds::SECRET)
        && secret.at("type") == "helm.sh/release.v1"
        && secret.label("status").is_none_or(|status| status == INSTALL || status == UPGRADE)
}

/// What the release would do to the cluster. `None` unless it is about to be installed or upgraded.
pub(super) fn change(secret: &Object, context: &mut Context<'_>) -> Result<Option<Change>, &'static str> {
    let record = record::read(secret)?;
    if record.status != INSTALL && record.status != UPGRADE {
        return Ok(None);
    }
    let is_upgrade = record.status == UPGRADE;
    context.list(&[kinds::HELM_RELEASE]);
    let may_own = |card: &Card<'_>| {
        let name = if card.release_name.is_empty() { card.key.name } else { card.release_name };
        record.name.as_bytes().ends_with(name) || record.name.len() >= KEPT_OF_A_LONG_NAME
    };
    let mut installer = match owner(context.shelf.objects(may_own), &record, secret) {
        Some(owner) => as_started(owner, &record, is_upgrade),
        None => helm::release(&record.name, &record.namespace),
    };
    json::edit(installer.json_mut(), "spec.isUpgrade", Some(is_upgrade.into()));

    let mut change = Change { is_upgrade, ..Change::default() };
    for mut object in members(record.objects, &installer, &record.namespace) {
        // An earlier release may have left it behind.
        object.stored = helm::is_kept(&object);
        if object.stored {
            change.provided.extend(Need::of(&object));
        }
        change.arriving.push(object);
    }
    change.charts.extend(record.chart.map(|chart| (installer.id.clone(), Arc::new(chart))));
    change.arriving.push(installer);
    Ok(Some(change))
}

fn members(objects: Vec<Object>, installer: &Object, namespace: &str) -> impl Iterator<Item = Object> {
    objects.into_iter().map(move |object| object.defaulted_to(namespace).applied_by(installer))
}

/// The HelmRelease that this record is of.
fn owner<'o>(mut objects: impl Iterator<Item = &'o Object>, record: &Record, secret: &Object) -> Option<&'o Object> {
    let is_its_name = |release: &Object| {
        let prefixed = release.text("spec.targetNamespace").map(|namespace| format!("{namespace}-{}", release.name()));
        let name = release.text("spec.releaseName").or(prefixed.as_deref()).unwrap_or(release.name());
        name == record.name
            || (name.len() > LONGEST_NAME
                && name.get(..KEPT_OF_A_LONG_NAME).is_some_and(|start| record.name.starts_with(start)))
    };
    objects.find(|release| {
        release.is(kinds::HELM_RELEASE)
            && crate::tools::flux::kube_config(release).is_none()
            && release.text("spec.storageNamespace").unwrap_or(release.namespace()) == secret.namespace()
            && is_its_name(release)
    })
}

/// The HelmRelease at the moment that Helm runs: its prerequisites are behind it, and this run's outcome ahead.
fn as_started(owner: &Object, record: &Record, is_upgrade: bool) -> Object {
    let mut started = owner.clone();
    let json = started.json_mut();
    for field in ["status", "spec.dependsOn", "spec.valuesFrom", "spec.chartRef", "spec.storageNamespace"] {
        json::edit(json, field, None);
    }
    json::edit(json, "spec.chart", Some(json!({"spec": {"chart": record.chart_name}})));
    json::edit(json, "spec.values", Some(record.values.clone()));
    if is_upgrade {
        json::edit(json, "spec.install", Some(owner.at("spec.upgrade").clone()));
    }
    started
}

impl Install {
    /// Adds what a Helm release Secret records beyond the objects so far: its hooks, its templates, and which
    /// objects are one release. Call it after adding the cluster's objects. An error quotes nothing from the record.
    pub fn add_helm_record(&mut self, secret: &Object) -> Result<(), &'static str> {
        let record = record::read(secret)?;
        let installer = owner(self.objects.iter(), &record, secret).cloned().unwrap_or_else(|| {
            let id = Id::new(kinds::HELM_RUN, &record.namespace, &record.name);
            let mut run = Object::stand_in(id, Value::Null);
            run.set_json(json!({"status": {"history": [{"status": record.status}]}}));
            run.stored = true;
            self.objects.push(run.clone());
            run
        });
        for object in members(record.objects, &installer, &record.namespace) {
            match self.objects.iter_mut().find(|stored| stored.id == object.id) {
                Some(stored) => stored.installer = Some(installer.id.clone()),
                None => self.objects.push(object),
            }
        }
        self.facts.charts.extend(record.chart.map(|chart| (installer.id.clone(), Arc::new(chart))));
        Ok(())
    }
}

//! The Helm release gate: the Secret in which Helm records a release shows all of it before any of it is created.

pub(crate) mod record;

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};
use waitknot_object::{Id, Json, Object, json, kinds};
use waitknot_skim::{Kind, Summary};

use super::change::Change;
use super::context::Context;
use super::request::{Operation, Request};
use crate::catalog::Need;
use crate::input::Install;
use crate::model::Recorded;
use crate::tools::{TOOLS, helm};

const INSTALL: &str = "pending-install";
const UPGRADE: &str = "pending-upgrade";

/// Rollbacks pass unread, and so does every later write to a record.
pub(super) fn applies(request: &Request) -> bool {
    let secret = &request.object;
    request.operation == Operation::Create
        && secret.is(kinds::SECRET)
        && secret.at("type") == "helm.sh/release.v1"
        && secret.label("status").is_none_or(|status| status == INSTALL || status == UPGRADE)
}

/// What the release would do to the cluster. `None` unless it is about to be installed or upgraded.
pub(super) fn change(
    secret: &Object,
    context: &mut Context<'_>,
) -> Result<Option<Change>, &'static str> {
    let record = record::read(secret)?;
    if record.status != INSTALL && record.status != UPGRADE {
        return Ok(None);
    }
    let is_upgrade = record.status == UPGRADE;
    let recorded = record.in_brief(secret);
    let mut installer = match stored_owner(&recorded, context) {
        Some(started) => started,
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
        // Helm has resolved the kinds of the ordinary objects before it stores the record.
        if !kinds::is_built_in(object.group()) && object.annotation(helm::HOOK).is_none() {
            change
                .provided
                .push(Need::Crd { group: object.group().into(), kind: Some(object.kind().into()) });
        }
        change.arriving.push(object);
    }
    change.charts.extend(record.chart.map(|chart| (installer.id.clone(), Arc::new(chart))));
    change.arriving.push(installer);
    Ok(Some(change))
}

fn members(
    objects: Vec<Object>,
    installer: &Object,
    namespace: &str,
) -> impl Iterator<Item = Object> {
    objects.into_iter().map(move |object| object.defaulted_to(namespace).applied_by(installer))
}

/// The installer that is running Helm for this record, if a controller's object is.
fn stored_owner(record: &Recorded<'_>, context: &mut Context<'_>) -> Option<Object> {
    Kind::all().filter(|kind| kind.is_release()).find_map(|kind| {
        let records = TOOLS.profile_of(kind.name())?.records?;
        context.list(&[kind.name()]);
        let may_own = |summary: &Summary<'_>| {
            let name = if summary.release_name.is_empty() {
                summary.key.name
            } else {
                summary.release_name
            };
            summary.key.kind == kind
                && (record.name.as_bytes().ends_with(name)
                    || record.name.len() >= records.shortened_from)
        };
        let owner =
            context.lists.objects(may_own).find(|release| (records.is_of)(record, release))?;
        Some((records.as_started)(record, owner))
    })
}

fn is_owner(record: &Recorded<'_>, installer: &Object) -> bool {
    let records = TOOLS.installer_kind(installer).and_then(|kind| kind.profile().records);
    records.is_some_and(|records| (records.is_of)(record, installer))
}

/// Gives a release's objects what the cluster knows of those that are there already.
pub(super) fn meet_stored(change: &mut Change, context: &Context<'_>) {
    let stored: HashMap<&Id, &Object> =
        context.objects().map(|object| (&*object.id, object)).collect();
    for object in &mut change.arriving {
        let Some(&old) = stored.get(&*object.id) else { continue };
        change.replaced.push(old.clone());
        if object.installer.is_some() && object.annotation(helm::HOOK).is_none() {
            object.stored = true;
            json::edit(object.json_mut(), "status", Some(old.at("status").clone()));
        }
    }
}

impl Install {
    /// Adds what a Helm release Secret records beyond the objects so far: its hooks, its templates, and which
    /// objects are one release. Call it after adding the cluster's objects. An error quotes nothing from the record.
    pub fn add_helm_record(&mut self, secret: &Object) -> Result<(), &'static str> {
        let record = record::read(secret)?;
        let installer = self
            .objects
            .iter()
            .find(|object| is_owner(&record.in_brief(secret), object))
            .cloned()
            .unwrap_or_else(|| {
                let id = Id::new(kinds::HELM_RUN, &record.namespace, &record.name);
                let mut run = Object::stand_in(id, Value::Null);
                let spec = json!({"isUpgrade": record.status == UPGRADE});
                run.set_json(
                    json!({"spec": spec, "status": {"history": [{"status": record.status}]}}),
                );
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

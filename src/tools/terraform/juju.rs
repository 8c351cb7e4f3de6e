//! Juju applications, and the relations without which they stay blocked.
//!
//! An application is `Running` when its status is `active`. The provider does not wait for that.

use serde_json::Value;
use waitknot_object::json::is_unresolved;
use waitknot_object::{Json, Object};

use super::{MODULE, RESOURCE, Reason, is_certain, resource_type, resources_of_type};
use crate::catalog::entry::Charm;
use crate::diagnostic::{Doubt, DoubtKind, Evidence};
use crate::model::{Cause, Model, ObjectIndex, Scope, Step, View, Wait};

const APPLICATION: &str = "juju_application";
const INTEGRATION: &str = "juju_integration";
const DOES_NOT_WAIT: &Doubt = &Doubt::new(
    DoubtKind::Runtime,
    "the Juju provider does not wait for an application to be active, so this sticks only if \
                             the coordinator's creation does",
);

/// A `juju_application`, or an unread module that by its source holds one.
pub(crate) struct Application<'a> {
    pub block: ObjectIndex,
    /// `None` if the catalog does not know it.
    pub charm: Option<&'a Charm>,
    pub name: Option<&'a str>,
    pub model: Option<&'a str>,
    has_known_charm: bool,
    /// What the unknown values that are read from it start with.
    label: &'a str,
}

impl Application<'_> {
    /// Whether `name` is its name, or an unknown value that is read from it.
    pub fn is_called(&self, name: &str) -> bool {
        let attribute = name
            .strip_prefix("${")
            .and_then(|rest| rest.strip_prefix(self.label)?.strip_suffix('}'));
        self.name == Some(name) || matches!(attribute, Some(".name" | ".app_name"))
    }
}

/// Two unknown values may stand for one model, unless each is read from a model that Terraform creates.
fn are_different_models(one: &str, other: &str) -> bool {
    let is_created =
        |model: &str| model.contains("juju_model.") && !model.contains("data.juju_model.");
    let owner = |model: &'_ str| model.rsplit_once('.').map_or(0, |(owner, _)| owner.len());
    match (is_unresolved(one), is_unresolved(other)) {
        (false, false) => one != other,
        (true, true) => {
            is_created(one) && is_created(other) && one[..owner(one)] != other[..owner(other)]
        }
        _ => false,
    }
}

/// The applications that one end of an integration in `model` may be.
fn candidates<'l, 'a>(
    all: &'l [Application<'a>],
    end: &Value,
    model: Option<&str>,
) -> Vec<&'l Application<'a>> {
    let Some(name) = end.text("name") else { return Vec::new() };
    let mut found: Vec<_> = all.iter().filter(|application| application.is_called(name)).collect();
    let is_surely_there = found.iter().any(|application| application.model == model);
    found.retain(|application| match application.model.zip(model) {
        _ if is_surely_there => application.model == model,
        Some((own, other)) => !are_different_models(own, other),
        None => true,
    });
    found
}

pub(super) fn charm_of<'a>(model: &Model<'a>, block: ObjectIndex) -> Option<&'a Charm> {
    let object = &model.view[block];
    let mut charms = model.catalog.entries().flat_map(|entry| &entry.charms);
    match object.text("spec.source") {
        Some(source) => {
            let address = module_address(source);
            charms.find(|charm| {
                charm.modules.iter().any(|known| {
                    address.strip_suffix(known).is_some_and(|host| host.ends_with('/'))
                })
            })
        }
        None => charm_name(object).and_then(|name| charms.find(|charm| charm.name == name)),
    }
}

/// A module's source without its version and the spelling of its transport.
fn module_address(source: &str) -> String {
    format!(
        "/{}",
        source
            .split('?')
            .next()
            .unwrap_or_default()
            .trim_end_matches('/')
            .replace(".git//", "//")
            .replace(':', "/")
    )
}

fn charm_name(block: &Object) -> Option<&str> {
    block.at("spec.arguments.charm")[0].text("name").filter(|name| !is_unresolved(name))
}

fn model_of(block: &Object) -> Option<&str> {
    block.text("spec.arguments.model_uuid").or(block.text("spec.arguments.model"))
}

pub(crate) fn applications<'a>(model: &Model<'a>) -> Vec<Application<'a>> {
    let view = model.view;
    let application = |block: ObjectIndex| {
        let object = &view[block];
        let (name, charm) = match resource_type(object) {
            Some(APPLICATION) => {
                (object.text("spec.arguments.name").or(charm_name(object)), charm_of(model, block))
            }
            // A repeated call has no arguments of its own; its instances are the applications.
            _ if object.is(MODULE) && object.at("spec.arguments").is_object() => {
                (object.text("spec.arguments.app_name"), Some(charm_of(model, block)?))
            }
            _ => return None,
        };
        let has_known_charm = charm.is_some() || charm_name(object).is_some();
        let label = object.text("spec.label").unwrap_or_default();
        Some(Application { block, charm, name, model: model_of(object), has_known_charm, label })
    };
    view.of_kind(MODULE).chain(view.of_kind(RESOURCE)).filter_map(application).collect()
}

pub(super) fn add(model: &mut Model<'_>, applications: &[Application<'_>]) {
    let view = model.view;
    for application in applications {
        let (created, active) = (
            model.node(application.block, Step::Applied),
            model.node(application.block, Step::Running),
        );
        model.follows(active, created, Scope::INSTALL);
        if !is_certain(&view[application.block]) {
            continue;
        }
        let Some(charm) = application.charm else { continue };
        let known =
            |reason| Wait::new(Cause::own(reason), Evidence::Catalog).at(application.block, "");

        let (integrations, peers) = relations(view, application, charm, applications);
        model.wait_for(
            active,
            &integrations,
            Step::Applied,
            known(Reason::Unrelated(charm.endpoint.clone())),
        );
        if !charm.coordinates {
            continue;
        }
        for worker in peers {
            let done = model.node(application.block, Step::Ready);
            model.wait_for(
                done,
                &[worker],
                Step::Applied,
                known(Reason::LacksWorker).doubted(Some(DOES_NOT_WAIT)),
            );
        }
    }
}

/// The integrations that may give an application the relation that it needs, and the peers that surely do.
pub(crate) fn relations(
    view: &View,
    own: &Application<'_>,
    charm: &Charm,
    all: &[Application<'_>],
) -> (Vec<ObjectIndex>, Vec<ObjectIndex>) {
    let (mut integrations, mut peers) = (Vec::new(), Vec::new());
    for integration in resources_of_type(view, INTEGRATION) {
        let (object, model) = (&view[integration], model_of(&view[integration]));
        let [first, second] = object.items("spec.arguments.application") else {
            integrations.push(integration);
            continue;
        };
        for (near, far) in [(first, second), (second, first)] {
            if is_endpoint(near, &charm.endpoint) == Some(false) {
                continue;
            }
            let (nears, fars) = (candidates(all, near, model), candidates(all, far, model));
            let is_named = nears.iter().any(|application| application.block == own.block);
            let may_be_own =
                is_named || (nears.is_empty() && near.text("name").is_some_and(is_unresolved));
            let is_peer = |other: &Application<'_>| {
                other.charm.is_some_and(|found| charm.peers.contains(&found.name))
            };
            let may_be_peer = fars.is_empty()
                || fars.iter().any(|other| is_peer(other) || !other.has_known_charm);
            if !may_be_own || !may_be_peer {
                continue;
            }
            integrations.push(integration);
            if let ([_], [peer]) = (&nears[..], &fars[..]) {
                peers.extend((is_peer(peer) && is_certain(object)).then_some(peer.block));
            }
        }
    }
    peers.sort_unstable();
    peers.dedup();
    (integrations, peers)
}

/// `None` if that is unknown, or left to Juju.
fn is_endpoint(end: &Value, wanted: &str) -> Option<bool> {
    let written = end.text("endpoint")?;
    if !is_unresolved(written) {
        return Some(written == wanted);
    }
    // A charm's module has maps of its endpoints as outputs, keyed by their names.
    let (map, key) = written.strip_suffix('}')?.rsplit_once('.')?;
    [".provides", ".requires", ".endpoints"]
        .iter()
        .any(|name| map.ends_with(name))
        .then(|| wanted.ends_with(&key.replace('_', "-")))
}

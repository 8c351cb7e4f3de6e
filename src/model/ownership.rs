//! Which installer applies each object.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::json;
use waitknot_object::{Id, Json, Object, kinds};

use super::Tools;
use crate::input::Facts;

/// Gives each object its installer, and adds stand-ins for the runs that no object describes.
pub(crate) fn assign(objects: &mut Vec<Object>, facts: &Facts, tools: Tools) {
    let installers = objects
        .iter()
        .filter(|object| kinds::is_installer(object.id.kind()))
        .map(|object| object.id.clone());
    let in_view: HashSet<Arc<Id>> = installers.collect();
    let mut by_name: BTreeMap<(&str, &str), Vec<&Arc<Id>>> = BTreeMap::new();
    for id in &in_view {
        by_name.entry((&id.kind, &id.name)).or_default().push(id);
    }
    let find = |stamp: Id| {
        let loosely = || match by_name.get(&(&*stamp.kind, &*stamp.name))?[..] {
            [only] if only.namespace.is_empty() || stamp.namespace.is_empty() => Some(only),
            _ => None,
        };
        in_view.get(&stamp).or_else(loosely).cloned()
    };
    for object in objects.iter_mut().filter(|object| object.installer.is_none()) {
        // An operator's objects often inherit the labels of their owner, which is what the installer applied.
        if object.at("metadata.ownerReferences")[0].is_null() {
            object.installer = tools.stamped_installer(object).and_then(find);
        }
    }
    if facts.request.is_none() {
        generate(objects, facts, tools);
        group_loose_objects(objects, facts, tools);
    }
}

/// For the installers that hold their objects as templates, unless those are in view already.
fn generate(objects: &mut Vec<Object>, facts: &Facts, tools: Tools) {
    let owners = objects.iter().filter_map(|object| object.installer.as_ref());
    let built: HashSet<&Arc<Id>> = owners.chain(&facts.read).chain(&facts.unread).collect();
    let open = objects.iter().filter(|object| !object.stored && !built.contains(&object.id));
    let generated: Vec<Object> =
        open.filter_map(|own| Some(tools.owner(own)?.generate(own, objects))).flatten().collect();
    objects.extend(generated);
}

fn group_loose_objects(objects: &mut Vec<Object>, facts: &Facts, tools: Tools) {
    let is_loose = |object: &&mut Object| {
        object.installer.is_none()
            && matches!(kinds::role(object.id.kind()), kinds::Role::Plain | kinds::Role::Installer)
            && (facts.applier.is_some() || !object.stored)
    };
    let mut loose: Vec<&mut Object> = objects.iter_mut().filter(is_loose).collect();
    let mut runs: BTreeSet<Arc<Id>> = BTreeSet::new();
    for tool in tools.all() {
        tool.adopt(&mut loose, facts);
        runs.extend(
            loose
                .extract_if(.., |object| object.installer.is_some())
                .filter_map(|adopted| adopted.installer.clone()),
        );
    }
    objects
        .extend(runs.into_iter().map(|run| Object::stand_in(Arc::unwrap_or_clone(run), json!({}))));
}

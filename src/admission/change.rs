//! The cluster before and after a request.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use waitknot_object::{Id, Object, json, kinds};

use super::context::Context;
use super::request::{Operation, Request};
use crate::catalog::Need;
use crate::formats::chart::Chart;
use crate::input::Install;
use crate::tools::TOOLS;

#[derive(Default)]
pub(super) struct Change {
    /// One object, or a whole release.
    pub arriving: Vec<Object>,
    /// The stored versions of those, where there are any.
    pub replaced: Vec<Object>,
    pub is_delete: bool,
    /// It is a Helm release's upgrade.
    pub is_upgrade: bool,
    pub provided: Vec<Need>,
    pub charts: Vec<(Arc<Id>, Arc<Chart>)>,
}

impl Change {
    pub fn of(request: &Request) -> Self {
        // What an installer holds as templates arrives with it.
        let with_generated = |object: &Object| {
            let generated = TOOLS.owner(object).map(|tool| tool.generate(object, &[]));
            [object.clone()].into_iter().chain(generated.unwrap_or_default()).collect()
        };
        let arriving = with_generated(&request.object);
        let replaced = request.old.as_ref().map(with_generated).unwrap_or_default();
        Self {
            arriving,
            replaced,
            is_delete: request.operation == Operation::Delete,
            ..Self::default()
        }
    }

    /// A generated object that is there already keeps its status, before and after.
    pub fn meet_generated(&mut self, context: &Context<'_>) {
        let all = self.arriving.iter_mut().chain(&mut self.replaced);
        let mut generated = all.filter(|object| object.installer.is_some()).peekable();
        if generated.peek().is_none() {
            return;
        }
        let stored: HashMap<&Id, &Object> =
            context.objects().map(|object| (&*object.id, object)).collect();
        for object in generated {
            if let Some(old) = stored.get(&*object.id) {
                object.stored = true;
                json::edit(object.json_mut(), "status", Some(old.json()["status"].clone()));
            }
        }
    }

    pub fn after(&self, context: &Context<'_>) -> Install {
        let mut install = self.with(&self.arriving, context);
        install.facts.charts.clone_from(&self.charts);
        install.facts.replaced =
            self.replaced.iter().filter(|old| old.is(kinds::JOB)).cloned().collect();
        install.facts.behind_request = context.behind;
        install.facts.is_delete = self.is_delete;
        install
    }

    pub fn before(&self, context: &Context<'_>) -> Install {
        self.with(&self.replaced, context)
    }

    fn with(&self, objects: &[Object], context: &Context<'_>) -> Install {
        let ids: HashSet<Id> = self.arriving.iter().map(|object| (*object.id).clone()).collect();
        let mut install = Install::default();
        install.extend(
            context.objects().filter(|object| !ids.contains(&object.id)).chain(objects).cloned(),
        );
        install.facts.request = Some(ids);
        install.facts.listed.clone_from(&context.listed);
        install.facts.provided = [&context.found[..], &self.provided].concat();
        install
    }
}

//! The cluster before and after a request.

use std::collections::HashSet;
use std::sync::Arc;

use waitknot_object::{Id, Object, kinds};

use super::context::Context;
use super::request::{Operation, Request};
use crate::catalog::Need;
use crate::formats::chart::Chart;
use crate::input::Install;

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
        let (arriving, replaced) =
            (vec![request.object.clone()], request.old.iter().cloned().collect());
        Self {
            arriving,
            replaced,
            is_delete: request.operation == Operation::Delete,
            ..Self::default()
        }
    }

    pub fn after(&self, context: &Context<'_>) -> Install {
        let mut install = self.with(&self.arriving, context);
        install.facts.charts.clone_from(&self.charts);
        install.facts.replaced =
            self.replaced.iter().filter(|old| old.is(kinds::JOB)).cloned().collect();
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

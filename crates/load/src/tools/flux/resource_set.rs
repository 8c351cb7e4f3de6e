//! Expands a ResourceSet as the Flux Operator would.

use std::path::PathBuf;

use anyhow::Result;
use waitknot::Object;
use waitknot::tools::flux::resource_set::{Expansion, INPUT_PROVIDER, expand};
use waitknot_object::kinds::RESOURCE_SET;
use waitknot_object::{Id, Json};

use super::kustomization::add_common_metadata;
use crate::repository::Repository;
use crate::repository::build::Build;
use crate::repository::builder::{Builder, Profile, Use};
use crate::repository::cluster::Cluster;
use crate::repository::sources::Sources;
use crate::tools;

pub struct ResourceSet;

/// The installers that it makes of its own inputs, each with its builder.
fn installers(set: &Object) -> impl Iterator<Item = (&'static dyn Builder, Object)> {
    let made = expand(set, [].iter()).objects.into_iter().filter(|one| !one.is(RESOURCE_SET));
    made.filter_map(|one| Some((tools::builder(&one)?, one)))
}

impl Builder for ResourceSet {
    fn profile(&self) -> Profile {
        Profile { kind: RESOURCE_SET, leads: true, needs_entry: true, applies: true }
    }

    fn unseen_inputs(&self, cluster: &Cluster<'_>, set: &Object) -> usize {
        let id = |name| Id::new(INPUT_PROVIDER, set.namespace(), name);
        let names = set.items("spec.inputsFrom").iter().map(|provider| provider.text("name"));
        names.filter(|name| name.is_none_or(|name| cluster.find(&id(name)).is_none())).count()
    }

    fn build(&self, cluster: &Cluster<'_>, set: &Object) -> Result<Build> {
        let providers: Vec<&Object> = cluster.of_kind(INPUT_PROVIDER).collect();
        let Expansion { mut objects, gaps } = expand(set, providers.iter().copied());
        add_common_metadata(set, &mut objects);
        let mut build = Build { objects, gaps, ..Build::default() };
        build.outcomes.read.extend(build.is_complete().then(|| set.clone()));
        Ok(build)
    }

    fn targets(&self, repository: &Repository, set: &Object) -> Vec<PathBuf> {
        installers(set).flat_map(|(builder, made)| builder.targets(repository, &made)).collect()
    }

    fn uses(&self, sources: &Sources, set: &Object) -> Vec<Use> {
        installers(set).flat_map(|(builder, made)| builder.uses(sources, &made)).collect()
    }

    fn has_remote_chart(&self, _: &Object) -> bool {
        false
    }

    fn chart_names<'o>(&self, _: &'o Object) -> Vec<&'o str> {
        Vec::new()
    }

    fn decryption_key(&self, _: &Object) -> Option<Id> {
        None
    }
}

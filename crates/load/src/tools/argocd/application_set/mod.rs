//! The Applications that an ApplicationSet generates from lists, repositories and clusters.

mod filling;
mod generators;

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;
use waitknot::{Gap, GapKind, Object};
use waitknot_object::kinds::{APPLICATION, APPLICATION_SET, SECRET};
use waitknot_object::{Id, Json};

use super::Application;
use crate::repository::Repository;
use crate::repository::build::Build;
use crate::repository::builder::{Builder, Profile, Use};
use crate::repository::cluster::Cluster;
use crate::repository::edits::{merge, slot};
use crate::repository::sources::Sources;
use filling::{Filler, IS_PARTIAL};
use generators::Generators;

/// The fields of a generated Application that findings point at.
const LOCATED: [&str; 5] = ["metadata", "spec", "spec.source", "spec.sources", "spec.syncPolicy"];

pub struct ApplicationSet;

impl Builder for ApplicationSet {
    /// No sync waits for what it generates.
    fn profile(&self) -> Profile {
        Profile { kind: APPLICATION_SET, leads: true, needs_entry: false, applies: false }
    }

    /// Any Application may bring the Secret of a cluster.
    fn unseen_inputs(&self, _: &Cluster<'_>, set: &Object) -> usize {
        usize::from(set.at("spec.generators").to_string().contains("\"clusters\":"))
    }

    fn build(&self, cluster: &Cluster<'_>, set: &Object) -> Result<Build> {
        let is_cluster =
            |secret: &&Object| secret.label("argocd.argoproj.io/secret-type") == Some("cluster");
        let clusters: Vec<&Object> = cluster.of_kind(SECRET).filter(is_cluster).collect();
        Ok(expand(cluster.repository, set, &clusters))
    }

    fn targets(&self, repository: &Repository, set: &Object) -> Vec<PathBuf> {
        expand(repository, set, &[])
            .objects
            .iter()
            .flat_map(|made| Application.targets(repository, made))
            .collect()
    }

    fn uses(&self, _: &Sources, set: &Object) -> Vec<Use> {
        super::git_uses(set)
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

/// Each Git generator, with each folder that it looks in.
pub fn git_uses(set: &Object) -> Vec<(&Value, Option<&str>)> {
    let mut generators: Vec<&Value> = set.items("spec.generators").iter().collect();
    let mut next = 0;
    while let Some(&generator) = generators.get(next) {
        generators.extend(
            generator.items("matrix.generators").iter().chain(generator.items("merge.generators")),
        );
        next += 1;
    }
    let mut uses = Vec::new();
    for git in generators.into_iter().map(|generator| &generator["git"]) {
        let folders = git
            .items("directories")
            .iter()
            .filter(|rule| rule["exclude"] != true)
            .map(|rule| rule.text("path"));
        let of_files =
            git.items("files").iter().map(|rule| Some(rule.text("path")?.rsplit_once('/')?.0));
        uses.extend(folders.chain(of_files).map(|path| (git, path)));
    }
    uses
}

fn expand(repository: &Repository, set: &Object, clusters: &[&Object]) -> Build {
    let (mut build, filler) = (Build::default(), &Filler::of(set));
    let generators = Generators { repository, set, clusters, filler };
    for generator in set.items("spec.generators") {
        let mut template = set.at("spec.template").clone();
        let own_templates =
            generator.as_object().into_iter().flatten().map(|(_, options)| &options["template"]);
        own_templates.filter(|own| own.is_object()).for_each(|own| merge(&mut template, own));
        let made = generators.parameters(generator).and_then(|all| {
            all.iter()
                .map(|parameters| patched(set, filler, &template, parameters))
                .collect::<Result<Vec<_>, _>>()
        });
        match made {
            Ok(all) => {
                build.objects.extend(all.into_iter().filter_map(|json| application(set, json)))
            }
            Err(cause) => build
                .gaps
                .push(Gap::new(GapKind::Unsupported, format!("{set} was not expanded: {cause}"))),
        }
    }
    build
}

fn patched(
    set: &Object,
    filler: &Filler,
    template: &Value,
    parameters: &Value,
) -> Result<Value, String> {
    let mut json = filler.fill(template, parameters);
    if let Some(patch) = set.text("spec.templatePatch") {
        let text = filler.render(patch, parameters, parameters[IS_PARTIAL] == true);
        let parts = text.and_then(|text| waitknot::read_values(&text, "").ok());
        let parts = parts.ok_or("its templatePatch cannot be evaluated")?;
        parts.iter().filter(|part| part.is_object()).for_each(|part| merge(&mut json, part));
    }
    Ok(json)
}

fn application(set: &Object, mut json: Value) -> Option<Object> {
    *slot(&mut json, ["apiVersion"]) = set.at("apiVersion").clone();
    *slot(&mut json, ["kind"]) = APPLICATION.1.into();
    *slot(&mut json, ["metadata", "namespace"]) = set.namespace().into();
    let line = |field: &str| set.locate(&format!("spec.template.{field}")).line;
    let lines = [""].into_iter().chain(LOCATED).filter_map(|field| Some((field, line(field)?)));
    Some(Object::new(json)?.written_in(&set.locate("").file.unwrap_or_default(), lines))
}

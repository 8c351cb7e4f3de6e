//! Finds an object of any kind that the cluster serves, by the words that kubectl takes.

use kube::Client;
use waitknot::Object;
use waitknot_object::kinds::Detail;

use crate::api::{self, Failure, Resource};
use crate::kinds::Kind;
use crate::reader::concurrently;

/// An object, as a user names it.
#[derive(Clone, Copy)]
pub struct Named<'n> {
    /// A kind, a plural or a short name, in lower case.
    pub kind: &'n str,
    /// How its group starts.
    pub group: Option<&'n str>,
    /// `None` is any.
    pub namespace: Option<&'n str>,
    /// Its name.
    pub name: &'n str,
}

/// What a cluster says of a [`Named`] object.
pub enum Lookup {
    /// One for each namespace that has it.
    Found(Vec<Object>),
    /// The kind could be read, and there is no such object.
    Absent,
    /// The cluster has no such kind.
    NotServed,
    /// It may be there. This says why that is not known.
    Unknown(String),
}

pub(crate) async fn find(client: &Client, named: Named<'_>) -> Result<Lookup, Failure> {
    let mut versions = api::api_versions(client).await?;
    versions
        .retain(|version| named.group.is_none_or(|group| api::split(version).0.starts_with(group)));
    let answers =
        concurrently(versions.iter().map(|version| api::resources(client, version))).await?;
    let is_it = |resource: &&Resource| {
        resource.names.kind.eq_ignore_ascii_case(named.kind)
            || resource.names.plural == named.kind
            || resource.short_names.iter().any(|short| short == named.kind)
    };
    // As for kubectl, the first group to have it wins.
    let Some(resource) = answers.iter().flatten().flatten().find(is_it) else {
        let undiscovered = versions
            .iter()
            .zip(&answers)
            .find_map(|(version, answer)| Some((version, answer.as_ref().err()?)));
        return Ok(undiscovered.map_or(Lookup::NotServed, |(version, failure)| {
            Lookup::Unknown(format!("no group that answers has that kind, and {version} could not be discovered: {failure}"))
        }));
    };
    let detail = Kind::new(&resource.names.group, &resource.names.kind).detail();
    match objects(client, resource, named, detail).await {
        Ok(found) if found.is_empty() => Ok(Lookup::Absent),
        Ok(found) => Ok(Lookup::Found(found)),
        Err(Failure::NotFound) => Ok(Lookup::Absent),
        Err(failure @ Failure::Disconnected(_)) => Err(failure),
        Err(failure) => {
            Ok(Lookup::Unknown(format!("reading {} failed: {failure}", resource.names.plural)))
        }
    }
}

async fn objects(
    client: &Client,
    resource: &Resource,
    named: Named<'_>,
    detail: Detail,
) -> Result<Vec<Object>, Failure> {
    let (mut found, selector) =
        (Vec::new(), format!("metadata.name={}", api::path_segment(named.name)?));
    let listed = resource
        .list(client, named.namespace, Some(&selector), detail, |json| {
            found.extend(Object::new(json))
        })
        .await;
    if listed != Err(Failure::Forbidden) {
        return listed.map(|()| found);
    }
    let namespace = named.namespace.unwrap_or(client.default_namespace());
    match resource.get(client, Some(namespace), named.name, detail).await {
        Ok(json) => Ok(Vec::from_iter(Object::new(json))),
        // It may be in a namespace that this user cannot see.
        Err(Failure::NotFound) if resource.is_namespaced && named.namespace.is_none() => {
            Err(Failure::Forbidden)
        }
        Err(failure) => Err(failure),
    }
}

//! One pass over a cluster, into an install. Only a lost connection is an error; all else that fails is a gap.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use futures::{StreamExt, stream};
use kube::Client;
use waitknot::tools::helm::{is_pending, is_record};
use waitknot::{Gap, GapKind, Install, Object, Settings};

use super::api::{self, Failure, Resource};
use super::helm;
use super::kinds::{self, Kind};
use waitknot_object::kinds::{CONFIG_MAP, Detail, row};

const CONCURRENT_REQUESTS: usize = 8;

struct Reader<'a> {
    client: &'a Client,
    /// What is read of a kind that may not be listed across the cluster.
    namespace: &'a str,
    served: BTreeMap<Kind, Resource>,
    /// Those of which every object was listed.
    listed: BTreeSet<Kind>,
    objects: Vec<Object>,
    install: Install,
}

enum Listing {
    Everywhere(Vec<Object>),
    OneNamespace(Vec<Object>),
}

pub async fn read(
    client: &Client,
    namespace: &str,
    helm_releases: bool,
    settings: &Settings,
) -> Result<Install, Failure> {
    let (served, listed, objects, install) = Default::default();
    let mut reader = Reader { client, namespace, served, listed, objects, install };
    reader.discover(kinds::wanted(settings)).await?;
    reader.list_all().await?;
    reader.get_configurations().await?;

    let (records, objects): (Vec<_>, Vec<_>) = reader.objects.drain(..).partition(is_record);
    reader.install.extend(objects.into_iter().chain(helm::telling(&records)));
    // A record holds the release's values, so by default only one that may be hanging is read.
    let (wanted, others): (Vec<_>, Vec<_>) =
        helm::latest(&records).into_iter().partition(|record| helm_releases || is_pending(record));
    reader.get_helm_records(&wanted).await?;
    if !others.is_empty() {
        let gap = "the Secrets of finished Helm releases were not read, so their hooks and templates are unknown; --helm-releases reads them";
        reader.install.add_gap(Gap::new(GapKind::NotInInput, gap));
    }
    reader.install.set_time(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
    Ok(reader.install)
}

impl Reader<'_> {
    /// Asks only the groups that are wanted, since an unrelated aggregated API is often what is down.
    async fn discover(&mut self, wanted: BTreeSet<Kind>) -> Result<(), Failure> {
        let mut api_versions = api::api_versions(self.client).await?;
        api_versions.retain(|api_version| {
            wanted.iter().any(|kind| kind.group == api::split(api_version).0)
        });
        let answers =
            concurrently(api_versions.iter().map(|version| api::resources(self.client, version)))
                .await?;

        let mut failures = BTreeMap::new();
        for (api_version, answer) in api_versions.iter().zip(answers) {
            match answer {
                Ok(resources) => {
                    for resource in resources {
                        let kind = Kind::new(&resource.names.group, &resource.names.kind);
                        if wanted.contains(&kind) {
                            self.served.entry(kind).or_insert(resource);
                        }
                    }
                }
                Err(failure) => drop(failures.insert(api::split(api_version).0, failure)),
            }
        }
        let mut absent = BTreeSet::new();
        for kind in wanted.iter().filter(|kind| !self.served.contains_key(kind)) {
            match failures.get(&*kind.group) {
                Some(failure) => unreadable(
                    &mut self.install,
                    kind,
                    failure,
                    &format!("could not be discovered: {failure}"),
                ),
                None => drop(absent.insert(&*kind.name)),
            }
        }
        if !absent.is_empty() {
            self.install.add_gap(Gap::new(
                GapKind::NotInInput,
                format!("the cluster does not serve {}", Vec::from_iter(absent).join(", ")),
            ));
        }
        Ok(())
    }

    async fn list_all(&mut self) -> Result<(), Failure> {
        let listings =
            concurrently(self.served.iter().map(|(kind, resource)| self.list(kind, resource)))
                .await?;
        if listings.iter().all(Result::is_err) {
            let cause = format!(
                "this user can list nothing, across the cluster or in namespace {}",
                self.namespace
            );
            return Err(Failure::Refused(cause));
        }
        for (kind, listing) in self.served.keys().zip(listings) {
            match listing {
                Ok(Listing::Everywhere(objects)) => {
                    self.listed.insert(kind.clone());
                    self.install.set_listed(&kind.group, &kind.name);
                    self.objects.extend(objects);
                }
                Ok(Listing::OneNamespace(objects)) => {
                    let why = format!(
                        "could be listed only in namespace {}: forbidden elsewhere",
                        self.namespace
                    );
                    unreadable(&mut self.install, kind, &Failure::Forbidden, &why);
                    self.objects.extend(objects);
                }
                Err(failure) => unreadable(
                    &mut self.install,
                    kind,
                    &failure,
                    &format!("could not be listed: {failure}"),
                ),
            }
        }
        Ok(())
    }

    async fn list(&self, kind: &Kind, resource: &Resource) -> Result<Listing, Failure> {
        let within = async |namespace| {
            let mut objects = Vec::new();
            let receive = |mut json| {
                if kind.is_telling(&json) {
                    kind.trim(&mut json);
                    objects.extend(Object::new(json));
                }
            };
            resource
                .list(self.client, namespace, kind.field_selector(), kind.detail(), receive)
                .await
                .map(|()| objects)
        };
        match within(None).await {
            Err(Failure::Forbidden) if resource.is_namespaced => {
                within(Some(self.namespace)).await.map(Listing::OneNamespace)
            }
            listed => listed.map(Listing::Everywhere),
        }
    }

    async fn get_configurations(&mut self) -> Result<(), Failure> {
        let Some(resource) = self.served.get(&Kind::new("", "ConfigMap")) else { return Ok(()) };
        let is_config_map = |object: &Object| object.is(CONFIG_MAP);
        let usual = row(CONFIG_MAP).map(|row| row.configurations).unwrap_or_default();
        let mut places: BTreeSet<_> =
            usual.iter().map(|&(namespace, name)| (namespace.to_owned(), name)).collect();
        // A tool runs in whichever namespace it was given.
        for &(_, name) in usual.iter().filter(|(namespace, _)| *namespace != "kube-system") {
            let found =
                self.objects.iter().filter(|object| is_config_map(object) && object.name() == name);
            places.extend(found.map(|object| (object.namespace().to_owned(), name)));
        }
        // Asking for one that is not there could only add a refusal.
        if self.listed.contains(&Kind::new("", "ConfigMap")) {
            let maps = || self.objects.iter().filter(|object| is_config_map(object));
            places.retain(|(namespace, name)| {
                maps().any(|map| map.namespace() == namespace && map.name() == *name)
            });
        }

        let gets = places.iter().map(|(namespace, name)| {
            resource.get(self.client, Some(namespace), name, Detail::Full)
        });
        for ((namespace, name), answer) in places.iter().zip(concurrently(gets).await?) {
            match answer {
                Ok(json) => {
                    let is_same =
                        |object: &Object| object.namespace() == namespace && object.name() == *name;
                    self.objects.retain(|object| !(is_config_map(object) && is_same(object)));
                    self.objects.extend(Object::new(json));
                }
                Err(Failure::NotFound) => {}
                Err(why) => self.install.add_gap(Gap::new(
                    kind_of(&why),
                    format!("ConfigMap {namespace}/{name} could not be read: {why}"),
                )),
            }
        }
        Ok(())
    }

    async fn get_helm_records(&mut self, records: &[&Object]) -> Result<(), Failure> {
        let Some(resource) = self.served.get(&Kind::new("", "Secret")) else { return Ok(()) };
        for batch in records.chunks(CONCURRENT_REQUESTS) {
            let gets = batch.iter().map(|record| {
                resource.get(self.client, Some(record.namespace()), record.name(), Detail::Full)
            });
            for (record, answer) in batch.iter().zip(concurrently(gets).await?) {
                let kind = answer.as_ref().err().map_or(GapKind::Invalid, kind_of);
                let added = answer.map_err(|failure| failure.to_string()).and_then(|json| {
                    let secret = Object::new(json).ok_or("it is malformed")?;
                    Ok(self.install.add_helm_record(&secret)?)
                });
                if let Err(why) = added {
                    self.install
                        .add_gap(Gap::new(kind, format!("{record} could not be read: {why}")));
                }
            }
        }
        Ok(())
    }
}

fn unreadable(install: &mut Install, kind: &Kind, failure: &Failure, why: &str) {
    install.set_unreadable(&kind.group, &kind.name);
    install.add_gap(Gap::new(kind_of(failure), format!("{} objects {why}", kind.name)));
}

fn kind_of(failure: &Failure) -> GapKind {
    match failure {
        Failure::Forbidden => GapKind::Forbidden,
        // It was deleted while the scan ran.
        Failure::NotFound => GapKind::NotInInput,
        _ => GapKind::Unreadable,
    }
}

/// The answers in order, unless the connection is lost: half a cluster must not pass for a healthy one.
pub(crate) async fn concurrently<T>(
    requests: impl Iterator<Item = impl Future<Output = Result<T, Failure>>>,
) -> Result<Vec<Result<T, Failure>>, Failure> {
    let mut pending = stream::iter(requests).buffered(CONCURRENT_REQUESTS);
    let mut answers = Vec::new();
    while let Some(answer) = pending.next().await {
        match answer {
            Err(failure @ Failure::Disconnected(_)) => return Err(failure),
            answer => answers.push(answer),
        }
    }
    Ok(answers)
}

//! Keeps one kind's masked objects current.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::StreamExt;
use futures::future::try_join_all;
use kube::core::DynamicObject;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use waitknot::admission::Query;
use waitknot_host::{FieldMask, StoreError};

use super::{Metrics, log};
use waitknot_cluster::api::{self, Detail, Failure, Resource};

/// Each watch is renewed this often, which is how a connection that died in silence is noticed.
const WATCH_SECONDS: u32 = 30;
/// Doubles with each failure in a row. A kind that is not served is looked for at this pace throughout.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(16);
/// If the cache is behind on more objects than this, one list is cheaper than a request for each.
const MOST_SINGLE_LISTS: usize = 8;

/// An object's namespace and name.
type Key = (Option<String>, String);
pub type Items = BTreeMap<Key, Item>;
/// A kind's objects at one moment.
pub type Listing = Result<Arc<Items>, StoreError>;

#[derive(Clone, PartialEq, Eq)]
pub struct Item {
    resource_version: Option<String>,
    masked: Arc<str>,
}

enum State {
    Starting,
    Synced(Arc<Items>),
    /// What was held is dropped: a stale object could deny the repair of a knot that is gone.
    Failed(StoreError),
}

pub struct Watch {
    pub query: Query,
    mask: FieldMask,
    state: Mutex<State>,
    /// The last answer to `current`, and when it was asked for. Reviews that wait together share one.
    confirmed: tokio::sync::Mutex<Option<(Instant, Listing)>>,
}

impl Watch {
    pub fn new(query: Query) -> Self {
        let mask = FieldMask::new(&query.field_masks);
        Self { query, mask, state: Mutex::new(State::Starting), confirmed: None.into() }
    }

    /// Whether the first attempt to list has ended, well or not.
    pub fn has_settled(&self) -> bool {
        !matches!(*self.state(), State::Starting)
    }

    /// What the watch has brought so far.
    pub fn listing(&self) -> Listing {
        match &*self.state() {
            State::Synced(items) => Ok(items.clone()),
            State::Starting => Err(StoreError::Other("the first list has not finished".into())),
            State::Failed(error) => Err(error.clone()),
        }
    }

    pub fn to_json(&self, items: &Items, namespace: Option<&str>) -> Vec<u8> {
        let first = (namespace.map(str::to_owned), String::new());
        let within = items
            .range(first.clone()..)
            .take_while(|(key, _)| namespace.is_none() || key.0 == first.0);
        let items = within.map(|(_, item)| &*item.masked).collect::<Vec<_>>().join(",");
        let (api_version, kind) =
            (json!(self.query.api_version), json!(format!("{}List", self.query.kind)));
        format!(r#"{{"apiVersion":{api_version},"kind":{kind},"metadata":{{}},"items":[{items}]}}"#)
            .into()
    }

    /// The objects as the API server had them at some time after `since`.
    pub async fn current(&self, client: &Client, since: Instant) -> Listing {
        let mut confirmed = self.confirmed.lock().await;
        if let Some((asked, listing)) = &*confirmed
            && *asked > since
        {
            return listing.clone();
        }
        let asked = Instant::now();
        let listing = match discover(client, &self.query).await {
            Ok(resource) => {
                self.catch_up(client, &resource).await.map(Arc::new).map_err(store_error)
            }
            Err(error) => Err(error),
        };
        *confirmed = Some((asked, listing.clone()));
        listing
    }

    /// Lists the metadata, and reads only the objects of which the cache has another version.
    async fn catch_up(&self, client: &Client, resource: &Resource) -> Result<Items, Failure> {
        let mut versions = Vec::new();
        let note =
            |object: Value| versions.push((key(&object), metadata(&object, "resourceVersion")));
        resource.list(client, None, None, Detail::Metadata, note).await?;

        let cached = self.listing().unwrap_or_default();
        let (mut items, mut behind) = (Items::new(), Vec::new());
        for (key, version) in versions {
            match cached.get(&key) {
                Some(item) if version.is_some() && item.resource_version == version => {
                    items.insert(key, item.clone());
                }
                _ => behind.push(key),
            }
        }
        if behind.len() > MOST_SINGLE_LISTS {
            items.clear();
            resource
                .list(client, None, None, Detail::Full, |object| self.insert(&mut items, &object))
                .await?;
        } else {
            let lists = behind
                .iter()
                .map(|(namespace, name)| resource.list_one(client, namespace.as_deref(), name));
            for object in try_join_all(lists).await?.into_iter().flatten() {
                self.insert(&mut items, &object);
            }
        }
        Ok(items)
    }

    /// Runs for ever. After any failure it starts again from discovery, as a CRD may have come or gone.
    pub async fn run(&self, client: &Client, metrics: &Metrics) {
        let mut pause = SHORTEST_PAUSE;
        loop {
            let started = Instant::now();
            let error = match discover(client, &self.query).await {
                Ok(resource) => self.follow(client, &resource, metrics).await,
                Err(error) => error,
            };
            if is_unserved(&error) || started.elapsed() > LONGEST_PAUSE {
                pause = SHORTEST_PAUSE;
            }
            self.fail(error, metrics);
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// Lists, then applies changes until something fails.
    async fn follow(&self, client: &Client, resource: &Resource, metrics: &Metrics) -> StoreError {
        let api = Api::<DynamicObject>::all_with(client.clone(), &resource.names);
        let config = watcher::Config::default()
            .timeout(WATCH_SECONDS)
            .page_size(resource.page_size(Detail::Full));
        let mut events = pin!(watcher::watcher(api, config));
        let mut listed = Items::new();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => listed.clear(),
                Ok(Event::InitApply(object)) => self.insert(&mut listed, &json!(object)),
                Ok(Event::InitDone) => {
                    log("info", &format!("watching {}: {} now", self.query.resource, listed.len()));
                    *self.state() = State::Synced(Arc::new(std::mem::take(&mut listed)));
                    self.change(metrics, |_| {});
                }
                Ok(Event::Apply(object)) => {
                    let object = json!(object);
                    let item = self.item(&object);
                    self.change(metrics, |items| drop(items.insert(key(&object), item)));
                }
                Ok(Event::Delete(object)) => {
                    let key = key(&json!(object));
                    self.change(metrics, |items| drop(items.remove(&key)));
                }
                Err(error) => return store_error(watch_failure(error)),
            }
        }
        StoreError::Other("the watch ended".into())
    }

    fn insert(&self, items: &mut Items, object: &Value) {
        items.insert(key(object), self.item(object));
    }

    fn item(&self, object: &Value) -> Item {
        let mut masked = self.mask.apply(object);
        api::drop_bookkeeping(&mut masked);
        Item {
            resource_version: metadata(object, "resourceVersion"),
            masked: masked.to_string().into(),
        }
    }

    fn change(&self, metrics: &Metrics, edit: impl FnOnce(&mut Items)) {
        if let State::Synced(items) = &mut *self.state() {
            edit(Arc::make_mut(items));
            metrics.set_cache(&self.query.kind, true, items.len());
        }
    }

    fn fail(&self, error: StoreError, metrics: &Metrics) {
        let earlier = std::mem::replace(&mut *self.state(), State::Failed(error.clone()));
        metrics.set_cache(&self.query.kind, is_unserved(&error), 0);
        if matches!(earlier, State::Failed(earlier) if earlier == error) {
            return;
        }
        let Query { resource, api_version, .. } = &self.query;
        match error {
            StoreError::Forbidden => {
                log("warning", &format!("cannot watch {resource}: RBAC must allow list and watch"))
            }
            StoreError::Other(cause) => {
                log("warning", &format!("cannot watch {resource}: {cause}"))
            }
            _ => log("info", &format!("the cluster does not serve {resource} in {api_version}")),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub async fn discover(client: &Client, query: &Query) -> Result<Resource, StoreError> {
    match api::resources(client, &query.api_version).await {
        Ok(served) => served
            .into_iter()
            .find(|found| found.names.kind == query.kind)
            .ok_or(StoreError::KindUnserved),
        Err(Failure::NotFound) => Err(StoreError::GroupUnserved),
        Err(failure) => Err(store_error(failure)),
    }
}

pub fn store_error(failure: Failure) -> StoreError {
    match failure {
        Failure::Forbidden => StoreError::Forbidden,
        other => StoreError::Other(other.to_string()),
    }
}

fn watch_failure(error: watcher::Error) -> Failure {
    match error {
        watcher::Error::InitialListFailed(error)
        | watcher::Error::WatchStartFailed(error)
        | watcher::Error::WatchFailed(error) => error.into(),
        watcher::Error::WatchError(status) => kube::Error::Api(status).into(),
        watcher::Error::NoResourceVersion => Failure::Refused(error.to_string()),
    }
}

pub fn is_unserved(error: &StoreError) -> bool {
    matches!(error, StoreError::GroupUnserved | StoreError::KindUnserved)
}

fn key(object: &Value) -> Key {
    (metadata(object, "namespace"), metadata(object, "name").unwrap_or_default())
}

fn metadata(object: &Value, field: &str) -> Option<String> {
    object["metadata"][field].as_str().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn services() -> Watch {
        let queries = waitknot::admission::queries(&waitknot::Settings::default());
        Watch::new(queries.into_iter().find(|query| query.kind == "Service").unwrap())
    }

    #[test]
    fn only_masked_fields_are_kept() {
        let annotations =
            json!({"kept": "yes", "kubectl.kubernetes.io/last-applied-configuration": "dropped"});
        let service = json!({
            "metadata": {"name": "web", "annotations": annotations, "managedFields": [{"manager": "dropped"}]},
            "spec": {"selector": {"app": "web"}, "sessionAffinity": "dropped"},
        });
        let masked = services().item(&service).masked;
        assert!(
            masked.contains(r#""app":"web""#) && masked.contains(r#""kept":"yes""#),
            "{masked}"
        );
        assert!(!masked.contains("dropped"), "{masked}");
    }

    #[test]
    fn a_list_fails_before_the_first_sync_and_after_a_failure() {
        let watch = services();
        assert!(watch.listing().is_err() && !watch.has_settled());
        *watch.state() = State::Synced(Arc::default());
        assert!(watch.listing().is_ok());
        watch.fail(StoreError::Forbidden, &Metrics::default());
        assert_eq!(watch.listing().err(), Some(StoreError::Forbidden));
    }
}

//! Keeps one kind's masked objects current.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::StreamExt;
use kube::core::DynamicObject;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client};
use serde_json::json;
use tokio::time::{Instant, sleep};
use waitknot::admission::Query;
use waitknot_host::{FieldMask, StoreError};

use super::{Metrics, log};
use waitknot_cluster::api::{self, Failure, Resource};

/// Each watch is renewed this often, which is how a connection that died in silence is noticed.
pub const WATCH_SECONDS: u32 = 30;
/// Doubles with each failure in a row. A kind that is not served is looked for at this pace throughout.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(16);

/// Masked and serialized, by namespace and name.
type Items = BTreeMap<(Option<String>, Option<String>), String>;

enum State {
    Starting,
    Synced(Items),
    /// What was held is dropped: a stale object could deny the repair of a knot that is gone.
    Failed(StoreError),
}

pub struct Watch {
    pub query: Query,
    mask: FieldMask,
    state: Mutex<State>,
}

impl Watch {
    pub fn new(query: Query) -> Self {
        Self { mask: FieldMask::new(&query.field_masks), query, state: Mutex::new(State::Starting) }
    }

    /// Whether the first attempt to list has ended, well or not.
    pub fn has_settled(&self) -> bool {
        !matches!(*self.state(), State::Starting)
    }

    /// Never waits for the API server.
    pub fn list(&self) -> Result<Vec<u8>, StoreError> {
        let items = match &*self.state() {
            State::Synced(items) => items.values().map(String::as_str).collect::<Vec<_>>().join(","),
            State::Starting => return Err(StoreError::Other("the first list has not finished".into())),
            State::Failed(error) => return Err(error.clone()),
        };
        let (api_version, kind) = (json!(self.query.api_version), json!(format!("{}List", self.query.kind)));
        Ok(format!(r#"{{"apiVersion":{api_version},"kind":{kind},"metadata":{{}},"items":[{items}]}}"#).into())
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
        let config = watcher::Config::default().timeout(WATCH_SECONDS).page_size(resource.page_size());
        let mut events = pin!(watcher::watcher(api, config));
        let mut listed = Items::new();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => listed.clear(),
                Ok(Event::InitApply(object)) => drop(listed.insert(key(&object), self.masked(&object))),
                Ok(Event::InitDone) => {
                    log("info", &format!("watching {}: {} now", self.query.resource, listed.len()));
                    *self.state() = State::Synced(std::mem::take(&mut listed));
                    self.change(metrics, |_| {});
                }
                Ok(Event::Apply(object)) => {
                    let masked = self.masked(&object);
                    self.change(metrics, |items| drop(items.insert(key(&object), masked)));
                }
                Ok(Event::Delete(object)) => self.change(metrics, |items| drop(items.remove(&key(&object)))),
                Err(error) => return store_error(watch_failure(error)),
            }
        }
        StoreError::Other("the watch ended".into())
    }

    fn masked(&self, object: &DynamicObject) -> String {
        let mut masked = self.mask.apply(&serde_json::to_value(object).unwrap_or_default());
        api::drop_bookkeeping(&mut masked);
        masked.to_string()
    }

    fn change(&self, metrics: &Metrics, edit: impl FnOnce(&mut Items)) {
        if let State::Synced(items) = &mut *self.state() {
            edit(items);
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
            StoreError::Other(cause) => log("warning", &format!("cannot watch {resource}: {cause}")),
            _ => log("info", &format!("the cluster does not serve {resource} in {api_version}")),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub async fn discover(client: &Client, query: &Query) -> Result<Resource, StoreError> {
    match api::resources(client, &query.api_version).await {
        Ok(served) => served.into_iter().find(|found| found.names.kind == query.kind).ok_or(StoreError::KindUnserved),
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

fn is_unserved(error: &StoreError) -> bool {
    matches!(error, StoreError::GroupUnserved | StoreError::KindUnserved)
}

fn key(object: &DynamicObject) -> (Option<String>, Option<String>) {
    (object.metadata.namespace.clone(), object.metadata.name.clone())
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
        let annotations = json!({"kept": "yes", "kubectl.kubernetes.io/last-applied-configuration": "dropped"});
        let service = json!({
            "metadata": {"name": "web", "annotations": annotations, "managedFields": [{"manager": "dropped"}]},
            "spec": {"selector": {"app": "web"}, "sessionAffinity": "dropped"},
        });
        let masked = services().masked(&serde_json::from_value(service).unwrap());
        assert!(masked.contains(r#""app":"web""#) && masked.contains(r#""kept":"yes""#), "{masked}");
        assert!(!masked.contains("dropped"), "{masked}");
    }

    #[test]
    fn a_list_fails_before_the_first_sync_and_after_a_failure() {
        let watch = services();
        assert!(watch.list().is_err() && !watch.has_settled());
        *watch.state() = State::Synced(Items::new());
        assert!(watch.list().is_ok());
        watch.fail(StoreError::Forbidden, &Metrics::default());
        assert_eq!(watch.list(), Err(StoreError::Forbidden));
    }
}

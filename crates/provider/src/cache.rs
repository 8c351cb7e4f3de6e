//! The cluster as the module sees it: lists from watches, gets from the API server.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use kube::Client;
use tokio::runtime::Handle;
use tokio::time::Instant;
use waitknot::admission::Query;
use waitknot_host::{FieldMask, GetQuery, ListQuery, StoreError};

use super::Metrics;
use super::watch::{self, Listing, Watch};
use waitknot_cluster::api::{Detail, Failure, Resource};

/// The module's deadline cannot interrupt a host call.
const GET_TIMEOUT: Duration = Duration::from_secs(1);

/// Answers the module's host calls.
pub struct Cache {
    client: Client,
    runtime: Handle,
    watches: Vec<Arc<Watch>>,
    /// Each with what discovery said of it. These kinds are built in, so that never changes.
    gets: Vec<(Query, OnceLock<Resource>)>,
}

impl Cache {
    /// Starts a watch for each list among the queries.
    pub fn start(client: Client, queries: Vec<Query>, metrics: &Arc<Metrics>) -> Self {
        let (lists, gets): (Vec<_>, Vec<_>) =
            queries.into_iter().partition(|query| query.verb == "list");
        let watches: Vec<_> = lists.into_iter().map(|query| Arc::new(Watch::new(query))).collect();
        for watch in &watches {
            let (watch, client, metrics) = (watch.clone(), client.clone(), metrics.clone());
            tokio::spawn(async move { watch.run(&client, &metrics).await });
        }
        let gets = gets.into_iter().map(|query| (query, OnceLock::new())).collect();
        Self { client, runtime: Handle::current(), watches, gets }
    }

    pub(crate) fn has_settled(&self) -> bool {
        self.watches.iter().all(|watch| watch.has_settled())
    }

    async fn fetch(&self, asked: &GetQuery) -> Result<Option<Vec<u8>>, StoreError> {
        let is_asked =
            |query: &Query| query.api_version == asked.api_version && query.kind == asked.kind;
        let (query, discovered) =
            self.gets.iter().find(|(query, _)| is_asked(query)).ok_or_else(unknown_query)?;
        let resource = match discovered.get() {
            Some(resource) => resource,
            None => {
                let resource = watch::discover(&self.client, query).await?;
                discovered.get_or_init(|| resource)
            }
        };
        // So a Secret's data never leaves the API server.
        let detail =
            if query.field_masks == ["metadata"] { Detail::Metadata } else { Detail::Full };
        match resource.get(&self.client, asked.namespace.as_deref(), &asked.name, detail).await {
            Ok(object) => {
                Ok(Some(FieldMask::new(&query.field_masks).apply(&object).to_string().into()))
            }
            Err(Failure::NotFound) => Ok(None),
            Err(failure) => Err(watch::store_error(failure)),
        }
    }

    /// The watch that answers this list, with its number.
    pub(crate) fn watch(&self, asked: &ListQuery) -> Result<(usize, &Watch), StoreError> {
        let everywhere = ListQuery { namespace: None, ..asked.clone() };
        let mut watches = self.watches.iter().map(Arc::as_ref).enumerate();
        watches.find(|(_, watch)| as_list(&watch.query) == everywhere).ok_or_else(unknown_query)
    }

    /// A watch's objects, as the API server had them at some time after `since`.
    pub(crate) async fn current(&self, watch: usize, since: Instant) -> Listing {
        self.watches[watch].current(&self.client, since).await
    }

    /// Blocks, so it must be called off the runtime's threads.
    pub(crate) fn get(&self, asked: &GetQuery) -> Result<Option<Vec<u8>>, StoreError> {
        let answer = self
            .runtime
            .block_on(async { tokio::time::timeout(GET_TIMEOUT, self.fetch(asked)).await });
        answer.unwrap_or_else(|_| Err(watch::store_error(Failure::TimedOut)))
    }
}

fn as_list(query: &Query) -> ListQuery {
    ListQuery {
        api_version: query.api_version.clone(),
        kind: query.kind.clone(),
        field_masks: Some(BTreeSet::from_iter(query.field_masks.clone())),
        ..ListQuery::default()
    }
}

/// Answering with other fields than were asked for could turn a healthy object into a knot.
fn unknown_query() -> StoreError {
    static WARNED: OnceLock<()> = OnceLock::new();
    let cause = "the module reads what this program does not cache; use both from one release";
    WARNED.get_or_init(|| super::log("warning", cause));
    StoreError::Other(cause.into())
}

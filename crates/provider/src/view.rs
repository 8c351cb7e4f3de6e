//! The cluster as one review sees it.
//!
//! A watch can fall behind, or lose its connection in silence, and nothing shows it. So the lists
//! that a denial rests on are compared with the API server's before the denial is sent.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::future::try_join_all;
use tokio::time::Instant;
use waitknot_host::{Access, GetQuery, ListQuery, Store, StoreError};

use super::Cache;
use super::watch::{Listing, is_unserved};

pub struct View {
    cache: Arc<Cache>,
    /// By the number of the watch.
    lists: Mutex<BTreeMap<usize, List>>,
}

struct List {
    listing: Listing,
    is_confirmed: bool,
}

impl View {
    pub fn new(cache: Arc<Cache>) -> Self {
        Self { cache, lists: Mutex::default() }
    }

    /// Replaces each list that came from the cache by one that the API server gave after `since`.
    /// Returns whether they were all the same.
    pub async fn confirm(&self, since: Instant) -> Result<bool, StoreError> {
        // A kind that is not served counts as empty. On any other failure the module relies on nothing.
        let is_relied_on = |list: &List| list.listing.as_ref().err().is_none_or(is_unserved);
        let unconfirmed: Vec<usize> = self
            .lists()
            .iter()
            .filter(|(_, list)| !list.is_confirmed && is_relied_on(list))
            .map(|(&i, _)| i)
            .collect();
        let current = try_join_all(unconfirmed.iter().map(|&watch| async move {
            match self.cache.current(watch, since).await {
                Err(error) if !is_unserved(&error) => Err(error),
                listing => Ok(listing),
            }
        }));
        let mut are_same = true;
        for (&watch, listing) in unconfirmed.iter().zip(current.await?) {
            let cached =
                self.lists().insert(watch, List { listing: listing.clone(), is_confirmed: true });
            are_same &= cached.is_some_and(|cached| cached.listing == listing);
        }
        Ok(are_same)
    }

    fn lists(&self) -> MutexGuard<'_, BTreeMap<usize, List>> {
        self.lists.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for View {
    /// Never waits for the API server.
    fn list(&self, asked: &ListQuery) -> Result<Vec<u8>, StoreError> {
        let (number, watch) = self.cache.watch(asked)?;
        let from_cache = || List { listing: watch.listing(), is_confirmed: false };
        let items = self.lists().entry(number).or_insert_with(from_cache).listing.clone()?;
        Ok(watch.to_json(&items, asked.namespace.as_deref()))
    }

    fn get(&self, asked: &GetQuery) -> Result<Option<Vec<u8>>, StoreError> {
        self.cache.get(asked)
    }

    /// The module asks only to avoid a list that hangs. Here a forbidden list fails at once, and says why.
    fn can_i(&self, _: &Access) -> Result<bool, StoreError> {
        Ok(true)
    }
}

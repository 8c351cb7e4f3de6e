//! What `/metrics` shows.

use std::time::Duration;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Label = [(&'static str, String); 1];

/// Counts of reviews and refusals, and the state of the cache.
pub struct Metrics {
    registry: Registry,
    reviews: Family<Label, Counter>,
    review_seconds: Histogram,
    refusals: Family<Label, Counter>,
    cache_synced: Family<Label, Gauge>,
    cache_objects: Family<Label, Gauge>,
}

impl Default for Metrics {
    fn default() -> Self {
        let (reviews, refusals) = (Family::default(), Family::default());
        let (cache_synced, cache_objects) = (Family::default(), Family::default());
        let review_seconds = Histogram::new(exponential_buckets(0.001, 2.0, 13));
        let mut registry = Registry::with_prefix("waitknot");
        registry.register("reviews", "Reviews, by outcome", reviews.clone());
        registry.register(
            "review_duration_seconds",
            "Time to answer a review",
            review_seconds.clone(),
        );
        registry.register(
            "refused_requests",
            "Connections and requests that were refused",
            refusals.clone(),
        );
        registry.register(
            "cache_synced",
            "Whether the cache is current for a kind",
            cache_synced.clone(),
        );
        registry.register("cache_objects", "Objects in the cache", cache_objects.clone());
        Self { registry, reviews, review_seconds, refusals, cache_synced, cache_objects }
    }
}

impl Metrics {
    pub(crate) fn count_review(&self, outcome: &str, duration: Duration) {
        self.reviews.get_or_create(&[("outcome", outcome.into())]).inc();
        self.review_seconds.observe(duration.as_secs_f64());
    }

    /// Returns how many there have been for this reason.
    pub(crate) fn count_refusal(&self, reason: &str) -> u64 {
        self.refusals.get_or_create(&[("reason", reason.into())]).inc() + 1
    }

    pub(crate) fn set_cache(&self, kind: &str, is_synced: bool, objects: usize) {
        let label = [("kind", kind.into())];
        self.cache_objects.get_or_create(&label).set(objects.try_into().unwrap_or(i64::MAX));
        self.cache_synced.get_or_create(&label).set(is_synced.into());
    }

    /// In the OpenMetrics text format.
    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = encode(&mut text, &self.registry);
        text
    }
}

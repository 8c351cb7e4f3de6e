//! Runs the module on one review. Whatever goes wrong, the review is allowed, with a warning.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};
use waitknot_host::{Callbacks, Error, Grants, Policy, Response};

use super::verdict::Verdict;
use super::view::View;
use super::{Cache, Metrics, log};

/// With the cap on each instance, this bounds the provider's memory.
const MOST_INSTANCES: usize = 4;
/// An audit blocks nothing and sends every object, so its reviews share a confirmation for this long.
const AUDIT_MAX_AGE: Duration = Duration::from_secs(10);

/// Whether replies name the cluster's objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Names {
    /// Replies are the module's own.
    Shown,
    /// Replies name only rules.
    Withheld,
}

/// The module, with its settings and a queue of reviews.
pub struct Judge {
    policy: Policy,
    settings: String,
    cache: Arc<Cache>,
    names: Names,
    instances: Arc<Semaphore>,
    pace: Pace,
    metrics: Arc<Metrics>,
}

/// How long the slower of the recent runs and confirmations took, in microseconds.
///
/// In a queue that is longer than the deadline, the review at the head is always about to run out of time. If each were
/// started all the same, none would finish.
#[derive(Default)]
struct Pace(AtomicU64);

/// Why there is no verdict to rely on.
enum Lapse {
    Unreadable,
    Late,
    Trapped,
    /// This denial rests on lists that may be stale.
    Unconfirmed(Response),
}

impl Judge {
    /// `settings` is JSON.
    pub fn new(
        policy: Policy,
        settings: String,
        cache: Arc<Cache>,
        names: Names,
        metrics: Arc<Metrics>,
    ) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let instances = Arc::new(Semaphore::new(cores.clamp(2, MOST_INSTANCES)));
        Self { policy, settings, cache, names, instances, pace: Pace::default(), metrics }
    }

    /// Answers by the deadline, time in the queue included.
    pub(crate) async fn judge(self: &Arc<Self>, review: &str, deadline: Instant) -> Verdict {
        let started = Instant::now();
        let (outcome, verdict) = match self.decide(review, started, deadline).await {
            Ok(response) => {
                let verdict = Verdict::from(response);
                (verdict.outcome(), verdict)
            }
            Err(lapse) => {
                let (outcome, why) = lapse.describe();
                let warning = format!("allowed without a check, because {why}");
                log("warning", &warning);
                let verdict = Verdict::unchecked(&warning);
                match lapse {
                    Lapse::Unconfirmed(denial) => {
                        (outcome, verdict.with_findings_of(denial.into()))
                    }
                    _ => (outcome, verdict),
                }
            }
        };
        self.metrics.count_review(outcome, started.elapsed());
        match self.names {
            Names::Shown => verdict,
            Names::Withheld => verdict.without_names(),
        }
    }

    /// A denial stands only on lists that the API server gave after the review arrived.
    async fn decide(
        self: &Arc<Self>,
        review: &str,
        arrived: Instant,
        deadline: Instant,
    ) -> Result<Response, Lapse> {
        // One JSON value, and so it cannot close the envelope and bring settings of its own.
        serde_json::from_str::<IgnoredAny>(review).map_err(|_| Lapse::Unreadable)?;
        let view = Arc::new(View::new(self.cache.clone()));
        // Each round confirms at least one more kind, and a kind is confirmed only once.
        loop {
            let response = timeout_at(deadline, self.run(review, &view, deadline))
                .await
                .unwrap_or(Err(Lapse::Late))?;
            if response.accepted {
                return Ok(response);
            }
            let max_age = if is_audit(review) { AUDIT_MAX_AGE } else { Duration::ZERO };
            let (since, asked) = (arrived.checked_sub(max_age).unwrap_or(arrived), Instant::now());
            let confirmation = timeout_at(deadline, view.confirm(since)).await;
            self.pace.note(asked.elapsed());
            match confirmation {
                Ok(Ok(true)) => return Ok(response),
                Ok(Ok(false)) => {}
                Ok(Err(_)) | Err(_) => return Err(Lapse::Unconfirmed(response)),
            }
        }
    }

    async fn run(
        self: &Arc<Self>,
        review: &str,
        view: &Arc<View>,
        deadline: Instant,
    ) -> Result<Response, Lapse> {
        let queued = timeout_at(
            self.pace.latest_start(Instant::now(), deadline),
            self.instances.clone().acquire_owned(),
        );
        let instance = queued
            .await
            .ok()
            .and_then(Result::ok)
            .filter(|_| Instant::now() < deadline)
            .ok_or(Lapse::Late)?;
        let payload = [r#"{"settings":"#, &self.settings, r#","request":"#, review, "}"].concat();
        // The view answers the cache's queries and no others, which is narrower than any grant.
        let callbacks = Callbacks::new(view.clone(), Grants::Everything);
        let judge = self.clone();
        let answer = tokio::task::spawn_blocking(move || {
            // Held until the module really ends, which may be after the caller has stopped waiting.
            let (_instance, started) = (instance, Instant::now());
            let response = judge.policy.try_validate(payload.as_bytes(), &callbacks);
            judge.pace.note(started.elapsed());
            response
        });
        match answer.await {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(Error::Deadline)) => Err(Lapse::Late),
            _ => Err(Lapse::Trapped),
        }
    }
}

/// Gatekeeper's audit sends an empty operation.
fn is_audit(review: &str) -> bool {
    #[derive(Deserialize)]
    struct Review<'a> {
        operation: &'a str,
    }
    serde_json::from_str::<Review>(review).is_ok_and(|review| review.operation.is_empty())
}

impl Pace {
    fn note(&self, run: Duration) {
        let earlier = self.0.load(Ordering::Relaxed);
        self.0.store(
            u64::try_from(run.as_micros()).unwrap_or(u64::MAX).max(earlier - earlier / 16),
            Ordering::Relaxed,
        );
    }

    /// Leaves time for a slow run and its confirmation, but a very slow one must not shut the queue.
    fn latest_start(&self, now: Instant, deadline: Instant) -> Instant {
        let needed = Duration::from_micros(self.0.load(Ordering::Relaxed)) * 2;
        deadline - needed.min(deadline.saturating_duration_since(now) / 2)
    }
}

impl Lapse {
    /// Its label in the metrics, and its words. An error's own text could quote the review.
    fn describe(&self) -> (&'static str, &'static str) {
        match self {
            Self::Unreadable => ("unreadable", "the review is not JSON"),
            Self::Late => ("timeout", "the policy ran out of time"),
            Self::Trapped => ("trap", "the policy failed or ran out of memory"),
            Self::Unconfirmed(_) => {
                ("unconfirmed", "the API server did not confirm that the cache is current")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_review_leaves_the_queue_while_a_run_could_still_finish() {
        let (pace, now) = (Pace::default(), Instant::now());
        let longest_wait =
            || (pace.latest_start(now, now + Duration::from_secs(2)) - now).as_millis();
        assert_eq!(longest_wait(), 2_000);
        pace.note(Duration::from_millis(100));
        assert_eq!(longest_wait(), 1_800);
        pace.note(Duration::from_secs(30));
        assert_eq!(longest_wait(), 1_000);
        (0..200).for_each(|_| pace.note(Duration::from_millis(10)));
        assert_eq!(longest_wait(), 1_980);
    }
}

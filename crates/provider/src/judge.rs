//! Runs the module on one review. Whatever goes wrong, the review is allowed, with a warning.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::Serialize;
use serde::de::IgnoredAny;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};
use waitknot_host::{Callbacks, Error, Policy, Response};

use super::{Metrics, log};

/// With the cap on each instance, this bounds the provider's memory.
const MOST_INSTANCES: usize = 4;

/// The value that the shim receives for a key.
#[derive(Serialize)]
pub struct Verdict {
    allowed: bool,
    message: Option<String>,
    warnings: Vec<String>,
}

/// The module, with its settings and a queue of reviews.
pub struct Judge {
    policy: Policy,
    settings: String,
    callbacks: Callbacks,
    instances: Arc<Semaphore>,
    pace: Pace,
    metrics: Arc<Metrics>,
}

/// How long the slower of the recent runs took, in microseconds.
///
/// In a queue that is longer than the deadline, the review at the head is always about to run out of time. If each were
/// started all the same, none would finish.
#[derive(Default)]
struct Pace(AtomicU64);

/// Why the module gave no verdict.
#[derive(Clone, Copy)]
enum Lapse {
    Unreadable,
    Late,
    Trapped,
}

impl Judge {
    /// `settings` is JSON.
    pub fn new(policy: Policy, settings: String, callbacks: Callbacks, metrics: Arc<Metrics>) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let instances = Arc::new(Semaphore::new(cores.clamp(2, MOST_INSTANCES)));
        Self { policy, settings, callbacks, instances, pace: Pace::default(), metrics }
    }

    /// Answers by the deadline, time in the queue included.
    pub(crate) async fn judge(self: &Arc<Self>, review: &str, deadline: Instant) -> Verdict {
        let started = Instant::now();
        let answer = timeout_at(deadline, self.run(review, deadline)).await.unwrap_or(Err(Lapse::Late));
        let (outcome, verdict) = match answer {
            Ok(Response { accepted, message, mut warnings, .. }) => {
                // The module repeats a denial for Kubewarden's monitor mode. Gatekeeper would show it twice.
                warnings.retain(|warning| !message.as_ref().is_some_and(|message| message.contains(warning)));
                let outcome = match (accepted, warnings.is_empty()) {
                    (false, _) => "denied",
                    (true, false) => "warned",
                    (true, true) => "allowed",
                };
                (outcome, Verdict { allowed: accepted, message, warnings })
            }
            Err(lapse) => {
                let (outcome, why) = lapse.describe();
                let warning = format!("allowed without a check, because {why}");
                log("warning", &warning);
                (outcome, Verdict { allowed: true, message: None, warnings: vec![format!("waitknot: {warning}")] })
            }
        };
        self.metrics.count_review(outcome, started.elapsed());
        verdict
    }

    async fn run(self: &Arc<Self>, review: &str, deadline: Instant) -> Result<Response, Lapse> {
        // One JSON value, and so it cannot close the envelope and bring settings of its own.
        serde_json::from_str::<IgnoredAny>(review).map_err(|_| Lapse::Unreadable)?;
        let queued =
            timeout_at(self.pace.latest_start(Instant::now(), deadline), self.instances.clone().acquire_owned());
        let instance =
            queued.await.ok().and_then(Result::ok).filter(|_| Instant::now() < deadline).ok_or(Lapse::Late)?;
        let payload = format!(r#"{{"settings":{},"request":{review}}}"#, self.settings);
        let judge = self.clone();
        let answer = tokio::task::spawn_blocking(move || {
            // Held until the module really ends, which may be after the caller has stopped waiting.
            let (_instance, started) = (instance, Instant::now());
            let response = judge.policy.try_validate(payload.as_bytes(), &judge.callbacks);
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

impl Pace {
    fn note(&self, run: Duration) {
        let earlier = self.0.load(Ordering::Relaxed);
        self.0.store(u64::try_from(run.as_micros()).unwrap_or(u64::MAX).max(earlier - earlier / 16), Ordering::Relaxed);
    }

    /// Leaves time for two slow runs, but one very slow run must not shut the queue.
    fn latest_start(&self, now: Instant, deadline: Instant) -> Instant {
        let needed = Duration::from_micros(self.0.load(Ordering::Relaxed)) * 2;
        deadline - needed.min(deadline.saturating_duration_since(now) / 2)
    }
}

impl Lapse {
    /// Its label in the metrics, and its words. An error's own text could quote the review.
    fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::Unreadable => ("unreadable", "the review is not JSON"),
            Self::Late => ("timeout", "the policy ran out of time"),
            Self::Trapped => ("trap", "the policy failed or ran out of memory"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_review_leaves_the_queue_while_a_run_could_still_finish() {
        let (pace, now) = (Pace::default(), Instant::now());
        let longest_wait = || (pace.latest_start(now, now + Duration::from_secs(2)) - now).as_millis();
        assert_eq!(longest_wait(), 2_000);
        pace.note(Duration::from_millis(100));
        assert_eq!(longest_wait(), 1_800);
        pace.note(Duration::from_secs(30));
        assert_eq!(longest_wait(), 1_000);
        (0..200).for_each(|_| pace.note(Duration::from_millis(10)));
        assert_eq!(longest_wait(), 1_980);
    }
}

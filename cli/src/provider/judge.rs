//! Runs the module on one review. Whatever goes wrong, the review is allowed, with a warning.

use std::num::NonZero;
use std::sync::Arc;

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

pub struct Judge {
    policy: Policy,
    settings: String,
    callbacks: Callbacks,
    instances: Arc<Semaphore>,
    metrics: Arc<Metrics>,
}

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
        Self { policy, settings, callbacks, instances, metrics }
    }

    /// Answers by the deadline, time in the queue included.
    pub async fn judge(self: &Arc<Self>, review: &str, deadline: Instant) -> Verdict {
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
        let instance = self.instances.clone().acquire_owned().await.map_err(|_| Lapse::Late)?;
        if Instant::now() >= deadline {
            return Err(Lapse::Late);
        }
        let payload = format!(r#"{{"settings":{},"request":{review}}}"#, self.settings);
        let judge = self.clone();
        let answer = tokio::task::spawn_blocking(move || {
            // Held until the module really ends, which may be after the caller has stopped waiting.
            let _instance = instance;
            judge.policy.try_validate(payload.as_bytes(), &judge.callbacks)
        });
        match answer.await {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(Error::Deadline)) => Err(Lapse::Late),
            _ => Err(Lapse::Trapped),
        }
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

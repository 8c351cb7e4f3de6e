//! What a live object's status shows to be wrong.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::Value;
use waitknot_object::Json;

/// Seconds since 1970.
pub(crate) type Time = u64;

/// Installs pass through failures, such as a Secret that is about to arrive. One that lasts longer is reported.
const GRACE: Duration = Duration::from_secs(30);
/// How long Helm waits by default. What shows no failure may be slow until then.
pub(crate) const USUAL_DEADLINE: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Failure {
    pub state: Trouble,
    /// The controller's word for it, such as `CrashLoopBackOff`.
    pub reason: String,
    /// The controller's own words, with secrets taken out before they reach a finding.
    pub message: Option<String>,
    pub since: Option<Time>,
    /// Until it has lasted this long, the object is only slow.
    pub patience: Duration,
    /// Says it better than "<object> is failing".
    pub headline: Option<String>,
    pub remedy: Option<Remedy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trouble {
    /// Its controller has given up.
    Stalled,
    /// Its controller keeps trying, and says why that fails.
    Failing,
    /// It is not ready, and nothing says why.
    Unready,
    /// It has been deleted, and is still there.
    Terminating,
    Suspended,
}

/// What to do in the cluster about a failure.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Remedy {
    pub description: String,
    /// The program and its arguments.
    pub command: Vec<String>,
}

impl Failure {
    pub fn new(state: Trouble, reason: impl Into<String>) -> Self {
        let patience = match state {
            Trouble::Stalled | Trouble::Suspended => Duration::ZERO,
            Trouble::Failing => GRACE,
            Trouble::Unready | Trouble::Terminating => USUAL_DEADLINE,
        };
        Self {
            state,
            reason: reason.into(),
            message: None,
            since: None,
            patience,
            headline: None,
            remedy: None,
        }
    }

    /// From a condition, an Event or a container's state.
    pub fn reported(state: Trouble, report: &Value) -> Self {
        let since = ["lastTransitionTime", "firstTimestamp", "eventTime"]
            .iter()
            .find_map(|key| time(&report[key]));
        let reason = report.text("reason").or(report.text("type")).unwrap_or("no reason given");
        Self { since, ..Self::new(state, reason) }.saying(report.text("message"))
    }

    pub fn saying(self, message: Option<&str>) -> Self {
        Self { message: message.map(str::to_owned), ..self }
    }

    /// It began no later than this.
    pub fn since(self, timestamp: &Value) -> Self {
        Self { since: self.since.into_iter().chain(time(timestamp)).min(), ..self }
    }

    pub fn remedied(self, description: impl Into<String>, command: &[&str]) -> Self {
        let command = command.iter().map(|&word| word.to_owned()).collect();
        Self { remedy: Some(Remedy { description: description.into(), command }), ..self }
    }
}

pub(crate) fn time(timestamp: &Value) -> Option<Time> {
    Some(
        humantime::parse_rfc3339(timestamp.as_str()?)
            .ok()?
            .duration_since(UNIX_EPOCH)
            .ok()?
            .as_secs(),
    )
}

/// A duration as Go writes it.
pub(crate) fn duration(text: &Value) -> Option<Duration> {
    humantime::parse_duration(text.as_str()?).ok()
}

/// In its two largest units, as kubectl shows ages.
pub fn spoken(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let parts = [
        (seconds / 86_400, "d"),
        (seconds / 3_600 % 24, "h"),
        (seconds / 60 % 60, "m"),
        (seconds % 60, "s"),
    ];
    let shown =
        parts.iter().skip_while(|(count, _)| *count == 0).take(2).filter(|(count, _)| *count > 0);
    let shown: String = shown.map(|(count, unit)| format!("{count}{unit}")).collect();
    if shown.is_empty() { "0s".to_owned() } else { shown }
}

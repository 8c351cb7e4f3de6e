//! What time it is for the objects, and so how long a failure has lasted.

use std::time::Duration;

use waitknot_object::Json;

use crate::model::failure::{Time, time};
use crate::model::{Failure, Trouble, View};

const CONDITION_TIMES: [&str; 3] = ["lastHeartbeatTime", "lastTransitionTime", "lastUpdateTime"];

pub(crate) struct Clock {
    now: Option<Time>,
    /// A dump does not say when it was made. Its newest time is the earliest that it can have been.
    pub is_exact: bool,
}

impl Clock {
    pub fn of(view: &View) -> Self {
        let stored = view.all().map(|object| &view[object]).filter(|object| object.stored);
        let times = stored.flat_map(|object| {
            let conditions = object.items("status.conditions").iter();
            let own = ["metadata.creationTimestamp", "lastTimestamp", "status.reconciledAt"]
                .map(|field| object.at(field));
            conditions.flat_map(|condition| CONDITION_TIMES.map(|key| &condition[key])).chain(own)
        });
        Self {
            now: view.facts.now.or_else(|| times.filter_map(time).max()),
            is_exact: view.facts.now.is_some(),
        }
    }

    pub fn age(&self, failure: &Failure) -> Option<Duration> {
        Some(Duration::from_secs(self.now?.saturating_sub(failure.since?)))
    }

    /// Whether it may only be slow. A dump cannot show that of a failure that a controller reports.
    pub fn is_young(&self, failure: &Failure) -> bool {
        (self.is_exact || failure.state != Trouble::Failing)
            && self.age(failure).is_some_and(|age| age < failure.patience)
    }

    /// Such as ` for 5m`, or nothing.
    pub fn for_how_long(&self, failure: &Failure) -> String {
        match self.age(failure).map(crate::model::failure::spoken) {
            Some(age) if self.is_exact => format!(" for {age}"),
            Some(age) if age != "0s" => format!(" for at least {age}"),
            _ => String::new(),
        }
    }
}

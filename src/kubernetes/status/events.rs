//! Warning Events, by the object that they are about.

use std::collections::HashMap;

use waitknot_object::{Json, Object, kinds};

use crate::model::failure::time;
use crate::model::{Failure, Model, ObjectIndex, Trouble, View};

/// By kind, namespace and name, the newest first.
struct Events(HashMap<[String; 3], Vec<ObjectIndex>>);

impl Events {
    fn of(view: &View) -> Self {
        let mut warnings: Vec<ObjectIndex> =
            view.of_kind(kinds::EVENT).filter(|&at| view[at].at("type") == "Warning").collect();
        let last_seen = |event: &Object| {
            ["series.lastObservedTime", "lastTimestamp", "eventTime"]
                .iter()
                .find_map(|field| time(event.at(field)))
        };
        warnings.sort_by_key(|&event| std::cmp::Reverse(last_seen(&view[event])));
        let mut about: HashMap<_, Vec<_>> = HashMap::new();
        for event in warnings {
            let field = |key: &str| {
                view[event].at("involvedObject").text(key).unwrap_or_default().to_owned()
            };
            about.entry(["kind", "namespace", "name"].map(field)).or_default().push(event);
        }
        Self(about)
    }
}

/// The newest warning with one of these reasons, dated from the first one like it. With no reasons, any will do.
pub(super) fn latest(model: &Model<'_>, object: &Object, reasons: &[&str]) -> Option<Failure> {
    let events = model.remember(|| Events::of(model.view));
    let about =
        events.0.get(&[object.kind(), object.namespace(), object.name()].map(str::to_owned))?;
    // An earlier object of the same name leaves its Events behind.
    let is_its_own = |event: &&Object| {
        event
            .text("involvedObject.uid")
            .zip(object.text("metadata.uid"))
            .is_none_or(|(named, own)| named == own)
    };
    let is_wanted = |event: &&Object| {
        reasons.is_empty() || reasons.iter().any(|reason| event.at("reason") == reason)
    };
    let mut found =
        about.iter().map(|&event| &model.view[event]).filter(is_its_own).filter(is_wanted);
    let newest = found.next()?;
    let alike = found.filter(|event| event.at("reason") == newest.at("reason"));
    Some(alike.fold(Failure::reported(Trouble::Failing, newest.json()), |all, event| {
        all.since(event.at("firstTimestamp"))
    }))
}

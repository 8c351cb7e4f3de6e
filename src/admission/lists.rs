//! The long lists, kept as the host sent them. An object is parsed only once it is found to be related to the request.

use std::cell::OnceCell;

use serde_json::Value;
use waitknot_object::{Id, Object};
use waitknot_skim::{Key, Kind, Software, Summary};

use super::queries::Query;
use crate::catalog::Catalog;

/// The text that summaries point into: one reply for each kind.
pub(super) struct Replies(Vec<OnceCell<(Query, Vec<u8>)>>);

impl Default for Replies {
    fn default() -> Self {
        Self(Kind::all().map(|_| OnceCell::new()).collect())
    }
}

impl Replies {
    fn of(&self, kind: Kind) -> Option<&OnceCell<(Query, Vec<u8>)>> {
        self.0.get(kind.position()?)
    }
}

pub(super) struct Lists<'t> {
    replies: &'t Replies,
    pub summaries: Vec<Summary<'t>>,
    parsed: Vec<OnceCell<Option<Box<Object>>>>,
}

impl<'t> Lists<'t> {
    pub fn new(replies: &'t Replies) -> Self {
        Self { replies, summaries: Vec::new(), parsed: Vec::new() }
    }

    /// `None` if the reply is no list of objects.
    pub fn add(&mut self, kind: Kind, query: &Query, reply: Vec<u8>) -> Option<()> {
        let (_, reply) = self.replies.of(kind)?.get_or_init(|| (query.clone(), reply));
        let mut summaries = Summary::of_list(kind, reply)?;
        if self.summaries.is_empty() {
            self.summaries = summaries;
        } else {
            self.summaries.append(&mut summaries);
        }
        self.parsed.resize_with(self.summaries.len(), OnceCell::new);
        Some(())
    }

    /// The object of a summary. `None` if it is not JSON after all.
    pub fn object(&self, position: usize) -> Option<&Object> {
        let parse = || {
            let summary = &self.summaries[position];
            let (query, _) = self.replies.of(summary.key.kind)?.get()?;
            stored(summary.json, query).map(Box::new)
        };
        self.parsed[position].get_or_init(parse).as_deref()
    }

    pub fn objects(&self, wanted: impl Fn(&Summary<'t>) -> bool) -> impl Iterator<Item = &Object> {
        (0..self.summaries.len())
            .filter(move |&position| wanted(&self.summaries[position]))
            .filter_map(|at| self.object(at))
    }

    pub fn find(&self, id: &Id) -> Option<&Object> {
        let key = key_of(id)?;
        self.objects(|summary| summary.key == key).next()
    }
}

/// `None` for a kind that is not summarised.
pub(super) fn key_of(id: &Id) -> Option<Key<'_>> {
    Some(Key {
        kind: Kind::of(id.kind())?,
        namespace: id.namespace.as_bytes(),
        name: id.name.as_bytes(),
    })
}

/// What the host sent, as an object of the kind that was asked for.
pub(super) fn stored(json: &[u8], query: &Query) -> Option<Object> {
    let mut json: Value = serde_json::from_slice(json).ok()?;
    let fields = json.as_object_mut()?;
    fields.insert("apiVersion".into(), query.api_version.as_str().into());
    fields.insert("kind".into(), query.kind.as_str().into());
    let mut object = Object::new(json)?;
    object.stored = true;
    Some(object)
}

pub(super) fn software_of<'c>(catalog: &Catalog<'c>) -> Software<'c> {
    let (mut charts, mut images) = (Vec::new(), Vec::new());
    for entry in catalog.entries() {
        charts.extend(entry.charts.iter().map(String::as_str));
        entry
            .components
            .iter()
            .for_each(|component| images.extend(component.images.iter().map(String::as_str)));
    }
    charts.extend(catalog.learned_with_waits());
    Software::new(&charts, &images)
}

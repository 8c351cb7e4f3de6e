//! The long lists, kept as the host sent them. An object is parsed only once it is found to be related to the request.

use std::cell::{Cell, OnceCell};

use serde_json::Value;
use waitknot_object::{Id, Object};
use waitknot_skim::{Key, Kind, Software, Summary};

use super::namespaces::{BY_NAMESPACE, MOST_NAMESPACES};
use super::queries::Query;
use crate::catalog::Catalog;

/// The text that summaries point into.
pub(super) struct Replies {
    texts: Vec<OnceCell<Vec<u8>>>,
    used: Cell<usize>,
}

impl Default for Replies {
    fn default() -> Self {
        let most = Kind::all().count() + BY_NAMESPACE.len() * MOST_NAMESPACES;
        Self { texts: vec![OnceCell::new(); most], used: Cell::new(0) }
    }
}

impl Replies {
    fn keep(&self, reply: Vec<u8>) -> Option<&[u8]> {
        let free = self.texts.get(self.used.replace(self.used.get() + 1))?;
        Some(free.get_or_init(|| reply))
    }
}

pub(super) struct Lists<'t> {
    replies: &'t Replies,
    queries: Vec<(Kind, Query)>,
    pub summaries: Vec<Summary<'t>>,
    parsed: Vec<OnceCell<Option<Box<Object>>>>,
}

impl<'t> Lists<'t> {
    pub fn new(replies: &'t Replies) -> Self {
        Self { replies, queries: Vec::new(), summaries: Vec::new(), parsed: Vec::new() }
    }

    /// `None` if the reply is no list of objects.
    pub fn add(&mut self, kind: Kind, query: &Query, reply: Vec<u8>) -> Option<()> {
        let mut summaries = Summary::of_list(kind, self.replies.keep(reply)?)?;
        if self.query(kind).is_none() {
            self.queries.push((kind, query.clone()));
        }
        if self.summaries.is_empty() {
            self.summaries = summaries;
        } else {
            self.summaries.append(&mut summaries);
        }
        self.parsed.resize_with(self.summaries.len(), OnceCell::new);
        Some(())
    }

    fn query(&self, kind: Kind) -> Option<&Query> {
        self.queries.iter().find(|(own, _)| *own == kind).map(|(_, query)| query)
    }

    /// The object of a summary. `None` if it is not JSON after all.
    pub fn object(&self, position: usize) -> Option<&Object> {
        let parse = || {
            let summary = &self.summaries[position];
            stored(summary.json, self.query(summary.key.kind)?).map(Box::new)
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

//! The big lists, kept as the host sent them. An object is parsed only when it is taken down.

use std::cell::OnceCell;

use serde_json::Value;
use waitknot_object::{Id, Object, kinds};
use waitknot_skim::{Card, Key, Kind, Software};

use super::queries::Query;
use crate::catalog::Catalog;

/// The text that cards point into: one reply for each kind.
pub(super) type Replies = [OnceCell<(Query, Vec<u8>)>; Kind::WITH_CARDS];

pub(super) struct Shelf<'t> {
    replies: &'t Replies,
    pub cards: Vec<Card<'t>>,
    parsed: Vec<OnceCell<Option<Box<Object>>>>,
}

impl<'t> Shelf<'t> {
    pub fn new(replies: &'t Replies) -> Self {
        Self { replies, cards: Vec::new(), parsed: Vec::new() }
    }

    /// `None` if the reply is no list of objects.
    pub fn add(&mut self, kind: Kind, query: &Query, reply: Vec<u8>) -> Option<()> {
        let (_, reply) = self.replies.get(kind as usize)?.get_or_init(|| (query.clone(), reply));
        let mut cards = Card::of_list(kind, reply)?;
        if self.cards.is_empty() {
            self.cards = cards;
        } else {
            self.cards.append(&mut cards);
        }
        self.parsed.resize_with(self.cards.len(), OnceCell::new);
        Some(())
    }

    /// The object of a card. `None` if it is not JSON after all.
    pub fn object(&self, position: usize) -> Option<&Object> {
        let parse = || {
            let card = &self.cards[position];
            let (query, _) = self.replies.get(card.key.kind as usize)?.get()?;
            stored(card.json, query).map(Box::new)
        };
        self.parsed[position].get_or_init(parse).as_deref()
    }

    pub fn objects(&self, wanted: impl Fn(&Card<'t>) -> bool) -> impl Iterator<Item = &Object> {
        (0..self.cards.len()).filter(move |&position| wanted(&self.cards[position])).filter_map(|at| self.object(at))
    }

    pub fn find(&self, id: &Id) -> Option<&Object> {
        let key = key_of(id)?;
        self.objects(|card| card.key == key).next()
    }
}

/// `None` for a kind that the shelf does not take.
pub(super) fn shelved((group, kind): kinds::Kind<'_>) -> Option<Kind> {
    Kind::named(kind.as_bytes()).filter(|_| kinds::is_built_in(group) || group.ends_with(".toolkit.fluxcd.io"))
}

pub(super) fn key_of(id: &Id) -> Option<Key<'_>> {
    Some(Key { kind: shelved(id.kind())?, namespace: id.namespace.as_bytes(), name: id.name.as_bytes() })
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
        entry.components.iter().for_each(|component| images.extend(component.images.iter().map(String::as_str)));
    }
    Software::new(&charts, &images)
}

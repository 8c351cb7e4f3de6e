//! The big lists, kept as the host sent them. An object is parsed only when it is taken down.

use std::cell::OnceCell;
use std::collections::HashSet;

use serde_json::Value;

use super::card::{self, Card, Key, Note};
use super::queries::Query;
use super::skim::Skimmer;
use crate::catalog::{Catalog, split_image};
use crate::object::kinds::{self, Kind};
use crate::object::{Id, Object};

/// The text that cards point into: one reply for each kind.
pub(super) type Replies = [OnceCell<(Query, Vec<u8>)>; card::KINDS.len()];

pub(super) struct Shelf<'t> {
    replies: &'t Replies,
    pub cards: Vec<Card<'t>>,
    parsed: Vec<OnceCell<Option<Object>>>,
}

impl<'t> Shelf<'t> {
    pub fn new(replies: &'t Replies) -> Self {
        Self { replies, cards: Vec::new(), parsed: Vec::new() }
    }

    pub fn takes(kind: Kind<'_>) -> bool {
        card::KINDS.contains(&kind)
    }

    /// `None` if the reply is no list of objects.
    pub fn add(&mut self, query: &Query, reply: Vec<u8>) -> Option<()> {
        let place = card::KINDS.iter().position(|&kind| kind == query.kind())?;
        let (query, reply) = self.replies[place].get_or_init(|| (query.clone(), reply));
        let known = self.cards.len();
        if list_items(reply, |json| Card::read(&query.kind, json).map(|card| self.cards.push(card))).is_none() {
            self.cards.truncate(known);
            return None;
        }
        self.parsed.resize(self.cards.len(), OnceCell::new());
        Some(())
    }

    /// The object of a card. `None` if it is not JSON after all.
    pub fn object(&self, position: usize) -> Option<&Object> {
        let parse = || {
            let card = &self.cards[position];
            let (query, _) = self.replies.iter().filter_map(OnceCell::get).find(|reply| card.key.is(reply.0.kind()))?;
            stored(serde_json::from_slice(card.json).ok()?, query)
        };
        self.parsed[position].get_or_init(parse).as_ref()
    }

    pub fn objects(&self, wanted: impl Fn(&Card<'t>) -> bool) -> impl Iterator<Item = &Object> {
        (0..self.cards.len()).filter(move |&position| wanted(&self.cards[position])).filter_map(|at| self.object(at))
    }

    pub fn find(&self, id: &Id) -> Option<&Object> {
        self.objects(|card| card.key == Key::of(id)).next()
    }
}

/// Visits the items of a reply. `None` if it is no list.
pub(super) fn list_items<'t>(reply: &'t [u8], mut visit: impl FnMut(&mut Skimmer<'t>) -> Option<()>) -> Option<()> {
    let mut has_items = false;
    Skimmer::new(reply).field(b"items", |json| {
        has_items = json.peek()? == b'[';
        json.items(&mut visit)
    })?;
    has_items.then_some(())
}

/// An item of a reply, as an object of the kind that was asked for.
pub(super) fn stored(mut json: Value, query: &Query) -> Option<Object> {
    let fields = json.as_object_mut()?;
    fields.insert("apiVersion".into(), query.api_version.as_str().into());
    fields.insert("kind".into(), query.kind.as_str().into());
    let mut object = Object::new(json)?;
    object.stored = true;
    Some(object)
}

/// Tells the objects that may provide or need DNS, a CRD and the like from those that only name what they wait for.
pub(super) struct Software<'c> {
    charts: Vec<&'c [u8]>,
    images: HashSet<&'c [u8]>,
}

impl<'c> Software<'c> {
    pub fn new(catalog: &Catalog<'c>) -> Self {
        let mut charts: Vec<_> = catalog.entries().flat_map(|entry| &entry.charts).map(String::as_bytes).collect();
        charts.sort_by_key(|name| name.len());
        let images = catalog.entries().flat_map(|entry| &entry.components).flat_map(|component| &component.images);
        Self { charts, images: images.map(|image| last_segment(image.as_bytes())).collect() }
    }

    /// Whether the catalog or an annotation may speak of it. A release is also known by its chart's source.
    pub fn knows(&self, card: &Card<'_>) -> bool {
        let is_known = |note: &Note<'_>| match *note {
            Note::Annotated => true,
            Note::Chart(path) => self.has_chart(last_segment(path)),
            Note::Image(image) => {
                let repository = split_image(str::from_utf8(image).unwrap_or_default()).0;
                self.images.contains(last_segment(repository.as_bytes()))
            }
            _ => false,
        };
        card.notes.iter().any(is_known)
            || (card.key.is(kinds::HELM_RELEASE)
                && (self.has_chart(card.key.name) || self.has_chart(card.release_name)))
    }

    fn has_chart(&self, name: &[u8]) -> bool {
        let as_long = &self.charts[self.charts.partition_point(|chart| chart.len() < name.len())..];
        as_long.iter().take_while(|chart| chart.len() == name.len()).any(|&chart| chart == name)
    }
}

fn last_segment(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').find(|segment| !segment.is_empty()).unwrap_or_default()
}

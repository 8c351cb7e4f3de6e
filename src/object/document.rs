//! One YAML or JSON document with its lines, as serde builds it.

use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

use super::body::Body;
use super::json;
use super::lines::Lines;

/// The API server takes no object over 3 MiB, and the largest CRDs have some 50,000.
const MOST_FIELDS: usize = 1_000_000;

#[derive(Default)]
pub(super) struct Document {
    pub body: Body,
    pub lines: Lines,
    /// The elements of a document that is a sequence, or of its `items`. The body has an empty sequence for them.
    /// Each is packed as soon as it is read, so that a list of a whole cluster takes no more room than a stream.
    pub items: Vec<Document>,
}

impl Document {
    /// With its items back in their place.
    pub fn into_body(self) -> Body {
        if self.items.is_empty() {
            return self.body;
        }
        let items = self.items.into_iter().map(|item| item.into_body().into_value()).collect();
        match self.body.into_value() {
            Value::Object(mut fields) => {
                fields.insert("items".into(), items);
                Value::Object(fields).into()
            }
            _ => items.into(),
        }
    }

    pub fn move_down(&mut self, lines: u64) {
        self.lines.move_down(lines);
        self.items.iter_mut().for_each(|item| item.move_down(lines));
    }

    fn of(value: impl Into<Value>) -> Self {
        Self { body: value.into().into(), ..Self::default() }
    }
}

/// A document that may be an object or a list of them if `IS_OUTER`, and otherwise a plain value.
pub(super) struct Located<const IS_OUTER: bool>(pub Document);

impl<'de, const IS_OUTER: bool> Deserialize<'de> for Located<IS_OUTER> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value: Bare::<IS_OUTER>(mut document), referenced, .. } = Spanned::deserialize(deserializer)?;
        document.lines.own = referenced.line();
        Ok(Self(document))
    }
}

struct Bare<const IS_OUTER: bool>(Document);

impl<'de, const IS_OUTER: bool> Deserialize<'de> for Bare<IS_OUTER> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Reader { is_outer: IS_OUTER }.deserialize(deserializer).map(Self)
    }
}

struct Reader {
    is_outer: bool,
}

impl<'de> DeserializeSeed<'de> for Reader {
    type Value = Document;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Document, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Document, E> {
            Ok(Document::of(value))
        }
    )*};
}

impl<'de> Visitor<'de> for Reader {
    type Value = Document;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Document, E> {
        Ok(Document::default())
    }

    fn visit_none<E: de::Error>(self) -> Result<Document, E> {
        self.visit_unit()
    }

    fn visit_bytes<E: de::Error>(self, _: &[u8]) -> Result<Document, E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Document, A::Error> {
        let (mut values, mut lines, mut items) = (Vec::new(), Lines::default(), Vec::new());
        if self.is_outer {
            while let Some(Located::<true>(item)) = access.next_element()? {
                items.push(item);
                at_most(items.len(), "items in one list")?;
            }
        } else {
            while let Some(Located::<false>(element)) = access.next_element()? {
                lines.add(&values.len().to_string(), element.lines);
                values.push(element.body.into_value());
                at_most(lines.count(), "fields in one document")?;
            }
            values.shrink_to_fit();
        }
        Ok(Document { lines, items, ..Document::of(values) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Document, A::Error> {
        let (mut map, mut lines, mut items) = (Map::new(), Lines::default(), Vec::new());
        while let Some(Located::<false>(key)) = access.next_key()? {
            let name = match key.body.into_value() {
                Value::String(name) => name,
                other => json::scalar(&other).unwrap_or_default(),
            };
            let is_outer = self.is_outer && name == "items";
            let mut field = access.next_value_seed(Reader { is_outer })?;
            field.lines.own = key.lines.own;
            lines.add(&name, std::mem::take(&mut field.lines));
            if is_outer {
                items = if field.body.is_array() { std::mem::take(&mut field.items) } else { Vec::new() };
            }
            map.insert(name, field.into_body().into_value());
            at_most(lines.count(), "fields in one document")?;
        }
        let body = if self.is_outer { Body::packed(map.into()) } else { Value::from(map).into() };
        Ok(Document { body, lines: if self.is_outer { lines.sorted() } else { lines }, items })
    }
}

fn at_most<E: de::Error>(count: usize, what: &str) -> Result<(), E> {
    if count > MOST_FIELDS { Err(E::custom(format_args!("there are more than {MOST_FIELDS} {what}"))) } else { Ok(()) }
}

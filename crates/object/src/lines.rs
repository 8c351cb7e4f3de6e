//! The line of each field of a document, in a few bytes a field.

use std::collections::BTreeMap;

use crate::DoubledKey;
use crate::json::{self, hash_below, path_hash};

/// A few are enough to name, and each costs a step for every level that it lies below.
const MOST_DOUBLED: usize = 16;

/// A hash of its path, and its line. There are millions, so it has no padding.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
struct Field(u64, u32);

impl Field {
    fn new(path: u64, line: u64) -> Self {
        Self(path, u32::try_from(line).unwrap_or_default())
    }
}

/// Zero is unknown.
#[derive(Clone, Debug, Default)]
pub(super) struct Lines {
    pub own: u64,
    fields: Vec<Field>,
    pub doubled: Vec<DoubledKey>,
}

impl Lines {
    /// Of the field, or else of the nearest one around it. They must be [sorted](Self::sorted).
    pub fn of(&self, field: &str) -> Option<u64> {
        let keys = json::keys(field);
        let line_of = |path| {
            let last =
                self.fields[..self.fields.partition_point(|field| { field.0 } <= path)].last()?;
            ({ last.0 } == path).then_some(u64::from(last.1))
        };
        let line = (1..=keys.len()).rev().find_map(|length| line_of(path_hash(&keys[..length])));
        Some(line.unwrap_or(self.own)).filter(|&line| line > 0)
    }

    pub fn count(&self) -> usize {
        self.fields.len()
    }

    pub fn add(&mut self, key: &str, inner: Self) {
        self.fields.push(Field::new(hash_below(key, 0), inner.own));
        self.fields.extend(
            inner.fields.into_iter().map(|Field(path, line)| Field(hash_below(key, path), line)),
        );
        let room = MOST_DOUBLED.saturating_sub(self.doubled.len());
        self.doubled.extend(inner.doubled.into_iter().take(room).map(|doubled| doubled.below(key)));
    }

    /// The map's own keys have room of their own, since they tell of a missing `---`.
    pub fn add_doubled(&mut self, key: &str, line: u64) {
        let is_known = || self.doubled.iter().any(|known| known.path == [key]);
        if self.doubled.len() < 2 * MOST_DOUBLED && !is_known() {
            self.doubled.push(DoubledKey { path: vec![key.to_owned()], line });
        }
    }

    /// Of a key that was written twice, the last stays the last.
    pub fn sorted(mut self) -> Self {
        self.fields.sort_by_key(|field| field.0);
        self.fields.shrink_to_fit();
        self
    }

    pub fn move_down(&mut self, lines: u64) {
        self.own += lines;
        self.fields
            .iter_mut()
            .for_each(|field| *field = Field::new(field.0, u64::from(field.1) + lines));
        self.doubled.iter_mut().for_each(|doubled| doubled.line += lines);
    }
}

impl<'f> FromIterator<(&'f str, u64)> for Lines {
    fn from_iter<I: IntoIterator<Item = (&'f str, u64)>>(fields: I) -> Self {
        let mut lines = BTreeMap::new();
        for (field, line) in fields {
            let keys = json::keys(field);
            for around in 1..keys.len() {
                lines.entry(path_hash(&keys[..around])).or_insert(line);
            }
            lines.insert(path_hash(&keys), line);
        }
        let own = lines.remove(&path_hash(&[])).unwrap_or_default();
        Self {
            own,
            fields: lines.into_iter().map(|(path, line)| Field::new(path, line)).collect(),
            doubled: Vec::new(),
        }
    }
}

//! The line of each field of a document, in a few bytes a field.

use std::collections::BTreeMap;

use super::json;

/// Zero is unknown.
#[derive(Clone, Debug, Default)]
pub(super) struct Lines {
    pub own: u64,
    /// A hash of each field's path, and its line.
    fields: Vec<(u64, u64)>,
}

impl Lines {
    /// Of the field, or else of the nearest one around it. They must be [sorted](Self::sorted).
    pub fn of(&self, field: &str) -> Option<u64> {
        let keys = json::keys(field);
        let line_of = |path| {
            let last = self.fields[..self.fields.partition_point(|field| field.0 <= path)].last()?;
            (last.0 == path).then_some(last.1)
        };
        let line = (1..=keys.len()).rev().find_map(|length| line_of(path(&keys[..length])));
        Some(line.unwrap_or(self.own)).filter(|&line| line > 0)
    }

    pub fn count(&self) -> usize {
        self.fields.len()
    }

    pub fn add(&mut self, key: &str, inner: Self) {
        self.fields.push((below(key, 0), inner.own));
        self.fields.extend(inner.fields.into_iter().map(|(path, line)| (below(key, path), line)));
    }

    /// Of a key that was written twice, the last stays the last.
    pub fn sorted(mut self) -> Self {
        self.fields.sort_by_key(|field| field.0);
        self.fields.shrink_to_fit();
        self
    }

    pub fn move_down(&mut self, lines: u64) {
        self.own += lines;
        self.fields.iter_mut().for_each(|field| field.1 += lines);
    }
}

fn path(keys: &[&str]) -> u64 {
    keys.iter().rev().fold(0, |rest, key| below(key, rest))
}

/// FNV-1a, started from the rest of the path, because a document is read from its leaves up.
fn below(key: &str, rest: u64) -> u64 {
    let start = rest.rotate_left(32) ^ 0xcbf2_9ce4_8422_2325;
    key.bytes().chain([0xff]).fold(start, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

impl<'f> FromIterator<(&'f str, u64)> for Lines {
    fn from_iter<I: IntoIterator<Item = (&'f str, u64)>>(fields: I) -> Self {
        let mut lines = BTreeMap::new();
        for (field, line) in fields {
            let keys = json::keys(field);
            for around in 1..keys.len() {
                lines.entry(path(&keys[..around])).or_insert(line);
            }
            lines.insert(path(&keys), line);
        }
        Self { own: lines.remove(&path(&[])).unwrap_or_default(), fields: lines.into_iter().collect() }
    }
}

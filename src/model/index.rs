//! Finds the few things that may match without looking at them all.

use std::hash::{DefaultHasher, Hash, Hasher};

/// Positions by key. It keeps only a hash of each key, so what it finds must still be checked.
pub(crate) struct Index<P>(Vec<(Key, P)>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(u64);

pub(crate) fn key(parts: impl Hash) -> Key {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    Key(hasher.finish())
}

impl<P: Copy + Ord> Index<P> {
    /// In ascending order.
    pub fn find(&self, key: Key) -> impl ExactSizeIterator<Item = P> + use<'_, P> {
        let rest = &self.0[self.0.partition_point(|entry| entry.0 < key)..];
        rest[..rest.partition_point(|entry| entry.0 == key)].iter().map(|entry| entry.1)
    }

    /// What is under any of the keys, in ascending order.
    pub fn find_any(&self, keys: impl IntoIterator<Item = Key>) -> Vec<P> {
        let mut found: Vec<P> = keys.into_iter().flat_map(|key| self.find(key)).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// A match is under some key of every one of the `conditions`, so the condition with the fewest is enough.
    pub fn narrowest(&self, conditions: impl IntoIterator<Item = Vec<Key>>) -> Vec<P> {
        let size = |keys: &Vec<Key>| keys.iter().map(|&key| self.find(key).len()).sum::<usize>();
        self.find_any(conditions.into_iter().min_by_key(size).unwrap_or_default())
    }
}

impl<P: Ord> FromIterator<(Key, P)> for Index<P> {
    fn from_iter<I: IntoIterator<Item = (Key, P)>>(entries: I) -> Self {
        let mut entries = Vec::from_iter(entries);
        entries.sort_unstable();
        entries.dedup();
        Self(entries)
    }
}

//! Keys that a map has twice. kubectl, Helm and Argo CD take the last, and kustomize refuses most of them.

/// A key that was written twice in one map. The object holds its last value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DoubledKey {
    /// The keys and indexes that lead to it from the top of the object. The last is its own.
    pub path: Vec<String>,
    /// The line of its second occurrence.
    pub line: u64,
}

impl DoubledKey {
    /// As seen from the map or list that holds `key`.
    pub(super) fn below(mut self, key: &str) -> Self {
        self.path.insert(0, key.to_owned());
        self
    }
}

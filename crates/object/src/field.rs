//! Places in an object, and in the file that it was written in.

use std::fmt;
use std::ops::Deref;

use serde::Serialize;

use crate::json;

/// The way from the top of an object to one of its fields, such as `spec.dependsOn[0]` or
/// `metadata.labels["a.b/c"]`. The default is the whole object.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct FieldPath(String);

impl FieldPath {
    /// For a path that is data, as one in the catalog is. A literal converts with `into`.
    pub fn parse(path: &str) -> Self {
        Self(path.to_owned())
    }

    /// The field of an annotation.
    pub fn annotation(key: &str) -> Self {
        Self::from("metadata.annotations").key(key)
    }

    /// An entry of the list at a dotted path.
    pub fn item(list: &str, index: usize) -> Self {
        Self(format!("{list}[{index}]"))
    }

    /// The field at a dotted path below this one.
    #[must_use]
    pub fn join(&self, path: &str) -> Self {
        if self.is_empty() { Self::parse(path) } else { Self(format!("{self}.{path}")) }
    }

    /// An entry of this list.
    #[must_use]
    pub fn index(&self, index: usize) -> Self {
        Self::item(self, index)
    }

    /// An entry of this map. The key may hold dots.
    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        if key.chars().all(char::is_alphanumeric) {
            self.join(key)
        } else {
            Self(format!("{self}[\"{key}\"]"))
        }
    }

    /// Its keys and indexes, from the top.
    pub fn keys(&self) -> Vec<&str> {
        json::keys(self)
    }
}

impl From<&'static str> for FieldPath {
    fn from(path: &'static str) -> Self {
        Self::parse(path)
    }
}

impl From<&Self> for FieldPath {
    fn from(path: &Self) -> Self {
        path.clone()
    }
}

impl Deref for FieldPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A place in the input, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Location {
    /// The file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line, counted from one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<FieldPath>,
}

#[cfg(test)]
mod tests {
    use super::FieldPath;

    #[test]
    fn a_path_gives_back_the_keys_that_it_was_built_from() {
        let path = FieldPath::item("spec.sources", 2)
            .join("helm.values")
            .key("a.b/c")
            .key("plain")
            .index(0);
        assert_eq!(&*path, r#"spec.sources[2].helm.values["a.b/c"].plain[0]"#);
        assert_eq!(path.keys(), ["spec", "sources", "2", "helm", "values", "a.b/c", "plain", "0"]);
        assert_eq!(FieldPath::default().join("spec").keys(), ["spec"]);
    }
}

//! What tells one object from another.

use std::fmt;

use crate::kinds::{self, Kind};

/// An object's kind, namespace and name. The order of the fields keeps a kind, and a namespace in it, together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    /// Empty for the core group.
    pub group: String,
    /// As in the object's `kind`.
    pub kind: String,
    /// Empty if the object has none, or has not been given one yet.
    pub namespace: String,
    /// Its `metadata.name`, or else its `generateName`.
    pub name: String,
}

impl Id {
    /// `namespace` may be empty.
    pub fn new((group, kind): Kind<'_>, namespace: &str, name: &str) -> Self {
        Self {
            group: group.into(),
            kind: kind.into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    /// Its group and kind.
    pub fn kind(&self) -> Kind<'_> {
        (&self.group, &self.kind)
    }

    /// Whether it is of one of these kinds.
    pub fn is_any(&self, kinds: &[Kind<'_>]) -> bool {
        kinds.contains(&self.kind())
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = kinds::spoken(self.kind());
        match self.namespace.as_str() {
            // An address such as `module.a.helm_release.b` says what it is.
            _ if kinds::is_block(self.kind()) => f.write_str(&self.name),
            "" => write!(f, "{kind} {}", self.name),
            namespace => write!(f, "{kind} {namespace}/{}", self.name),
        }
    }
}

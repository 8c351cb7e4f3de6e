//! The columns of the table of kinds.

use super::Kind;

/// What waitknot knows of one kind.
pub struct Row {
    /// Its group and kind.
    pub kind: Kind<'static>,
    /// The part that its objects play.
    pub role: Role,
    /// What findings call it, if not by its kind.
    pub spoken: Option<&'static str>,
    /// As kubectl takes it.
    pub short_name: Option<&'static str>,
    /// How much `scan` lists of it. `None` if nothing.
    pub scan: Option<Detail>,
    /// The objects that `scan` gets in full all the same, each in its usual namespace.
    pub configurations: &'static [(&'static str, &'static str)],
    /// How the admission policy reads it. `None` if it never does.
    pub admission: Option<Read>,
    /// The shipped policy that is sent its requests, and for which operations.
    pub judged: Option<(&'static str, &'static [&'static str])>,
    /// For a kind that clusters have by the thousand: the fields that tell which objects one is related to.
    /// The policy parses only the related ones.
    pub summary: Option<&'static [(&'static str, Meaning)]>,
    /// The labels with this installer's name and namespace that it puts on its objects.
    pub owner_labels: Option<[&'static str; 2]>,
    /// What the policy cuts from a release's manifest before it parses that.
    pub bulk: Option<Bulk>,
}

/// The part that objects of a kind play in an install.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is applied, and applies nothing.
    Plain,
    /// It applies other objects.
    Installer,
    /// It stands for a run of a tool that no object describes. It applies other objects too.
    Run,
    /// It is written in HCL, and is in no cluster.
    Block,
    /// A block that only groups others.
    Group,
}

/// How much of an object is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// All of it.
    Full,
    /// No `data`, `spec` or `status`.
    Metadata,
}

/// The host call that the policy makes for a kind.
#[derive(Clone, Copy)]
pub struct Read {
    /// `list`, which takes `watch` as well, or `get`.
    pub verb: &'static str,
    /// The version that is asked for, unless the settings name another.
    pub version: &'static str,
    /// Each parent, with the fields that are kept of it, separated by spaces. Paths pass through lists.
    pub fields: &'static [(&'static str, &'static str)],
}

/// What a field says of other objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// A reference to an object of the same kind, which is ready before this one starts.
    Dependency,
    /// A reference to an object that is ready before this one starts.
    Source,
    /// A reference to an object that is ready before this one is.
    HealthCheck,
    /// The name of a chart, or a path that ends in one.
    Chart,
    /// A container's image.
    Image,
    /// The name of the release that it installs, if that is not its own. A release waits for its objects.
    ReleaseName,
    /// The namespace that it keeps its records in.
    StorageNamespace,
    /// The namespace that it installs into.
    TargetNamespace,
    /// If true, it creates that namespace.
    CreatesNamespace,
    /// If true, it waits for the objects that it applies.
    AwaitsMembers,
}

/// A large block of YAML that makes no wait.
#[derive(Clone, Copy)]
pub struct Bulk {
    /// The key that it is under.
    pub key: &'static str,
    /// The key may be at any depth, and not only at the top.
    pub is_nested: bool,
    /// It is kept in an object with a key that starts with one of these.
    pub unless: &'static [&'static str],
}

impl Row {
    pub(super) const fn new(kind: Kind<'static>) -> Self {
        Self {
            kind,
            role: Role::Plain,
            spoken: None,
            short_name: None,
            scan: None,
            configurations: &[],
            admission: None,
            judged: None,
            summary: None,
            owner_labels: None,
            bulk: None,
        }
    }

    pub(super) const fn scanned(kind: Kind<'static>) -> Self {
        Self { scan: Some(Detail::Full), ..Self::new(kind) }
    }

    /// Whether one of the fields of its summary has this meaning.
    pub fn has(&self, meaning: Meaning) -> bool {
        self.summary.unwrap_or_default().iter().any(|&(_, own)| own == meaning)
    }
}

impl Read {
    /// The dotted paths of the fields that are kept.
    pub fn masks(&self) -> impl Iterator<Item = String> + use<> {
        self.fields.iter().flat_map(|&(parent, names)| {
            let dot = if parent.is_empty() { "" } else { "." };
            names.split(' ').map(move |name| [parent, dot, name].concat())
        })
    }

    /// Whether anything is kept of this key at the top of an object.
    pub fn keeps(&self, key: &str) -> bool {
        let starts = |path: &str| path.split('.').next() == Some(key);
        let mut fields = self.fields.iter();
        fields.any(|&(parent, names)| {
            starts(parent) || (parent.is_empty() && names.split(' ').any(starts))
        })
    }
}

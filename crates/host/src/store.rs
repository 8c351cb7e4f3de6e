//! What a host needs from a cluster.

use std::collections::BTreeSet;

use serde::Deserialize;

/// The cluster as a policy sees it. Replies are JSON bytes, so that a store can keep them ready.
pub trait Store: Send + Sync {
    /// The masked list, as `{apiVersion, kind, metadata, items}`, with the items in no meaningful order.
    fn list(&self, query: &ListQuery) -> Result<Vec<u8>, StoreError>;
    /// The masked object, if it exists.
    fn get(&self, query: &GetQuery) -> Result<Option<Vec<u8>>, StoreError>;
    /// Whether RBAC allows this access.
    fn can_i(&self, access: &Access) -> Result<bool, StoreError>;
}

/// Why a store could not answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoreError {
    /// The cluster does not serve the API group at that version.
    GroupUnserved,
    /// The cluster serves the group, but not the kind.
    KindUnserved,
    /// RBAC forbids the read.
    Forbidden,
    /// Anything else, in words.
    Other(String),
}

/// The payload of `list_resources_all` and `list_resources_by_namespace`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub struct ListQuery {
    /// `group/version`, or `v1`.
    pub api_version: String,
    /// The kind to list.
    pub kind: String,
    /// `None` lists every namespace.
    pub namespace: Option<String>,
    /// As in `kubectl get --selector`.
    pub label_selector: Option<String>,
    /// As in `kubectl get --field-selector`.
    pub field_selector: Option<String>,
    /// The dotted paths to keep; none keeps everything.
    pub field_masks: Option<BTreeSet<String>>,
}

/// The payload of `get_resource`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct GetQuery {
    /// `group/version`, or `v1`.
    pub api_version: String,
    /// The object's kind.
    pub kind: String,
    /// `None` for a cluster-scoped object.
    pub namespace: Option<String>,
    /// The object's name.
    pub name: String,
    /// Asks for a fresh read. Kubewarden refuses a payload without it.
    pub disable_cache: bool,
    /// The dotted paths to keep; none keeps everything.
    pub field_masks: Option<BTreeSet<String>>,
}

/// The question of `can_i`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// Who asks, such as `system:serviceaccount:kubewarden:policy-server`.
    pub user: String,
    /// The groups of that user.
    pub user_groups: Vec<String>,
    /// Such as `list`.
    pub verb: String,
    /// The API group; empty for the core group.
    pub group: String,
    /// The plural resource name.
    pub resource: String,
    /// `None` asks about every namespace.
    pub namespace: Option<String>,
}

/// The group of an `apiVersion`; empty for the core group.
pub(crate) fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// The conventional resource name of a kind, for want of discovery.
pub(crate) fn plural_of(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if kind == "endpoints" => kind,
        _ if kind.ends_with(['s', 'x']) => format!("{kind}es"),
        _ => format!("{kind}s"),
    }
}

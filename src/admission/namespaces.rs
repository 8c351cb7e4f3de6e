//! The kinds of which a cluster holds the most are listed only in the namespaces that a request leads to.

use std::collections::BTreeSet;

use waitknot_object::kinds::{self, Kind};

use super::queries::Query;

/// DaemonSets are few, and the pod network may be one in any namespace.
pub(super) const BY_NAMESPACE: [Kind<'static>; 3] =
    [kinds::SERVICE, kinds::DEPLOYMENT, kinds::STATEFUL_SET];
pub(super) const MOST_NAMESPACES: usize = 64;
/// Where cluster DNS runs.
pub(super) const SYSTEM: &str = "kube-system";
/// Every API server makes it, and files that stand for a cluster hardly have it.
const OF_EVERY_CLUSTER: &str = "kube-public";

#[derive(Default)]
pub(super) struct Namespaces {
    /// The kinds to list in each.
    pub queries: Vec<Query>,
    pub listed: BTreeSet<String>,
    /// All Services and workloads in these can bear on the request, whatever they name.
    pub whole: BTreeSet<String>,
    /// The host's list of Namespaces, once it has been asked for. It is empty if that failed.
    pub reply: Option<String>,
}

impl Namespaces {
    /// Each list starts a watch that Kubewarden never ends, and any word of a host name may be taken for a namespace.
    pub fn may_exist(&self, name: &str) -> bool {
        let has = |name: &str| self.reply.iter().any(|list| list.contains(&format!("\"{name}\"")));
        is_label(name) && (has(name) || !has(OF_EVERY_CLUSTER))
    }
}

/// The name goes into the path of a request to the API server.
fn is_label(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    (1..=63).contains(&name.len()) && name.bytes().all(is_allowed)
}

//! The kinds that the analysis knows by name, and what Kubernetes says of its own.

mod names;
mod row;
mod table;

pub use names::*;
pub use row::{Bulk, Detail, Meaning, Read, Role, Row};
pub use table::TABLE;

/// An API group and a kind.
pub type Kind<'a> = (&'a str, &'a str);

/// Groups that every API server serves, beyond those without a dot.
const BUILT_IN_GROUPS: [&str; 16] = [
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "authentication",
    "authorization",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
];

const NAMESPACELESS: [&str; 12] = [
    "APIService",
    "CSIDriver",
    "CSINode",
    "CertificateSigningRequest",
    "CustomResourceDefinition",
    "FlowSchema",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PriorityLevelConfiguration",
    "ServiceCIDR",
    "VolumeAttachment",
];

/// The table's row for a kind.
pub fn row(kind: Kind<'_>) -> Option<&'static Row> {
    TABLE.iter().find(|row| row.kind.1 == kind.1 && row.kind.0 == kind.0)
}

/// The part that objects of this kind play.
pub fn role(kind: Kind<'_>) -> Role {
    // This is asked of every object, and most are of a kind of Kubernetes' own.
    if !kind.0.contains('.') {
        return Role::Plain;
    }
    row(kind).map_or(Role::Plain, |row| row.role)
}

/// Whether objects of this kind apply other objects.
pub fn is_installer(kind: Kind<'_>) -> bool {
    matches!(role(kind), Role::Installer | Role::Run)
}

/// Whether objects of this kind stand for blocks of HCL.
pub fn is_block(kind: Kind<'_>) -> bool {
    matches!(role(kind), Role::Block | Role::Group)
}

/// Whether an object of this kind is there however little the input holds.
pub fn is_stand_in(kind: Kind<'_>) -> bool {
    role(kind) == Role::Run || kind == TERRAFORM_PLAN || is_package(kind)
}

/// Whether an object of this kind stands for objects that are somewhere else, and were not read.
pub fn is_package(kind: Kind<'_>) -> bool {
    kind == UNREAD_CHART || kind == REMOTE_BASE
}

/// What findings call an object of this kind.
pub fn spoken(kind: Kind<'_>) -> &str {
    row(kind).and_then(|row| row.spoken).unwrap_or(kind.1)
}

/// The group of an `apiVersion`.
pub fn group_of(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

/// Whether every API server serves the group.
pub fn is_built_in(group: &str) -> bool {
    !group.contains('.')
        || group.strip_suffix(".k8s.io").is_some_and(|name| BUILT_IN_GROUPS.contains(&name))
}

/// Knows built-in kinds only: a custom kind's scope is in its CRD.
pub fn is_cluster_scoped((group, kind): Kind<'_>) -> bool {
    is_built_in(group)
        && (group == ADMISSION_GROUP
            || kind.starts_with("Cluster")
            || kind.ends_with("Class")
            || NAMESPACELESS.contains(&kind))
}

/// The usual plural resource name.
pub fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.as_bytes() {
        b"endpoints" => kind,
        [.., b's' | b'x'] | [.., b'c' | b's', b'h'] => kind + "es",
        [.., before, b'y'] if !b"aeiou".contains(before) => {
            format!("{}ies", &kind[..kind.len() - 1])
        }
        _ => kind + "s",
    }
}

//! What waitknot knows of each kind, said once.

use super::{APPLICATION, ARGO_SYNC, HELM_RELEASE, HELM_RUN, KUSTOMIZATION, Kind, TERRAFORM_GROUP};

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

struct Row {
    kind: Kind<'static>,
    role: Role,
    /// What findings call it, if not by its kind.
    spoken: Option<&'static str>,
}

const ROWS: &[Row] = &[
    Row { kind: HELM_RELEASE, role: Role::Installer, spoken: None },
    Row { kind: KUSTOMIZATION, role: Role::Installer, spoken: None },
    Row { kind: APPLICATION, role: Role::Installer, spoken: None },
    Row { kind: HELM_RUN, role: Role::Run, spoken: Some("Helm release") },
    Row { kind: ARGO_SYNC, role: Role::Run, spoken: Some("Argo CD sync") },
    Row { kind: (TERRAFORM_GROUP, "Resource"), role: Role::Block, spoken: Some("Terraform resource") },
    Row { kind: (TERRAFORM_GROUP, "DataSource"), role: Role::Block, spoken: Some("Terraform data source") },
    Row { kind: (TERRAFORM_GROUP, "JujuStatus"), role: Role::Block, spoken: Some("Juju status") },
    Row { kind: (TERRAFORM_GROUP, "Module"), role: Role::Group, spoken: Some("Terraform module") },
    Row { kind: (TERRAFORM_GROUP, "Plan"), role: Role::Group, spoken: Some("Terraform plan") },
];

fn row(kind: Kind<'_>) -> Option<&'static Row> {
    ROWS.iter().find(|row| row.kind == kind)
}

/// The part that objects of this kind play.
pub fn role(kind: Kind<'_>) -> Role {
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

/// The kinds of Kubernetes object that apply others.
pub fn installers() -> impl Iterator<Item = Kind<'static>> {
    ROWS.iter().filter(|row| row.role == Role::Installer).map(|row| row.kind)
}

/// What findings call an object of this kind.
pub fn spoken(kind: Kind<'_>) -> &str {
    row(kind).and_then(|row| row.spoken).unwrap_or(kind.1)
}

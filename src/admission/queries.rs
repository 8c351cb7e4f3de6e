//! Every host call that the policy can make. Each distinct list starts a watch in the host, so only its namespace varies.

use serde_json::Value;
use waitknot_object::kinds::{self, Kind, Read};
use waitknot_object::{Json, Object};

use crate::settings::{ContextKind, Settings};
use crate::tools::TOOLS;

/// One way in which the policy reads the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Query {
    /// As in `contextAwareResources`.
    pub api_version: String,
    /// As in `contextAwareResources`.
    pub kind: String,
    /// The plural name that RBAC uses.
    pub resource: String,
    /// `list`, which takes `watch` as well, or `get`.
    pub verb: &'static str,
    /// The fields that are kept, beside `metadata`.
    pub field_masks: Vec<String>,
}

impl Query {
    pub(super) fn kind(&self) -> Kind<'_> {
        (kinds::group_of(&self.api_version), &self.kind)
    }
}

/// An empty list of masks would keep everything.
const NAME_ONLY: &str = "metadata";
/// How a custom resource that the table lacks is read. The settings give its version.
const FOR_FINALIZERS: Read = Read { verb: "list", version: "", fields: &[("", NAME_ONLY)] };

/// The queries that these settings allow: those for the kinds in `context`, or without it all.
pub fn queries(settings: &Settings) -> Vec<Query> {
    let known = kinds::TABLE.iter().filter(|row| row.admission.is_some()).map(|row| row.kind);
    known.chain(custom_kinds(settings)).filter_map(|kind| query(kind, settings)).collect()
}

/// The other custom resources that `context` names. They are listed for their finalizers.
pub(super) fn custom_kinds(settings: &Settings) -> impl Iterator<Item = Kind<'_>> {
    let named = settings
        .context
        .iter()
        .flatten()
        .map(|granted| (kinds::group_of(&granted.api_version), &*granted.kind));
    named.filter(|&kind| !kinds::is_built_in(kind.0) && read_of(kind).is_none())
}

/// Without a `context` setting, the objects of any CRD may be listed for their finalizers.
pub(super) fn query_for_crd(crd: &Object) -> Option<Query> {
    let version =
        crd.items("spec.versions").iter().find(|version| version.flag("served"))?.text("name")?;
    Some(Query {
        api_version: format!("{}/{version}", crd.text("spec.group")?),
        kind: crd.text("spec.names.kind")?.to_owned(),
        resource: crd.text("spec.names.plural")?.to_owned(),
        verb: "list",
        field_masks: vec![NAME_ONLY.to_owned()],
    })
}

/// For the kind that an entry of `ownerReferences` names.
pub(super) fn query_for_owner(owner: &Value, settings: &Settings) -> Option<Query> {
    let (api_version, kind) = (owner.text("apiVersion")?, owner.text("kind")?);
    if settings.context.is_some() {
        return query((kinds::group_of(api_version), kind), settings);
    }
    let (resource, field_masks) = (kinds::plural(kind), vec![NAME_ONLY.to_owned()]);
    Some(Query {
        api_version: api_version.to_owned(),
        kind: kind.to_owned(),
        resource,
        verb: "list",
        field_masks,
    })
}

fn read_of(kind: Kind<'_>) -> Option<Read> {
    kinds::row(kind)?.admission
}

pub(super) fn query(kind: Kind<'_>, settings: &Settings) -> Option<Query> {
    let is_custom = || custom_kinds(settings).any(|custom| custom == kind);
    let read @ Read { verb, version, .. } =
        read_of(kind).or_else(|| is_custom().then_some(FOR_FINALIZERS))?;
    let (api_version, resource) = match &settings.context {
        Some(granted) => {
            let is_it = |granted: &&ContextKind| {
                (kinds::group_of(&granted.api_version), &*granted.kind) == kind
            };
            let granted = granted.iter().find(is_it)?;
            (granted.api_version.clone(), granted.resource.clone())
        }
        None if kind.0.is_empty() => (version.to_owned(), None),
        None => (format!("{}/{version}", kind.0), None),
    };
    let resource = resource.unwrap_or_else(|| kinds::plural(kind.1));

    let mut field_masks: Vec<String> = read.masks().collect();
    if let Some(values) = TOOLS.profile_of(kind).and_then(|profile| profile.values_field) {
        let paths = settings.catalog().value_paths();
        // Given a field and one within it, the host keeps only the inner one.
        let is_within_another =
            |path: &&String| path.match_indices('.').any(|(dot, _)| paths.contains(&path[..dot]));
        field_masks.extend(
            paths
                .iter()
                .filter(|path| !is_within_another(path))
                .map(|path| format!("{values}.{path}")),
        );
    }
    Some(Query { api_version, kind: kind.1.to_owned(), resource, verb, field_masks })
}

//! Kubewarden's Kubernetes host calls, with its grants and its error texts.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Deserialize;
use serde_json::json;

use crate::store::{group_of, plural_of};
use crate::{Access, GetQuery, ListQuery, Store, StoreError};

/// The kinds that a policy may read: its `contextAwareResources`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grants {
    /// Every kind.
    Everything,
    /// These pairs of `apiVersion` and kind, matched exactly.
    Only(BTreeSet<(String, String)>),
}

impl Grants {
    /// Grants these pairs of `apiVersion` and kind.
    pub fn only(kinds: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        Self::Only(
            kinds
                .into_iter()
                .map(|(api_version, kind)| (api_version.into(), kind.into()))
                .collect(),
        )
    }

    fn check(&self, api_version: &str, kind: &str) -> Result<(), String> {
        match self {
            Self::Only(kinds)
                if !kinds.iter().any(|granted| granted.0 == api_version && granted.1 == kind) =>
            {
                Err(format!(
                    "Policy has not been granted access to Kubernetes {api_version}/{kind} resources. \
                     The violation has been reported."
                ))
            }
            _ => Ok(()),
        }
    }
}

/// Answers the host calls of binding `kubewarden`, namespace `kubernetes`. Clones share the store and the count.
#[derive(Clone)]
pub struct Callbacks {
    store: Arc<dyn Store>,
    grants: Arc<Grants>,
    calls: Arc<AtomicUsize>,
}

#[derive(Deserialize)]
struct CanI {
    subject_access_review: AccessReview,
    #[serde(rename = "disable_cache")]
    _required_by_kubewarden: bool,
}

#[derive(Deserialize)]
struct AccessReview {
    user: String,
    groups: Option<Vec<String>>,
    resource_attributes: ResourceAttributes,
}

#[derive(Deserialize)]
struct ResourceAttributes {
    verb: String,
    resource: String,
    group: Option<String>,
    namespace: Option<String>,
}

impl Callbacks {
    /// Answers from `store`, within `grants`.
    pub fn new(store: Arc<dyn Store>, grants: Grants) -> Self {
        Self { store, grants: Arc::new(grants), calls: Arc::default() }
    }

    /// Answers one host call. An error is Kubewarden's text, without the `Host error: ` that a guest prepends.
    pub fn call(&self, operation: &str, payload: &[u8]) -> Result<Vec<u8>, String> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        match operation {
            "list_resources_all" => self.list(&ListQuery { namespace: None, ..parse(payload)? }),
            "list_resources_by_namespace" => match parse(payload)? {
                ListQuery { namespace: None, .. } => Err("missing field `namespace`".to_owned()),
                query => self.list(&query),
            },
            "get_resource" => self.get(&parse(payload)?),
            "can_i" => self.can_i(parse::<CanI>(payload)?.subject_access_review),
            _ => Err(format!("unknown operation: {operation}")),
        }
    }

    /// How many host calls were made, failed ones included.
    pub fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }

    fn list(&self, query: &ListQuery) -> Result<Vec<u8>, String> {
        self.grants.check(&query.api_version, &query.kind)?;
        self.store
            .list(query)
            .map_err(|error| describe(error, "list", &query.api_version, &query.kind))
    }

    fn get(&self, query: &GetQuery) -> Result<Vec<u8>, String> {
        let GetQuery { api_version, kind, namespace, name, .. } = query;
        self.grants.check(api_version, kind)?;
        self.store.get(query).map_err(|error| describe(error, "get", api_version, kind))?.ok_or_else(|| {
            failure(&format!("Cannot find {api_version}/{kind} named '{name}' inside of namespace '{namespace:?}'"))
        })
    }

    fn can_i(&self, review: AccessReview) -> Result<Vec<u8>, String> {
        let ResourceAttributes { verb, resource, group, namespace } = review.resource_attributes;
        let (user_groups, group) = (review.groups.unwrap_or_default(), group.unwrap_or_default());
        let access = Access { user: review.user, user_groups, verb, group, resource, namespace };
        match self.store.can_i(&access) {
            Ok(allowed) => Ok(json!({ "allowed": allowed }).to_string().into()),
            Err(error) => {
                Err(describe(error, "create", "authorization.k8s.io/v1", "SubjectAccessReview"))
            }
        }
    }
}

fn parse<'a, T: Deserialize<'a>>(payload: &'a [u8]) -> Result<T, String> {
    serde_json::from_slice(payload).map_err(|error| error.to_string())
}

fn describe(error: StoreError, verb: &str, api_version: &str, kind: &str) -> String {
    failure(&match error {
        StoreError::GroupUnserved => {
            let cause = api_error("404 page not found", "Failed to parse error data", 404);
            format!("error finding resource {api_version} / {kind}: {cause}")
        }
        StoreError::KindUnserved => format!("Cannot find resource {api_version}/{kind}"),
        StoreError::Forbidden => {
            let (resource, group) = (plural_of(kind), group_of(api_version));
            let message = format!(
                "{resource} is forbidden: cannot {verb} resource {resource:?} in API group {group:?}"
            );
            api_error(&message, "Forbidden", 403)
        }
        StoreError::Other(cause) => cause,
    })
}

fn api_error(message: &str, reason: &str, code: u16) -> String {
    format!(
        "ApiError: {message}: {reason} \
         (Status {{ status: Some(Failure), code: {code}, message: {message:?}, reason: {reason:?} }})"
    )
}

fn failure(cause: &str) -> String {
    format!("Callback evaluation failure: {cause}")
}
